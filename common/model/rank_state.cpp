#include "common/model/rank_state.h"

#include <array>

namespace lockstep {

std::string_view to_string(Status status) {
  constexpr std::array kNames{"starting", "stopped", "running", "exited", "detached", "lost"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view to_string(StopReason reason) {
  constexpr std::array kNames{"",       "start", "breakpoint", "step", "pause",
                              "signal", "abort", "mpi-error",  "exit"};
  return kNames.at(static_cast<std::size_t>(reason));
}

}  // namespace lockstep
