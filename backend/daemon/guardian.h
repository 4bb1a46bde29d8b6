#pragma once

#include <sys/types.h>

#include "common/base/result.h"
#include "common/base/unique_fd.h"

namespace lockstep {

/// Sets an attached or unattended job running again if its daemon dies.
///
/// A rank under gdb is in a job-control stop, and only a SIGCONT ends that. So the process that the
/// launcher or ssh started stays behind as the daemon's parent. When the daemon and its gdbs are
/// gone, it clears all traps out of the ranks that were never released, and continues them.
class Guardian {
 public:
  /// Forks, so it must come before any thread or event loop. It returns only in the child, and
  /// only the child keeps the descriptor `daemons_own`.
  [[nodiscard]] static Result<Guardian> start(int daemons_own = -1);

  void protect(pid_t rank) const { tell(rank); }
  void release(pid_t rank) const { tell(-rank); }

 private:
  explicit Guardian(UniqueFd pipe) : pipe_(std::move(pipe)) {}
  void tell(pid_t change) const;

  UniqueFd pipe_;
};

}  // namespace lockstep
