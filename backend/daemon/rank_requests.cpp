// What a rank does for each request. The task queue and the moves between custody and gdb are in
// rank_controller.cpp.

#include <csignal>
#include <utility>

#include "backend/custody/rescue.h"
#include "backend/daemon/rank_controller.h"
#include "backend/gdb/fortran_names.h"
#include "common/base/text.h"

namespace lockstep {

bool RankController::require_stopped() {
  if (state_.status != Status::Stopped) finish(Failure::unavailable(state_.status));
  return state_.status == Status::Stopped;
}

Result<std::string> RankController::absolute_location(const std::string& location) const {
  if (!parse_integer<unsigned>(location)) return location;
  if (stop_.trace.frames.empty() || !stop_.trace.frames[level_].frame.has_source()) {
    return fail(fmt::format("line {} of which file? The selected frame has no source", location),
                "Write FILE:LINE.");
  }
  return fmt::format("{}:{}", stop_.trace.frames[level_].frame.file, location);
}

void RankController::perform(const Resume& request) {
  if (state_.status != Status::Stopped) return finish(Done{});
  const auto location = absolute_location(request.location);
  if (!location) return finish(location.error());
  run({request.mode, *location},
      [this](const Result<>& started) { started ? finish(Done{}) : finish(started.error()); });
}

void RankController::perform(const Pause& /*request*/) {
  const auto task = tasks_begun_;
  if (state_.status != Status::Stopped) {
    pause_asked_ = true;
    pause_holder();
  }
  if (task == tasks_begun_) finish(Done{});  // Unless that has failed, and the next has begun.
}

// `handle` does these two at once, and queues them only for a rank that is gone.
void RankController::perform(const AbandonCalls& /*request*/) { finish(Done{}); }
void RankController::perform(const Kill& /*request*/) { finish(Done{}); }

void RankController::perform(const Detach& /*request*/) {
  const auto detached = [this] {
    seat_ = nullptr;
    held_ = false;
    breakpoints_.clear();
    publish({.status = Status::Detached});
    finish(Done{});
  };
  if (node_.settings.look_only && in_custody_ && custody_.is_empty()) return detached();
  hold([this, detached] {
    if (in_custody_) {
      raise_dropped_signal();
      custody_.detach();
      return detached();
    }

    seat_->engine.detach(*seat_, [this, detached](const Result<>& result) {
      if (!result)
        return seat_->engine.kill();  // We take the rank back, and the user can try again.
      debuggee_->traps.remove_all();
      rescue::remove_trap_net(*debuggee_);
      raise_dropped_signal();
      debuggee_->end_job_control_stop();
      detached();
    });
  });
}

void RankController::perform(const SendSignal& request) {
  if (!debuggee_) return finish(Failure::unavailable(state_.status));
  pending_signal_ = 0;
  sent_signal_ = request.number;
  debuggee_->handle.signal(request.number);
  perform(Resume{});
}

void RankController::perform(const GetStack& /*request*/) {
  if (!require_stopped()) return;
  Stack stack = stop_.trace.stack(stop_.thread);
  stack.frames.erase(stack.frames.begin(),
                     stack.frames.begin() + static_cast<std::ptrdiff_t>(hidden_frames_));
  finish(std::move(stack));
}

StoppedRank RankController::stopped() {
  return {
      rank_, stop_, level_,
      [this](auto then) { with_gdb([this, then] { then(seat_->inferior); }); },
      [this](Answer answer, auto variables) { finish(std::move(answer), std::move(variables)); }};
}

void RankController::perform(const SelectFrame& request) {
  SelectFrame move = request;
  if (move.origin == SelectFrame::Origin::Innermost)
    move.distance += static_cast<int>(hidden_frames_);
  if (require_stopped()) stopped().perform(move);
}

void RankController::perform(const Evaluate& request) {
  if (require_stopped()) stopped().perform(request);
}

void RankController::perform(const GetLocals& request) {
  if (require_stopped()) stopped().perform(request);
}

void RankController::perform(const SetBreakpoint& request) {
  const auto location = absolute_location(request.location);
  if (!location) return finish(location.error());
  SetBreakpoint spec = request;
  spec.location = *location;
  // The file in the location tells the language. For a function, the selected frame's must do.
  const bool names_file = location->find('.') != std::string::npos;
  if (is_fortran_file(names_file ? location->substr(0, location->rfind(':')) : state_.place.file))
    spec.condition = protect_fortran_names(spec.condition);
  with_gdb([this, spec] {
    // Known first, because a running rank can hit it before gdb has confirmed it.
    breakpoints_[spec.id] = {spec};
    seat_->engine.breakpoints().add(seat_->inferior, spec,
                                    [this, id = spec.id](const Result<Frame>& place) {
                                      if (!place) breakpoints_.erase(id);
                                      place ? finish(Place{*place}) : finish(place.error());
                                    });
  });
}

void RankController::perform(const ChangeBreakpoint& request) {
  const auto found = breakpoints_.find(request.id);
  if (found == breakpoints_.end()) return finish(Done{});
  found->second.enabled = request.change == ChangeBreakpoint::Change::Enable;
  if (request.change == ChangeBreakpoint::Change::Delete) breakpoints_.erase(found);
  if (seat_ == nullptr) {
    // After gdb's death. A rank that runs must go to a new gdb for a breakpoint that is enabled.
    return hold([this] { finish(Done{}); });
  }
  auto& set = seat_->engine.breakpoints();
  set.change(seat_->inferior, request.id, request.change);
  set.when_in_effect(seat_->inferior, [this] { finish(Done{}); });
}

}  // namespace lockstep
