#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backend/layouts/type_layouts.h"
#include "backend/process/memory.h"
#include "common/model/mpi_state.h"

namespace lockstep::mqs {

/// One rank, as a message-queue library may ask about it.
struct Target {
  Rank rank = 0;
  Rank job_size = 0;
  const Memory& memory;
  std::function<Address(const std::string&)> find_symbol;  ///< 0 for none.
  std::vector<TypeLayouts*> types;                         ///< In the order in which to search.
};

/// Loads the library at `path` into this process and has it read the queues. It may crash or never
/// return, and is never unloaded, so this is for a process that is thrown away afterwards.
/// The error is a clause.
[[nodiscard]] Result<MessageQueues> read_queues(const std::string& path, const Target& target);

}  // namespace lockstep::mqs
