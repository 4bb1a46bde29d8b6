#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/breakpoint.h"
#include "client/commands/command_table.h"

namespace lockstep {

/// A line of input, matched to its command.
struct Invocation {
  const Command* command = nullptr;
  std::string argument;  ///< The rest of the line, trimmed.

  /// An error that quotes the command's usage as its remedy.
  [[nodiscard]] Error misuse(std::string message) const;
};

/// False for a blank line or a comment.
[[nodiscard]] bool is_command(std::string_view line);

/// The command that `line` begins with, whatever follows. Fails, with suggestions, if none does.
[[nodiscard]] Result<Invocation> match_command(std::string_view line);

/// As `match_command`, and also fails when an argument is missing or unwanted.
[[nodiscard]] Result<Invocation> parse_command(std::string_view line);

/// The command's name, then its aliases.
[[nodiscard]] std::vector<std::string_view> spellings(const Command& command);

/// Removes the word `flag` from the front of `text`, and says whether it was there.
bool take_flag(std::string_view& text, std::string_view flag);

/// Reads `[--pending] LOCATION[,N:M:P] [if COND]`, with expressions too for a tracepoint.
[[nodiscard]] Result<BreakpointSpec> parse_breakpoint(const Invocation& call, bool traces = false);

/// Reads `[/FORMAT] EXPR`.
[[nodiscard]] Result<Evaluate> parse_expression(const Invocation& call, std::string_view text);

/// Reads a whole number from 1 up. Empty text is 1.
[[nodiscard]] Result<int> parse_count(const Invocation& call, std::string_view text);

/// Reads a list such as `1 3-5` that picks from `known`, which ascends. `all` and no list pick
/// every one. `noun` is what the numbers name, such as `breakpoint`.
[[nodiscard]] Result<std::vector<int>> parse_numbers(const Invocation& call,
                                                     const std::vector<int>& known,
                                                     std::string_view noun);

}  // namespace lockstep
