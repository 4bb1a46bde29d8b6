#include "backend/custody/debuggee.h"

#include <unistd.h>
#include <algorithm>
#include <array>

namespace lockstep {
namespace {

constexpr std::array kOpenMpiFatalHandlers{
    "ompi_mpi_errors_are_fatal_comm_handler", "ompi_mpi_errors_are_fatal_file_handler",
    "ompi_mpi_errors_are_fatal_win_handler",  "ompi_mpi_errors_are_fatal_instance_handler",
    "ompi_mpi_errors_abort_comm_handler",     "ompi_mpi_errors_abort_file_handler",
    "ompi_mpi_errors_abort_win_handler"};

// MPICH and its relatives do not export their handler. Only its code uses these messages.
constexpr std::array kMpichFatalMessages{"Fatal error in %s: ", "Attempting to use an MPI routine"};

}  // namespace

ThreadViews Debuggee::resting_threads(pid_t only) {
  ThreadViews views;
  int number = 0;
  for (const pid_t tid : proc::threads(pid())) {
    ++number;
    if (only != 0 && tid != only) continue;
    const auto registers = proc::resting_registers(pid(), tid);
    views.push_back(
        {tid, number,
         registers ? walk(*registers) : Backtrace{{{Frame{.owner = CodeOwner::Runtime}}}, true}});
  }
  return views;
}

void Debuggee::watch_for_mpi_failure() {
  if (mpi_watched_) return;
  for (const auto& [module, bias, mapping] : space.modules()) {
    if (module->owner() == CodeOwner::Runtime) continue;
    const auto abort = module->symbol("PMPI_Abort");
    if (!abort) continue;
    mpi_watched_ = true;
    traps.plant(bias + *abort, TrapKind::MpiAbort);
    for (const char* handler : kOpenMpiFatalHandlers) {
      if (const auto address = module->symbol(handler))
        traps.plant(bias + *address, TrapKind::MpiError);
    }
    if (traps.has(TrapKind::MpiError)) return;
    for (const char* message : kMpichFatalMessages) {
      for (const Address use : module->uses_of_string(message))
        traps.plant(bias + use, TrapKind::MpiError);
    }
    return;
  }
}

void Debuggee::stop_watching_for_mpi_failure() {
  traps.remove(TrapKind::MpiAbort);
  traps.remove(TrapKind::MpiError);
}

std::optional<Address> Debuggee::exit_function() {
  for (const auto& [module, bias, mapping] : space.modules()) {
    if (!module->name().starts_with("libc.") && !module->name().starts_with("libc-")) continue;
    if (const auto address = module->symbol("exit")) return bias + *address;
  }
  const LoadedModule* program = space.executable();
  const auto address = program != nullptr ? program->module->symbol("exit") : std::nullopt;
  return address ? std::optional(program->bias + *address) : std::nullopt;
}

void Debuggee::watch_for_exit() {
  if (std::exchange(exit_watched_, true)) return;
  if (const auto address = exit_function()) traps.plant(*address, TrapKind::Exit);
}

std::vector<Address> Debuggee::remove_foreign_traps() {
  // MPI libraries patch jumps into the C library, and a jump can hold the trap's byte by chance.
  constexpr std::size_t kLongestPatch = 16;
  std::vector<Address> removed;
  std::vector<arch::Instruction> live(getpagesize());
  space.invalidate();
  for (const auto& [module, bias, mapping] : space.modules()) {
    const auto file = module->elf().bytes();
    for (const Address page : proc::written_pages(pid(), mapping)) {
      const Address offset = mapping.file_offset + (page - mapping.start);
      if (offset >= file.size() || !memory.read(page, std::as_writable_bytes(std::span(live))))
        continue;
      const auto original = file.subspan(offset, std::min(live.size(), file.size() - offset));
      const auto in_patch = [&](std::size_t at) {
        for (auto i = at - std::min(at, kLongestPatch);
             i < std::min(at + kLongestPatch, original.size()); ++i) {
          if (live[i] != original[i] && live[i] != arch::kTrap) return true;
        }
        return false;
      };
      for (std::size_t at = 0; at < original.size(); ++at) {
        if (live[at] == original[at] || in_patch(at) || traps.at(page + at)) continue;
        memory.patch(page + at, original[at]);
        removed.push_back(page + at);
      }
    }
  }
  return removed;
}

}  // namespace lockstep
