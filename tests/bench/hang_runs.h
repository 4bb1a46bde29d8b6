#pragma once

#include <set>
#include <string_view>
#include <vector>

namespace lockstep::bench {

/// Measures and prints those of `pause` and `track` that are in `rows`.
void run_hang_rows(const std::set<std::string_view>& rows, const std::vector<int>& sizes, int runs);

}  // namespace lockstep::bench
