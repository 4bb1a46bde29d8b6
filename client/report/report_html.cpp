// Fills report_page.html. The template escapes every value, and sees no markup from here.

#include <fmt/format.h>

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <span>
#include <utility>

#include "client/commands/terminal_text.h"
#include "client/commands/trace_text.h"
#include "client/report/report_forms.h"
#include "client/report/report_stacks.h"
#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

using Data = kainjow::mustache::data;

constexpr std::string_view kPage =
#include "client/report_page.inc"
    ;

constexpr std::size_t kMostValuesShown = 4;
constexpr std::ptrdiff_t kMostFunctionsOpen = 3;
constexpr std::size_t kLongestValueShown = 160;

/// Values for one section of the template. A name that a section lacks is looked up in the one
/// around it, so an empty text is set too, as false.
struct Fields {
  Data data{Data::type::object};

  Fields& text(const char* name, std::string_view value) {
    data.set(name, value.empty() ? Data(false) : Data(printable(value)));
    return *this;
  }
  Fields& flag(const char* name, bool value) {
    data.set(name, Data(value));
    return *this;
  }
  Fields& part(const char* name, const Fields& fields) {
    data.set(name, fields.data);
    return *this;
  }
  /// Also sets `has_NAME`.
  template <typename Items, typename Convert>
  Fields& list(const char* name, const Items& items, Convert convert) {
    Data converted{Data::type::list};
    for (const auto& item : items) converted.push_back(convert(item).data);
    data.set(fmt::format("has_{}", name), Data(converted.is_non_empty_list()));
    data.set(name, converted);
    return *this;
  }
};

Fields sentence(const std::string& words) { return Fields().text("text", words); }

/// The points of a line in a box of 100 by 20. Empty when there is nothing to see.
std::string sparkline(const std::vector<double>& numbers) {
  if (numbers.size() < 2) return {};
  const auto [low, high] = std::ranges::minmax(numbers);
  if (low == high) return {};
  std::string points;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    // Halved first, so that the widest range of doubles does not overflow.
    points += fmt::format("{:.1f},{:.1f} ",
                          100.0 * static_cast<double>(i) / static_cast<double>(numbers.size() - 1),
                          20 - (20 * ((numbers[i] / 2 - low / 2) / (high / 2 - low / 2))));
  }
  return points;
}

Fields comparison_fields(const Comparison& comparison, const RankSet& marked) {
  const auto value = [&](const Entry<Answer>& entry) {
    const std::string text = value_text(entry.value);
    const bool is_long = text.size() > kLongestValueShown;
    return Fields()
        .text("ranks", (entry.ranks.size() == 1 ? "rank " : "ranks ") + short_ranks(entry.ranks))
        .text("value", abridged(text, kLongestValueShown))
        .text("whole", is_long ? text : "")
        .flag("marked", comparison.values.size() > 1 && entry.ranks.intersects(marked));
  };
  const std::span values(comparison.values);
  const auto shown = std::min(values.size(), kMostValuesShown);
  const std::string line = sparkline(comparison.profile);
  return Fields()
      .text("name", comparison.name)
      .list("shown", values.first(shown), value)
      .list("more", values.subspan(shown), value)
      .text("distinct", std::to_string(comparison.all.distinct))
      .text("left_out", comparison.left_out.empty() ? "" : short_ranks(comparison.left_out))
      .text("spark", line)
      .text("range", fmt::format("{} to {}", comparison.all.min, comparison.all.max));
}

Fields diagnosis_fields(const Diagnosis& diagnosis) {
  return Fields()
      .text("summary", diagnosis.summary)
      .list("notes", diagnosis.notes, sentence)
      .list("waits", diagnosis.nodes, [](const WaitNode& node) {
        return Fields()
            .text("ranks", short_ranks(node.ranks))
            .flag("marked", node.is_culprit)
            .text("what", node.what)
            .text("place", node.place == Frame{} ? "" : describe(node.place))
            .text("waits_for", short_ranks(node.waits_for));
      });
}

