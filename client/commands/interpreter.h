#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "client/commands/context.h"
#include "client/commands/presenter.h"
#include "client/session.h"

namespace lockstep {

/// Runs commands, one at a time, on a session that it owns, and tells a presenter what comes of
/// them and what else happens. It reads no input and writes no output itself.
class Interpreter : private SessionObserver {
 public:
  using DoneCallback = std::function<void(bool ok)>;

  /// `presenter` and `sources` must outlive the interpreter.
  Interpreter(EventLoop& loop, Presenter& presenter, SourceFiles& sources, WaitLimit wait_limit);

  /// These are set on all ranks once the job is ready. One that cannot be gets a warning.
  void preset(std::vector<BreakpointSpec> breakpoints) {
    first_breakpoints_ = std::move(breakpoints);
  }
  /// Presents the first stop, or the reason why there is none.
  void launch(const LaunchSpec& spec, DoneCallback done);
  void attach(const AttachSpec& spec, DoneCallback done);
  void open_cores(const CoreSpec& spec, DoneCallback done);
  /// Presents exactly one answer and then calls `done`, which may be before this returns.
  void execute(const std::string& line, DoneCallback done);
  /// Ctrl-C: pauses the ranks that the command in progress waits for, or abandons its function
  /// calls. Between commands, pauses the ranks in focus.
  void interrupt();
  /// Fails any command in progress, and closes the session.
  void close(Callback closed);

  [[nodiscard]] Session& session() { return session_; }
  [[nodiscard]] bool quit_requested() const { return context_.quit; }
  /// The selected ranks that attaching did not reach.
  [[nodiscard]] const RankSet& missed() const { return missed_; }
  /// Such as `ddt[0-127]> `.
  [[nodiscard]] std::string prompt() const;

 private:
  /// A command that has not been answered. There are several only within `source`.
  struct Pending {
    std::string line;
    std::chrono::steady_clock::time_point started;
    DoneCallback done;
  };
  /// A file that `source` is running.
  struct OpenFile {
    std::string path;
    std::deque<std::string> commands;
    int failures = 0;
    Finish finish;
  };

  void on_progress(Rank size, Rank started, Rank arrived) override;
  void on_states_changed(const Merged<RankState>& changed) override;
  void on_output(const Output& output) override;
  void on_notice(const RankSet& ranks, const Notice& notice) override;
  void on_trace(const TraceHit& hit) override;
  void on_job_ended(int status) override;

  [[nodiscard]] std::function<void(Result<>)> on_ready(DoneCallback done);
  void set_first_breakpoints(std::size_t next, DoneCallback done);
  void answer(Outcome outcome);
  void run_file(const std::string& path, Finish finish);
  void continue_file();
  void watch_for_stuck_calls();
  void abandon_calls();
  void show_displays();

  Presenter& presenter_;
  Session session_;
  StopFeed stops_;
  Waiter waiter_;
  HangFinder hangs_;
  Context context_;
  Timer stuck_calls_;
  Timer next_in_file_;
  std::vector<Pending> pending_;
  std::vector<OpenFile> files_;
  std::vector<BreakpointSpec> first_breakpoints_;
  RankSet missed_;
  bool closing_ = false;
};

}  // namespace lockstep
