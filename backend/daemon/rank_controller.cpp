#include "backend/daemon/rank_controller.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "common/io/tcp.h"

namespace lockstep {

RankController::RankController(NodeServices& node, Rank rank, pid_t pid, UniqueFd out, UniqueFd err)
    : node_(node),
      rank_(rank),
      process_(pid),
      output_(node.loop, std::move(out), std::move(err),
              [this](OutputStream stream, std::string text) {
                node_.emit({.output = {{RankSet::of(rank_), stream, std::move(text)}}});
              }),
      custody_(node.reaper, node.modules, node.settings, node.origin, *this),
      death_watch_(node.loop) {}

Result<> RankController::start() {
  node_.pool.enrol(rank_);
  const auto lose = [this](const Error& error) {
    notify({Notice::Kind::StartFailure,
            fmt::format("cannot debug on {}: {}", host_name(), error.message), error.remedy});
    publish({.status = Status::Lost, .vanished = proc::is_dead(process_.pid())});
  };
  publish({.status = Status::Starting});
  if (node_.origin == Origin::Launched) return custody_.follow(process_.pid()).or_else(lose);
  debuggee_ = std::make_shared<Debuggee>(process_.pid(), node_.modules);
  debuggee_->suspended = proc::is_stopped(process_.pid());
  if (!node_.settings.look_only) return custody_.attach(debuggee_, StopReason::Start).or_else(lose);
  publish({.status = Status::Running});
  return {};
}

void RankController::stop_waiting_for_start() {
  if (state_.status != Status::Starting) return;
  notify({Notice::Kind::Warning,
          "not stopped yet, perhaps because it waits for a disk or a file server"});
  publish({.status = Status::Running});
}

void RankController::handle(const Action& action, OnReply done) {
  const bool abandons = std::holds_alternative<AbandonCalls>(action);
  const bool kills = std::holds_alternative<Kill>(action);
  // These cannot wait their turn, since the task in front may be a call that never returns.
  if ((abandons || std::holds_alternative<Pause>(action)) && task_running_ && seat_ != nullptr) {
    seat_->run.abandon_calls(stop_.tid);
  }
  if (kills && state_.held()) {
    kill();
  }
  if ((abandons || kills) && state_.held()) {
    Reply reply;
    reply.answers.add(RankSet::of(rank_), Done{});
    return done(std::move(reply));
  }
  tasks_.push_back(
      {[this, action] { std::visit([this](const auto& request) { perform(request); }, action); },
       std::move(done)});
  advance();
}

void RankController::end() {
  if (node_.origin == Origin::Attached || (is_unattended() && !killed_)) {
    handle(AbandonCalls{}, [](const Reply&) {});
    return handle(Detach{}, [](const Reply&) {});
  }
  kill();
  process_.kill_with_group();
}

void RankController::kill() {
  if (debuggee_ && debuggee_->handle.exists()) {
    // MPICH 5's launcher does not know of these, and Open MPI's may crash before it gets to them.
    for (const auto& path : proc::shared_memory_files(debuggee_->pid())) {
      if (path.starts_with("/dev/shm/mpich_shm_") || path.starts_with("/dev/shm/vader_segment."))
        unlink(path.c_str());
    }
  }
  killed_ = true;
  custody_.kill();
  if (debuggee_) debuggee_->handle.signal(SIGKILL);
  watch_for_death();
}

void RankController::advance() {
  if (std::exchange(advancing_, true)) return;
  while (!task_running_ && !tasks_.empty()) {
    task_running_ = true;
    ++tasks_begun_;
    if (state_.held()) {
      Callback(tasks_.front().run)();  // A copy, since the task may finish before it returns.
    } else {
      finish(Failure::unavailable(state_.status));
    }
  }
  advancing_ = false;
}

void RankController::finish(Answer answer, std::map<std::string, Variable> variables) {
  if (!std::exchange(task_running_, false)) return;
  const OnReply done = std::move(tasks_.front().done);
  tasks_.pop_front();
  sample_.reset();
  pass_.reset();
  look_deadline_.cancel();
  if (seat_ != nullptr) seat_->run.end_call_watch();
  if (held_ && done) {
    tasks_.push_front({[this] { run_on_after_hold(); }});
  } else if (const auto* failure = std::get_if<Failure>(&answer); held_ && failure != nullptr) {
    notify({Notice::Kind::Warning,
            "paused because the breakpoints cannot be set again: " + failure->message});
    publish_stop();
  }
  if (done) {
    Reply reply{.variables = std::move(variables)};
    reply.answers.add(RankSet::of(rank_), std::move(answer));
    done(std::move(reply));
  }
  advance();
}

void RankController::run(const Resume& request, Then started) {
  const auto on_started = [this, stepping = request.mode != ResumeMode::Continue,
                           started = std::move(started)](const Result<>& result) {
    if (result) {
      if (pending_signal_ != 0) delivered_signal_ = std::exchange(pending_signal_, 0);
      stepping_ = stepping;
      held_ = false;
      if (state_.status != Status::Running) publish({.status = Status::Running});
    }
    started(result);
  };
  const auto enabled = [](const auto& entry) { return entry.second.enabled; };
  if (in_custody_ && request.mode == ResumeMode::Continue &&
      std::ranges::none_of(breakpoints_, enabled)) {
    raise_dropped_signal();
    node_.settings.look_only ? custody_.detach() : custody_.resume(pending_signal_ != 0);
    return on_started({});
  }
  with_gdb([this, request, on_started] {
    watch_unattended_under_gdb([this, request, on_started] {
      raise_dropped_signal();
      seat_->run.resume(request, stop_, level_, pending_signal_ != 0, on_started);
    });
  });
}

void RankController::raise_dropped_signal() {
  if (!std::exchange(signal_dropped_, false) || pending_signal_ == 0) return;
  sent_signal_ = std::exchange(pending_signal_, 0);
  if (!stop_.is_fault) debuggee_->handle.signal_thread(stop_.tid, sent_signal_);
}

void RankController::hold(Callback then) {
  if (state_.status == Status::Stopped || held_) return then();
  on_held_ = std::move(then);
  pause_holder();
}

void RankController::pause_holder() {
  if (!in_custody_) return seat_->run.pause();
  if (!node_.settings.look_only || !custody_.is_empty()) return custody_.pause();
  debuggee_->suspended = proc::is_stopped(debuggee_->pid());
  const auto seized = debuggee_->handle.exists() ? custody_.attach(debuggee_, StopReason::Pause)
                                                 : fail("the process has ended");
  if (seized) return;
  on_held_ = nullptr;
  pause_asked_ = false;
  if (debuggee_->handle.exists() && !proc::is_dead(debuggee_->pid())) return finish(seized.error());
  publish({.status = Status::Lost, .vanished = true});
  finish(seized.error());
}

void RankController::run_on_after_hold() {
  if (!held_) return finish(Done{});
  run({}, [this](const Result<>& result) { result ? finish(Done{}) : finish(result.error()); });
}

void RankController::run_on_if_held() {
  if (!held_) return;
  tasks_.insert(tasks_.begin() + (task_running_ ? 1 : 0), {[this] { run_on_after_hold(); }});
  advance();
}

void RankController::with_gdb(Callback then) {
  if (seat_ != nullptr) return then();
  hold([this, then = std::move(then)] { hand_over(then); });
}

void RankController::hand_over(Callback then) {
  const auto engine = node_.pool.engine_for(rank_);
  if (!engine) return finish(engine.error());
  Handover handover{debuggee_, custody_.mpi_helper_threads(), [this] {
                      if (!state_.held() || killed_) return false;
                      custody_.hand_over();
                      signal_dropped_ = true;
                      in_custody_ = false;
                      return true;
                    }};
  seat_ = &(*engine)->attach(std::move(handover), *this,
                             [this, then = std::move(then)](const Result<>& attached) {
                               if (!attached) return take_back(attached.error().text());
                               watch_for_death();
                               restore_breakpoints(0, then);
                             });
}

void RankController::restore_breakpoints(int after_id, Callback then) {
  const auto next = breakpoints_.upper_bound(after_id);
  if (next == breakpoints_.end()) return then();
  SetBreakpoint spec = next->second.spec;
  spec.may_be_pending = true;
  auto& set = seat_->engine.breakpoints();
  set.add(seat_->inferior, spec,
          [this, &set, id = spec.id, enabled = next->second.enabled,
           then = std::move(then)](const Result<Frame>&) {
            if (!enabled) set.change(seat_->inferior, id, ChangeBreakpoint::Change::Disable);
            restore_breakpoints(id, then);
          });
}

void RankController::watch_for_death() {
  // gdb may say nothing when a rank that it has stopped dies. Only SIGKILL can do that to one.
  using namespace std::chrono_literals;
  death_watch_.start(killed_ ? 5ms : 1000ms, [this] {
    if (seat_ == nullptr || in_custody_) return;
    const auto give_up = [this] {
      if (seat_ == nullptr || in_custody_) return;
      seat_->engine.forget(*seat_);
      on_exit(0, SIGKILL);
    };
    if (state_.status == Status::Stopped && proc::is_dead(stop_.tid)) return give_up();
    if (!std::ranges::all_of(proc::threads(debuggee_->pid()), proc::is_dead))
      return watch_for_death();
    // It was being resumed or stopped. Any other death is reported once gdb has caught up.
    seat_->inferior.send("-gdb-show confirm",
                         [this, give_up](const GdbReply&) { death_watch_.start(300ms, give_up); });
  });
}

void RankController::take_back(const std::string& cause) {
  seat_ = nullptr;
  on_held_ = nullptr;
  if (!in_custody_) {
    const bool was_running = state_.status == Status::Running && !held_;
    signal_dropped_ = true;
    const bool was_retrying = task_running_ && !tasks_.front().done;
    Task recovery{[this, was_running, was_retrying] {
      in_custody_ = true;
      if (!custody_.reclaim(debuggee_, stop_.tid, was_running)) {
        if (killed_) return on_exit(0, SIGKILL);
        publish({.status = Status::Lost});
        return finish(Done{});
      }
      on_held_ = [this, was_retrying] {
        // A step cannot be taken up again, and a gdb that keeps dying is not tried for ever.
        if (held_ && (stepping_ || was_retrying || pause_asked_)) publish_stop();
        if (held_) tasks_.insert(tasks_.begin() + 1, {[this] { run_on_after_hold(); }});
        finish(Done{});
      };
    }};
    held_ = false;
    tasks_.insert(tasks_.begin() + (task_running_ ? 1 : 0), std::move(recovery));
  }
  finish(Failure::rejected(cause));
  advance();
}

void RankController::on_stop(Stop stop) {
  if (in_custody_) debuggee_ = custody_.debuggee();
  if (stop.lost_register) {
    stepping_ = true;  // So that it does not run on unasked.
    notify({Notice::Kind::Warning,
            "gdb died while it had borrowed one of the rank's registers, whose value is lost",
            "That is harmless in code built with -O0. Otherwise, check the job's results."});
  }
  const Callback held = std::exchange(on_held_, nullptr);
  if (state_.status == Status::Stopped && held && stop.registers.pc() == stop_.registers.pc()) {
    return held();  // Taken back from gdb just where the user left it.
  }
  stop_ = std::move(stop);
  level_ = stop_.shown_level();
  hidden_frames_ = 0;
  const bool is_being_ended = is_unattended() && stop_.signal == SIGTERM;
  if (is_being_ended) on_last_stack(stop_.trace, stop_.thread);
  // As under any debugger, a trap that the program raised is not delivered.
  pending_signal_ = stop_.signal == SIGTRAP && !is_unattended() ? 0 : stop_.signal;
  signal_dropped_ = false;
  // A crash handler, such as MPI's, ends by raising the signal again. That is not a second crash.
  const bool expected =
      stop_.signal != 0 && (node_.settings.look_only || is_being_ended ||
                            stop_.signal == std::exchange(sent_signal_, 0) ||
                            (stop_.signal == delivered_signal_ &&
                             !proc::has_signal_handler(debuggee_->pid(), stop_.signal)));
  held_ = state_.status == Status::Running && !pause_asked_ &&
          (expected || (held && stop_.reason == StopReason::Pause));
  if (!held_) publish_stop();
  held ? held() : run_on_if_held();
}

void RankController::on_exit(int code, int signal) {
  if (!state_.held()) return;
  seat_ = nullptr;
  held_ = false;
  on_held_ = nullptr;
  publish({.status = Status::Exited, .signal = signal, .code = signal != 0 ? 128 + signal : code});
  finish(Failure::unavailable(Status::Exited));
}

void RankController::on_resumed() {
  stepping_ = true;
  publish({.status = Status::Running});
}

void RankController::on_gdb_lost(const std::string& cause) {
  if (!state_.held()) return;
  if (!killed_ && !in_custody_) {
    notify({Notice::Kind::Warning, cause + "; a new one takes over, with the same breakpoints"});
  }
  take_back(in_custody_ ? cause + ". Name a gdb that works with --gdb=PATH."
                        : cause + ". Try again.");
}

void RankController::publish_stop() {
  held_ = false;
  pause_asked_ = false;
  delivered_signal_ = 0;
  const Frame& place = stop_.trace.frames[level_].frame;
  if (stop_.reason == StopReason::Start && !place.has_source()) {
    notify({Notice::Kind::Warning,
            fmt::format("{} has no debug information, so there are no lines or variables",
                        place.module),
            "Compile and link it with -g."});
  }
  if (!stop_.return_value.empty()) notify({Notice::Kind::ReturnValue, stop_.return_value});
  const auto hit = breakpoints_.find(stop_.breakpoint);
  if (hit != breakpoints_.end() && hit->second.spec.temporary) {
    seat_->engine.breakpoints().change(seat_->inferior, hit->first,
                                       ChangeBreakpoint::Change::Delete);
    breakpoints_.erase(hit);
  }
  publish(state_at_stop());
}

void RankController::publish(RankState state) {
  if (state.status != Status::Running) output_.drain();
  state_ = std::move(state);
  Events events;
  events.states.add(RankSet::of(rank_), state_);
  node_.emit(std::move(events));
}

void RankController::notify(Notice notice) {
  Events events;
  events.notices.add(RankSet::of(rank_), std::move(notice));
  node_.emit(std::move(events));
}

}  // namespace lockstep