/// How the mean over ranks of one traced expression went from visit to visit.
Fields course_of(const std::vector<TraceHit>& rows, std::size_t column) {
  std::vector<double> means;
  for (const auto& row : rows) {
    double mean = 0;
    bool is_number = true;
    for (const auto& [value, ranks] : row.values.at(column).by_value()) {
      const auto number = finite_number(value);
      is_number = is_number && number;
      mean += number.value_or(0) / row.ranks.size() * ranks.size();
    }
    if (is_number) means.push_back(mean);
  }
  Fields fields = Fields().text("spark", sparkline(thin_out(means)));
  if (means.empty()) return fields;
  return fields.text("range", fmt::format("{:.6g} to {:.6g}", means.front(), means.back()));
}

Fields trace_fields(const Breakpoint& tracepoint, const TraceLog& log) {
  constexpr std::size_t kMostRowsOpen = 30;
  const auto& rows = log.rows(tracepoint.id);
  const auto& expressions = tracepoint.spec.expressions;
  const auto left_out = log.left_out(tracepoint.id);
  return Fields()
      .text("title", as_heading(tracepoint))
      .text("hits", std::to_string(tracepoint.hits))
      .flag("open", rows.size() <= kMostRowsOpen)
      .list("columns", expressions,
            [&](const std::string& expression) {
              return course_of(rows, &expression - expressions.data()).text("name", expression);
            })
      .list("rows", rows, [&](const TraceHit& row) {
        const bool after_gap =
            left_out > 0 && std::cmp_equal(&row - rows.data(), TraceLog::kRowsAtEachEnd);
        return Fields()
            .text("gap", after_gap ? std::to_string(left_out) : "")
            .text("visit", std::to_string(row.visit))
            .text("ranks", short_ranks(row.ranks))
            .list("cells", row.values, [](const Merged<Answer>& values) {
              return Fields()
                  .text("brief", brief_values(values))
                  .text("spark", sparkline(Comparison::of("", values).profile));
            });
      });
}

class EventWriter {
 public:
  EventWriter(SourceFiles& sources, const ReportEvent& event) : sources_(sources), event_(event) {
    if (event.kind == ReportEvent::Kind::Failure) {
      for (const auto& subject : event.subjects) marked_ |= subject.ranks;
    }
    if (event.diagnosis) marked_ = event.diagnosis->culprits;
  }

  Fields event_fields() {
    const auto compared = [this](const Comparison& c) { return comparison_fields(c, marked_); };
    const StackTree tree = tree_of(event_);
    Fields fields;
    if (event_.diagnosis) fields.part("diagnosis", diagnosis_fields(*event_.diagnosis));
    return fields.text("time", describe_duration(event_.seconds))
        .text("title", event_.title)
        .text("message", event_.message)
        .list("subjects", event_.subjects, [this](const Subject& s) { return subject_fields(s); })
        .list("branches", tree.children, [&](const StackTree& b) { return branch_fields(b); })
        .list("unseen", event_.unseen.entries(),
              [](const Entry<std::string>& why) {
                return sentence(why.value).text("ranks", short_ranks(why.ranks));
              })
        .list("variables", event_.values, compared)
        .list("functions", event_.locals,
              [&](const FrameLocals& locals) {
                return frame_fields(locals.frame, -1)
                    .text("ranks", short_ranks(locals.ranks))
                    .flag("open", &locals - event_.locals.data() < kMostFunctionsOpen)
                    .text("omitted", locals.left_out > 0 ? std::to_string(locals.left_out) : "")
                    .list("variables", locals.variables, compared);
              })
        .list("notes", event_.notes, sentence);
  }

  /// With `margin` lines of source on each side, or none if it is negative.
  Fields frame_fields(const Frame& frame, int margin) {
    const auto own_line = excerpt(sources_, frame, 0);
    return Fields()
        .text("function", frame_name(frame))
        .text("where", frame.has_source() ? fmt::format("{}:{}", base_name(frame.file), frame.line)
                                          : frame.module)
        .text("path", frame.file)
        .flag("library", frame.owner != CodeOwner::User)
        .text("code", own_line.empty() ? "" : trim(own_line.front().text))
        .list("lines", excerpt(sources_, frame, margin), [&frame](const SourceLine& line) {
          return sentence(line.text)
              .text("number", std::to_string(line.number))
              .flag("here", line.number == frame.line);
        });
  }

