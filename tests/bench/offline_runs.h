#pragma once

#include <set>
#include <string_view>
#include <vector>

namespace lockstep::bench {

/// Measures and prints those of `offline-time`, `offline-memory` and `offline-crash` that are in
/// `rows`. It throws when an answer is wrong.
void run_offline_rows(const std::set<std::string_view>& rows, const std::vector<int>& sizes,
                      int runs);

}  // namespace lockstep::bench
