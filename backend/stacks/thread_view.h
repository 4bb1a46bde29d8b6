#pragma once

#include <sys/types.h>

#include <vector>

#include "backend/stacks/backtrace.h"

namespace lockstep {

struct ThreadView {
  pid_t tid = 0;
  int number = 1;   ///< Among the rank's threads. 1 is the main thread.
  Backtrace trace;  ///< One unknown frame, cut short, if the thread could not be caught.
};

/// In the order of their numbers.
using ThreadViews = std::vector<ThreadView>;

}  // namespace lockstep
