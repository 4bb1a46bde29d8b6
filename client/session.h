#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/attach_spec.h"
#include "client/breakpoint.h"
#include "client/core_spec.h"
#include "client/launch_spec.h"
#include "common/base/result.h"
#include "common/io/event_loop.h"
#include "common/model/answer.h"
#include "common/model/events.h"
#include "common/model/request.h"
#include "common/model/run_settings.h"
#include "common/model/ticket.h"

namespace lockstep {

class Attacher;
class Branch;
class BreakpointTable;
class CoreReader;
class LaunchedJob;

/// What a front end hears without asking. Every call comes from the session's loop.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;
  /// While the job starts: `started` of `size` ranks exist, and `arrived` are at their first stop.
  virtual void on_progress(Rank /*size*/, Rank /*started*/, Rank /*arrived*/) {}
  /// Once the session is ready, and only for the ranks that changed. A rank that stops quickly may
  /// go from one stop to the next without being seen to run.
  virtual void on_states_changed(const Merged<RankState>& /*changed*/) {}
  /// One line with its line end, or the part of one that the program has written so far.
  virtual void on_output(const Output& /*output*/) {}
  /// Warnings and return values. `ranks` is empty when the notice is about the whole job.
  virtual void on_notice(const RankSet& /*ranks*/, const Notice& /*notice*/) {}
  virtual void on_breakpoints_changed() {}
  /// Ranks passed a tracepoint. Others' hits of the same visit may follow: `TraceLog` merges them.
  virtual void on_trace(const TraceHit& /*hit*/) {}
  /// See `Events::last_stacks`. It may come before the session is ready.
  virtual void on_last_stacks(const Merged<Stack>& /*stacks*/) {}
  /// The launcher has exited, with `status` as a shell reports it. No rank is held any more.
  /// Never called for an attached job.
  virtual void on_job_ended(int /*status*/) {}
};

/// One debugged job: the API under every front end. It lives on its loop's thread.
///
/// Every callback is called exactly once, from the loop and never from within the call that took
/// it, unless the session is destroyed first. State changes that a request causes reach the
/// observer before its reply does.
class Session {
 public:
  using ReplyCallback = std::function<void(Reply)>;

  /// `observer` must outlive the session.
  Session(EventLoop& loop, SessionObserver& observer);
  /// Call `close` first. Otherwise the job is still ended, but nobody waits for it to be gone.
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Starts the job. `ready` is called when every rank has made its first stop or exited, or as
  /// soon as one has crashed and the rest are paused. After an error no process is left.
  void launch(const LaunchSpec& spec, std::function<void(Result<>)> ready);
  /// Attaches to a running job and pauses its ranks. `ready` succeeds if at least one is reached;
  /// the others are `Lost`, and warnings that say why follow. After an error the job runs on.
  void attach(const AttachSpec& spec, std::function<void(Result<>)> ready);
  /// Opens core files as one job, whose ranks are those that have a core and are stopped for good.
  /// `ready` succeeds if at least one core can be used, and warnings about the others follow.
  void open_cores(const CoreSpec& spec, std::function<void(Result<>)> ready);
  /// Attaches to more ranks of the job, launched or attached: those outside the subset, or detached
  /// or lost. They arrive paused, and join the focus if that was every rank. Fails if none arrives.
  void add_ranks(const RankSet& ranks, std::function<void(Result<>)> done);
  /// At any stage, ends a launched job or detaches from an attached one. It calls `closed` when
  /// none of our processes, or of a launched job's, is left.
  void close(Callback closed);

  /// The job was running before the session began.
  [[nodiscard]] bool attached() const { return attacher_ && !job_; }
  /// The ranks are core files.
  [[nodiscard]] bool has_cores() const { return core_reader_ != nullptr; }
  /// Of the whole job.
  [[nodiscard]] Rank size() const { return size_; }
  /// The ranks that have a state: the whole job, or the subset and what was added to it.
  [[nodiscard]] const RankSet& ranks() const { return ranks_; }
  [[nodiscard]] const Merged<RankState>& states() const { return states_; }
  [[nodiscard]] RankSet ranks_that_are(Status status) const;
  /// The launcher's exit status, once `on_job_ended` has been called.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }

