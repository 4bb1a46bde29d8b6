#pragma once

#include <string>

#include "client/commands/outcome.h"
#include "client/commands/terminal_text.h"

namespace lockstep {

/// The stacks as a tree, outermost frame first. Each branch begins with its ranks, and a frame has
/// its number where all of its ranks agree on that. Ranks without a stack are left out.
[[nodiscard]] std::string stack_text(const Stacks& stacks, Palette palette);

/// Leaves the user's frames and the one library call that they are in. Ranks that poll inside one
/// MPI call then share a branch. Returns the number of the outermost frame that is left.
int trim_libraries(std::vector<Frame>& frames);

}  // namespace lockstep
