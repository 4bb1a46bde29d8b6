#include "backend/gdb/running_sample.h"

#include <csignal>
#include <utility>

#include "backend/process/proc_files.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kInterval{2};
constexpr int kMostTries = 250;

}  // namespace

RunningSample::RunningSample(EventLoop& loop, Inferior& inferior, pid_t only,
                             std::function<void(ThreadViews)> done)
    : debuggee_(inferior.debuggee()),
      only_(only),
      done_(std::move(done)),
      frozen_gdb_(inferior.gdb().freeze()),
      timer_(loop) {
  timer_.start({}, [this] { look(); });
}

void RunningSample::look() {
  bool all_rest = true;
  for (const pid_t tid : only_ != 0 ? std::vector{only_} : proc::threads(debuggee_.pid())) {
    if (proc::resting_registers(debuggee_.pid(), tid)) continue;
    all_rest = false;
    debuggee_.handle.signal_thread(tid, SIGSTOP);
  }
  if (!all_rest && ++tries_ < kMostTries) return timer_.start(kInterval, [this] { look(); });
  const auto frozen_until_done = std::move(frozen_gdb_);
  std::exchange(done_, nullptr)(debuggee_.resting_threads(only_));
}

}  // namespace lockstep
