#pragma once

#include <string>
#include <vector>

#include "client/options.h"

namespace lockstep {

/// Runs `ddt --offline` to its end, and gives the exit status. `arguments` are ddt's own.
[[nodiscard]] int run_offline(Options options, std::vector<std::string> arguments);

}  // namespace lockstep