  /// The ranks that the user's commands act on. It starts as all ranks.
  [[nodiscard]] const RankSet& focus() const { return focus_; }
  void set_focus(RankSet ranks) { focus_ = std::move(ranks); }
  [[nodiscard]] const std::map<std::string, RankSet>& groups() const { return groups_; }
  Result<> define_group(const std::string& name, RankSet ranks);
  Result<> remove_group(const std::string& name);
  /// Reads `all`, a group's name or a rank list, which must lie within `ranks`.
  [[nodiscard]] Result<RankSet> resolve_ranks(std::string_view text) const;

  /// Asks `ranks` to do anything in `common/model/request.h` but breakpoints, which go through the
  /// methods below. Each rank handles its requests in order.
  void request(const RankSet& ranks, Action action, ReplyCallback done);

  /// If running ranks among `ranks` are in MPI calls while others are stopped, a sentence that says
  /// they seem to wait for those; otherwise empty. The running ranks are not disturbed.
  void explain_waiting(const RankSet& ranks, std::function<void(std::string)> done);

  /// Fails, setting nothing, unless at least one of `ranks` accepts it. Tracepoints are set here
  /// too.
  void add_breakpoint(const RankSet& ranks, BreakpointSpec spec,
                      std::function<void(Result<Breakpoint>)> done);
  void change_breakpoint(int id, ChangeBreakpoint::Change change,
                         std::function<void(Result<>)> done);
  [[nodiscard]] std::vector<Breakpoint> breakpoints() const;

  /// Sends a signal to a launched job's launcher, or its lone process.
  void signal_job(int signal);

  /// Feeds the job's standard input, which the launcher passes to rank 0. Needs `JobInput::Typed`.
  Result<> send_input(std::string_view text);
  /// Gives the job end of file after what was sent.
  Result<> end_input();

 private:
  enum class Phase : std::uint8_t { New, Starting, Ready, Closing };
  enum class Daemons : std::uint8_t { Serving, Leaving, Gone };

  Result<> start(const LaunchSpec& spec);
  Result<> start(const AttachSpec& spec);
  Result<> start(const CoreSpec& spec);
  void on_cores_opened(Events events);
  Result<> open_tree(const RunSettings& settings, bool local_only);
  void make_attacher(AttachTarget target);
  void note_added_ranks(Events& events);
  void check_addition();
  void finish_addition(Result<> result);
  void announce(const Merged<Notice>& notices);
  [[nodiscard]] std::optional<Error> start_failure(bool all_arrived) const;
  void on_events(Events events);
  void on_job_exit(int status);
  void check_start();
  void abandon_start(Error error);
  void wind_down();
  void dismiss_daemons();
  void check_end();
  void post(Callback callback);
  void relay(const Output& output);

  EventLoop& loop_;
  SessionObserver& observer_;
  Phase phase_ = Phase::New;
  Daemons daemons_ = Daemons::Serving;
  bool was_ready_ = false;
  bool ended_by_us_ = false;
  std::unique_ptr<Branch> tree_;
  std::unique_ptr<LaunchedJob> job_;
  Ticket ticket_;
  std::unique_ptr<Attacher> attacher_;
  std::unique_ptr<CoreReader> core_reader_;
  std::unique_ptr<BreakpointTable> breakpoints_;
  std::function<void(Result<>)> ready_;
  std::vector<Callback> closed_;

  Rank size_ = 0;
  RankSet ranks_;
  Merged<RankState> states_;
  Merged<Notice> start_notices_;
  RankSet paused_at_start_;
  struct Addition {
    RankSet asked;
    RankSet awaited;
    std::function<void(Result<>)> done;
  };
  std::optional<Addition> addition_;
  RankSet focus_;
  std::map<std::string, RankSet> groups_;
  std::optional<int> launcher_status_;
  std::optional<int> exit_status_;
  Timer deadline_;
  /// Expires with the session, so that posted callbacks can tell.
  std::shared_ptr<void> alive_ = std::make_shared<char>();
};

}  // namespace lockstep
