#include "client/commands/trace_text.h"

#include <fmt/format.h>

#include "client/breakpoint_syntax.h"
#include "client/report/comparison.h"
#include "client/report/report_stacks.h"

namespace lockstep {

std::string describe(const Breakpoint& breakpoint) {
  const BreakpointSpec& spec = breakpoint.spec;
  std::string text = breakpoint.pending() ? spec.location : describe(breakpoint.place);
  if (!spec.condition.empty()) text += " if " + spec.condition;
  if (spec.visits != Visits{}) text += ", " + describe(spec.visits);
  if (!spec.expressions.empty())
    text += fmt::format(", recording {}", fmt::join(spec.expressions, ", "));
  return text;
}

std::string as_heading(const Breakpoint& breakpoint) {
  return fmt::format("{} {} {} {}", breakpoint.spec.traces ? "Tracepoint" : "Breakpoint",
                     breakpoint.id, breakpoint.pending() ? "at" : "in", describe(breakpoint));
}

std::string brief_values(const Merged<Answer>& values) {
  constexpr std::size_t kMostListed = 4;
  constexpr std::size_t kLongestValue = 120;
  const Comparison comparison = Comparison::of("", values).shortened(kMostListed);
  if (!comparison.left_out.empty() && !comparison.profile.empty() &&
      comparison.all.distinct == values.size()) {
    return fmt::format("{} values from {} to {}", values.size(), comparison.all.min,
                       comparison.all.max);
  }
  std::vector<std::string> parts;
  for (const auto& [ranks, value] : comparison.values) {
    const std::string text = abridged(value_text(value), kLongestValue);
    parts.push_back(values.size() == 1 ? text : fmt::format("[{}] {}", short_ranks(ranks), text));
  }
  if (!comparison.left_out.empty())
    parts.push_back(fmt::format("{} more", values.size() - parts.size()));
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string trace_text(const Breakpoint& tracepoint, const TraceLog& hits, std::string_view label,
                       Palette palette) {
  const auto& expressions = tracepoint.spec.expressions;
  const auto left_out = hits.left_out(tracepoint.id);
  std::string text;
  std::size_t shown = 0;
  for (const auto& row : hits.rows(tracepoint.id)) {
    if (shown++ == TraceLog::kRowsAtEachEnd && left_out > 0)
      text += palette.faint(fmt::format("... {} hits are left out here", left_out)) + "\n";
    std::string line = fmt::format(" {}visit {}", label, row.visit);
    for (std::size_t i = 0; i < expressions.size() && i < row.values.size(); ++i)
      line += fmt::format("{} {} = {}", i == 0 ? ':' : ';', expressions[i],
                          brief_values(row.values[i]));
    text += palette.ranks("[" + short_ranks(row.ranks) + "]") + hanging(line, "    ") + "\n";
  }
  return text;
}

}  // namespace lockstep
