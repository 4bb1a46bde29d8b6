#include "client/commands/json_values.h"

#include <nlohmann/json.hpp>

#include "common/base/overloaded.h"
#include "common/base/text.h"
#include "common/model/stack_tree.h"

namespace lockstep {
namespace {

/// A queue that is not known is left out, so that it cannot be taken for an empty one.
void put_queue(Json& group, const char* key, const std::optional<std::vector<Operation>>& queue) {
  if (!queue) return;
  Json& items = group[key] = Json::array();
  for (const auto& operation : *queue) {
    put_operation(items.emplace_back(Json::object()), operation);
    if (operation.bytes) items.back()["bytes"] = *operation.bytes;
  }
}

}  // namespace

void put_unless_empty(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

void put_place(Json& object, const Frame& frame) {
  if (frame == Frame{}) return;
  object["function"] = frame_name(frame);
  if (frame.has_source()) {
    object["file"] = frame.file;
    object["line"] = frame.line;
  } else {
    put_unless_empty(object, "module", frame.module);
  }
}

void put_frame(Json& object, const Frame& frame) {
  object["function"] = frame_name(frame);
  put_place(object, frame);
  put_unless_empty(object, "module", frame.module);
  if (frame.inlined) object["inlined"] = true;
}

void put_operation(Json& object, const Operation& operation) {
  const bool is_collective = operation.kind == Operation::Kind::Collective;
  if (operation.peer == kAny) object["any_source"] = true;
  if (operation.peer >= 0) object[is_collective ? "root" : "peer"] = operation.peer.value_or(0);
  if (operation.tag == kAny) object["any_tag"] = true;
  if (operation.tag >= 0) object["tag"] = operation.tag.value_or(0);
  if (!operation.communicator) return;
  put_unless_empty(object, "communicator", operation.communicator->name);
  object["communicator_ranks"] = operation.communicator->members.to_string();
}

void put_value(Json& group, const RankState& state) {
  group["state"] = to_string(state.status);
  if (state.status == Status::Stopped) {
    put_unless_empty(group, "reason", std::string(to_string(state.reason)));
    if (state.reason == StopReason::Breakpoint) group["breakpoint"] = state.breakpoint;
    if (state.signal != 0) group["signal"] = signal_name(state.signal);
    put_place(group, state.place);
    if (state.thread > 1) group["thread"] = state.thread;
  } else if (state.status == Status::Exited) {
    group["code"] = state.code;
    if (state.signal != 0) group["signal"] = signal_name(state.signal);
  }
}

void put_value(Json& group, const std::string& value) { group["value"] = value; }

void put_value(Json& group, const Answer& answer) {
  std::visit(Overloaded{[](const auto&) {},
                        [&](const Failure& failure) { group["error"] = failure.message; },
                        [&](const Text& text) { group["value"] = text.text; },
                        [&](const Place& place) {
                          group["frame"] = place.level;
                          put_frame(group, place.frame);
                        },
                        [&](const MessageQueues& queues) {
                          put_queue(group, "sends", queues.sends);
                          put_queue(group, "receives", queues.receives);
                          put_queue(group, "unexpected", queues.unexpected);
                          put_unless_empty(group, "limitation", queues.limitation);
                        },
                        [&](const Stack& stack) {
                          group["thread"] = stack.thread;
                          Json frames = Json::array();
                          for (const auto& frame : stack.frames) {
                            put_frame(frames.emplace_back(), frame);
                          }
                          group["frames"] = std::move(frames);
                          if (stack.truncated) group["truncated"] = true;
                        }},
             answer);
}

Json group_of(const RankSet& ranks) {
  Json group;
  group["ranks"] = ranks.to_string();
  return group;
}

Json json_of(const Breakpoint& breakpoint) {
  Json object;
  object["id"] = breakpoint.id;
  object["ranks"] = breakpoint.ranks.to_string();
  object["location"] = breakpoint.spec.location;
  put_unless_empty(object, "condition", breakpoint.spec.condition);
  put_place(object, breakpoint.place);
  object["enabled"] = breakpoint.enabled;
  object["temporary"] = breakpoint.spec.temporary;
  object["pending"] = breakpoint.pending();
  object["hits"] = breakpoint.hits;
  const Visits& visits = breakpoint.spec.visits;
  if (visits != Visits{})
    object["visits"] = {{"first", visits.first}, {"every", visits.every}, {"most", visits.most}};
  if (breakpoint.spec.traces) object["expressions"] = breakpoint.spec.expressions;
  return object;
}

void put_trace(Json& object, const TraceHit& hit, const std::vector<std::string>& expressions) {
  object["ranks"] = hit.ranks.to_string();
  object["breakpoint"] = hit.breakpoint;
  object["visit"] = hit.visit;
  put_place(object, hit.place);
  Json& values = object["values"] = Json::object();
  for (std::size_t i = 0; i < expressions.size() && i < hit.values.size(); ++i)
    values[expressions[i]] = json_of(Comparison::of("", hit.values[i]));
}

Json json_of(const Comparison& comparison) {
  Json groups = Json::array();
  for (const auto& [ranks, value] : comparison.values)
    put_value(groups.emplace_back(group_of(ranks)), value);
  if (const ValueSummary& all = comparison.all; !comparison.left_out.empty()) {
    groups.emplace_back(group_of(comparison.left_out))["summary"] = {
        {"distinct", all.distinct}, {"min", all.min}, {"max", all.max}};
  }
  return groups;
}

}  // namespace lockstep
