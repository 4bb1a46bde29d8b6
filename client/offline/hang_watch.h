#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "client/hangs/hang_finder.h"

namespace lockstep {

/// Looks at a job about ten times for each timeout, and says when it has been stuck that long.
class HangWatch {
 public:
  struct Handlers {
    /// A deadlock or a mismatch has held, or nothing has been done at all. No call follows.
    HangFinder::OnDiagnosis on_hang;
    /// Ranks have waited for the same busy ones, which may be a healthy computation. It is called
    /// once for as long as that lasts.
    HangFinder::OnDiagnosis on_straggler;
  };

  HangWatch(EventLoop& loop, Session& session, std::chrono::milliseconds timeout,
            Handlers handlers);

 private:
  using Clock = std::chrono::steady_clock;

  /// How long something has been true at every look.
  class Spell {
   public:
    Clock::duration extend(bool holds);

   private:
    std::optional<Clock::time_point> since_;
  };

  void look();
  void judge(Diagnosis diagnosis);

  HangFinder finder_;
  std::chrono::milliseconds timeout_;
  Handlers handlers_;
  Timer timer_;
  Spell idle_;
  Spell same_verdict_;
  Verdict verdict_ = Verdict::Unknown;
  RankSet culprits_;
  bool straggler_reported_ = false;
};

}  // namespace lockstep
