#pragma once

#include <sys/types.h>

#include <optional>

#include "backend/arch/arch.h"
#include "common/base/unique_fd.h"

namespace lockstep::mpi {

/// Tells whether a thread has reached an address, through one of the processor's debug registers.
/// It writes nothing into the process, sends it no signal, costs it one trap at most, and ends with
/// this object or this daemon.
class ReturnWatch {
 public:
  ReturnWatch() = default;
  ReturnWatch(pid_t tid, Address address);

  /// Nothing where the kernel does not let users have performance events.
  [[nodiscard]] std::optional<bool> was_reached() const;

 private:
  UniqueFd event_;
};

}  // namespace lockstep::mpi
