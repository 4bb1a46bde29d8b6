#pragma once

#include <string>
#include <vector>

#include "client/hangs/waits.h"

namespace lockstep {

/// Sentences on the mistakes that the stuck ranks' messages point to: one for each kind.
[[nodiscard]] std::vector<std::string> likely_causes(const Waits& waits, const RankSet& culprits);

}  // namespace lockstep
