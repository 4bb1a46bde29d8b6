#include "backend/gdb/run_control.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "backend/arch/entry_arguments.h"
#include "backend/custody/traced_process.h"
#include "backend/gdb/inspection.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/model/stack_tree.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;
using State = Inferior::Thread::State;

// A step lingers when the node's gdbs have been silent this long, or at the latest after the
// second.
constexpr auto kIdleBeforeWaking = 20ms;
constexpr auto kLongestBeforeWaking = 250ms;
constexpr auto kAuditInterval = 1s;
constexpr auto kCallWatchInterval = 50ms;

std::string evaluate_in_c(const Inferior::Thread& thread, const std::string& expression) {
  return fmt::format("-data-evaluate-expression {} --frame 0 --language c {}", thread.option(),
                     expression);
}

/// A step into an inlined call, which runs nothing, has a false "signal-received" in front. So has
/// a breakpoint that beats our interrupt.
std::string reason_of(const mi::Value& event) {
  std::string reason;
  for (const auto& item : event.items) {
    if (item.name == "reason" && (reason.empty() || reason == "signal-received"))
      reason = item.text;
  }
  return reason;
}

}  // namespace

RunControl::RunControl(EventLoop& loop, Inferior& inferior, BreakpointSet& breakpoints,
                       LineExits& exits, InferiorListener& listener,
                       const Clock::time_point& last_heard)
    : inferior_(inferior),
      breakpoints_(breakpoints),
      exits_(exits),
      listener_(listener),
      last_heard_(last_heard),
      timer_(loop),
      call_watch_(loop) {}

void RunControl::resume(const Resume& request, const Stop& from, std::size_t level,
                        bool keep_signal, Then started) {
  const Inferior::Thread* thread = inferior_.thread_with_tid(from.tid);
  if (thread == nullptr) return started(fail("the thread has ended"));
  followed_ = thread->id;
  position_ = from;
  started_ = std::move(started);
  pause_wanted_ = false;
  if (from.signal != 0 && !keep_signal)
    inferior_.send(console_command(thread->option(), "queue-signal 0"));
  const bool runs_to_location = request.mode == ResumeMode::Until && !request.location.empty();
  const ResumeMode mode = runs_to_location ? ResumeMode::Continue : request.mode;
  follow_exceptions(mode != ResumeMode::Continue, [this, mode, level, location = request.location] {
    if (location.empty()) {
      return inferior_.load_symbols([this, mode, level] {
        breakpoints_.when_in_effect(inferior_, [this, mode, level] { begin(mode, level); });
      });
    }
    breakpoints_.add(inferior_,
                     {.id = BreakpointSet::kUntil, .location = location, .temporary = true},
                     [this, mode, level](const Result<Frame>& place) {
                       place ? begin(mode, level) : refuse(place.error());
                     });
  });
}

void RunControl::follow_exceptions(bool follow, Callback then) {
  // gdb's own step runs away after a throw, unless libgcc has probes or debug information. A stop
  // at the catch lets the plan carry the step on from there.
  if (follow && !std::exchange(has_stepped_, true) && inferior_.uses_cpp()) {
    return breakpoints_.add(inferior_,
                            {.id = BreakpointSet::kCatch, .location = "__cxa_begin_catch"},
                            [then = std::move(then)](const Result<Frame>&) { then(); });
  }
  using Change = ChangeBreakpoint::Change;
  breakpoints_.change(inferior_, BreakpointSet::kCatch, follow ? Change::Enable : Change::Disable);
  then();
}

