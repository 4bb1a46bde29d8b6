#pragma once

#include "backend/stacks/backtrace.h"

namespace lockstep::python {

/// Where `trace` runs through CPython, puts the Python frames in place of the interpreter's and
/// mpi4py's own. The innermost native frames always stay. `stack_pointer` is where the walk began.
void weave_frames(Backtrace& trace, AddressSpace& space, const Memory& memory,
                  Address stack_pointer);

}  // namespace lockstep::python
