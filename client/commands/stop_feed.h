#pragma once

#include <chrono>
#include <string>

#include "client/commands/presenter.h"
#include "client/session.h"
#include "common/io/event_loop.h"

namespace lockstep {

/// Announces stops, exits and tracepoint hits. Those that come close together are folded, so that a
/// breakpoint on 128 ranks gives one line. No stop is overtaken by a later state of the same rank.
class StopFeed {
 public:
  /// `on_quiet` is called after stops were announced because no more came.
  StopFeed(EventLoop& loop, const Session& session, Presenter& presenter, Callback on_quiet);

  void add(const Merged<RankState>& changed);
  void add_return_value(const RankSet& ranks, const std::string& value);
  void add_hit(const TraceHit& hit);

  /// Announces all that is held back.
  void flush();
  /// Flushes, and starts afresh the records below.
  void begin_command();
  /// The caller accounts for `ranks`, so their routine stops and exits need no event. Breakpoints
  /// and crashes are announced regardless.
  void hand_over(const RankSet& ranks);

  /// The ranks whose present state has been announced during this command.
  [[nodiscard]] const RankSet& announced() const { return announced_; }
  [[nodiscard]] const Merged<std::string>& returned() const { return returned_; }

 private:
  void flush_hits();

  const Session& session_;
  Presenter& presenter_;
  Callback on_quiet_;
  Timer timer_;
  Timer hit_timer_;
  TraceLog hits_;
  Merged<RankState> held_back_;
  std::chrono::steady_clock::time_point held_since_;
  RankSet announced_;
  Merged<std::string> returned_;
};

}  // namespace lockstep