void RunControl::begin(ResumeMode mode, std::size_t level) {
  const auto& frames = position_.trace.frames;
  step_start_.reset();
  if (mode == ResumeMode::Continue) {
    plan_ = {};
    if (report_next_event()) return;
    // Nobody has seen the first stop, so a breakpoint there must not be stepped over.
    const Address pc = position_.registers.pc();
    if (listener_.is_unattended() && position_.reason == StopReason::Start &&
        breakpoints_.has_one_at(inferior_, pc)) {
      return start("-exec-jump", fmt::format("*{:#x}", pc));
    }
    return start("-exec-continue");
  }
  if (frames[mode == ResumeMode::Finish ? level : position_.shown_level()].frame.is_python()) {
    return refuse({"Python code cannot be stepped through",
                   "Use continue, with a breakpoint in native code."});
  }
  if (mode == ResumeMode::Finish) {
    const auto& native = position_.trace.native_frames();
    const std::size_t native_level = position_.trace.native_level(level);
    if (native_level + 1 >= native.size()) {
      return refuse({frame_name(frames[level].frame) + " is the outermost frame",
                     "Use continue to leave it."});
    }
    plan_ = {mode, native[native_level + 1]};
    return return_from(native_level);
  }
  const WalkedFrame& origin = frames[position_.shown_level()];
  if (!origin.frame.has_source()) {
    return refuse({frame_name(origin.frame) + " has no line information",
                   "Use finish or continue, or compile with -g."});
  }
  plan_ = {mode, origin};
  if (mode == ResumeMode::Next) step_start_ = position_.registers;
  take_next_move();
}

void RunControl::take_next_move() {
  using Kind = StepPlan::Move::Kind;
  const auto move = plan_.next_move(position_.trace, std::exchange(step_completed_, false));
  if (move.kind == Kind::Report || (pause_wanted_ && !started_)) {
    position_.reason = move.kind == Kind::Report ? StopReason::Step : StopReason::Pause;
    return report(position_);
  }
  if (move.kind == Kind::RunFree) return start("-exec-continue");
  if (move.kind == Kind::ReturnFrom) return return_from(move.level);
  // Unlike its siblings, -exec-until blocks gdb unless it is put in the background.
  if (plan_.mode() == ResumeMode::Until) return start("-exec-until", "&");
  const bool enters_calls = plan_.mode() == ResumeMode::Step;
  exits_.find(inferior_, position_.registers.pc(), enters_calls,
              [this, enters_calls](Address exit) {
                if (exit != 0) return start("-exec-until", fmt::format("*{:#x} &", exit));
                start(enters_calls ? "-exec-step" : "-exec-next");
              });
}

void RunControl::return_from(std::size_t level) {
  // gdb must unwind through the caller too, to tell that frame from others.
  inferior_.load_symbols_for(position_.trace, level + 1, [this, level] {
    find_gdb_frame(inferior_, position_, level, [this](const Result<std::size_t>& number) {
      number ? start("-exec-finish", fmt::format("--frame {}", *number)) : refuse(number.error());
    });
  });
}

void RunControl::refuse(const Error& error) {
  if (!started_) {
    position_.reason = StopReason::Pause;
    return report(position_);
  }
  phase_ = Phase::Stopped;
  breakpoints_.change(inferior_, BreakpointSet::kUntil, ChangeBreakpoint::Change::Delete);
  acknowledge(fail(error));
}

void RunControl::start(std::string_view command, std::string_view arguments) {
  if (inferior_.threads.empty()) return;  // The process is dying, and its exit is next.
  Inferior::Thread* followed = inferior_.thread(followed_);
  Inferior::Thread& thread = followed != nullptr ? *followed : inferior_.threads.front();
  phase_ = Phase::Running;
  step_completed_ = false;
  timer_.cancel();
  thread.state = State::Running;
  inferior_.send(fmt::format("{} {} {}", command, thread.option(), arguments),
                 [this, id = thread.id](const GdbReply& reply) {
                   if (reply.ok) {
                     acknowledge({});
                     wake_others(!plan_.is_step());
                     wake_deadline_ = Clock::now() + kLongestBeforeWaking;
                     if (plan_.is_step()) wake_helpers_when_idle();
                     return;
                   }
                   if (Inferior::Thread* failed = inferior_.thread(id))
                     failed->state = State::Stopped;
                   started_ ? refuse({reply.error()}) : pause();
                 });
  if (pause_wanted_) stop_all();
}

