#include "client/breakpoint_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace lockstep {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kBlanks = " \t";

bool is_blank(char c) { return kBlanks.find(c) != kNowhere; }

/// The first position outside brackets and quotes for which `wanted` holds.
template <typename Predicate>
std::size_t find_outside(std::string_view text, Predicate wanted, bool angle_brackets = false) {
  const std::string_view openers = angle_brackets ? "([{<" : "([{";
  const std::string_view closers = angle_brackets ? ")]}>" : ")]}";
  int depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote) quote = 0;
    } else if (depth == 0 && wanted(at)) {
      return at;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (openers.find(c) != kNowhere) {
      ++depth;
    } else if (closers.find(c) != kNowhere && depth > 0) {
      --depth;
    }
  }
  return kNowhere;
}

std::size_t find_condition(std::string_view text) {
  return find_outside(text, [text](std::size_t at) {
    if (text.substr(at, 2) != "if" || (at > 0 && !is_blank(text[at - 1]))) return false;
    const auto rest = text.substr(at + 2);
    return rest.empty() || is_blank(rest[0]) || rest[0] == '(';
  });
}

/// No expression is made of digits and dashes around a colon.
bool looks_like_visits(std::string_view field) {
  return field.find(':') != kNowhere && field.find_first_not_of("0123456789-: ") == kNowhere;
}

Result<BreakpointSpec> parse(std::string_view text, bool traces) {
  BreakpointSpec spec{.traces = traces};
  const auto condition = find_condition(text);
  const auto head = text.substr(0, condition);
  const auto comma = find_outside(head, [head](std::size_t at) { return head[at] == ','; }, true);
  spec.location = trim(head.substr(0, comma));
  if (spec.location.empty())
    return fail(fmt::format("the {} has no location", traces ? "tracepoint" : "breakpoint"));
  // pdbx writes "file":line.
  if (spec.location.find_first_of(kBlanks) == kNowhere) std::erase(spec.location, '"');
  if (condition != kNowhere) {
    spec.condition = trim(text.substr(condition + 2));
    if (spec.condition.empty()) return fail("no condition follows 'if'");
  }
  if (comma == kNowhere) return spec;
  auto fields = split_expressions(head.substr(comma + 1), ',');
  if (!fields.empty() && (!traces || looks_like_visits(fields.front()))) {
    const auto visits = parse_visits(fields.front());
    if (!visits) return fail(visits.error());
    spec.visits = *visits;
    fields.erase(fields.begin());
  }
  if (!traces && !fields.empty()) {
    return fail(fmt::format("unexpected '{}' in a breakpoint", fields.front()),
                "To record expressions, use a tracepoint.");
  }
  spec.expressions = std::move(fields);
  return spec;
}

}  // namespace

Result<Visits> parse_visits(std::string_view text) {
  Visits visits;
  const std::array fields{&visits.first, &visits.every, &visits.most};
  const auto pieces = split(text, ':');
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const auto piece = trim(pieces[i]);
    const auto number = parse_integer<std::uint64_t>(piece).value_or(0);
    if (i >= fields.size() || (number == 0 && piece != "-" && !piece.empty())) {
      return fail(fmt::format("'{}' is not a count of visits", text),
                  "Write N:M:P to act from visit N, every M visits, P times at most. Each is a "
                  "number from 1 up, or - for its default.");
    }
    if (number > 0) *fields.at(i) = number;
  }
  return visits;
}

Result<BreakpointSpec> parse_break_at(std::string_view text) { return parse(text, false); }

Result<BreakpointSpec> parse_trace_at(std::string_view text) { return parse(text, true); }

std::vector<std::string> split_expressions(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const auto end = find_outside(text, [&](std::size_t at) { return text[at] == separator; });
    std::string piece(trim(text.substr(0, end)));
    // A job script may break a long list over lines.
    std::ranges::replace_if(piece, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    if (!piece.empty()) pieces.push_back(std::move(piece));
    text = end == kNowhere ? "" : text.substr(end + 1);
  }
  return pieces;
}

std::string describe(const Visits& visits) {
  std::vector<std::string> parts;
  if (visits.first > 1) parts.push_back(fmt::format("from visit {}", visits.first));
  if (visits.every > 1) parts.push_back(fmt::format("every {} visits", visits.every));
  if (visits.most == 1) parts.emplace_back("once");
  if (visits.most > 1) parts.push_back(fmt::format("{} times at most", visits.most));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace lockstep
