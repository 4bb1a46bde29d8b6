#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace lockstep {

/// What an unattended run records, and where.
struct OfflineSpec {
  std::string output;                             ///< Empty for a new file named after the program.
  std::chrono::milliseconds snapshot_interval{};  ///< 0 for none.
  std::chrono::milliseconds hang_timeout{};       ///< 0 for none.
  std::size_t frames_with_locals = 3;             ///< From the innermost line of user code outward.
  std::vector<std::string> expressions;           ///< Evaluated at every event.
};

}  // namespace lockstep
