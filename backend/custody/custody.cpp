#include "backend/custody/custody.h"

#include "backend/custody/rescue.h"

#include <sys/wait.h>
#include <algorithm>
#include <csignal>
#include <utility>

#include "backend/arch/entry_arguments.h"
#include "common/base/text.h"

namespace lockstep {

using Verdict = TracedProcess::Verdict;

Custody::Custody(Reaper& reaper, ModuleCache& cache, const RunSettings& settings, Origin origin,
                 StopListener& listener)
    : reaper_(reaper),
      cache_(cache),
      settings_(
          settings),  // Unattended, a launched rank outlives the daemon as an attached one does.
      origin_(settings.unattended ? Origin::Attached : origin),
      listener_(listener) {}

Result<> Custody::follow(pid_t starter) {
  starter_ = starter;
  return add_member(std::make_shared<Debuggee>(starter, cache_), FirstStopFinder(settings_))
      .process->seize(origin_);
}

Result<> Custody::attach(std::shared_ptr<Debuggee> debuggee, StopReason reason) {
  const pid_t pid = debuggee->pid();
  return seize_rank(std::move(debuggee), {reason, pid});
}

Result<> Custody::reclaim(std::shared_ptr<Debuggee> debuggee, pid_t tid, bool was_running) {
  if (!debuggee->handle.exists()) return fail("the process has ended");
  repair_running_ = was_running;
  return seize_rank(std::move(debuggee), {StopReason::Pause, tid});
}

Result<> Custody::seize_rank(std::shared_ptr<Debuggee> debuggee, Cause cause) {
  const pid_t pid = debuggee->pid();
  TracedProcess& process = *add_member(std::move(debuggee), FirstStopFinder(settings_)).process;
  if (auto seized = process.seize(origin_); !seized) {
    family_.erase(pid);
    return seized;
  }
  stop_as_rank(process, cause);
  process.pause();
  return {};
}

void Custody::pause() {
  pause_wanted_ = true;
  if (rank_ != nullptr) return rank_->pause();
  // Before the first stop. A process that has yet to show that it is the rank is paused when it
  // does.
  for (auto& [pid, member] : family_) {
    if (member.finder.found_rank() && !member.leaving) member.process->pause();
  }
}

void Custody::kill() {
  for (const auto& [pid, member] : family_) ::kill(pid, SIGKILL);
}

std::shared_ptr<Debuggee> Custody::debuggee() const { return rank_->debuggee(); }

void Custody::resume(bool keep_signal) {
  debuggee()->watch_for_mpi_failure();
  if (settings_.unattended) {
    debuggee()->watch_for_exit();
    rank_->spare_new_threads();
  }
  if (!keep_signal) rank_->set_pending_signal(stopped_thread_, 0);
  rank_->resume();
}

std::vector<pid_t> Custody::mpi_helper_threads() const {
  std::vector<pid_t> helpers = rank_->threads();
  std::erase_if(helpers, [this](pid_t tid) {
    const auto registers = arch::read_registers(tid);
    return tid == rank_->pid() || !registers || !debuggee()->walk(*registers).is_mpi_helper();
  });
  return helpers;
}

void Custody::hand_over() {
  // gdb would not take it out of a forked child, so gdb gets a breakpoint in its place.
  debuggee()->traps.remove(TrapKind::Exit);
  has_trap_net_ = true;
  rescue::spread_trap_net(*debuggee(), stopped_thread_);
  let_go(true);
}

void Custody::detach() {
  const auto rank = debuggee();
  rank->traps.remove_all();
  let_go(false);
  if (std::exchange(has_trap_net_, false)) rescue::remove_trap_net(*rank);
}

Custody::Member& Custody::add_member(std::shared_ptr<Debuggee> debuggee,
                                     const FirstStopFinder& finder) {
  const pid_t pid = debuggee->pid();
  TracedProcess::Listener& self = *this;
  auto process = std::make_unique<TracedProcess>(reaper_, cache_, self, std::move(debuggee));
  return family_.insert_or_assign(pid, Member{std::move(process), finder}).first->second;
}

Verdict Custody::stop_as_rank(TracedProcess& process, Cause cause) {
  if (rank_ == nullptr) {
    rank_ = &process;
    FirstStopFinder::give_up(*process.debuggee());
    for (auto& [pid, member] : family_) {
      if (pid == process.pid()) continue;
      member.leaving = true;
      member.process->pause();
    }
  }
  if (!cause_ || (!cause_->is_crash() && cause.reason != StopReason::Pause)) cause_ = cause;
  return Verdict::Pause;
}

void Custody::let_go(bool keep_stopped) {
  rank_->release(keep_stopped);
  family_.erase(std::exchange(rank_, nullptr)->pid());
}

bool Custody::repair_after_gdb() {
  const bool whole = rescue::repair_after_gdb(*debuggee(), rank_->threads(),
                                              *std::exchange(repair_running_, std::nullopt));
  debuggee()->end_job_control_stop();  // Our own stop holds.
  return whole;
}

void Custody::on_exec(TracedProcess& process) {
  Member& member = family_.at(process.pid());
  member.shares_memory = false;
  if (rank_ != nullptr || member.leaving) return;
  member.finder.on_exec(*process.debuggee(), !std::exchange(starter_has_execed_, true));
}

void Custody::on_fork(TracedProcess& parent, pid_t child, bool shares_memory) {
  const Member& elder = family_.at(parent.pid());
  auto debuggee = std::make_shared<Debuggee>(child, cache_);
  debuggee->traps.inherit(parent.debuggee()->traps);
  Member& member = add_member(std::move(debuggee), elder.finder);
  member.shares_memory = shares_memory;
  member.leaving = elder.leaving || elder.finder.found_rank() || rank_ != nullptr;
  member.process->adopt_child();
  if (member.leaving) member.process->pause();
}

Verdict Custody::on_trap(TracedProcess& process, pid_t tid, TrapKind kind) {
  Member& member = family_.at(process.pid());
  Debuggee& debuggee = *process.debuggee();
  if (member.leaving) return Verdict::Pause;
  const auto argument = [tid](unsigned number) {
    return static_cast<int>(
        arch::read_registers(tid).value_or(arch::Registers{}).get(number).value_or(0));
  };
  if (kind == TrapKind::Exit) {
    debuggee.traps.remove(kind);
    const int code = argument(arch::kEntryArguments[0]) & 0xff;
    return code != 0 ? stop_as_rank(process, {StopReason::Exit, tid, 0, code}) : Verdict::Proceed;
  }
  if (kind == TrapKind::MpiAbort || kind == TrapKind::MpiError) {
    debuggee.stop_watching_for_mpi_failure();
    if (kind == TrapKind::MpiError) return stop_as_rank(process, {StopReason::MpiError, tid});
    return stop_as_rank(process, {StopReason::Abort, tid, 0, argument(arch::kEntryArguments[1])});
  }
  if (member.finder.on_trap(debuggee, tid, kind))
    return stop_as_rank(process, {StopReason::Start, tid});
  if (pause_wanted_ && member.finder.found_rank()) process.pause();
  return Verdict::Proceed;
}

Verdict Custody::on_fatal_signal(TracedProcess& process, pid_t tid, int signal) {
  const Member& member = family_.at(process.pid());
  if (&process != rank_ && (member.leaving || !member.finder.found_rank())) return Verdict::Proceed;
  if (signal == SIGTRAP && repair_running_) {
    process.set_pending_signal(tid, 0);  // It was meant for the gdb that died.
    return Verdict::Pause;
  }
  if (settings_.unattended && (signal != SIGTRAP || !has_trap_net_)) {
    Debuggee& rank = *process.debuggee();
    const auto registers = arch::read_registers(tid).value_or(arch::Registers{});
    const bool is_final = signal == SIGABRT && is_library_abort(rank.walk(registers));
    if (!is_final && rank.handled.admit(process.pid(), signal, registers.pc()))
      return Verdict::Proceed;
  }
  if (cause_ && cause_->is_crash() && TracedProcess::signal_is_fault(tid)) {
    // A second thread's fault. It happens again when the thread runs, and is reported then.
    process.set_pending_signal(tid, 0);
  }
  return stop_as_rank(process, {StopReason::Signal, tid, signal});
}

void Custody::on_dying(TracedProcess& process, pid_t tid, int wait_status) {
  const bool is_rank = rank_ != nullptr ? &process == rank_ : process.pid() == starter_;
  const bool is_main = tid == process.pid();
  if (!settings_.unattended || !is_rank || (WIFSIGNALED(wait_status) && !is_main)) return;
  const auto registers = arch::read_registers(tid);
  if (!registers) return;
  process.debuggee()->space.invalidate();
  const Backtrace trace = process.debuggee()->walk(*registers);
  // Every thread gets the exit code, but only one has asked for it.
  if (WIFSIGNALED(wait_status) || lower_case(trace.frames.front().frame.function) == "_exit")
    listener_.on_last_stack(trace, is_main ? 1 : 0);
}

void Custody::on_paused(TracedProcess& process) {
  if (const Member& member = family_.at(process.pid()); member.leaving) {
    if (!member.shares_memory) process.debuggee()->traps.remove_all();
    process.release(false);
    family_.erase(process.pid());
    return;
  }
  stop_as_rank(process, {StopReason::Pause, process.pid()});
  const bool lost_register = repair_running_ && !repair_after_gdb();
  pause_wanted_ = false;
  // A child must not take the trap on exit with it.
  if (!settings_.unattended) process.ignore_forks(origin_);
  process.debuggee()->space.invalidate();

  const Cause cause = std::exchange(cause_, std::nullopt).value_or(Cause{});
  const auto threads = process.threads();
  auto thread = std::ranges::find(threads, cause.tid);
  if (thread == threads.end()) thread = threads.begin();
  stopped_thread_ = *thread;

  const auto registers = arch::read_registers(*thread);
  if (!registers) return;  // It was killed just now, and its exit is next.
  Stop stop{.reason = cause.reason,
            .signal = cause.signal,
            .is_fault = cause.signal != 0 && TracedProcess::signal_is_fault(*thread),
            .code = cause.code,
            .tid = *thread,
            .thread = static_cast<int>(thread - threads.begin()) + 1,
            .registers = *registers,
            .trace = process.debuggee()->walk(*registers),
            .lost_register = lost_register};
  stop.trace.drop_innermost(stop.trace.frames_not_begun);
  listener_.on_stop(std::move(stop));
}

void Custody::on_exit(TracedProcess& process, int wait_status) {
  const pid_t pid = process.pid();
  const Member& member = family_.at(pid);
  const bool ends_rank =
      &process == rank_ || (!member.leaving && (pid == starter_ || member.finder.found_rank()));
  if (&process == rank_) rank_ = nullptr;
  family_.erase(pid);
  if (!ends_rank) return;
  for (auto& [other_pid, other] : family_) {
    other.leaving = true;
    other.process->pause();
  }
  listener_.on_exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0,
                    WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0);
}

}  // namespace lockstep
