#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/custody/stop.h"
#include "backend/gdb/breakpoint_set.h"
#include "backend/gdb/inferior.h"
#include "backend/gdb/line_exits.h"
#include "backend/gdb/step_plan.h"

namespace lockstep {

using Clock = std::chrono::steady_clock;

/// What a rank hears while gdb holds it.
class InferiorListener : public StopListener {
 public:
  /// A command that the user gave to gdb itself has set the rank running.
  virtual void on_resumed() = 0;
  /// The thread stands at one of the user's breakpoints, whose condition holds. False if it is to
  /// run on. Whatever is sent to gdb meanwhile finds it still there.
  virtual bool on_visit(int breakpoint, const Inferior::Thread& thread) = 0;
  [[nodiscard]] virtual bool is_unattended() const = 0;
  /// gdb is dead and the rank is in a job-control stop, with gdb's breakpoints still in it.
  virtual void on_gdb_lost(const std::string& cause) = 0;
};

/// Runs and stops one inferior as a whole, on a gdb that runs and stops single threads.
///
/// When one thread stops, the others are stopped before the listener hears of it. If several stop
/// for a reason at once, the rest are reported one by one when the rank is next continued.
///
/// Every thread runs during a step, but MPI's own helper threads are woken only once the step
/// lingers. To start and stop them would triple the cost of a step that is over before they would
/// have been scheduled.
class RunControl {
 public:
  /// `last_heard` is when any gdb of the node last reported an event.
  RunControl(EventLoop& loop, Inferior& inferior, BreakpointSet& breakpoints, LineExits& exits,
             InferiorListener& listener, const Clock::time_point& last_heard);

  /// `from` is the rank's last stop, and `level` its selected frame. A signal that gdb
  /// stopped at is delivered with `keep_signal`. `started` is called before any stop is reported.
  void resume(const Resume& request, const Stop& from, std::size_t level, bool keep_signal,
              Then started);
  /// A stop follows, though it may have another reason.
  void pause();
  /// The thread that the user is following.
  [[nodiscard]] pid_t followed_thread();

  /// Until `end_call_watch`, interrupts any function that gdb is calling in this thread.
  void abandon_calls(pid_t tid);
  void end_call_watch() { call_watch_.cancel(); }

  void on_running(Inferior::Thread& thread);
  void on_stopped(Inferior::Thread& thread, const mi::Value& event);
  void on_thread_exited(int id);
  /// Finds threads that gdb has stopped without saying so, as it does after an error in a step.
  void audit();

 private:
  enum class Phase : std::uint8_t { Stopped, Running, Stopping, Concluding };
  struct Event {
    int thread = 0;
    StopReason reason = StopReason::Breakpoint;
    int signal = 0;
    std::uint64_t gdb_breakpoint = 0;
    Address pc = 0;
  };

  void follow_exceptions(bool follow, Callback then);
  void begin(ResumeMode mode, std::size_t level);
  void take_next_move();
  void return_from(std::size_t level);
  void refuse(const Error& error);
  void start(std::string_view command, std::string_view arguments = {});
  void wake_others(bool helpers_too);
  void wake_helpers_when_idle();
  void acknowledge(Result<> result);
  /// True if the visit is one to stop at.
  bool note_visit(const Inferior::Thread& thread, std::uint64_t gdb_breakpoint);
  /// True for a fatal signal that is left to an unattended rank's own handler.
  bool is_handled(const Inferior::Thread& thread, const mi::Value& event);
  void classify(Inferior::Thread& thread, const mi::Value& event);
  void stop_all();
  void conclude();
  bool report_next_event();
  void report_event(const Event& event, int id, int code);
  void capture(int thread, std::function<void(Stop)> then);
  void report(Stop stop);

  Inferior& inferior_;
  BreakpointSet& breakpoints_;
  LineExits& exits_;
  InferiorListener& listener_;
  const Clock::time_point& last_heard_;
  Phase phase_ = Phase::Stopped;
  StepPlan plan_;
  Stop position_;  // Where the followed thread last stood.
  int followed_ = 0;
  Then started_;
  bool pause_wanted_ = false;
  bool step_completed_ = false;
  bool expects_own_sigtrap_ = false;
  bool rewound_ = false;
  bool has_stepped_ = false;
  std::string return_value_;
  std::vector<Event> events_;
  std::optional<arch::Registers> step_start_;
  Clock::time_point wake_deadline_;
  Timer timer_;  // Wakes the helpers while running, and audits while stopping.
  Timer call_watch_;
};

}  // namespace lockstep
