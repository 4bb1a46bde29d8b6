#include "client/commands/json_presenter.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "client/commands/json_values.h"
#include "client/commands/terminal_text.h"
#include "client/hangs/diagnosis_forms.h"

namespace lockstep {
namespace {

template <typename T>
Json groups_of(const Merged<T>& merged) {
  Json groups = Json::array();
  for (const auto& [ranks, value] : merged.entries()) {
    put_value(groups.emplace_back(group_of(ranks)), value);
  }
  return groups;
}

void emit(const Writer& write, const Json& line) {
  write(OutputStream::Stdout, line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void put_error(Json& object, const Error& error) {
  object["error"] = error.message;
  put_unless_empty(object, "remedy", error.remedy);
}

void put_body(Json& /*line*/, std::monostate /*nothing*/) {}

void put_body(Json& line, const Stops& stops) {
  line["groups"] = groups_of(stops.states);
  if (!stops.returned.empty()) line["returned"] = groups_of(stops.returned);
}

void put_body(Json& line, const Values& values) {
  if (values.display != 0) {
    line["display"] = values.display;
    line["expression"] = values.question.text;
  }
  line["groups"] = groups_of(values.answers);
  if (const auto& rest = values.rest) {
    line["groups"].emplace_back(group_of(rest->ranks))["summary"] = {
        {"distinct", rest->distinct}, {"min", rest->min}, {"max", rest->max}};
  }
}

void put_body(Json& line, const Displays& displays) {
  Json& list = line["displays"] = Json::array();
  for (const auto& values : displays.values) put_body(list.emplace_back(), values);
}

void put_body(Json& line, const RunResult& run) {
  put_body(line, run.stops);
  for (auto& refusal : groups_of(run.refusals)) line["groups"].push_back(std::move(refusal));
  if (!run.displays.values.empty()) put_body(line, run.displays);
  put_unless_empty(line, "hint", run.hint);
}

void put_body(Json& line, const Stacks& stacks) { line["groups"] = groups_of(stacks.answers); }

void put_body(Json& line, const Diagnosis& diagnosis) { add_diagnosis(line, diagnosis); }

void put_body(Json& line, const Queues& queues) { line["groups"] = groups_of(queues.answers); }

void put_body(Json& line, const SelectedFrames& frames) {
  line["groups"] = groups_of(frames.answers);
}

void put_body(Json& line, const Locals& locals) {
  line["groups"] = groups_of(locals.reply.answers);
  Json& variables = line["locals"] = Json::object();
  for (const auto& name : locals.reply.variable_names()) {
    variables[name] = groups_of(locals.reply.variables.at(name).values);
  }
}

void put_body(Json& line, const Listing& listing) {
  line["file"] = listing.source->path;
  Json& rows = line["lines"] = Json::array();
  for (int number = listing.first; number <= listing.last; ++number) {
    Json& row = rows.emplace_back();
    row["line"] = number;
    row["text"] = listing.source->lines[number - 1];
    if (listing.ranks_at.contains(number)) row["ranks"] = listing.ranks_at.at(number).to_string();
    if (std::ranges::count(listing.breakpoint_lines, number) > 0) row["breakpoint"] = true;
  }
}

void put_body(Json& line, const Breakpoints& breakpoints) {
  Json& list = line["breakpoints"] = Json::array();
  for (const auto& breakpoint : breakpoints.list) list.push_back(json_of(breakpoint));
}

void put_body(Json& line, const NewBreakpoint& added) {
  line["breakpoint"] = json_of(added.breakpoint);
  put_place(line["groups"].emplace_back(group_of(added.breakpoint.ranks)), added.breakpoint.place);
  if (!added.missed.empty())
    line["groups"].emplace_back(group_of(added.missed))["error"] = "not set";
}

void put_body(Json& line, const Focus& focus) { line["focus"] = focus.ranks.to_string(); }

void put_body(Json& line, const Groups& groups) {
  Json& list = line["groups"] = Json::array();
  for (const auto& [name, ranks] : groups.by_name) {
    list.emplace_back(group_of(ranks))["name"] = name;
  }
}

void put_body(Json& line, const Message& message) { line["text"] = message.text; }

Json event(const char* name) {
  Json line;
  line["event"] = name;
  return line;
}

}  // namespace

void JsonPresenter::ready(Rank size, const Merged<RankState>& states) {
  Json line = event("ready");
  line["size"] = size;
  line["groups"] = groups_of(states);
  emit(write_, line);
  stopped({states.restricted_to(
      states.ranks_where([](const RankState& state) { return state.crashed(); }))});
}

void JsonPresenter::fatal(const Error& error) {
  Json line = event("error");
  put_error(line, error);
  emit(write_, line);
  write_(OutputStream::Stderr, fatal_error_text(error));
}

void JsonPresenter::answer(const Outcome& outcome) {
  Json line;
  line["command"] = outcome.command;
  line["ok"] = !outcome.error;
  if (outcome.error) put_error(line, *outcome.error);
  line["elapsed_ms"] = std::round(outcome.elapsed_ms * 1000) / 1000;
  std::visit([&](const auto& body) { put_body(line, body); }, outcome.body);
  emit(write_, line);
}

void JsonPresenter::output(const Output& output) {
  Json line = event("output");
  line["ranks"] = output.ranks.to_string();
  line["stream"] = output.stream == OutputStream::Stdout ? "stdout" : "stderr";
  line["text"] = output.text;
  emit(write_, line);
}

// Each state has an event of its name, so a `stopped` event holds only ranks that can be examined.
void JsonPresenter::stopped(const Stops& stops) {
  for (const auto status : {Status::Stopped, Status::Exited, Status::Detached, Status::Lost}) {
    const RankSet ranks =
        stops.states.ranks_where([&](const RankState& state) { return state.status == status; });
    if (ranks.empty()) continue;
    Json line;
    line["event"] = to_string(status);
    put_body(line, Stops{stops.states.restricted_to(ranks), stops.returned.restricted_to(ranks)});
    emit(write_, line);
  }
}

void JsonPresenter::traced(const Breakpoint& tracepoint, const TraceLog& hits) {
  std::size_t shown = 0;
  for (const auto& row : hits.rows(tracepoint.id)) {
    Json line = event("trace");
    put_trace(line, row, tracepoint.spec.expressions);
    if (shown++ == TraceLog::kRowsAtEachEnd && hits.left_out(tracepoint.id) > 0)
      line["left_out"] = hits.left_out(tracepoint.id);
    emit(write_, line);
  }
}

void JsonPresenter::displayed(const Displays& displays) {
  Json line = event("display");
  put_body(line, displays);
  emit(write_, line);
}

void JsonPresenter::warning(const RankSet& ranks, const Notice& notice) {
  Json line = event("warning");
  put_unless_empty(line, "ranks", ranks.to_string());
  line["text"] = notice.text;
  put_unless_empty(line, "remedy", notice.remedy);
  emit(write_, line);
}

void JsonPresenter::hint(const std::string& text) {
  Json line = event("hint");
  line["text"] = text;
  emit(write_, line);
}

void JsonPresenter::job_ended(int status) {
  Json line = event("ended");
  line["code"] = status;
  emit(write_, line);
}

}  // namespace lockstep
