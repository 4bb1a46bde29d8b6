#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "client/breakpoint.h"
#include "client/report/comparison.h"

/// The JSON that the commands' lines and the offline report have in common. Each `put` adds keys to
/// an object.
namespace lockstep {

using Json = nlohmann::ordered_json;

void put_unless_empty(Json& object, const char* key, const std::string& text);
void put_place(Json& object, const Frame& frame);
void put_frame(Json& object, const Frame& frame);
void put_operation(Json& object, const Operation& operation);
void put_value(Json& group, const RankState& state);
void put_value(Json& group, const std::string& value);
void put_value(Json& group, const Answer& answer);
void put_trace(Json& object, const TraceHit& hit, const std::vector<std::string>& expressions);

/// An object with only `ranks`.
[[nodiscard]] Json group_of(const RankSet& ranks);
[[nodiscard]] Json json_of(const Breakpoint& breakpoint);
/// A list of groups.
[[nodiscard]] Json json_of(const Comparison& comparison);

}  // namespace lockstep
