#pragma once

#include <sys/resource.h>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "common/base/paths.h"
#include "tests/support/programs.h"
#include "tests/support/sandbox.h"

namespace lockstep::testing {

/// False where the machine sends cores to a program or to a folder of its own, or allows none.
inline bool kernel_writes_cores_here() {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  const std::string pattern = read_file("/proc/sys/kernel/core_pattern").value_or("|");
  return limit.rlim_max == RLIM_INFINITY && pattern.find_first_of("|@/") == std::string::npos;
}

/// The kernel's cores of one run of dumps_core.c. Rank 1 has faulted in `crash`, rank 2 in a
/// thread, and ranks 0 and 3 have aborted inside an MPI call; and so on for every four.
class DumpedJob : public TemporaryFolder {
 public:
  /// `command` is the program, or a wrapper and the program.
  DumpedJob(Mpi mpi, int size, Words command = {}) : size_(size) {
    if (command.empty()) command = {program("dumps_core", mpi)};
    const Sandbox sandbox;
    ChildProcess run(launcher(mpi, size) + command + Words{path()}, sandbox.environment());
    if (run.wait() != 0) throw std::runtime_error("the job failed: " + run.errors());
  }

  [[nodiscard]] std::string core(int rank) const {
    const std::filesystem::directory_iterator files(*this /
                                                    ("n" + std::to_string(size_ - 1 - rank)));
    if (files == end(files)) throw std::runtime_error("a rank dumped no core");
    return files->path();
  }

 private:
  int size_;
};

}  // namespace lockstep::testing
