#pragma once

#include <functional>
#include <memory>

#include "backend/gdb/inferior.h"
#include "backend/stacks/thread_view.h"
#include "common/io/event_loop.h"

namespace lockstep {

/// Looks at the stacks of threads that run under gdb, without cutting short a step in progress.
///
/// An interrupt would end gdb's step. Instead gdb is frozen and each thread gets a signal that gdb
/// ignores, so it stands still until gdb thaws. Meanwhile /proc gives its position.
class RunningSample {
 public:
  /// `done` is called from the loop, while the threads still stand. It may destroy the sample.
  /// `only` is one thread, or 0 for all.
  RunningSample(EventLoop& loop, Inferior& inferior, pid_t only,
                std::function<void(ThreadViews)> done);

 private:
  void look();

  Debuggee& debuggee_;
  pid_t only_;
  std::function<void(ThreadViews)> done_;
  std::shared_ptr<void> frozen_gdb_;
  int tries_ = 0;
  Timer timer_;
};

}  // namespace lockstep
