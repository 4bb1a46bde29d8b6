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
/// borrows a register. Says whether none was borrowed, or nothing if the thread is in no such copy.
std::optional<bool> leave_copied_instruction(Debuggee& debuggee, pid_t tid,
                                             std::span<const Address> originals) {
  constexpr Address kFirstCopy = 2;
  constexpr int kMostRewrittenBytes = 2;
  const Address entry = proc::auxiliary_value(debuggee.pid(), AT_ENTRY);
  for (const Address copy : {entry + kFirstCopy, entry + kFirstCopy + sizeof(Code)}) {
    const Code copied = debuggee.memory.read<Code>(copy).value_or(Code{});
    const auto code_at = [&](Address at) {
      return debuggee.memory.read<Code>(at).value_or(Code{});
    };
    const auto difference = [&](Address at) {
      return std::transform_reduce(copied.begin(), copied.end(), code_at(at).begin(), 0,
                                   std::plus(), std::not_equal_to());
    };
    const auto original = std::ranges::min_element(originals, {}, difference);
    if (original == originals.end() || difference(*original) > kMostRewrittenBytes) continue;
    const auto instruction = arch::decode(code_at(*original), copy);
    const auto registers = arch::read_registers(tid);
    if (!instruction || !registers) continue;

    const Address after = copy + instruction->length;
    const Address pc = registers->pc();
    const bool has_called = instruction->kind == arch::Decoded::Kind::Call &&
                            debuggee.memory.read<Address>(registers->sp()) == after;
    if (has_called) ptrace(PTRACE_POKEDATA, tid, registers->sp(), after - copy + *original);
    const bool is_displaced = pc == copy || pc == after || pc == instruction->target;
    if (is_displaced) arch::set_pc(tid, pc - copy + *original);
    if (is_displaced || has_called) return instruction->pc_relative == 0;
  }
  return std::nullopt;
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
    if (const auto lost_nothing = leave_copied_instruction(debuggee, tid, breakpoints)) {
      whole = whole && *lost_nothing;
      continue;
    }
    // gdb may have died before it moved the thread back onto the instruction under a trap.
    const Address trap =
        arch::read_registers(tid).value_or(arch::Registers{}).pc() - arch::kTrapAdvance;
    if (was_running && (std::ranges::count(breakpoints, trap) > 0 || debuggee.traps.at(trap))) {
      arch::set_pc(tid, trap);
    }
  }
  return whole;
}

}  // namespace lockstep::rescue
