#pragma once

#include <sys/types.h>
#include <string>

#include "backend/stacks/backtrace.h"
#include "common/model/rank_state.h"

namespace lockstep {

/// Why and where a rank stopped, as custody or gdb found it.
struct Stop {
  StopReason reason = StopReason::Pause;
  int signal = 0;
  bool is_fault = false;  ///< The instruction raises `signal` again whenever it is run.
  int code = 0;           ///< What MPI_Abort or exit was given.
  int breakpoint = 0;
  pid_t tid = 0;
  int thread = 1;  ///< Its number among the rank's threads.
  arch::Registers registers;
  Backtrace trace;  ///< Of that thread, with only the frames that gdb would show.
  std::string return_value;
  bool lost_register = false;  ///< A gdb that died had borrowed it.

  /// The frame to show: where a breakpoint or step left the thread, and otherwise the user's line.
  [[nodiscard]] std::size_t shown_level() const {
    const bool aimed = reason == StopReason::Breakpoint || reason == StopReason::Step;
    return aimed && trace.frames.front().frame.has_source() ? 0 : trace.user_level();
  }
};

/// What a rank hears from whichever of the two holds it. Either call may destroy a gdb inferior.
class StopListener {
 public:
  virtual ~StopListener() = default;
  /// Every thread is stopped.
  virtual void on_stop(Stop stop) = 0;
  /// An unattended rank is being ended by a signal or a non-zero exit, here.
  virtual void on_last_stack(const Backtrace& trace, int thread) = 0;
  /// One of `code` and `signal` is 0.
  virtual void on_exit(int code, int signal) = 0;
};

}  // namespace lockstep
