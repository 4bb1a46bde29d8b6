#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "client/hangs/diagnosis.h"

namespace lockstep {

/// The summary, a line for each node and the notes, safe for a terminal.
[[nodiscard]] std::string diagnosis_text(const Diagnosis& diagnosis);

/// Adds `verdict`, `culprits`, `summary`, `notes` and `groups` to an object.
void add_diagnosis(nlohmann::ordered_json& object, const Diagnosis& diagnosis);

}  // namespace lockstep
