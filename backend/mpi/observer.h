#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "backend/mpi/evidence.h"
#include "backend/mpi/return_watch.h"
#include "backend/process/thread_usage.h"

namespace lockstep::mpi {

/// Compares each look at one rank with the last.
///
/// Equal stacks prove nothing: a healthy rank can be in the same call whenever one looks. So a call
/// counts as not having returned only if a count of completed calls, or a watch on its return
/// address, says so, and if the thread had time on a core in which to find its message.
class Observer {
 public:
  /// Call it before each look, while the rank may still be running.
  void prepare(Debuggee& debuggee);
  /// The rank stands still. `is_suspended` if it would even without this look.
  [[nodiscard]] Activity observe(Debuggee& debuggee, const ThreadViews& threads,
                                 RankIdentity identity, bool is_suspended);
  [[nodiscard]] MessageQueues queues(Debuggee& debuggee, const ThreadViews& threads,
                                     RankIdentity identity) const;
  /// The next look has nothing to compare with.
  void forget() { last_.reset(); }

 private:
  struct Thread {
    proc::ThreadUsage usage;
    bool is_waiting_in_mpi = false;
    Address return_address = 0;
    bool is_covered = false;
    bool is_copying = false;
    ReturnWatch watch;
  };
  struct Look {
    std::chrono::steady_clock::time_point time;
    std::optional<std::uint64_t> fingerprint;
    bool polls = false;
    std::map<pid_t, Thread> threads;
  };

  [[nodiscard]] Activity::Progress progress(const Look& now) const;
  [[nodiscard]] Activity::Progress progress(const Thread& before, const Thread& now,
                                            std::chrono::nanoseconds elapsed) const;
  void add_outside(const ThreadView& view, const Look& now, Activity& activity) const;

  std::optional<Library> library_;
  std::optional<Look> last_;
};

}  // namespace lockstep::mpi
