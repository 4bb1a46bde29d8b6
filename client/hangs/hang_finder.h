#pragma once

#include <functional>
#include <memory>

#include "client/hangs/diagnosis.h"
#include "common/io/event_loop.h"

namespace lockstep {

class Session;

/// Watches all of a session's ranks over time, to say why the job hangs. Each look pauses a rank
/// for well under a millisecond. One call at a time; none is called back once this object is gone.
class HangFinder {
 public:
  using OnDiagnosis = std::function<void(Diagnosis)>;

  HangFinder(EventLoop& loop, Session& session);

  /// Watches for about half a second. Ranks that the user has merely paused run meanwhile and are
  /// paused again, since a job that stands still shows nothing. Other stopped ranks stay stopped.
  void diagnose(OnDiagnosis done);
  /// Takes one look, and judges the whole time since the last. The first has nothing to go by.
  void look_again(OnDiagnosis done);

 private:
  struct Watch;
  void look(const std::shared_ptr<Watch>& watch);
  void conclude(const std::shared_ptr<Watch>& watch, Diagnosis diagnosis);
  void await_pause(const std::shared_ptr<Watch>& watch, int checks_left);

  Session& session_;
  Timer timer_;
  std::shared_ptr<void> alive_ = std::make_shared<char>();
};

}  // namespace lockstep
