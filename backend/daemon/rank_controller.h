#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "backend/custody/custody.h"
#include "backend/daemon/rank_output.h"
#include "backend/daemon/turnstile.h"
#include "backend/gdb/pool.h"
#include "backend/gdb/running_sample.h"
#include "backend/gdb/stopped_rank.h"
#include "backend/mpi/observer.h"
#include "common/model/answer.h"
#include "common/model/events.h"
#include "common/model/request.h"

namespace lockstep {

/// What the ranks of one daemon share. It outlives them.
struct NodeServices {
  EventLoop& loop;
  Reaper& reaper;
  ModuleCache& modules;
  Pool& pool;
  Turnstile& turnstile;
  const RunSettings& settings;
  Origin origin;
  std::function<void(Events)> emit;
  Rank job_size = 0;
};

/// One rank as the front end sees it. It carries out requests one at a time, and moves the rank
/// from custody to gdb when one needs that, and back if gdb dies. Neither move shows in its state.
class RankController : private InferiorListener {
 public:
  using OnReply = std::function<void(Reply)>;

  RankController(NodeServices& node, Rank rank, pid_t pid, UniqueFd out = {}, UniqueFd err = {});

  /// Begins to follow the starter, which may then exec, or attaches to the running process.
  [[nodiscard]] Result<> start();
  /// `done` is called exactly once, perhaps at once.
  void handle(const Action& action, OnReply done);
  /// Kills a launched rank and what started it, even after a detach. Detaches any other, and
  /// one that is unattended.
  void end();
  /// Shows a rank that has not reached its first stop as running.
  void stop_waiting_for_start();

  [[nodiscard]] const RankState& state() const { return state_; }
  [[nodiscard]] pid_t pid() const { return process_.pid(); }
  /// Differs from `pid` behind a wrapper.
  [[nodiscard]] pid_t rank_pid() const { return debuggee_ ? debuggee_->pid() : pid(); }
  [[nodiscard]] RankOutput& output() { return output_; }

 private:
  /// Each task ends by calling `finish`, unless the rank's exit or gdb's death does so for it.
  struct Task {
    Callback run;
    OnReply done;  // Empty for a task of our own.
  };
  struct OwnBreakpoint {
    SetBreakpoint spec;
    bool enabled = true;
    std::uint64_t visits = 0;
  };

  // Requests, in rank_requests.cpp.
  void perform(const Resume& request);
  void perform(const Pause& request);
  void perform(const AbandonCalls& request);
  void perform(const Kill& request);
  void perform(const Detach& request);
  void perform(const SendSignal& request);
  void perform(const GetStack& request);
  void perform(const SelectFrame& request);
  void perform(const Evaluate& request);
  void perform(const GetLocals& request);
  void perform(const SetBreakpoint& request);
  void perform(const ChangeBreakpoint& request);
  bool require_stopped();
  [[nodiscard]] StoppedRank stopped();
  [[nodiscard]] Result<std::string> absolute_location(const std::string& location) const;

  // Requests that work on a running rank too, in rank_looks.cpp.
  using OnThreads = std::function<void(ThreadViews)>;
  void perform(const SampleStacks& request);
  void perform(const GetMpiCall& request);
  void perform(const Observe& request);
  void perform(const GetQueues& request);
  void perform(const GetProcessFacts& request);
  /// The rank stands still during `then`, which must finish the task.
  void look(bool all_threads, OnThreads then);
  void look_while_held(pid_t only, OnThreads then);
  void look_through_gdb(const std::shared_ptr<ThreadViews>& views, std::size_t next, pid_t only,
                        OnThreads then);

  // Breakpoint visits and unattended runs, in rank_visits.cpp.
  bool on_visit(int id, const Inferior::Thread& thread) override;
  void trace(const SetBreakpoint& spec, std::uint64_t visit, const Inferior::Thread& thread);
  [[nodiscard]] bool is_unattended() const override { return node_.settings.unattended; }
  void watch_unattended_under_gdb(Callback then);
  /// A failure inside a signal's handler is shown as that signal, where it struck.
  [[nodiscard]] RankState state_at_stop();
  void on_last_stack(const Backtrace& trace, int thread) override;

  void kill();
  void advance();
  void finish(Answer answer, std::map<std::string, Variable> variables = {});
  void finish(const Error& error) { finish(Failure::rejected(error.text())); }

  void run(const Resume& request, Then started);
  void raise_dropped_signal();
  void hold(Callback then);
  void pause_holder();
  void run_on_after_hold();
  void run_on_if_held();
  void with_gdb(Callback then);
  void hand_over(Callback then);
  void restore_breakpoints(int after_id, Callback then);
  void watch_for_death();
  void take_back(const std::string& cause);

  void on_stop(Stop stop) override;
  void on_exit(int code, int signal) override;
  void on_resumed() override;
  void on_gdb_lost(const std::string& cause) override;
  void publish_stop();
  void publish(RankState state);
  void notify(Notice notice);

  NodeServices& node_;
  Rank rank_;
  ProcessHandle process_;  // The starter, which may have become a wrapper, or the attached process.
  RankOutput output_;
  Custody custody_;
  Engine::Seat* seat_ = nullptr;  // Set while the rank is with gdb, or on its way there.
  bool in_custody_ = true;
  std::shared_ptr<Debuggee> debuggee_;  // From the first stop on.

  RankState state_;
  Stop stop_;
  std::size_t level_ = 0;
  std::size_t hidden_frames_ = 0;  // The innermost of `stop_`, which are a crash handler's.
  int pending_signal_ = 0;         // Delivered when the rank next runs.
  bool signal_dropped_ = false;    // By a move between custody and gdb, so it must be raised again.
  int delivered_signal_ = 0;       // The last one that was, until the next stop that the user sees.
  int sent_signal_ = 0;            // On its way with the user's consent, so no reason to stop.
  bool stepping_ = false;
  bool killed_ = false;
  std::map<int, OwnBreakpoint> breakpoints_;

  std::deque<Task> tasks_;
  std::uint64_t tasks_begun_ = 0;
  bool task_running_ = false;
  bool advancing_ = false;
  bool held_ = false;  // Stopped for our own ends, while the user sees it running.
  bool pause_asked_ = false;
  Callback on_held_;
  std::optional<RunningSample> sample_;
  mpi::Observer observer_;
  Turnstile::Pass pass_;
  Timer look_deadline_{node_.loop};
  Timer death_watch_;
};

}  // namespace lockstep
