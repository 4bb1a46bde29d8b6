#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "backend/stacks/backtrace.h"

namespace lockstep {

/// The fatal signals that an unattended rank's own handlers were given.
///
/// A garbage collector's handler mends the fault and carries on. MPI's or gfortran's prints a
/// message and ends the process. Only what happens next tells them apart, so every such signal is
/// delivered, and if the rank then fails inside the handler, the signal is known to be the cause.
class HandledSignals {
 public:
  struct Cause {
    int signal = 0;
    std::size_t level = 0;  ///< Of the frame that it interrupted.
  };

  /// Whether the process has a handler for a signal that a thread has met at `pc`.
  [[nodiscard]] bool admit(pid_t pid, int signal, Address pc);
  /// The outermost such signal whose handler is still on the stack.
  [[nodiscard]] std::optional<Cause> behind(const Backtrace& trace, AddressSpace& space) const;

 private:
  struct Delivery {
    int signal = 0;
    Address pc = 0;
  };
  std::deque<Delivery> recent_;
};

/// True when the C library itself has called abort, as for a failed assertion or a damaged heap. No
/// program carries on from that, and a handler that allocates memory may never return.
[[nodiscard]] bool is_library_abort(const Backtrace& trace);

}  // namespace lockstep