void RunControl::wake_others(bool helpers_too) {
  if (phase_ != Phase::Running) return;
  // A thread with a stop to report stays where it is. If the step cannot end without it, it ends.
  if (helpers_too && !events_.empty()) return stop_all();
  for (auto& thread : inferior_.threads) {
    if (thread.state != State::Stopped || (thread.is_mpi_helper && !helpers_too) ||
        std::ranges::count(events_, thread.id, &Event::thread) > 0) {
      continue;
    }
    thread.state = State::Running;
    inferior_.send("-exec-continue " + thread.option(), [this](const GdbReply& reply) {
      if (!reply.ok) audit();
    });
  }
}

void RunControl::wake_helpers_when_idle() {
  if (phase_ != Phase::Running) return;
  timer_.start(kIdleBeforeWaking, [this] {
    const auto now = Clock::now();
    if (now - last_heard_ < kIdleBeforeWaking && now < wake_deadline_)
      return wake_helpers_when_idle();
    wake_others(true);
  });
}

void RunControl::acknowledge(Result<> result) {
  if (started_) std::exchange(started_, nullptr)(std::move(result));
}

void RunControl::pause() {
  pause_wanted_ = true;
  if (phase_ == Phase::Running) stop_all();
}

pid_t RunControl::followed_thread() {
  const Inferior::Thread* thread = plan_.is_step() ? inferior_.thread(followed_) : nullptr;
  return thread != nullptr ? thread->tid : inferior_.debuggee().pid();
}

void RunControl::abandon_calls(pid_t tid) {
  call_watch_.start(kCallWatchInterval, [this, tid] {
    if (phase_ == Phase::Stopped && !inferior_.left() && !proc::is_stopped(tid)) {
      expects_own_sigtrap_ = true;
      inferior_.debuggee().handle.signal_thread(tid, SIGTRAP);
    }
    abandon_calls(tid);
  });
}

void RunControl::on_running(Inferior::Thread& thread) {
  if (phase_ == Phase::Stopping) return stop_all();  // It may have been born just now.
  if (phase_ == Phase::Stopped && thread.state == State::Stopped) {
    thread.state = State::Running;
    phase_ = Phase::Running;
    plan_ = {};
    followed_ = thread.id;
    listener_.on_resumed();
    wake_deadline_ = Clock::now();
    wake_helpers_when_idle();
  }
}

void RunControl::on_stopped(Inferior::Thread& thread, const mi::Value& event) {
  const bool was_running = thread.state != State::Stopped;
  // A signal in a function that gdb called. gdb unwinds the call, and the rank is where it was.
  if (!was_running && event["reason"].text != "breakpoint-hit") {
    expects_own_sigtrap_ = false;
    return;
  }
  thread.frame = event["frame"];
  const bool at_breakpoint = reason_of(event) == "breakpoint-hit";
  const bool is_passing =
      at_breakpoint ? !note_visit(thread, event["bkptno"].number()) : is_handled(thread, event);
  if (!is_passing && !at_breakpoint) classify(thread, event);
  // The rank's other threads need not know.
  if (is_passing && phase_ == Phase::Running && thread.state == State::Running &&
      !plan_.is_step()) {
    return inferior_.send("-exec-continue " + thread.option(), [this](const GdbReply& reply) {
      if (!reply.ok) audit();
    });
  }
  thread.state = State::Stopped;
  if (phase_ == Phase::Stopped) pause_wanted_ = true;
  stop_all();
}

bool RunControl::note_visit(const Inferior::Thread& thread, std::uint64_t gdb_breakpoint) {
  const Address pc = thread.frame["addr"].number();
  bool stops = false;
  for (const auto& [number, id] : breakpoints_.hits(inferior_, gdb_breakpoint, pc)) {
    if ((id <= 0 || listener_.on_visit(id, thread)) && !std::exchange(stops, true))
      events_.push_back({thread.id, StopReason::Breakpoint, 0, number, pc});
  }
  return stops;
}

