#include "backend/custody/rescue.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "backend/arch/instruction.h"
#include "backend/arch/signals.h"
#include "backend/process/proc_files.h"

namespace lockstep::rescue {
namespace {

using Code = std::array<std::uint8_t, arch::kLongestInstruction>;

/// Made of code that the C library has anyway, so nothing need be written.
std::optional<arch::SignalAction> trap_net(Debuggee& debuggee) {
  const auto find_in = [](const LoadedModule& loaded) -> std::optional<arch::SignalAction> {
    const auto handler = loaded.module->find_code(arch::kReturnCode);
    const auto signal_return = loaded.module->find_code(arch::kSignalReturnCode);
    if (!handler || !signal_return) return std::nullopt;
    return arch::SignalAction::calling(loaded.bias + *handler, loaded.bias + *signal_return);
  };
  for (const auto& loaded : debuggee.space.modules()) {
    if (loaded.module->name().starts_with("libc.") || loaded.module->name().starts_with("libc-"))
      return find_in(loaded);
  }
  const LoadedModule* program = debuggee.space.executable();
  return program != nullptr ? find_in(*program) : std::nullopt;
}

/// To step over a breakpoint, gdb runs a copy of the instruction in one of two places just after
/// the program's entry point. Where the instruction addresses memory relative to itself, the copy
/// borrows a register.
struct Copy {
  Address place = 0;
  Address original = 0;
  arch::Decoded instruction;  ///< As it is at `place`.
  bool is_there = false;      ///< gdb takes it away a moment before it moves the thread back.
  bool has_called = false;
  bool holds_thread = false;
};

/// The copies that a thread can be in, or can just have left by a jump or a call.
std::vector<Copy> copies_around(Debuggee& debuggee, const arch::Registers& thread,
                                std::span<const Address> breakpoints) {
  constexpr Address kFirstPlace = 2;
  constexpr int kMostRewrittenBytes = 2;
  const auto code_at = [&](Address at) { return debuggee.memory.read<Code>(at).value_or(Code{}); };
  const Address entry = proc::auxiliary_value(debuggee.pid(), AT_ENTRY);
  std::vector<Copy> copies;
  for (const Address place : {entry + kFirstPlace, entry + kFirstPlace + sizeof(Code)}) {
    for (const Address original : breakpoints) {
      const Code code = code_at(original);
      Copy copy{place, original, arch::decode(code, place).value_or(arch::Decoded{})};
      const Address after = place + copy.instruction.length;
      copy.is_there =
          std::transform_reduce(code.begin(), code.end(), code_at(place).begin(), 0, std::plus(),
                                std::not_equal_to()) <= kMostRewrittenBytes;
      copy.has_called = copy.instruction.kind == arch::Decoded::Kind::Call &&
                        debuggee.memory.read<Address>(thread.sp()) == after;
      copy.holds_thread = (thread.pc() == place && copy.is_there) || thread.pc() == after ||
                          thread.pc() == copy.instruction.target;
      if (copy.holds_thread || copy.has_called) copies.push_back(copy);
    }
  }
  if (std::ranges::any_of(copies, &Copy::is_there))
    std::erase_if(copies, [](const Copy& copy) { return !copy.is_there; });
  // Of several breakpoints, it was one in a function from which the stack makes sense.
  const auto is_implausible = [&](const Copy& copy) {
    arch::Registers there = thread;
    there.set(arch::kProgramCounter, copy.original + copy.instruction.length);
    return debuggee.walk(there).truncated;
  };
  if (copies.size() > 1 && !std::ranges::all_of(copies, is_implausible))
    std::erase_if(copies, is_implausible);
  return copies;
}

void leave_copy(pid_t tid, const arch::Registers& thread, const Copy& copy) {
  if (copy.has_called)
    ptrace(PTRACE_POKEDATA, tid, thread.sp(), copy.original + copy.instruction.length);
  if (copy.holds_thread) arch::set_pc(tid, thread.pc() - copy.place + copy.original);
}

}  // namespace

void spread_trap_net(Debuggee& debuggee, pid_t tid) {
  if (proc::has_signal_handler(debuggee.pid(), SIGTRAP)) return;
  if (const auto net = trap_net(debuggee))
    arch::exchange_signal_action(tid, net->restorer, SIGTRAP, *net);
}

void remove_trap_net(Debuggee& debuggee) {
  if (!proc::has_signal_handler(debuggee.pid(), SIGTRAP)) return;
  const auto net = trap_net(debuggee);
  auto threads = proc::threads(debuggee.pid());
  std::erase_if(threads, proc::is_dead);
  if (!net || threads.empty() || ptrace(PTRACE_SEIZE, threads.front(), nullptr, 0) != 0) return;
  const pid_t tid = threads.front();
  ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
  int status = 0;
  while (TEMP_FAILURE_RETRY(waitpid(tid, &status, __WALL)) == tid && WIFSTOPPED(status) &&
         status >> 16 != PTRACE_EVENT_STOP) {
    ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
    ptrace(PTRACE_CONT, tid, nullptr, WSTOPSIG(status));
  }
  arch::restart_interrupted_call(tid);
  const auto before = arch::exchange_signal_action(tid, net->restorer, SIGTRAP, {});
  if (before && before->handler != net->handler)
    arch::exchange_signal_action(tid, net->restorer, SIGTRAP, *before);
  ptrace(PTRACE_DETACH, tid, nullptr, 0);
}

bool repair_after_gdb(Debuggee& debuggee, std::span<const pid_t> threads, bool was_running) {
  const auto breakpoints = debuggee.remove_foreign_traps();
  bool whole = true;
  for (const pid_t tid : threads) {
    arch::undo_signal_delivery(tid, SIGTRAP);
    const auto thread = arch::read_registers(tid).value_or(arch::Registers{});
    if (const auto copies = copies_around(debuggee, thread, breakpoints); !copies.empty()) {
      leave_copy(tid, thread, copies.front());
      whole = whole && copies.size() == 1 && copies.front().instruction.pc_relative == 0;
      continue;
    }
    // gdb may have died before it moved the thread back onto the instruction under a trap.
    const Address trap = thread.pc() - arch::kTrapAdvance;
    if (was_running && (std::ranges::count(breakpoints, trap) > 0 || debuggee.traps.at(trap))) {
      arch::set_pc(tid, trap);
    }
  }
  return whole;
}

}  // namespace lockstep::rescue
