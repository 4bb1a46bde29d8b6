#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/padb/stack_values.h"
#include "client/hangs/diagnosis.h"

/// padb's answers as the lines of `ddt --json`. Of `answers`, only the failures are used, unless it
/// is all that a function takes.
namespace lockstep::padb {

using StacksByThread = std::map<int, Merged<Stack>>;
using FactsByRank = std::map<Rank, ProcessFacts>;

[[nodiscard]] std::string stacks_json(const StacksByThread& threads, const Merged<Answer>& answers,
                                      const std::vector<FrameValues>& values);
[[nodiscard]] std::string threads_json(const Merged<std::vector<int>>& numbers,
                                       const Merged<Answer>& answers);
[[nodiscard]] std::string facts_json(const std::string& command, const FactsByRank& facts,
                                     const Merged<Answer>& answers);
[[nodiscard]] std::string answers_json(const std::string& command, const Merged<Answer>& answers);
[[nodiscard]] std::string diagnosis_json(const Diagnosis& diagnosis);

[[nodiscard]] std::string jobs_json(const Names& ids);
/// A manager that is not detected has no list.
[[nodiscard]] std::string managers_json(const std::map<std::string, std::optional<Names>>& jobs);
/// For an error that leaves no answer.
[[nodiscard]] std::string error_json(const Error& error, const std::string& job);

/// Gives each of `lines` its job, its time and its verdict on `problems`.
[[nodiscard]] std::string finish_json(const std::string& lines, const std::string& job,
                                      double elapsed_ms, const std::vector<Error>& problems);

}  // namespace lockstep::padb
