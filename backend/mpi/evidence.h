#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/mpi/library.h"
#include "backend/stacks/thread_view.h"
#include "common/model/mpi_state.h"

namespace lockstep::mpi {

/// What one look at a rank that stands still shows of its use of MPI.
struct Evidence {
  struct Call {
    pid_t tid = 0;
    Address return_address = 0;
    MpiCall call;
    /// If `fingerprint` stays the same, this call has not returned.
    bool is_covered = false;
  };

  Activity::Evidence source = Activity::Evidence::Stack;
  std::string limitation;
  std::vector<Call> calls;
  std::vector<Operation> pending;
  std::vector<Operation> recent_sends;
  /// Changes as calls complete.
  std::optional<std::uint64_t> fingerprint;
  /// Whether several threads may be in MPI at once.
  std::optional<bool> is_multithreaded;
  bool finalized = false;
};

struct RankIdentity {
  Rank rank = 0;
  Rank job_size = 0;
};

/// From the recorder where there is one, and otherwise from the library's own requests and the
/// calls' arguments.
[[nodiscard]] Evidence gather_evidence(Debuggee& debuggee, const Library& library,
                                       const ThreadViews& threads, RankIdentity identity);

/// The sends and receives that the program itself has under way.
[[nodiscard]] MessageQueues queues_in(const Evidence& evidence);

// The two ways, for `gather_evidence`. Each fills in the calls that are listed already.
[[nodiscard]] bool read_recorder(const Memory& memory, const Library& library,
                                 RankIdentity identity, Evidence& evidence);
void read_unprepared(Debuggee& debuggee, const Library& library, const ThreadViews& threads,
                     RankIdentity identity, Evidence& evidence);

/// The size of one of MPICH's predefined datatypes, which is part of its handle.
[[nodiscard]] std::optional<std::uint64_t> mpich_datatype_size(std::uint32_t handle);

}  // namespace lockstep::mpi
