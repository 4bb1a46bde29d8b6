#include "backend/custody/traced_process.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

constexpr long kFollowForks = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

long options(Origin origin) {
  return PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
         (origin == Origin::Launched ? PTRACE_O_EXITKILL : 0);
}

Error refusal(pid_t pid, int error) {
  if (error == ESRCH) return {"the process has ended"};
  if (kill(pid, 0) != 0 && errno == EPERM)
    return {"the process belongs to another user", "Run ddt as that user."};
  if (error != EPERM) return {"cannot trace the process: " + errno_text(error)};
  if (const pid_t tracer = proc::tracer(pid); tracer != 0) {
    return {fmt::format("the process is already traced by pid {}", tracer),
            "End the other debugger or strace first."};
  }
  const std::string scope(trim(read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0")));
  if (scope == "0")
    return {"ptrace is not permitted",
            "The program must not be setuid or undumpable, and a container must allow SYS_PTRACE."};
  return {fmt::format("ptrace is not permitted (kernel.yama.ptrace_scope is {})", scope),
          "Start the job under ddt, or ask an administrator to set it to 0."};
}

/// A new task's id, or an ending one's wait status.
int event_message(pid_t tid) {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, tid, nullptr, &message);
  return static_cast<int>(message);
}

}  // namespace

const std::vector<int>& fatal_signals() {
  static const std::vector<int> signals{SIGSEGV, SIGFPE, SIGABRT, SIGBUS, SIGILL, SIGSYS, SIGTRAP};
  return signals;
}

TracedProcess::TracedProcess(Reaper& reaper, ModuleCache& cache, Listener& listener,
                             std::shared_ptr<Debuggee> debuggee)
    : reaper_(reaper), cache_(cache), listener_(listener), debuggee_(std::move(debuggee)) {}

TracedProcess::~TracedProcess() {
  for (const pid_t tid : watched_) reaper_.forget(tid);
}

Result<> TracedProcess::seize(Origin origin) {
  // A thread that we do not trace yet may start another, so look until none is new.
  for (bool found_new = true; std::exchange(found_new, false);) {
    for (const pid_t tid : proc::threads(pid())) {
      if (find_thread(tid) != nullptr) continue;
      if (ptrace(PTRACE_SEIZE, tid, nullptr, options(origin) | kFollowForks) == 0) {
        add_thread(tid);
        found_new = true;
      } else if (tid == pid()) {
        return fail(refusal(tid, errno));
      }
    }
  }
  if (threads_.empty()) return fail(refusal(pid(), ESRCH));
  return {};
}

void TracedProcess::pause() {
  if (std::exchange(pausing_, true)) return;
  for (const auto& thread : threads_) {
    if (!thread.stopped) ptrace(PTRACE_INTERRUPT, thread.tid, nullptr, nullptr);
  }
}

bool TracedProcess::paused() const {
  return pausing_ && !threads_.empty() && std::ranges::all_of(threads_, &Thread::stopped);
}

void TracedProcess::resume() {
  pausing_ = false;
  pause_reported_ = false;
  debuggee_->space.invalidate();
  for (auto& thread : threads_) run(thread);
}

void TracedProcess::set_pending_signal(pid_t tid, int signal) {
  if (Thread* thread = find_thread(tid)) thread->pending_signal = signal;
}

bool TracedProcess::signal_is_fault(pid_t tid) {
  siginfo_t info{};
  return ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info) == 0 && info.si_code > 0 &&
         info.si_signo != SIGTRAP && info.si_signo != SIGSYS;
}

void TracedProcess::ignore_forks(Origin origin) {
  for (const auto& thread : threads_)
    ptrace(PTRACE_SETOPTIONS, thread.tid, nullptr, options(origin));
}

void TracedProcess::release(bool keep_stopped) {
  // Each thread meets the pending stop before it can run an instruction.
  if (keep_stopped) kill(pid(), SIGSTOP);
  for (const auto& thread : std::exchange(threads_, {})) {
    // A fatal signal that nobody has seen is a fault, which will happen again under gdb.
    ptrace(PTRACE_DETACH, thread.tid, nullptr, keep_stopped ? 0 : thread.pending_signal);
  }
}