 private:
  Fields subject_fields(const Subject& subject) {
    return Fields()
        .text("ranks", short_ranks(subject.ranks))
        .flag("marked", subject.ranks.intersects(marked_))
        .text("state", describe(subject.state))
        .flag("truncated", subject.stack.truncated)
        .list("frames", subject.stack.frames,
              [this](const Frame& frame) { return frame_fields(frame, 4); });
  }

  Fields branch_fields(const StackTree& first) {
    const auto chain = unbranched(first);
    const Rank count = first.ranks.size();
    return Fields()
        .text("ranks", short_ranks(first.ranks))
        .text("count", fmt::format("{} rank{}", count, count == 1 ? "" : "s"))
        .text("share", fmt::format("{:.0f}", 100.0 * count / std::max(event_.ranks.size(), count)))
        .flag("marked", (first.ranks - marked_).empty())
        .text("innermost", frame_name(chain.back()->frame))
        .list("frames", chain,
              [this](const StackTree* node) { return frame_fields(node->frame, 2); })
        .list("branches", chain.back()->children,
              [this](const StackTree& child) { return branch_fields(child); });
  }

  SourceFiles& sources_;
  const ReportEvent& event_;
  RankSet marked_;
};

/// The template's first piece is the page. Each later one begins `<!-- partial _NAME -->`. Partials
/// are looked up among the values, so no value may have a name that begins with an underscore.
std::string render(Data data) {
  constexpr std::string_view kMark = "<!-- partial ";
  constexpr std::string_view kMarkEnd = " -->\n";
  for (auto at = kPage.find(kMark); at != std::string_view::npos;) {
    const auto name = at + kMark.size();
    const auto body = kPage.find(kMarkEnd, name) + kMarkEnd.size();
    at = kPage.find(kMark, body);
    data.set(std::string(kPage.substr(name, body - kMarkEnd.size() - name)),
             std::string(kPage.substr(body, at - body)));
  }
  return kainjow::mustache::mustache(std::string(kPage.substr(0, kPage.find(kMark)))).render(data);
}

}  // namespace

std::string report_html(const Report& report, SourceFiles& sources) {
  constexpr std::size_t kMostEventsOpen = 2;
  const ReportEvent* main = report.main_event();
  Fields page;
  if (main != nullptr) {
    EventWriter writer(sources, *main);
    page.part("main", writer.event_fields());
    if (!main->subjects.empty())
      page.part("culprit", writer.frame_fields(main->subjects.front().state.place, 4));
  }
  std::vector<const ReportEvent*> others;
  for (const auto& event : report.events) {
    if (&event != main) others.push_back(&event);
  }
  std::vector<Breakpoint> tracepoints = report.breakpoints;
  std::erase_if(tracepoints, [](const Breakpoint& b) { return !b.spec.traces; });
  page.text("program", report.program)
      .text("outcome", to_string(report.outcome))
      .text("headline", report.summary)
      .text("command", report.command)
      .text("host", report.host)
      .text("started", report.started)
      .text("duration", describe_duration(report.seconds))
      .text("size", std::to_string(report.size))
      .text("status", report.exit_status ? std::to_string(*report.exit_status) : "")
      .text("version", LOCKSTEP_VERSION)
      .text("last_output", report.last_output)
      .list("remarks", report.notes, sentence)
      .list("traces", tracepoints,
            [&](const Breakpoint& b) { return trace_fields(b, report.traces); })
      .list("events", others, [&](const ReportEvent* event) {
        return EventWriter(sources, *event)
            .event_fields()
            .flag("open", main == nullptr && others.size() <= kMostEventsOpen);
      });
  return render(std::move(page.data));
}

}  // namespace lockstep