bool RunControl::is_handled(const Inferior::Thread& thread, const mi::Value& event) {
  if (!listener_.is_unattended()) return false;
  const int signal = signal_number(event["signal-name"].text).value_or(0);
  Debuggee& debuggee = inferior_.debuggee();
  return signal != SIGTRAP && std::ranges::count(fatal_signals(), signal) > 0 &&
         debuggee.handled.admit(debuggee.pid(), signal, thread.frame["addr"].number());
}

void RunControl::classify(Inferior::Thread& thread, const mi::Value& event) {
  const std::string reason = reason_of(event);
  const Address pc = thread.frame["addr"].number();
  if (reason == "solib-event") return;
  if (reason.find("watchpoint") != std::string::npos) {
    return events_.push_back({thread.id, StopReason::Breakpoint, 0, event["bkptno"].number(), pc});
  }
  if (reason != "signal-received") {
    followed_ = thread.id;
    step_completed_ = true;
    return_value_ = event["return-value"].text;
    return;
  }
  const int signal = signal_number(event["signal-name"].text).value_or(0);
  Debuggee& debuggee = inferior_.debuggee();
  const Address trap = pc - arch::kTrapAdvance;
  if (signal == SIGTRAP && debuggee.traps.was_ever_at(trap)) {
    inferior_.send(evaluate_in_c(thread, fmt::format("$pc={:#x}", trap)));
    thread.frame = {};
    rewound_ = true;
    const auto kind = debuggee.traps.at(trap);
    if (kind != TrapKind::MpiAbort && kind != TrapKind::MpiError) return;
    debuggee.stop_watching_for_mpi_failure();
    events_.push_back(
        {thread.id, kind == TrapKind::MpiAbort ? StopReason::Abort : StopReason::MpiError});
    return;
  }
  if (signal == SIGTRAP && std::exchange(expects_own_sigtrap_, false)) return;
  // MPI's own threads expect EINTR. The user's code may not.
  if ((signal == 0 || signal == SIGSTOP) && !thread.is_mpi_helper &&
      thread.frame["line"].text.empty()) {
    inferior_.send(evaluate_in_c(thread, arch::gdb_restart_expression()));
  }
  // gdb reports any signal that beats our interrupt, though it would not have stopped for it.
  const bool fatal = std::ranges::count(fatal_signals(), signal) > 0;
  if (fatal || (signal != 0 && signal != SIGSTOP && thread.state != State::Interrupted)) {
    events_.push_back({thread.id, StopReason::Signal, signal});
  }
}

void RunControl::on_thread_exited(int id) {
  std::erase_if(inferior_.threads, [id](const auto& thread) { return thread.id == id; });
  std::erase_if(events_, [id](const Event& event) { return event.thread == id; });
  if (id == followed_ && plan_.is_step() && phase_ == Phase::Running) {
    plan_ = {};
    wake_deadline_ = Clock::now();
    wake_helpers_when_idle();
  }
  if (phase_ == Phase::Stopping) stop_all();
}

void RunControl::audit() {
  if (phase_ != Phase::Running && phase_ != Phase::Stopping) return;
  log::debug("auditing the threads of process {}", inferior_.debuggee().pid());
  inferior_.refresh_threads([this] {
    const Inferior::Thread* thread = inferior_.thread(followed_);
    if (phase_ == Phase::Running && thread != nullptr && thread->state == State::Stopped)
      return pause();
    if (phase_ == Phase::Stopping) stop_all();
  });
}

void RunControl::stop_all() {
  if (inferior_.threads.empty() || phase_ == Phase::Concluding) return;
  if (inferior_.all_stopped()) return conclude();
  phase_ = Phase::Stopping;
  for (auto& thread : inferior_.threads) {
    if (thread.state != State::Running) continue;
    thread.state = State::Interrupted;
    inferior_.send("-exec-interrupt " + thread.option());
  }
  timer_.start(kAuditInterval, [this] { audit(); });
}

