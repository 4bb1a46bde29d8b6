#include "client/commands/invocation.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "client/breakpoint_syntax.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

constexpr std::string_view kBlanks = " \t";

bool is_blank(char c) { return kBlanks.find(c) != std::string_view::npos; }

/// What follows `spelling` at the front of `line`. A format or `&` needs no space before it.
std::optional<std::string_view> text_after(std::string_view line, std::string_view spelling) {
  for (const auto word : split(spelling, ' ')) {
    if (!line.starts_with(word)) return std::nullopt;
    line.remove_prefix(word.size());
    if (!line.empty() && !is_blank(line[0]) && line[0] != '/' && line[0] != '&')
      return std::nullopt;
    line = trim(line);
  }
  return line;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const auto replaced = diagonal + (c == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, replaced}));
    }
  }
  return row.back();
}

Error unknown_command(std::string_view line) {
  const auto word = line.substr(0, line.find_first_of(kBlanks));
  if (word.find("\u00a0") != std::string_view::npos) {
    return {"the command has a no-break space in it, as pasted text may", "Type plain spaces."};
  }
  std::vector<std::string_view> longer;
  std::vector<std::string_view> similar;
  for (const auto& section : command_sections()) {
    for (const auto& command : section.commands) {
      const auto names = spellings(command);
      const auto name =
          std::ranges::find_if(names, [&](auto candidate) { return candidate.starts_with(word); });
      if (name != names.end()) longer.push_back(*name);
      if (edit_distance(word, command.name) <= (word.size() > 3 ? 2 : 1)) {
        similar.push_back(command.name);
      }
    }
  }
  const auto& close = longer.empty() ? similar : longer;
  const bool first_of_two = std::ranges::any_of(
      longer, [&](auto name) { return name.substr(0, name.find(' ')) == word; });
  return {fmt::format("unknown command '{}'", first_of_two ? line : word),
          close.empty() ? "Type help for the list, or put gdb in front of one of gdb's commands."
                        : fmt::format("Did you mean {}?", fmt::join(close, " or "))};
}

}  // namespace

Error Invocation::misuse(std::string message) const {
  return {std::move(message), fmt::format("Usage: {}{}{}", command->name,
                                          command->usage.empty() ? "" : " ", command->usage)};
}

bool is_command(std::string_view line) {
  line = trim(line);
  return !line.empty() && line.front() != '#';
}

std::vector<std::string_view> spellings(const Command& command) {
  std::vector<std::string_view> names;
  if (!command.aliases.empty()) names = split(command.aliases, ',');
  names.insert(names.begin(), command.name);
  return names;
}

Result<Invocation> match_command(std::string_view line) {
  line = trim(line);
  for (const auto& section : command_sections()) {
    for (const auto& command : section.commands) {
      for (const auto spelling : spellings(command)) {
        if (const auto rest = text_after(line, spelling)) {
          return Invocation{&command, std::string(*rest)};
        }
      }
    }
  }
  return fail(unknown_command(line));
}

Result<Invocation> parse_command(std::string_view line) {
  auto call = match_command(line);
  if (!call) return call;
  const Command& command = *call->command;
  if (command.argument == ArgumentKind::None && !call->argument.empty()) {
    return fail(fmt::format("{} takes no argument", command.name),
                "To act on some ranks only, use focus first.");
  }
  if (call->argument.empty() && !command.usage.empty() && command.usage.front() != '[') {
    return fail(call->misuse(fmt::format("{} needs an argument", command.name)));
  }
  return call;
}

bool take_flag(std::string_view& text, std::string_view flag) {
  if (text.substr(0, text.find_first_of(kBlanks)) != flag) return false;
  text = trim(text.substr(flag.size()));
  return true;
}

Result<BreakpointSpec> parse_breakpoint(const Invocation& call, bool traces) {
  std::string_view text = call.argument;
  const bool may_be_pending = take_flag(text, "--pending");
  auto spec = traces ? parse_trace_at(text) : parse_break_at(text);
  if (!spec) return spec.error().remedy.empty() ? fail(call.misuse(spec.error().message)) : spec;
  if (spec->location.starts_with("--")) {
    return fail(call.misuse(fmt::format("unknown option in '{}'", spec->location)));
  }
  spec->may_be_pending = may_be_pending;
  return spec;
}

Result<Evaluate> parse_expression(const Invocation& call, std::string_view text) {
  constexpr std::string_view kFormats = "xduotacfszr";
  Evaluate question;
  if (text.starts_with('/')) {
    const auto format = text.substr(0, text.find_first_of(kBlanks));
    if (format.size() != 2 || kFormats.find(format[1]) == std::string_view::npos) {
      return fail(
          fmt::format("{} is not a format", format),
          fmt::format("Use one letter of {}, as in: {}/x EXPR", kFormats, call.command->name));
    }
    question.format = format[1];
    text = trim(text.substr(format.size()));
  }
  if (text.empty()) return fail(call.misuse("the expression is missing"));
  question.text = text;
  return question;
}

Result<int> parse_count(const Invocation& call, std::string_view text) {
  const auto count = text.empty() ? 1 : parse_integer<int>(text);
  if (!count || *count < 1) {
    return fail(call.misuse(fmt::format("'{}' is not a count from 1 up", text)));
  }
  return *count;
}

Result<std::vector<int>> parse_numbers(const Invocation& call, const std::vector<int>& known,
                                       std::string_view noun) {
  if (call.argument.empty() || call.argument == "all") return known;
  const auto wanted = RankSet::parse(call.argument);
  if (!wanted) {
    return fail(fmt::format("'{}' is not a list of {} numbers", call.argument, noun),
                "Write them like 1 3-5.");
  }
  RankSet existing;
  for (const int number : known) existing.add(static_cast<Rank>(number));
  if (const RankSet missing = *wanted - existing; !missing.empty()) {
    return fail(
        fmt::format("there is no {} {}", noun, missing.to_string()),
        known.empty() ? "None is set." : fmt::format("Choose from {}.", existing.to_string()));
  }
  const auto numbers = wanted->to_vector();
  return std::vector<int>(numbers.begin(), numbers.end());
}

}  // namespace lockstep
