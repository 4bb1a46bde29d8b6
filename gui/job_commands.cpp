// What the user does to the job. What the job tells the window is in job.cpp.

#include <utility>

#include "gui/job.h"
#include "gui/job_messages.h"
#include "gui/plain_text.h"

namespace lockstep::gui {

void Job::set_selection(const RankSet& ranks) {
  fresh_stops_ = {};
  if (ranks == selection_) return;
  selection_ = ranks;
  next_step_.reset();
  outdate_values();
  Q_EMIT changed();
}

void Job::select(const RankSet& ranks) {
  if (ranks.empty()) return;
  set_selection(ranks);
  look_at(selection_);
}

void Job::point_at(const RankSet& ranks, const Frame& place) {
  const RankSet ours = ranks & all_;
  if (ours.empty()) return;
  const RankState& state = *states_.find(ours.first());
  if (place == Frame{} || (state.status == Status::Stopped && state.place == place))
    return select(ours);
  set_selection(ours);
  viewpoint_ = {ours.first(), place, std::nullopt};
  Q_EMIT viewpoint_changed();
}

void Job::select_frame(const RankSet& wanted, SelectFrame choice) {
  set_selection(wanted);
  const RankSet ranks = selection_ & ranks_that_are(Status::Stopped);
  if (ranks.empty()) return;
  outdate_values();  // The ranks take requests in order, so the next read sees the new frame.
  bridge_.request(ranks, choice, [this](const Reply& reply) {
    // A rank that has been resumed since then has lost the selection.
    const RankSet valid = ranks_that_are(Status::Stopped);
    for (const auto& [answer, answering] : reply.answers.by_value()) {
      if (const auto* place = std::get_if<Place>(&answer)) {
        chosen_frames_.erase(answering & valid);
        chosen_frames_.add(answering & valid, *place);
      }
    }
    look_at(selection_);
  });
}

void Job::resume(const Resume& how) {
  // A key pressed again before every rank has finished its step must not pull the ranks apart.
  if (stepping()) {
    next_step_ = how;
    return;
  }
  const RankSet ranks = selection_ & ranks_that_are(Status::Stopped);
  if (ranks.empty()) return;
  fresh_stops_ = {};
  returned_ = {};
  Q_EMIT announced(Topic::Returned, {});
  step_ranks_ = ranks;
  step_acknowledged_ = false;
  if (how.mode != ResumeMode::Continue) step_grace_.start();
  command(ranks, how, "resume", [this](const Reply&) {
    step_acknowledged_ = true;
    if (stepping() && !step_ranks_.intersects(ranks_that_are(Status::Running))) end_step();
  });
}

void Job::end_step() {
  step_grace_.stop();
  refresh_delay_.start();
  if (const auto next = std::exchange(next_step_, std::nullopt)) resume(*next);
  Q_EMIT changed();
}

void Job::pause(const RankSet& ranks) {
  next_step_.reset();
  fresh_stops_ = {};
  if (evaluation_stuck()) command(all_, AbandonCalls{}, "abandon the call");
  command(ranks, Pause{}, "pause");
}

void Job::kill() { command(all_, Kill{}, "kill the job"); }

void Job::add_ranks(const RankSet& ranks, std::function<void(const Result<>&)> done) {
  warnings_.clear();  // Those about lost ranks come again if they are still true.
  Q_EMIT announced(Topic::Warning, {});
  Q_EMIT announced(Topic::Problem, {});
  bridge_.add_ranks(ranks, std::move(done));
}

void Job::release() {
  command(selection_ & held(), Detach{}, "detach",
          [this, released = selection_](const Reply&) { select(held() - released); });
}

void Job::command(const RankSet& ranks, Action action, const QString& what,
                  std::function<void(const Reply&)> done) {
  Q_EMIT announced(Topic::Problem, {});
  bridge_.request(ranks, std::move(action),
                  [this, what, then = std::move(done)](const Reply& reply) {
                    const QString text = refusal_message(what, reply);
                    if (!text.isEmpty()) Q_EMIT announced(Topic::Problem, text);
                    if (then) then(reply);
                  });
}

void Job::complain(const Error& error) { Q_EMIT announced(Topic::Problem, sentences(error)); }

void Job::add_breakpoint(BreakpointSpec spec, std::function<void(const Breakpoint&)> added) {
  Q_EMIT announced(Topic::Problem, {});
  bridge_.add_breakpoint(selection_, std::move(spec),
                         [this, then = std::move(added)](const Result<Breakpoint>& breakpoint) {
                           if (!breakpoint) {
                             complain(breakpoint.error());
                           } else if (then) {
                             then(*breakpoint);
                           }
                         });
}

void Job::change_breakpoint(int id, ChangeBreakpoint::Change change) {
  bridge_.change_breakpoint(id, change, [this](const Result<>& outcome) {
    if (outcome) return;
    complain(outcome.error());
    Q_EMIT breakpoints_changed();  // Puts back a tick that the user changed.
  });
}

void Job::read_values(Action action, std::function<void(const Reply&)> done) {
  if (reads_++ == 0) read_patience_.start();
  bridge_.request(selection_, std::move(action),
                  [this, version = values_version_, then = std::move(done)](const Reply& reply) {
                    const bool was_stuck = evaluation_stuck();
                    if (--reads_ == 0) read_patience_.stop();
                    if (version == values_version_) then(reply);
                    if (was_stuck) Q_EMIT changed();
                  });
}

void Job::assign(const RankSet& ranks, const std::string& assignment) {
  const RankSet running = ranks & ranks_that_are(Status::Running);
  command(ranks, Evaluate{Evaluate::Kind::Value, assignment}, "set " + one_line(assignment));
  if (!running.empty()) {
    complain({fmt::format("the value was not set on running {}", running.describe()),
              "Pause them and set it again."});
  }
  outdate_values();
}

}  // namespace lockstep::gui
