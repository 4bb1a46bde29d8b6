#pragma once

#include <sys/types.h>

#include <vector>

#include "backend/stacks/backtrace.h"

namespace lockstep {

struct SampleStacks;
struct ThreadStacks;

struct ThreadView {
  pid_t tid = 0;
  int number = 1;   ///< Among the rank's threads. 1 is the main thread.
  Backtrace trace;  ///< One unknown frame, cut short, if the thread could not be caught.
};

/// In the order of their numbers.
using ThreadViews = std::vector<ThreadView>;

/// The answer to `request`, from the threads that were walked for it.
[[nodiscard]] ThreadStacks stacks_of(const ThreadViews& threads, const SampleStacks& request);

}  // namespace lockstep