std::vector<pid_t> TracedProcess::threads() const {
  std::vector<pid_t> tids;
  tids.reserve(threads_.size());
  for (const auto& thread : threads_) tids.push_back(thread.tid);
  return tids;
}

void TracedProcess::add_thread(pid_t tid) {
  threads_.push_back({tid});
  watched_.push_back(tid);
  reaper_.watch(tid, [this, tid](int status) { on_status(tid, status); });
}

TracedProcess::Thread* TracedProcess::find_thread(pid_t tid) {
  const auto found = std::ranges::find(threads_, tid, &Thread::tid);
  return found != threads_.end() ? &*found : nullptr;
}

void TracedProcess::on_status(pid_t tid, int status) {
  const int event = status >> 16;
  if (!WIFSTOPPED(status) || event == PTRACE_EVENT_EXIT) {
    // An exiting thread leaves at once, because a main thread is not reaped until all others are.
    std::erase_if(threads_, [tid](const Thread& thread) { return thread.tid == tid; });
    if (WIFSTOPPED(status)) {
      if (const int ending = event_message(tid); ending != 0)
        listener_.on_dying(*this, tid, ending);
      ptrace(PTRACE_CONT, tid, nullptr, 0);
    } else {
      std::erase(watched_, tid);
      if (tid == pid()) return listener_.on_exit(*this, status);
    }
    return check_paused();
  }
  if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP && !pausing_) {
    ptrace(PTRACE_LISTEN, tid, nullptr, 0);  // Job control has stopped it, as it would without us.
    return;
  }
  const Verdict verdict = event != 0 ? on_event(tid, event) : on_signal(tid, WSTOPSIG(status));
  Thread* thread = find_thread(tid);
  if (thread == nullptr) return;
  thread->stopped = true;
  if (verdict == Verdict::Pause) pause();
  // Pause only between instructions, with no harmless signal held back: a stop inside a system
  // call has half-set registers, and a signal that is held would not survive a hand-over.
  const bool at_rest = verdict == Verdict::Pause || event == PTRACE_EVENT_STOP;
  if (pausing_ && !at_rest) ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
  if (!pausing_ || !at_rest) run(*thread);
  check_paused();
}

TracedProcess::Verdict TracedProcess::on_event(pid_t tid, int event) {
  if (event == PTRACE_EVENT_STOP) {
    arch::restart_interrupted_call(tid);
    if (spares_new_threads_ && !pausing_ && tid != pid()) {
      const long spared = (options(Origin::Attached) | kFollowForks) & ~PTRACE_O_TRACEEXIT;
      ptrace(PTRACE_SETOPTIONS, tid, nullptr, spared);
    }
  } else if (event == PTRACE_EVENT_CLONE) {
    if (const pid_t thread = event_message(tid); thread != 0) add_thread(thread);
  } else if (event == PTRACE_EVENT_EXEC) {
    threads_ = {{pid()}};
    debuggee_ = std::make_shared<Debuggee>(pid(), cache_);
    listener_.on_exec(*this);
  } else if (const pid_t child = event_message(tid); child != 0) {
    listener_.on_fork(*this, child, event == PTRACE_EVENT_VFORK);
  }
  return Verdict::Proceed;
}

TracedProcess::Verdict TracedProcess::on_signal(pid_t tid, int signal) {
  if (signal == SIGTRAP) {
    const Address address =
        arch::read_registers(tid).value_or(arch::Registers{}).pc() - arch::kTrapAdvance;
    if (debuggee_->traps.was_ever_at(address)) {
      arch::set_pc(tid, address);
      const auto kind = debuggee_->traps.at(address);
      return kind ? listener_.on_trap(*this, tid, *kind) : Verdict::Proceed;
    }
  }
  set_pending_signal(tid, signal);
  if (std::ranges::count(fatal_signals(), signal) == 0) return Verdict::Proceed;
  return listener_.on_fatal_signal(*this, tid, signal);
}

void TracedProcess::check_paused() {
  if (paused() && !std::exchange(pause_reported_, true)) listener_.on_paused(*this);
}

void TracedProcess::run(Thread& thread) {
  thread.stopped = false;
  ptrace(PTRACE_CONT, thread.tid, nullptr, std::exchange(thread.pending_signal, 0));
}

}  // namespace lockstep
