#pragma once

#include "client/hangs/diagnosis.h"
#include "client/hangs/waits.h"

namespace lockstep {

/// Every rank of the job, by what it is doing.
[[nodiscard]] std::vector<WaitGroup> group_ranks(const Waits& waits, const Merged<Answer>& looks,
                                                 const Merged<RankState>& states);

/// Makes the nodes and edges from the groups, the verdict and the culprits.
void draw_waits(Diagnosis& diagnosis, Rank job_size);

/// `send`, `receive` or `collective`.
[[nodiscard]] std::string_view to_string(Operation::Kind kind);

/// `MPI_COMM_WORLD`, the user's name for it, or `a communicator of ranks 0-3`.
[[nodiscard]] std::string describe(const Communicator& communicator);

}  // namespace lockstep
