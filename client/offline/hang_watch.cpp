#include "client/offline/hang_watch.h"

#include <algorithm>
#include <utility>

namespace lockstep {

using namespace std::chrono_literals;

HangWatch::HangWatch(EventLoop& loop, Session& session, std::chrono::milliseconds timeout,
                     Handlers handlers)
    : finder_(loop, session), timeout_(timeout), handlers_(std::move(handlers)), timer_(loop) {
  look();
}

HangWatch::Clock::duration HangWatch::Spell::extend(bool holds) {
  const auto now = Clock::now();
  since_ = holds ? std::optional(since_.value_or(now)) : std::nullopt;
  return now - since_.value_or(now);
}

void HangWatch::look() {
  timer_.start(std::clamp<std::chrono::milliseconds>(timeout_ / 10, 200ms, 30s), [this] {
    finder_.look_again([this](Diagnosis diagnosis) { judge(std::move(diagnosis)); });
  });
}

void HangWatch::judge(Diagnosis diagnosis) {
  if (diagnosis.verdict != verdict_ || diagnosis.culprits != culprits_) {
    same_verdict_ = {};
    straggler_reported_ = false;
    verdict_ = diagnosis.verdict;
    culprits_ = diagnosis.culprits;
  }
  const bool has_held = same_verdict_.extend(true) >= timeout_;
  const bool is_stuck = verdict_ == Verdict::Deadlock || verdict_ == Verdict::Mismatch;
  if (idle_.extend(diagnosis.idle) >= timeout_ || (is_stuck && has_held))
    return handlers_.on_hang(std::move(diagnosis));
  look();
  if (verdict_ == Verdict::Straggler && has_held && !diagnosis.idle &&
      !std::exchange(straggler_reported_, true)) {
    handlers_.on_straggler(std::move(diagnosis));
  }
}

}  // namespace lockstep
