#include "client/commands/text_layout.h"

#include <algorithm>

#include "client/commands/stack_text.h"
#include "client/commands/trace_text.h"
#include "client/hangs/diagnosis_forms.h"
#include "client/queues/queue_forms.h"
#include "common/model/stack_tree.h"

namespace lockstep {
namespace {

/// One long rank list or name must not push every other row to the right.
constexpr std::size_t kWidestColumn = 24;

std::string plain_tag(const RankSet& ranks) { return "[" + ranks.to_string() + "]"; }

std::string padding(std::size_t used, std::size_t width) {
  std::string spaces(width - std::min(used, width), ' ');
  return spaces;
}

std::size_t widen(std::size_t width, std::size_t cell) {
  return cell <= kWidestColumn ? std::max(width, cell) : width;
}

bool out_of_scope(const Answer& answer) {
  const auto* failure = std::get_if<Failure>(&answer);
  return failure != nullptr && names_unknown_symbol(failure->message);
}

std::string place_of(const Breakpoint& breakpoint) { return printable(describe(breakpoint)); }

}  // namespace

std::string TextLayout::tag(const RankSet& ranks) const { return palette_.ranks(plain_tag(ranks)); }

std::string TextLayout::source_line(const Frame& frame) {
  if (!frame.has_source()) return {};
  const auto source = sources_.read(frame.file);
  if (!source) {
    if (!missing_files_.insert(frame.file).second) return {};
    return fmt::format("{} {}\n", palette_.caution("warning:"), printable(source.error().text()));
  }
  const auto& lines = (*source)->lines;
  if (static_cast<std::size_t>(frame.line) > lines.size()) return {};
  return fmt::format("{}  {}\n", palette_.faint(fmt::format("{:>6}", frame.line)),
                     printable(lines[frame.line - 1]));
}

std::string TextLayout::rows(const Merged<Answer>& answers, const std::string& heading) const {
  auto entries = answers.entries();
  std::erase_if(entries, [](const Entry<Answer>& entry) {
    return !std::holds_alternative<Text>(entry.value) &&
           !std::holds_alternative<Failure>(entry.value);
  });
  std::size_t width = 0;
  for (const auto& entry : entries) width = widen(width, plain_tag(entry.ranks).size());
  const std::string margin(heading.size(), ' ');
  const std::string indent(heading.size() + width + 1, ' ');

  std::string text;
  for (const auto& [ranks, answer] : entries) {
    std::string cell;
    if (const auto* failure = std::get_if<Failure>(&answer)) {
      cell = failure->kind == Failure::Kind::Unavailable
                 ? palette_.faint(fmt::format("({})", printable(failure->message)))
                 : palette_.alarm("error:") + " " + hanging(failure->message, indent);
    } else {
      cell = hanging(std::get<Text>(answer).text, indent);
    }
    text += fmt::format("{}{}{} {}\n", text.empty() ? heading : margin, tag(ranks),
                        padding(plain_tag(ranks).size(), width), cell);
  }
  return text;
}

std::string TextLayout::operator()(const Stops& stops) {
  std::string text;
  for (const auto& [ranks, state] : stops.states.entries()) {
    const std::string phrase = printable(describe(state));
    const bool bad = state.crashed() || state.status == Status::Lost;
    text += fmt::format("{} {}\n", tag(ranks), bad ? palette_.alarm(phrase) : phrase);
    if (state.status == Status::Stopped) text += source_line(state.place);
  }
  Merged<Answer> returned;
  for (const auto& [value, ranks] : stops.returned.by_value()) returned.add(ranks, Text{value});
  return text + rows(returned, "returned ");
}

std::string TextLayout::operator()(const RunResult& run) {
  const RankSet fresh = run.stops.states.ranks() - run.announced;
  std::string text = (*this)(
      Stops{run.stops.states.restricted_to(fresh), run.stops.returned.restricted_to(fresh)});
  return text + rows(run.refusals) + (*this)(run.displays);
}

std::string TextLayout::operator()(const SelectedFrames& frames) {
  std::string text;
  for (const auto& [ranks, answer] : frames.answers.entries()) {
    if (const auto* place = std::get_if<Place>(&answer)) {
      text +=
          fmt::format("{} #{} {}\n", tag(ranks), place->level, printable(describe(place->frame)));
      text += source_line(place->frame);
    }
  }
  return text + rows(frames.answers);
}

std::string TextLayout::operator()(const Values& values) const {
  std::string heading;
  if (values.display != 0) {
    const char format = values.question.format;
    heading =
        fmt::format("{}: {}{} = ", values.display, format != 0 ? fmt::format("/{} ", format) : "",
                    printable(values.question.text));
  }
  std::string text = rows(values.answers, heading);
  if (const auto& rest = values.rest) {
    text +=
        fmt::format("{} {} more values, from {} to {}. print --all shows them.\n", tag(rest->ranks),
                    rest->distinct, printable(rest->min), printable(rest->max));
  }
  return text;
}

// As in gdb, a display keeps quiet where its variables do not exist.
std::string TextLayout::operator()(const Displays& displays) const {
  std::string text;
  for (Values values : displays.values) {
    values.answers.erase(values.answers.ranks_where(out_of_scope));
    text += (*this)(values);
  }
  return text;
}

std::string TextLayout::operator()(const Stacks& stacks) const {
  return stack_text(stacks, palette_) + rows(stacks.answers);
}

std::string TextLayout::operator()(const Diagnosis& diagnosis) const {
  const std::string text = diagnosis_text(diagnosis);
  const auto end = text.find('\n');
  const bool is_stuck =
      diagnosis.verdict == Verdict::Deadlock || diagnosis.verdict == Verdict::Mismatch;
  return is_stuck ? palette_.alarm(text.substr(0, end)) + text.substr(end) : text;
}

std::string TextLayout::operator()(const Queues& queues) const {
  return queues_text(fold_queues(queues.answers), palette_) + rows(queues.answers);
}

std::string TextLayout::operator()(const Locals& locals) const {
  const Reply& reply = locals.reply;
  std::size_t width = 0;
  for (const auto& [name, variable] : reply.variables) width = widen(width, name.size());
  std::string text;
  for (const auto& name : reply.variable_names()) {
    text += rows(reply.variables.at(name).values, fmt::format("{:<{}} = ", printable(name), width));
  }
  if (text.empty() && !reply.succeeded().empty()) text = tag(reply.succeeded()) + " no locals\n";
  return text + rows(reply.answers);
}

std::string TextLayout::operator()(const Listing& listing) const {
  std::string text = palette_.faint(printable(listing.source->path)) + "\n";
  for (int line = listing.first; line <= listing.last; ++line) {
    const auto ranks = listing.ranks_at.find(line);
    const bool here = ranks != listing.ranks_at.end();
    const bool breakpoint = std::ranges::count(listing.breakpoint_lines, line) > 0;
    text += fmt::format(
        "{}{}{}  {}{}\n", breakpoint ? palette_.alarm("*") : " ", here ? palette_.ranks(">") : " ",
        palette_.faint(fmt::format("{:>4}", line)), printable(listing.source->lines[line - 1]),
        here ? "  " + palette_.ranks("<- " + plain_tag(ranks->second)) : "");
  }
  return text;
}

std::string TextLayout::operator()(const Breakpoints& breakpoints) const {
  if (breakpoints.list.empty()) return "No breakpoints.\n";
  std::size_t width = std::string_view("Ranks").size();
  for (const auto& breakpoint : breakpoints.list) {
    width = widen(width, breakpoint.ranks.to_string().size());
  }
  const auto row = [&](auto id, auto state, auto hits, auto ranks, auto where) {
    return fmt::format("{:>3}  {:<8}  {:>4}  {:<{}}  {}\n", id, state, hits, ranks, width, where);
  };
  std::string text = row("Num", "State", "Hits", "Ranks", "Where");
  for (const auto& breakpoint : breakpoints.list) {
    const char* state = breakpoint.pending() ? "pending" : "enabled";
    text += row(breakpoint.id, breakpoint.enabled ? state : "disabled", breakpoint.hits,
                breakpoint.ranks.to_string(),
                place_of(breakpoint) + (breakpoint.spec.temporary ? " (once)" : "") +
                    (breakpoint.spec.traces ? " (trace)" : ""));
  }
  return text;
}

std::string TextLayout::operator()(const NewBreakpoint& added) const {
  const Breakpoint& breakpoint = added.breakpoint;
  const char* kind = breakpoint.spec.traces ? "tracepoint" : "breakpoint";
  const std::string missed = added.missed.empty() ? "" : tag(added.missed) + " not set here\n";
  return fmt::format("{} {} {} {} {}{}\n{}", tag(breakpoint.ranks),
                     breakpoint.spec.temporary ? "temporary breakpoint" : kind, breakpoint.id,
                     breakpoint.pending() ? "at" : "in", place_of(breakpoint),
                     breakpoint.pending() ? " is pending until a library has that place" : "",
                     missed);
}

std::string TextLayout::operator()(const Focus& focus) const {
  return fmt::format("The focus is {}.\n", focus.ranks.describe());
}

std::string TextLayout::operator()(const Groups& groups) const {
  if (groups.by_name.empty()) return "No groups. Add one: group NAME RANKS\n";
  std::string text;
  for (const auto& [name, ranks] : groups.by_name) {
    text += fmt::format("{} = {}\n", printable(name), tag(ranks));
  }
  return text;
}

std::string TextLayout::operator()(const Message& message) const {
  return printable(message.text) + "\n";
}

}  // namespace lockstep
