#pragma once

#include <sys/types.h>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "common/base/result.h"

namespace lockstep {

using Environment = std::map<std::string, std::string>;

[[nodiscard]] Environment current_environment();

struct SpawnOptions {
  std::vector<std::string> command;  ///< `command[0]` is a path.
  Environment environment;
  std::string cwd;                         ///< Empty for here.
  std::array<int, 3> streams{-1, -1, -1};  ///< Standard input, output and error; -1 inherits.
  int signal_on_parent_death = 0;          ///< Sent when the calling thread ends.
  std::vector<int> blocked_signals;
  /// False gives the child only a process group of its own, for a parent that has no terminal.
  bool own_session = true;
};

/// Starts a child in a process session of its own, so the terminal's Ctrl-C does not reach it.
/// The caller reaps it. The error is the system's reason alone.
[[nodiscard]] Result<pid_t> spawn(const SpawnOptions& options);

/// A `waitpid` status as a shell reports it: the exit code, or 128 plus the signal.
[[nodiscard]] int shell_status(int wait_status);

}  // namespace lockstep
