#pragma once

#include <sys/types.h>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/custody/debuggee.h"
#include "backend/custody/reaper.h"
#include "common/base/result.h"

namespace lockstep {

/// If the daemon dies, the kernel kills a launched process and lets an attached one run on.
enum class Origin : bool { Launched, Attached };

/// One process under ptrace, with all its threads. It passes ordinary signals through and asks its
/// listener about everything else. It decides nothing about ranks.
class TracedProcess {
 public:
  enum class Verdict : std::uint8_t {
    Proceed,  ///< The thread runs on, unless the process is being paused.
    Pause,    ///< Stop every thread.
  };

  /// Only `on_paused` and `on_exit` may destroy the process.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_exec(TracedProcess& process) = 0;
    /// The child is traced already. The listener must wrap it with `adopt_child`.
    virtual void on_fork(TracedProcess& parent, pid_t child, bool shares_memory) = 0;
    /// The thread stands at the trap's address again.
    virtual Verdict on_trap(TracedProcess& process, pid_t tid, TrapKind kind) = 0;
    /// The signal is delivered when the thread runs on.
    virtual Verdict on_fatal_signal(TracedProcess& process, pid_t tid, int signal) = 0;
    /// The thread is ending with a `wait_status` that is not 0. Its memory can still be read.
    virtual void on_dying(TracedProcess& process, pid_t tid, int wait_status) = 0;
    virtual void on_paused(TracedProcess& process) = 0;
    virtual void on_exit(TracedProcess& process, int wait_status) = 0;
  };

  TracedProcess(Reaper& reaper, ModuleCache& cache, Listener& listener,
                std::shared_ptr<Debuggee> debuggee);
  ~TracedProcess();
  TracedProcess(const TracedProcess&) = delete;
  TracedProcess& operator=(const TracedProcess&) = delete;

  /// Begins to trace every thread, without stopping any.
  [[nodiscard]] Result<> seize(Origin origin);
  void adopt_child() { add_thread(pid()); }

  /// `on_paused` follows, from the loop, unless the process is paused already or exits first.
  void pause();
  [[nodiscard]] bool paused() const;

  // These need a paused process.
  void resume();
  /// In place of any signal that the thread was about to receive. 0 for none.
  void set_pending_signal(pid_t tid, int signal);
  /// Whether the processor raised the signal that the thread stopped at, rather than a process.
  [[nodiscard]] static bool signal_is_fault(pid_t tid);
  void ignore_forks(Origin origin);
  /// For a process that is traced as an attached one, forks included. Threads that it starts from
  /// now on end without a stop, which saves a quarter of what a short one costs.
  void spare_new_threads() { spares_new_threads_ = true; }
  /// Stops tracing. With `keep_stopped`, the process is left in a job-control stop.
  void release(bool keep_stopped);

  [[nodiscard]] pid_t pid() const { return debuggee_->pid(); }
  /// Replaced at each exec.
  [[nodiscard]] const std::shared_ptr<Debuggee>& debuggee() const { return debuggee_; }
  /// In order of creation.
  [[nodiscard]] std::vector<pid_t> threads() const;

 private:
  struct Thread {
    pid_t tid = 0;
    bool stopped = false;
    int pending_signal = 0;
  };

  void add_thread(pid_t tid);
  Thread* find_thread(pid_t tid);
  void on_status(pid_t tid, int status);
  Verdict on_event(pid_t tid, int event);
  Verdict on_signal(pid_t tid, int signal);
  void check_paused();
  static void run(Thread& thread);

  Reaper& reaper_;
  ModuleCache& cache_;
  Listener& listener_;
  std::shared_ptr<Debuggee> debuggee_;
  std::vector<Thread> threads_;
  std::vector<pid_t> watched_;  // Also those that are exiting and no longer in `threads_`.
  bool spares_new_threads_ = false;
  bool pausing_ = false;
  bool pause_reported_ = false;
};

/// The signals at which a rank is stopped and shown as crashed.
[[nodiscard]] const std::vector<int>& fatal_signals();

}  // namespace lockstep
