#pragma once

#include <cstdint>

#include "backend/custody/debuggee.h"
#include "common/model/run_settings.h"

namespace lockstep {

/// Steers one process to a rank's first stop with traps, or finds that it is only a wrapper.
///
/// A program that uses MPI is the rank. Shells, interpreters, known wrappers and, below those, the
/// system's own tools are run through, though one that opens an MPI later becomes the rank. Any
/// other program is itself the rank, and stops at main. `--program` overrides all of this.
class FirstStopFinder {
 public:
  explicit FirstStopFinder(const RunSettings& settings) : settings_(&settings) {}

  /// `as_typed` is true for the program that the user's line names.
  void on_exec(Debuggee& debuggee, bool as_typed);
  /// True when the thread has reached the first stop.
  [[nodiscard]] bool on_trap(Debuggee& debuggee, pid_t tid, TrapKind kind);
  /// Takes out every trap that leads to the first stop.
  static void give_up(Debuggee& debuggee);

  /// This process is the rank, and so none of its children is.
  [[nodiscard]] bool found_rank() const { return role_ == Role::TheRank; }

 private:
  enum class Role : std::uint8_t { Loading, Wrapper, TheRank };

  void on_libraries_loaded(Debuggee& debuggee);
  [[nodiscard]] bool is_wrapper(const Module& program) const;

  const RunSettings* settings_;
  Role role_ = Role::Wrapper;  // The starter is one.
  bool as_typed_ = false;
  Address loader_state_ = 0;
};

/// In a job that is running already: the rank, given the process that the launcher started for it.
/// That is the nearest process that uses MPI, or else the first one that is no known wrapper.
[[nodiscard]] pid_t find_rank_below(pid_t started, ModuleCache& cache);

}  // namespace lockstep
