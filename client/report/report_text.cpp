#include <fmt/format.h>

#include <algorithm>

#include "client/commands/terminal_text.h"
#include "client/commands/trace_text.h"
#include "client/hangs/diagnosis_forms.h"
#include "client/report/report_forms.h"
#include "client/report/report_stacks.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

constexpr std::size_t kMostValuesShown = 6;
constexpr std::size_t kLongestValueShown = 200;

std::string tag(const RankSet& ranks) { return "[" + short_ranks(ranks) + "]"; }

/// Everything that goes through `line` is made safe for a terminal, and stays within its margin.
class TextWriter {
 public:
  explicit TextWriter(SourceFiles& sources) : sources_(sources) {}

  std::string write(const Report& report) {
    write_summary(report);
    for (const int id : report.traces.tracepoints()) write_trace(report, id);
    for (const auto& event : report.events) write_event(event);
    if (!report.last_output.empty()) {
      heading("The job's last error output");
      line(2, report.last_output);
    }
    return std::move(text_);
  }

 private:
  void line(std::size_t margin, std::string_view words) {
    const std::string indent(margin, ' ');
    text_ += indent + hanging(words, indent) + "\n";
  }

  void heading(std::string_view words) { line(0, fmt::format("\n==== {} ====", words)); }
  void part(std::string_view words) { line(0, fmt::format("\n{}:", words)); }

  void write_summary(const Report& report) {
    line(0, fmt::format("==== Lockstep report on {}: {} ====\n\n{}", report.program,
                        to_string(report.outcome), report.summary));
    if (const auto* event = report.main_event(); event != nullptr && !event->message.empty())
      line(2, event->message);
    line(0, "\nCommand:  " + report.command);
    line(0, fmt::format("Started:  {} on {}", report.started, report.host));
    line(0, fmt::format("Ranks:    {}", report.size));
    line(0, fmt::format("Time:     {}", describe_duration(report.seconds)));
    if (report.exit_status) line(0, fmt::format("Status:   {}", *report.exit_status));
    for (const auto& breakpoint : report.breakpoints) {
      line(0, fmt::format("{}: {} hit{}", as_heading(breakpoint), breakpoint.hits,
                          breakpoint.hits == 1 ? "" : "s"));
    }
    for (const auto& note : report.notes) line(0, "Note: " + note);
  }

  void write_trace(const Report& report, int id) {
    const auto tracepoint = std::ranges::find(report.breakpoints, id, &Breakpoint::id);
    if (tracepoint == report.breakpoints.end()) return;
    heading(as_heading(*tracepoint));
    line(2, trace_text(*tracepoint, report.traces));
  }

  void write_event(const ReportEvent& event) {
    heading(fmt::format("{}: {}", describe_duration(event.seconds), event.title));
    if (event.diagnosis) line(0, diagnosis_text(*event.diagnosis));
    if (!event.message.empty()) line(2, event.message);
    for (const auto& subject : event.subjects) write_subject(subject);
    if (!event.stacks.empty() || !event.unseen.empty()) part("Where the ranks stood");
    for (const auto& branch : tree_of(event).children) write_branch(branch, 2);
    for (const auto& [ranks, why] : event.unseen.entries()) line(2, tag(ranks) + " " + why);
    if (!event.values.empty()) part("Expressions");
    write_values(event.values);
    for (const auto& locals : event.locals) {
      part(fmt::format("Locals of {} on {}", frame_name(locals.frame), tag(locals.ranks)));
      write_values(locals.variables);
      if (locals.left_out > 0) line(2, fmt::format("... and {} more", locals.left_out));
    }
    for (const auto& note : event.notes) line(0, "Note: " + note);
  }

  void write_subject(const Subject& subject) {
    if (subject.stack.frames.empty()) return;
    part(fmt::format("{} {}", tag(subject.ranks), describe(subject.state)));
    bool excerpted = false;
    for (const auto& frame : subject.stack.frames) {
      line(2, describe(frame));
      const bool first = !excerpted && frame == subject.state.place;
      excerpted = excerpted || first;
      for (const auto& [number, code] : excerpt(sources_, frame, first ? 2 : 0)) {
        line(4,
             fmt::format("{} {:>5}  {}", first && number == frame.line ? '>' : ' ', number, code));
      }
    }
    if (subject.stack.truncated)
      line(2, "(outer frames are missing: the stack is too deep, or damaged)");
  }

  void write_branch(const StackTree& first, std::size_t margin) {
    constexpr std::size_t kWidestTag = 16;
    const std::string ranks = tag(first.ranks) + " ";
    const std::size_t indent = margin + std::min(ranks.size(), kWidestTag);
    const auto chain = unbranched(first);
    line(margin, ranks + describe(first.frame));
    for (std::size_t i = 1; i < chain.size(); ++i) line(indent, describe(chain[i]->frame));
    for (const auto& child : chain.back()->children) write_branch(child, indent);
  }

  void write_values(const std::vector<Comparison>& comparisons) {
    constexpr std::size_t kWidestName = 24;
    std::size_t width = 0;
    for (const auto& whole : comparisons) width = std::max(width, whole.name.size());
    width = std::min(width, kWidestName);
    for (const auto& whole : comparisons) {
      const Comparison shown = whole.shortened(kMostValuesShown);
      std::string front = fmt::format("{:<{}} = ", shown.name, width);
      const auto row = [&](const RankSet& ranks, const std::string& value) {
        line(2, fmt::format("{}{} {}", front, tag(ranks), abridged(value, kLongestValueShown)));
        front.assign(front.size(), ' ');
      };
      for (const auto& [ranks, value] : shown.values) row(ranks, value_text(value));
      if (!shown.left_out.empty()) row(shown.left_out, shown.describe_rest());
    }
  }

  SourceFiles& sources_;
  std::string text_;
};

}  // namespace

std::string report_text(const Report& report, SourceFiles& sources) {
  return TextWriter(sources).write(report);
}

}  // namespace lockstep
