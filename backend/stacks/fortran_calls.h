#pragma once

#include "backend/stacks/backtrace.h"

namespace lockstep {

/// gfortran 12 gives a call through a generic interface, such as those of `use mpi`, the line of
/// the routine's heading unless an argument needs code. This moves the frame that has called MPI to
/// the statement that names the call, if the source has exactly one between the neighbouring lines.
void mend_fortran_call_line(Backtrace& trace, AddressSpace& space);

}  // namespace lockstep
