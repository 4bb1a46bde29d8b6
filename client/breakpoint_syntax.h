#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/breakpoint.h"
#include "common/base/result.h"

namespace lockstep {

/// Reads `LOCATION[,N:M:P] [if COND]`.
[[nodiscard]] Result<BreakpointSpec> parse_break_at(std::string_view text);

/// Reads `LOCATION[,N:M:P][,EXPR...] [if COND]`.
[[nodiscard]] Result<BreakpointSpec> parse_trace_at(std::string_view text);

/// Reads `N:M:P`, of which any part may be left out.
[[nodiscard]] Result<Visits> parse_visits(std::string_view text);

/// The trimmed pieces between the separators that are outside brackets and quotes.
[[nodiscard]] std::vector<std::string> split_expressions(std::string_view text, char separator);

/// `from visit 5, every 2 visits, 3 times at most`, or empty for every visit.
[[nodiscard]] std::string describe(const Visits& visits);

}  // namespace lockstep
