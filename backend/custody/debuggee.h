#pragma once

#include <utility>
#include <vector>

#include "backend/custody/handled_signals.h"
#include "backend/custody/traps.h"
#include "backend/process/process_handle.h"
#include "backend/stacks/thread_view.h"

namespace lockstep {

/// One program image in one process: what stays the same whether custody or gdb holds it.
struct Debuggee {
  Debuggee(pid_t pid, ModuleCache& cache) : handle(pid), memory(pid), space(pid, cache) {}
  /// A core. Its pid is 0, which /proc knows nothing of and no signal reaches.
  Debuggee(Memory dump, AddressSpace modules)
      : handle(0), memory(std::move(dump)), space(std::move(modules)) {}
  Debuggee(const Debuggee&) = delete;
  Debuggee& operator=(const Debuggee&) = delete;
  ~Debuggee() = default;

  ProcessHandle handle;
  Memory memory;
  AddressSpace space;
  Traps traps{memory};
  HandledSignals handled;
  bool suspended = false;  ///< Job control had stopped it before we attached.

  [[nodiscard]] pid_t pid() const { return handle.pid(); }
  [[nodiscard]] Backtrace walk(const arch::Registers& registers) {
    return Backtrace::walk(space, memory, registers);
  }

  /// What /proc shows of threads that nobody need have stopped. `only` is one of them, or 0.
  [[nodiscard]] ThreadViews resting_threads(pid_t only);

  /// Traps MPI_Abort and the fatal error handlers, if an MPI is loaded and this was not done
  /// before. Both end the process without a signal.
  void watch_for_mpi_failure();
  /// For good: the rank is about to carry out the failure at which it stopped.
  void stop_watching_for_mpi_failure();

  [[nodiscard]] std::optional<Address> exit_function();
  /// Traps that function, unless this was done before.
  void watch_for_exit();

  /// Undoes the stop of a hand-over to gdb.
  void end_job_control_stop() const {
    if (!suspended) handle.signal(SIGCONT);
  }

  /// Takes out the breakpoints that a dead gdb left in the code, and gives their addresses.
  std::vector<Address> remove_foreign_traps();

 private:
  bool mpi_watched_ = false;
  bool exit_watched_ = false;
};

}  // namespace lockstep
