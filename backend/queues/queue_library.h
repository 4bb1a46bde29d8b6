#pragma once

#include <optional>

#include "backend/mpi/evidence.h"

namespace lockstep::mqs {

/// Asks the library that the rank's MPI names in `MPIR_dll_name`, or nothing if it names none. The
/// rank must stand still. The library runs in a child process, with a time limit, and one that has
/// outlasted it is not run again. The error is a sentence.
[[nodiscard]] std::optional<Result<MessageQueues>> ask_queue_library(Debuggee& debuggee,
                                                                     const mpi::Library& library,
                                                                     mpi::RankIdentity identity);

/// The library's answer, but for the lists that `own` knows better.
[[nodiscard]] MessageQueues with_queue_library(MessageQueues own, Debuggee& debuggee,
                                               const mpi::Library& library,
                                               mpi::RankIdentity identity);

}  // namespace lockstep::mqs
