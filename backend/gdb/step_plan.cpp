#include "backend/gdb/step_plan.h"

#include <algorithm>

namespace lockstep {
namespace {

bool can_stop_in(const Frame& frame) {
  return frame.owner == CodeOwner::User && frame.has_source();
}

StepPlan::Move return_to(const Backtrace& trace, std::size_t level) {
  // Only a real call returns, not an inlined one.
  while (level > 1 && trace.native_frames()[level - 1].frame.inlined) --level;
  return {StepPlan::Move::Kind::ReturnFrom, level - 1};
}

}  // namespace

StepPlan::Move StepPlan::next_move(const Backtrace& trace, bool move_done) {
  const bool left_line = move_done && last_move_ != Move::Kind::ReturnFrom;
  const Move move = left_line ? after_leaving_line(trace) : carry_on(trace);
  last_move_ = move.kind;
  return move;
}

StepPlan::Move StepPlan::carry_on(const Backtrace& trace) {
  const auto& frames = trace.native_frames();
  // After an exception, another function can have its frame where the origin's was.
  const auto activation = std::ranges::find_if(frames, [this](const WalkedFrame& walked) {
    return walked.frame_address == origin_.frame_address && walked.module == origin_.module;
  });
  if (activation == frames.end()) return after_leaving_line(trace);  // It has returned meanwhile.
  if (activation != frames.begin()) return return_to(trace, activation - frames.begin());
  const bool on_same_line = std::ranges::any_of(frames, [this](const WalkedFrame& walked) {
    return walked.frame_address == origin_.frame_address && walked.frame == origin_.frame;
  });
  return {on_same_line && mode_ != ResumeMode::Finish ? Move::Kind::LeaveLine : Move::Kind::Report};
}

StepPlan::Move StepPlan::after_leaving_line(const Backtrace& trace) {
  const auto& frames = trace.native_frames();
  if (mode_ == ResumeMode::Finish || can_stop_in(frames.front().frame)) return {Move::Kind::Report};
  // A callback has returned into a library, or main into the C library.
  const auto caller = std::ranges::find_if(frames, can_stop_in, &WalkedFrame::frame);
  if (caller == frames.end()) {
    mode_ = ResumeMode::Continue;
    return {Move::Kind::RunFree};
  }
  if (caller->frame_address == frames.front().frame_address) return {Move::Kind::Report};
  origin_ = *caller;
  return return_to(trace, caller - frames.begin());
}

}  // namespace lockstep
