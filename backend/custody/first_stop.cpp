#include "backend/custody/first_stop.h"

#include <elf.h>
#include <link.h>
#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>

#include "backend/stacks/code_owner.h"

namespace lockstep {
namespace {

constexpr std::array kInitDefinitions{"PMPI_Init", "PMPI_Init_thread"};
constexpr std::array kInitCalls{
    "MPI_Init",      "MPI_Init_thread",      "PMPI_Init",  "PMPI_Init_thread",
    "mpi_init_",     "mpi_init_thread_",     "mpi_init__", "mpi_init_thread__",
    "mpi_init_f08_", "mpi_init_thread_f08_", "MPI_INIT"};

constexpr std::array<std::string_view, 36> kWrappers{
    "sh",      "bash",       "dash",       "zsh",        "ksh",       "csh",
    "tcsh",    "fish",       "busybox",    "python",     "pypy",      "perl",
    "ruby",    "julia",      "R",          "Rscript",    "lua",       "tclsh",
    "env",     "numactl",    "taskset",    "nice",       "ionice",    "chrt",
    "nohup",   "stdbuf",     "time",       "timeout",    "setsid",    "setarch",
    "prlimit", "hwloc-bind", "likwid-pin", "likwid-lua", "coreutils", "platform-python"};

/// Traps each of these functions wherever it is defined, and says whether one was.
template <typename Names>
bool trap_functions(Debuggee& debuggee, const Names& names, TrapKind kind) {
  for (const auto& [module, bias, mapping] : debuggee.space.modules()) {
    for (const char* name : names) {
      if (const auto address = module->symbol(name)) debuggee.traps.plant(bias + *address, kind);
    }
  }
  return debuggee.traps.has(kind);
}

/// A program can be linked with MPI and never start it.
bool calls_mpi_init(AddressSpace& space) {
  return std::ranges::any_of(space.modules(), [](const LoadedModule& loaded) {
    Module& module = *loaded.module;
    return module.owner() != CodeOwner::Mpi &&
           std::ranges::any_of(kInitCalls, [&](const char* name) {
             return module.imports(name) || module.symbol(name);
           });
  });
}

bool is_known_wrapper(const Module& program) {
  // python3.11 is python.
  const auto name = program.name().substr(0, program.name().find_last_not_of("0123456789.") + 1);
  return std::ranges::count(kWrappers, name) > 0;
}

void trap_main(Debuggee& debuggee, const LoadedModule& program) {
  for (const char* name : {"MAIN__", "MAIN_", "_QQmain", "main"}) {
    if (const auto entry = program.module->symbol(name)) {
      return debuggee.traps.plant(program.bias + program.module->first_statement(*entry),
                                  TrapKind::Main);
    }
  }
  if (trap_functions(debuggee, std::array{"__libc_start_main"}, TrapKind::StartMain)) return;
  debuggee.traps.plant(proc::auxiliary_value(debuggee.pid(), AT_ENTRY), TrapKind::Main);
}

/// Where MPI_Init returns to the code that called it, through any bindings or profiling layers.
Address return_from_mpi(const Backtrace& trace) {
  const auto& frames = trace.native_frames();
  const auto caller = std::ranges::find_if(
      frames, [](const WalkedFrame& walked) { return walked.frame.owner != CodeOwner::Mpi; });
  return caller != frames.end() ? caller->pc : 0;
}

}  // namespace

void FirstStopFinder::on_exec(Debuggee& debuggee, bool as_typed) {
  role_ = Role::Loading;
  as_typed_ = as_typed;
  const Address loader_bias = proc::auxiliary_value(debuggee.pid(), AT_BASE);
  for (const auto& [module, bias, mapping] : debuggee.space.modules()) {
    if (loader_bias == 0 || bias != loader_bias) continue;
    const auto hook = module->symbol("_dl_debug_state");
    const auto state = module->symbol("_r_debug");
    if (!hook || !state) break;
    loader_state_ = bias + *state + offsetof(r_debug, r_state);
    return debuggee.traps.plant(bias + *hook, TrapKind::Loader);
  }
  on_libraries_loaded(debuggee);  // A static program has all that it will have.
}

bool FirstStopFinder::on_trap(Debuggee& debuggee, pid_t tid, TrapKind kind) {
  if (kind == TrapKind::Loader) {
    arch::return_from_function(tid);
    debuggee.space.invalidate();
    if (debuggee.memory.read<int>(loader_state_) == r_debug::RT_CONSISTENT)
      on_libraries_loaded(debuggee);
    return false;
  }
  debuggee.traps.remove(kind);
  const auto registers = arch::read_registers(tid).value_or(arch::Registers{});
  if (kind == TrapKind::StartMain) {
    debuggee.traps.plant(registers.get(arch::kFirstArgument).value_or(0), TrapKind::Main);
    return false;
  }
  // Ranks that are held at main would keep this one inside MPI_Init.
  const bool stops_early = settings_->unattended && settings_->first_stop == FirstStop::Main;
  if (kind != TrapKind::MpiInit || stops_early) return true;
  debuggee.traps.plant(return_from_mpi(debuggee.walk(registers)), TrapKind::MpiInitReturn);
  return !debuggee.traps.has(TrapKind::MpiInitReturn);
}

void FirstStopFinder::give_up(Debuggee& debuggee) {
  for (const auto kind : {TrapKind::Loader, TrapKind::StartMain, TrapKind::Main, TrapKind::MpiInit,
                          TrapKind::MpiInitReturn}) {
    debuggee.traps.remove(kind);
  }
}

void FirstStopFinder::on_libraries_loaded(Debuggee& debuggee) {
  const LoadedModule* program = debuggee.space.executable();
  const bool before_main = std::exchange(role_, Role::Wrapper) == Role::Loading;
  if (program == nullptr) return;
  const bool named = !settings_->program.empty();
  std::error_code error;
  if (named && !std::filesystem::equivalent(settings_->program, program->module->path(), error))
    return;

  const bool wrapper = is_wrapper(*program->module);
  const bool wants_init = !before_main || settings_->first_stop == FirstStop::AfterMpiInit;
  const bool uses_mpi = !before_main || calls_mpi_init(debuggee.space);
  if (uses_mpi && wants_init && trap_functions(debuggee, kInitDefinitions, TrapKind::MpiInit)) {
    role_ = Role::TheRank;
  } else if (before_main && (uses_mpi || !wrapper)) {
    trap_main(debuggee, *program);
    role_ = Role::TheRank;
  }
  if (role_ != Role::TheRank) return;
  debuggee.traps.remove(TrapKind::Loader);
  debuggee.watch_for_mpi_failure();
}

pid_t find_rank_below(pid_t started, ModuleCache& cache) {
  std::vector<pid_t> family = proc::children(started);
  if (family.empty()) return started;
  family.insert(family.begin(), started);
  pid_t first_program = 0;
  for (std::size_t i = 0; i < family.size(); ++i) {
    AddressSpace space(family[i], cache);
    if (calls_mpi_init(space)) return family[i];
    const LoadedModule* program = space.executable();
    // A wrapper may be waiting for a helper such as sleep or tee.
    if (first_program == 0 && program != nullptr && !is_known_wrapper(*program->module) &&
        (i == 0 || !is_system_path(program->module->path()))) {
      first_program = family[i];
    }
    if (i == 0) continue;
    const auto children = proc::children(family[i]);
    family.insert(family.end(), children.begin(), children.end());
  }
  return first_program != 0 ? first_program : started;
}

bool FirstStopFinder::is_wrapper(const Module& program) const {
  if (is_known_wrapper(program)) return true;
  // A script's helpers, such as hostname, and a user's own stripped binding tool.
  return !as_typed_ && settings_->program.empty() &&
         (!program.has_source() || is_system_path(program.path()));
}

}  // namespace lockstep
