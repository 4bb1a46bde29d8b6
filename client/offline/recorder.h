#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>

#include "client/offline/scene_reader.h"

namespace lockstep {

/// Turns what happens to a job into a report's events, one at a time, and sets the ranks going
/// again after each. A failure is recorded and then left to take its course.
class Recorder {
 public:
  struct Handlers {
    /// `urgent` when the job, or we, may be killed at any moment.
    std::function<void(bool urgent)> on_change;
    Callback on_idle;
  };

  /// All the references must outlive it.
  Recorder(EventLoop& loop, Session& session, const OfflineSpec& spec, Report& report,
           Handlers handlers);

  /// Until this, stops are noted and nothing is done. Without `resumes`, ranks stay as they are.
  void start(bool resumes);
  void on_states_changed(const Merged<RankState>& changed);
  void on_last_stacks(const Merged<Stack>& stacks);

  void take_snapshot(ReportEvent::Kind kind, std::string title,
                     std::optional<Diagnosis> diagnosis = {});
  /// Leaves the ranks stopped for good.
  void record_hang(std::string title, Diagnosis diagnosis);
  /// Takes stacks at once, whatever else is going on. Only the first call does anything.
  void record_termination(std::string title, Callback done);

  [[nodiscard]] bool idle() const;
  [[nodiscard]] double seconds() const;
  /// Ranks that a signal such as SIGTERM has ended.
  [[nodiscard]] const RankSet& terminated() const { return terminated_; }

 private:
  void advance();
  void record_failure();
  void record_breakpoints();
  void record_snapshot();
  void examine(ReportEvent& event, bool pauses, bool with_locals);
  void release();
  void conclude(Report::Outcome outcome, const std::string& summary);
  ReportEvent& add(ReportEvent event);
  [[nodiscard]] std::vector<Subject> subjects_in(const Merged<RankState>& states) const;

  Session& session_;
  const OfflineSpec& spec_;
  Report& report_;
  Handlers handlers_;
  SceneReader reader_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Timer gathering_;

  bool busy_ = true;
  bool resumes_ = false;
  bool concluded_ = false;  // The outcome is known.
  bool terminating_ = false;
  bool reading_termination_ = false;
  // What waits to be recorded.
  Merged<RankState> failures_;
  RankSet first_failed_;
  RankSet first_dying_;
  std::chrono::steady_clock::time_point last_dying_;
  Merged<RankState> at_breakpoints_;
  std::deque<ReportEvent> snapshots_;
  RankSet failed_;  // Whatever else these do is part of their failure.
  RankSet terminated_;
};

}  // namespace lockstep
