#pragma once

#include <functional>
#include <map>
#include <optional>

#include "client/offline/hang_watch.h"
#include "client/offline/output_relay.h"
#include "client/offline/recorder.h"
#include "client/options.h"
#include "client/report/report_file.h"

namespace lockstep {

inline constexpr int kExitHung = 124;
inline constexpr int kExitNotStarted = 125;

/// One unattended run, from the start of the job, or of attaching or opening cores, to the finished
/// report. It keeps the report's file up to date throughout.
class OfflineRun : private SessionObserver {
 public:
  struct Handlers {
    /// Lines for standard error, safe for a terminal.
    std::function<void(const std::string&)> say;
    /// Once, with ddt's exit status, when none of our processes is left.
    std::function<void(int status)> on_end;
  };

  /// The name of the program that `options` are about, for a report's title and file name.
  [[nodiscard]] static std::string program_name(const Options& options);

  /// `relay` is for a job that is to be launched.
  OfflineRun(EventLoop& loop, Options options, ReportFile file, std::optional<OutputRelay> relay,
             Handlers handlers);

  /// `command` is ddt's own line, for the report.
  void start(std::string command);
  void take_snapshot();
  /// Records where the ranks are. Then a launched job gets the signal, and any other is let go.
  void terminate(int signal);

 private:
  void on_states_changed(const Merged<RankState>& changed) override;
  void on_last_stacks(const Merged<Stack>& stacks) override { recorder_.on_last_stacks(stacks); }
  void on_notice(const RankSet& ranks, const Notice& notice) override;
  void on_trace(const TraceHit& hit) override;
  void on_job_ended(int status) override;

  void release_early_ranks(int checks_since_failure);
  void on_ready(const Result<>& ready);
  void set_breakpoints(std::size_t next);
  void begin_watching();
  void schedule_snapshot();
  void note_limit(int id);
  void warn(const std::string& clause);
  void check_end();
  /// For when no event has said how the run ended.
  void sum_up(int status);
  void finish(int status);
  [[nodiscard]] int exit_status() const;
  void save_soon();
  bool save();

  EventLoop& loop_;
  Options options_;
  ReportFile file_;
  std::optional<OutputRelay> relay_;
  Handlers handlers_;
  SourceFiles sources_;
  Report report_;
  Session session_;
  Recorder recorder_;
  std::optional<HangWatch> hang_watch_;
  Timer start_timer_;
  Timer save_timer_;
  Timer snapshot_timer_;
  Timer forward_timer_;

  std::map<int, BreakpointSpec> limited_by_us_;          // Breakpoints whose P we chose.
  std::map<std::pair<int, Rank>, std::uint64_t> stops_;  // At each of those.
  Merged<std::string> mpi_errors_;                       // As read from the ranks.
  std::chrono::steady_clock::duration save_time_{};
  bool ready_ = false;
  bool hung_ = false;
  bool leaving_ = false;
  bool closing_ = false;
  bool save_failed_ = false;
  int termination_ = 0;
};

}  // namespace lockstep
