// How a session leaves its job.

#include <algorithm>
#include <utility>

#include "client/attacher.h"
#include "client/core_reader.h"
#include "client/launched_job.h"
#include "client/session.h"
#include "common/tree/branch.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;

// A launcher ends by itself once its ranks are dead, and cleans up best that way.
constexpr auto kTimeToNoticeDeadRanks = 2s;
constexpr auto kTimeForDaemonsToLeave = 10s;
constexpr auto kTimeForDaemonsToDetach = 30s;

}  // namespace

void Session::abandon_start(Error error) {
  closed_.emplace_back(
      [ready = std::exchange(ready_, nullptr), error = std::move(error)] { ready(fail(error)); });
  wind_down();
}

void Session::close(Callback closed) {
  if (ready_) abandon_start({"the start was cancelled"});
  closed_.push_back(std::move(closed));
  wind_down();
}

void Session::wind_down() {
  if (phase_ != Phase::Closing) {
    ended_by_us_ = true;
    // Ranks that the launching daemons do not hold can only be ended by the launcher.
    const bool all_ours = size_ > 0 && states_.ranks().size() == size_ && !attacher_ &&
                          ranks_that_are(Status::Lost).empty();
    // These daemons would only detach.
    if (job_ && job_->is_unattended() && !launcher_status_)
      request(states_.ranks(), Kill{}, [](const Reply&) {});
    if (job_) job_->end_after(all_ours ? kTimeToNoticeDeadRanks : 0s);
    phase_ = Phase::Closing;
    dismiss_daemons();
  }
  post([this] { check_end(); });
}

void Session::on_job_exit(int status) {
  launcher_status_ = status;
  dismiss_daemons();
  check_end();
}

void Session::dismiss_daemons() {
  if (daemons_ != Daemons::Serving) return;
  daemons_ = Daemons::Leaving;
  finish_addition(fail("the job has ended"));
  const auto gone = [this] {
    daemons_ = Daemons::Gone;
    if (job_ && ended_by_us_) job_->hurry();
    post([this] { check_end(); });
  };
  const auto left_tree = [this, gone] {
    deadline_.cancel();
    if (core_reader_) return core_reader_->close(gone);
    attacher_ ? attacher_->close(gone) : gone();
  };
  deadline_.start(attacher_ ? kTimeForDaemonsToDetach : kTimeForDaemonsToLeave, left_tree);
  tree_ ? tree_->shut_down(left_tree) : left_tree();
}

void Session::check_end() {
  if (daemons_ != Daemons::Gone || (job_ && !launcher_status_)) return;
  if (phase_ == Phase::Starting) {
    const RankSet missing = size_ == 0 ? RankSet() : ranks_ - states_.ranks();
    return abandon_start({fmt::format("{} exited with status {} before {} started", job_->name(),
                                      launcher_status_.value_or(0),
                                      missing.empty() ? "the job" : missing.describe()),
                          "See its messages, and check that the same line runs without ddt."});
  }
  if (launcher_status_ && !exit_status_ && was_ready_) {
    Events lost;
    lost.states.add(states_.ranks_where([](const RankState& state) { return state.held(); }),
                    {.status = Status::Lost});
    on_events(std::move(lost));
    exit_status_ = launcher_status_;
    if (!job_->reports_status()) {
      for (const auto& [state, ranks] : states_.by_value())
        exit_status_ = std::max(*exit_status_, state.code);
    }
    observer_.on_job_ended(*exit_status_);
  }
  // Any of these may destroy the session.
  for (const auto& callback : std::exchange(closed_, {})) callback();
}

}  // namespace lockstep
