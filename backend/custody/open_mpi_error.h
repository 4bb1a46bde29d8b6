#pragma once

#include <string>

#include "backend/custody/debuggee.h"

namespace lockstep {

/// `MPI_Send: MPI_ERR_RANK: invalid rank`, for a thread that stands at the entry of Open MPI's
/// fatal error handler. Otherwise empty. Open MPI's launcher often loses the message that would
/// follow.
[[nodiscard]] std::string open_mpi_error(Debuggee& debuggee, const arch::Registers& registers);

}  // namespace lockstep
