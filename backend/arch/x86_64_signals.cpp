#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstring>

#include "backend/arch/signals.h"

namespace lockstep::arch {
namespace {

constexpr Address kWord = sizeof(Address);
constexpr Address kRedZone = 128;
constexpr Address kSystemCallOffset = 7;  // In `kSignalReturnCode`.
constexpr Address kHasRestorer = 0x04000000;
constexpr Address kNoSystemCall = ~Address{0};

using ActionWords = std::array<Address, sizeof(SignalAction) / kWord>;

Address peek(pid_t tid, Address address) { return ptrace(PTRACE_PEEKDATA, tid, address, nullptr); }

/// Runs the system call that `call` is set up for. A signal that arrives first is raised again.
bool run_system_call(pid_t tid, user_regs_struct call) {
  call.orig_rax = kNoSystemCall;  // Or the kernel would restart the call that the thread was in.
  if (ptrace(PTRACE_SETREGS, tid, nullptr, &call) != 0) return false;
  int displaced_signal = 0;
  for (user_regs_struct now = call; now.rip == call.rip;) {
    ptrace(PTRACE_SINGLESTEP, tid, nullptr, 0);
    // Only a look, because an exit belongs to whoever reaps.
    siginfo_t news{};
    if (TEMP_FAILURE_RETRY(waitid(P_PID, tid, &news, WEXITED | WSTOPPED | WNOWAIT | __WALL)) != 0 ||
        news.si_code != CLD_TRAPPED || news.si_status >> 8 == PTRACE_EVENT_EXIT) {
      return false;
    }
    waitpid(tid, nullptr, __WALL);
    if (ptrace(PTRACE_GETREGS, tid, nullptr, &now) != 0) return false;
    const bool is_signal = news.si_status >> 8 == 0;
    if (is_signal && news.si_status != SIGTRAP) displaced_signal = news.si_status;
    if (!is_signal) now.rip = call.rip;  // The step's own trap is still to come.
  }
  if (displaced_signal != 0) syscall(SYS_tkill, tid, displaced_signal);
  return true;
}

/// Gives the mask that was replaced. A blocked SIGTRAP would lose its handler at the first step.
Address block_other_signals(pid_t tid) {
  Address before = 0;
  const Address all_but_trap = ~(Address{1} << (SIGTRAP - 1));
  ptrace(PTRACE_GETSIGMASK, tid, kWord, &before);
  ptrace(PTRACE_SETSIGMASK, tid, kWord, &all_but_trap);
  return before;
}

}  // namespace

SignalAction SignalAction::calling(Address handler, Address signal_return) {
  return {handler, kHasRestorer | SA_RESTART, signal_return};
}

std::optional<SignalAction> exchange_signal_action(pid_t tid, Address signal_return, int signal,
                                                   const SignalAction& action) {
  user_regs_struct saved{};
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &saved) != 0) return std::nullopt;
  auto words = std::bit_cast<ActionWords>(action);
  const Address buffer = saved.rsp - kRedZone - sizeof action;
  for (std::size_t i = 0; i < words.size(); ++i) {
    // This fails where the stack has overflowed.
    if (ptrace(PTRACE_POKEDATA, tid, buffer + (i * kWord), words[i]) != 0) return std::nullopt;
  }
  user_regs_struct call = saved;
  call.rip = signal_return + kSystemCallOffset;
  call.rax = SYS_rt_sigaction;
  call.rdi = signal;
  call.rsi = call.rdx = buffer;
  call.r10 = kWord;
  const Address mask = block_other_signals(tid);
  if (!run_system_call(tid, call)) return std::nullopt;
  ptrace(PTRACE_SETSIGMASK, tid, kWord, &mask);
  ptrace(PTRACE_SETREGS, tid, nullptr, &saved);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = peek(tid, buffer + (i * kWord));
  return std::bit_cast<SignalAction>(words);
}

void undo_signal_delivery(pid_t tid, int signal) {
  // A handler begins with its return address on the stack, and the saved context just above it.
  user_regs_struct call{};
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &call) != 0 || call.rax != 0 ||
      call.rdi != static_cast<Address>(signal) || call.rdx != call.rsp + kWord) {
    return;
  }
  const Address signal_return = peek(tid, call.rsp);
  const Address code = peek(tid, signal_return);
  if (std::memcmp(&code, kSignalReturnCode.data(), kWord) != 0) return;
  call.rip = signal_return + kSystemCallOffset;
  call.rsp += kWord;
  call.rax = SYS_rt_sigreturn;
  block_other_signals(tid);  // The call restores the mask too.
  run_system_call(tid, call);
}

}  // namespace lockstep::arch
