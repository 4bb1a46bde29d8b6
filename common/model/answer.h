#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "common/model/frame.h"
#include "common/model/merged.h"
#include "common/model/mpi_state.h"
#include "common/model/rank_state.h"

namespace lockstep {

/// The request was carried out and has nothing to show.
struct Done {
  auto operator<=>(const Done&) const = default;
};

/// Why a rank has no answer.
struct Failure {
  enum class Kind : std::uint8_t {
    Rejected,     ///< The request itself went wrong, such as a bad expression.
    Unavailable,  ///< The rank is in no state to answer. `message` is that state, such as
                  ///< `running`.
  };
  Kind kind = Kind::Rejected;
  std::string message;

  [[nodiscard]] static Failure unavailable(Status status) {
    return {Kind::Unavailable, std::string(to_string(status))};
  }
  [[nodiscard]] static Failure rejected(std::string message) {
    return {Kind::Rejected, std::move(message)};
  }
  auto operator<=>(const Failure&) const = default;
};

/// A value, a type or gdb's console output.
struct Text {
  std::string text;
  auto operator<=>(const Text&) const = default;
};

/// A selected frame (`level` 0 is the innermost), or where a breakpoint landed. A breakpoint that
/// waits for a library has an empty frame.
struct Place {
  Frame frame;
  int level = 0;
  auto operator<=>(const Place&) const = default;
};

/// In the order of their numbers.
struct ThreadStacks {
  std::vector<Stack> stacks;
  auto operator<=>(const ThreadStacks&) const = default;
};

/// What the kernel says of a process, as names and values. A name can repeat.
struct ProcessFacts {
  std::vector<std::pair<std::string, std::string>> fields;
  auto operator<=>(const ProcessFacts&) const = default;
};

using Answer = std::variant<Done, Failure, Text, Place, Stack, ThreadStacks, ProcessFacts, Activity,
                            MessageQueues>;

/// One local variable across the ranks that have it. Each answer is a `Text` or a `Failure`.
struct Variable {
  int position = 0;  ///< In its frame, arguments first. The lowest over all ranks.
  Merged<Answer> values;
  bool is_argument = false;  ///< On any of the ranks.
  bool operator==(const Variable&) const = default;
};

/// What a set of ranks said to one request. Every addressed rank is in `answers` exactly once.
struct Reply {
  Merged<Answer> answers;
  std::map<std::string, Variable> variables;  ///< Only for `GetLocals`.

  void merge(Reply other);
  void add_variable(const std::string& name, Variable variable);
  /// The variables' names in the order of their frames.
  [[nodiscard]] std::vector<std::string> variable_names() const;
  /// The ranks whose answer is not a `Failure`.
  [[nodiscard]] RankSet succeeded() const;
  bool operator==(const Reply&) const = default;
};

}  // namespace lockstep
