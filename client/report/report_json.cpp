#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "client/commands/json_values.h"
#include "client/hangs/diagnosis_forms.h"
#include "client/report/report_forms.h"
#include "client/report/report_stacks.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

using Kind = ReportEvent::Kind;

constexpr int kFormat = 1;

double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

Json by_name(const std::vector<Comparison>& comparisons) {
  Json object = Json::object();
  for (const auto& comparison : comparisons) object[comparison.name] = json_of(comparison);
  return object;
}

/// What holds for every subject of the event.
void put_scene(Json& object, const ReportEvent& event) {
  if (!event.message.empty()) object["message"] = event.message;
  Json& stacks = object["stacks"] = Json::array();
  for (const auto& [ranks, stack] : event.stacks)
    put_value(stacks.emplace_back(group_of(ranks)), Answer(stack));
  for (const auto& [ranks, why] : event.unseen.entries())
    stacks.emplace_back(group_of(ranks))["error"] = why;
  for (const auto& locals : event.locals) {
    Json& function = object["functions"].emplace_back(group_of(locals.ranks));
    put_place(function, locals.frame);
    function["locals"] = by_name(locals.variables);
    if (locals.left_out > 0) function["left_out"] = locals.left_out;
  }
  if (!event.values.empty()) object["values"] = by_name(event.values);
  if (event.diagnosis) add_diagnosis(object["diagnosis"], *event.diagnosis);
  if (!event.notes.empty()) object["notes"] = event.notes;
}

const char* kind_of(const RankState& state) {
  if (state.reason == StopReason::Breakpoint) return "breakpoint";
  if (state.reason == StopReason::Abort || state.reason == StopReason::MpiError) return "abort";
  return state.signal != 0 ? "signal" : "exit";
}

Json event_of(const Subject& subject, const ReportEvent& event, SourceFiles& sources) {
  const RankState& state = subject.state;
  Json object{{"kind", kind_of(state)},
              {"ranks", subject.ranks.to_string()},
              {"seconds", rounded(event.seconds)}};
  if (state.reason != StopReason::None) object["reason"] = to_string(state.reason);
  if (state.breakpoint != 0) object["breakpoint"] = state.breakpoint;
  if (state.signal != 0) object["signal"] = signal_name(state.signal);
  if (state.signal == 0 && (state.code != 0 || state.reason == StopReason::Abort))
    object["code"] = state.code;
  put_place(object, state.place);
  put_value(object, Answer(subject.stack));
  for (std::size_t i = 0; i < subject.stack.frames.size(); ++i) {
    for (const auto& line : excerpt(sources, subject.stack.frames[i], 0))
      object["frames"][i]["source"] = line.text;
  }
  const auto locals = std::ranges::find_if(event.locals, [&](const FrameLocals& candidate) {
    return candidate.ranks.intersects(subject.ranks) &&
           candidate.frame.function == state.place.function;
  });
  object["locals"] = locals != event.locals.end() ? by_name(locals->variables) : Json::object();
  return object;
}

Json snapshot_of(const ReportEvent& event) {
  static const std::map<Kind, const char*> reasons{{Kind::Periodic, "periodic"},
                                                   {Kind::Requested, "requested"},
                                                   {Kind::Termination, "termination"},
                                                   {Kind::Straggler, "straggler"},
                                                   {Kind::Hang, "hang"}};
  return {{"kind", "snapshot"},
          {"ranks", event.ranks.to_string()},
          {"seconds", rounded(event.seconds)},
          {"reason", reasons.at(event.kind)}};
}

void put_events(Json& events, const ReportEvent& event, SourceFiles& sources) {
  const std::size_t first = events.size();
  for (const auto& subject : event.subjects) events.push_back(event_of(subject, event, sources));
  if (event.subjects.empty()) events.push_back(snapshot_of(event));
  events[first]["title"] = event.title;
  put_scene(events[first], event);
}

}  // namespace

std::string report_json(const Report& report, SourceFiles& sources) {
  Json root{{"format", kFormat},
            {"outcome", to_string(report.outcome)},
            {"size", report.size},
            {"finished", report.finished},
            {"summary", report.summary},
            {"command", report.command},
            {"host", report.host},
            {"started", report.started},
            {"seconds", rounded(report.seconds)}};
  if (report.exit_status) root["status"] = *report.exit_status;
  Json events = Json::array();
  Json breakpoints = Json::array();
  for (const auto& breakpoint : report.breakpoints) {
    Json& listed = breakpoints.emplace_back(json_of(breakpoint));
    if (breakpoint.spec.traces) listed["left_out"] = report.traces.left_out(breakpoint.id);
    for (const auto& row : report.traces.rows(breakpoint.id))
      put_trace(events.emplace_back(Json{{"kind", "trace"}}), row, breakpoint.spec.expressions);
  }
  const Diagnosis* diagnosis = nullptr;
  for (const auto& event : report.events) {
    put_events(events, event, sources);
    if (event.diagnosis) diagnosis = &*event.diagnosis;
  }
  root["events"] = std::move(events);
  if (diagnosis != nullptr) add_diagnosis(root["diagnosis"], *diagnosis);
  root["breakpoints"] = std::move(breakpoints);
  root["notes"] = report.notes;
  if (!report.last_output.empty()) root["last_output"] = report.last_output;
  return root.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace lockstep
