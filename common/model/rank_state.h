#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/model/frame.h"

namespace lockstep {

/// `Starting` lasts until a rank's first stop, and is never seen once a session is ready.
enum class Status : std::uint8_t { Starting, Stopped, Running, Exited, Detached, Lost };

enum class StopReason : std::uint8_t {
  None,
  Start,
  Breakpoint,
  Step,
  Pause,
  Signal,
  Abort,
  MpiError,
  Exit  ///< About to exit with a non-zero code. Only an unattended run stops there.
};

struct RankState {
  Status status = Status::Starting;
  StopReason reason = StopReason::None;
  /// Where a stopped rank stands. After a pause or a crash inside a library, the user's line.
  Frame place;
  int thread = 0;         ///< The thread that `place` belongs to.
  int breakpoint = 0;     ///< The breakpoint's id, with `StopReason::Breakpoint`.
  int signal = 0;         ///< The signal that stopped or ended the rank.
  int code = 0;           ///< The exit code, or 128 plus `signal`.
  bool vanished = false;  ///< `Lost` because its process is gone, we do not know how. Also at
                          ///< `Abort` and `Exit`.

  /// Stopped at a fatal signal, MPI_Abort, a fatal MPI error or a non-zero exit.
  [[nodiscard]] bool crashed() const {
    return status == Status::Stopped &&
           (reason == StopReason::Signal || reason == StopReason::Abort ||
            reason == StopReason::MpiError || reason == StopReason::Exit);
  }
  /// Still under the debugger's control.
  [[nodiscard]] bool held() const {
    return status == Status::Starting || status == Status::Stopped || status == Status::Running;
  }
  auto operator<=>(const RankState&) const = default;
};

/// The names that users see and parse, such as `stopped` and `mpi-error`.
[[nodiscard]] std::string_view to_string(Status status);
[[nodiscard]] std::string_view to_string(StopReason reason);

}  // namespace lockstep