void RunControl::conclude() {
  phase_ = Phase::Concluding;
  timer_.cancel();

  if (std::exchange(rewound_, false)) {
    // The stack must not be read before gdb has moved the thread back onto the trap's instruction.
    return inferior_.send("-gdb-show confirm", [this](const GdbReply&) { conclude(); });
  }
  const bool crashed = std::ranges::any_of(
      events_, [](const Event& e) { return e.reason != StopReason::Breakpoint; });
  if ((crashed || !step_completed_) && report_next_event()) return;
  if (inferior_.thread(followed_) == nullptr) plan_ = {};
  if (!plan_.is_step() && (pause_wanted_ || step_completed_)) {
    return capture(step_completed_ ? followed_ : inferior_.threads.front().id, [this](Stop stop) {
      stop.reason = step_completed_ ? StopReason::Step : StopReason::Pause;
      report(std::move(stop));
    });
  }
  // Unless a step is complete, this stop is none of the user's: a library was opened, for example.
  inferior_.load_symbols([this] {
    breakpoints_.when_in_effect(inferior_, [this] {
      if (!plan_.is_step()) return start("-exec-continue");
      capture(followed_, [this](Stop stop) {
        position_ = std::move(stop);
        take_next_move();
      });
    });
  });
}

bool RunControl::report_next_event() {
  // A crash first, then what happened to the thread that the user follows.
  std::ranges::stable_sort(events_, {}, [this](const Event& event) {
    return std::pair(event.reason == StopReason::Breakpoint, event.thread != followed_);
  });
  while (!events_.empty()) {
    const Event event = events_.front();
    events_.erase(events_.begin());
    const auto id = event.reason == StopReason::Breakpoint
                        ? breakpoints_.identify(inferior_, event.gdb_breakpoint, event.pc)
                        : 0;
    if (!id) continue;
    phase_ = Phase::Concluding;
    step_start_.reset();
    acknowledge({});
    const Inferior::Thread* thread = inferior_.thread(event.thread);
    const bool exits = *id == BreakpointSet::kExit;
    if (thread == nullptr || (!exits && event.reason != StopReason::Abort)) {
      report_event(event, *id, 0);
      return true;
    }
    inferior_.send(evaluate_in_c(*thread, std::string(arch::kGdbIntArguments.at(exits ? 0 : 1))),
                   [this, event, id = *id](const GdbReply& reply) {
                     report_event(event, id,
                                  parse_integer<int>(reply.results["value"].text).value_or(0));
                   });
    return true;
  }
  return false;
}

void RunControl::report_event(const Event& event, int id, int code) {
  capture(event.thread, [this, event, id, code](Stop stop) {
    stop.reason = id == BreakpointSet::kUntil ? StopReason::Step : event.reason;
    if (id == BreakpointSet::kExit) stop.reason = StopReason::Exit;
    stop.signal = event.signal;
    stop.is_fault = event.signal == SIGSEGV || event.signal == SIGBUS || event.signal == SIGFPE ||
                    event.signal == SIGILL;
    stop.code = id == BreakpointSet::kExit ? code & 0xff : code;
    stop.breakpoint = std::max(id, 0);
    report(std::move(stop));
  });
}

void RunControl::capture(int thread, std::function<void(Stop)> then) {
  capture_stack(inferior_, thread, std::exchange(step_start_, std::nullopt), std::move(then));
}

void RunControl::report(Stop stop) {
  phase_ = Phase::Stopped;
  pause_wanted_ = false;
  step_completed_ = false;
  if (plan_.mode() == ResumeMode::Finish) stop.return_value = return_value_;
  return_value_.clear();
  breakpoints_.change(inferior_, BreakpointSet::kUntil, ChangeBreakpoint::Change::Delete);
  listener_.on_stop(std::move(stop));
}

}  // namespace lockstep
