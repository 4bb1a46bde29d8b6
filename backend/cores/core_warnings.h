#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backend/cores/core_rank.h"
#include "common/model/events.h"

/// What the user is told about cores. Cores with the same fault share a message, so that a full
/// disk does not give a thousand.
namespace lockstep {

struct UnusableFile {
  std::string path;
  Error why;  ///< From `CoreFile::open`.
};

[[nodiscard]] std::vector<Error> describe_unusable(const std::vector<UnusableFile>& files);

/// For each rank, whatever limits its stack or its values. `program` is the one that the user
/// named.
[[nodiscard]] Merged<Notice> describe_flaws(const std::map<Rank, std::unique_ptr<CoreRank>>& ranks,
                                            const std::string& program);

}  // namespace lockstep
