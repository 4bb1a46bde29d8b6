#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <string>

#include "common/base/result.h"
#include "common/base/unique_fd.h"

namespace lockstep {

/// Passes a job's error output on to ours, byte for byte, and remembers the end of it. A process of
/// its own does the copying and lives until the job's last writer is gone, so the job loses nothing
/// if we die.
class OutputRelay {
 public:
  /// Forks, so no other thread may exist yet.
  [[nodiscard]] static Result<OutputRelay> start();

  /// The job's standard output and error, or -1 where it takes ours. If both of ours are the same
  /// file, both go through here, to stay in order.
  [[nodiscard]] std::array<int, 2> job_streams() const;
  /// Call it once the job has its copies of those.
  void close_job_streams() { input_.reset(); }
  /// Waits for the job's last bytes to be passed on.
  void drain(std::chrono::milliseconds patience) const;
  [[nodiscard]] std::string recent_output() const;

 private:
  struct Ring;
  [[noreturn]] static void copy(int from, Ring& ring);

  std::shared_ptr<Ring> ring_;  // Shared memory.
  UniqueFd input_;
  UniqueFd lifeline_;  // It ends when the process does.
  bool carries_stdout_ = false;
};

}  // namespace lockstep
