#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/custody/first_stop.h"
#include "backend/custody/stop.h"
#include "backend/custody/traced_process.h"

namespace lockstep {

/// Holds one rank while no request needs gdb, which costs next to nothing. It finds the rank among
/// the processes that the starter becomes, runs it to its first stop, pauses and resumes it, and
/// notices a crash or an exit.
///
/// It must not grow into a second debugger: no user breakpoints, no stepping, no expressions.
class Custody : private TracedProcess::Listener {
 public:
  Custody(Reaper& reaper, ModuleCache& cache, const RunSettings& settings, Origin origin,
          StopListener& listener);

  /// Takes a starter that has yet to exec.
  [[nodiscard]] Result<> follow(pid_t starter);
  /// Takes a process that is running already. A stop follows, for `reason` if for no other.
  [[nodiscard]] Result<> attach(std::shared_ptr<Debuggee> debuggee, StopReason reason);
  /// Takes back a rank that `hand_over` left stopped, after its gdb has gone, and clears out what
  /// that gdb left in it. A stop follows, for the thread `tid` if that still exists.
  [[nodiscard]] Result<> reclaim(std::shared_ptr<Debuggee> debuggee, pid_t tid, bool was_running);

  /// A stop follows, though it may have another reason.
  void pause();
  /// Kills every process that is traced. An exit follows.
  void kill();

  [[nodiscard]] bool is_empty() const { return family_.empty(); }

  // These need a stopped rank.
  [[nodiscard]] std::vector<pid_t> threads() const { return rank_->threads(); }
  [[nodiscard]] std::shared_ptr<Debuggee> debuggee() const;
  /// A signal that the rank stopped at is delivered with `keep_signal`.
  void resume(bool keep_signal);
  [[nodiscard]] std::vector<pid_t> mpi_helper_threads() const;
  /// Lets go, leaving the rank in a job-control stop for gdb to attach to.
  void hand_over();
  /// Lets go, leaving the rank running with no trap in it.
  void detach();

 private:
  struct Member {
    std::unique_ptr<TracedProcess> process;
    FirstStopFinder finder;
    bool leaving = false;  // Not the rank: it is let go as soon as it has paused.
    bool shares_memory = false;
  };
  struct Cause {
    StopReason reason = StopReason::Pause;
    pid_t tid = 0;
    int signal = 0;
    int code = 0;

    [[nodiscard]] bool is_crash() const {
      return reason != StopReason::Pause && reason != StopReason::Start;
    }
  };

  Member& add_member(std::shared_ptr<Debuggee> debuggee, const FirstStopFinder& finder);
  TracedProcess::Verdict stop_as_rank(TracedProcess& process, Cause cause);

  Result<> seize_rank(std::shared_ptr<Debuggee> debuggee, Cause cause);
  void let_go(bool keep_stopped);
  [[nodiscard]] bool repair_after_gdb();

  void on_exec(TracedProcess& process) override;
  void on_fork(TracedProcess& parent, pid_t child, bool shares_memory) override;
  TracedProcess::Verdict on_trap(TracedProcess& process, pid_t tid, TrapKind kind) override;
  TracedProcess::Verdict on_fatal_signal(TracedProcess& process, pid_t tid, int signal) override;
  void on_dying(TracedProcess& process, pid_t tid, int wait_status) override;
  void on_paused(TracedProcess& process) override;
  void on_exit(TracedProcess& process, int wait_status) override;

  Reaper& reaper_;
  ModuleCache& cache_;
  const RunSettings& settings_;
  Origin origin_;
  StopListener& listener_;
  std::map<pid_t, Member> family_;
  pid_t starter_ = 0;
  bool starter_has_execed_ = false;
  TracedProcess* rank_ = nullptr;  // In `family_`, from the first stop until it is let go.
  bool pause_wanted_ = false;
  std::optional<Cause> cause_;
  pid_t stopped_thread_ = 0;

  bool has_trap_net_ = false;
  std::optional<bool> repair_running_;  // Set while a reclaimed rank awaits repair.
};

}  // namespace lockstep
