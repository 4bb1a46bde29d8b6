// What a rank does for each request. The task queue and the moves between custody and gdb are in
// rank_controller.cpp.

#include <csignal>
#include <utility>

#include "backend/custody/rescue.h"
#include "backend/daemon/rank_controller.h"
#include "backend/gdb/fortran_names.h"
#include "backend/gdb/inspection.h"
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
  finish(stop_.trace.stack(stop_.thread));
}

void RankController::perform(const SelectFrame& request) {
  if (!require_stopped()) return;
  const auto outermost = std::ssize(stop_.trace.frames) - 1;
  const auto current = static_cast<std::ptrdiff_t>(level_);
  std::ptrdiff_t level = request.distance;
  if (request.origin == SelectFrame::Origin::Outermost) level = outermost - request.distance;
  if (request.origin == SelectFrame::Origin::Selected) {
    // As in gdb, a long move goes as far as it can.
    level = std::clamp<std::ptrdiff_t>(current + request.distance, 0, outermost);
    if (level == current && request.distance != 0) {
      return finish(Error{request.distance > 0 ? "already at the outermost frame"
                                               : "already at the innermost frame"});
    }
  }
  if (level < 0 || level > outermost) {
    return finish(Error{fmt::format("there is no frame {}", request.distance),
                        fmt::format("The frames go from 0 to {}.", outermost)});
  }
  level_ = level;
  finish(Place{stop_.trace.frames[level_].frame, static_cast<int>(level)});
}

void RankController::perform(const Evaluate& request) {
  if (!require_stopped()) return;
  const Evaluate for_gdb = is_fortran_file(stop_.trace.frames[level_].frame.file)
                               ? protect_fortran_names(request)
                               : request;
  with_gdb([this, for_gdb] {
    evaluate(seat_->inferior, stop_, level_, for_gdb,
             [this](Answer answer) { finish(std::move(answer)); });
  });
}

void RankController::perform(const GetLocals& /*request*/) {
  if (!require_stopped()) return;
  if (!stop_.trace.frames[level_].frame.has_source()) {
    return finish(
        Error{"this frame has no debug information", "Select another, or compile with -g."});
  }
  with_gdb([this] {
    read_locals(seat_->inferior, stop_, level_, [this](Result<std::vector<Local>> locals) {
      if (!locals) return finish(locals.error());
      std::map<std::string, Variable> variables;
      for (auto& [name, value] : *locals) {
        Variable variable{static_cast<int>(variables.size())};
        variable.values.add(RankSet::of(rank_), std::move(value));
        variables.emplace(name, std::move(variable));
      }
      finish(Done{}, std::move(variables));
    });
  });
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
