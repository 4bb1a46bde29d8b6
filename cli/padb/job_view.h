#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "cli/padb/options.h"
#include "client/hangs/diagnosis.h"
#include "client/session.h"

namespace lockstep::padb {

/// A session for a command that does one thing after another: each call runs the loop until it has
/// its answer. The job runs on throughout, but between `pause` and `resume`.
class JobView : private SessionObserver {
 public:
  JobView() = default;
  /// Waits for the daemons to leave.
  ~JobView() override;
  JobView(const JobView&) = delete;
  JobView& operator=(const JobView&) = delete;

  [[nodiscard]] Result<> attach(const AttachTarget& target, const Options& options);
  [[nodiscard]] Result<> open_cores(const Options& options);

  [[nodiscard]] Rank size() const { return session_.size(); }
  /// Those that the user asked for.
  [[nodiscard]] const RankSet& ranks() const { return ranks_; }
  [[nodiscard]] Merged<RankState> states() const { return session_.states().restricted_to(ranks_); }
  [[nodiscard]] bool has_ended() const;
  /// Those that have neither ended nor been lost.
  [[nodiscard]] RankSet within_reach() const;

  Reply ask(Action action);
  /// Sends them all before it waits. The replies are in the same order.
  std::vector<Reply> ask_all(const std::vector<Request>& requests);
  [[nodiscard]] Diagnosis diagnose();
  void wait(std::chrono::milliseconds time);
  /// Gives the ranks that have stopped. It does not wait long for one that cannot.
  RankSet pause();
  void resume();

  /// A sentence for each kind of failure among `answers`.
  [[nodiscard]] std::vector<Error> explain(const Merged<Answer>& answers) const;
  /// The same for the ranks that are out of reach.
  [[nodiscard]] std::vector<Error> explain_lost() const;
  /// What the session has warned of since the last call, where it is not about a lost rank.
  [[nodiscard]] std::vector<Error> take_warnings();

 private:
  void on_notice(const RankSet& ranks, const Notice& notice) override;
  Result<> start(const std::function<void(std::function<void(Result<>)>)>& begin);

  EventLoop loop_;
  Session session_{loop_, *this};
  RankSet ranks_;
  RankSet paused_;
  RankSet ended_;  // No event tells of the end of a rank that is not traced.
  Merged<Notice> losses_;
  std::vector<Error> warnings_;
};

}  // namespace lockstep::padb
