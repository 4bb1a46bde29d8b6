#pragma once

#include "tests/bench/measurements.h"

namespace lockstep::bench {

struct CoreMeasurements {
  Samples stacks;  ///< The whole process: open the cores, `where` and quit.
  Samples gdb;
};

/// Dumps one Open MPI job, at about 3 MB of disk for each rank, and removes its cores afterwards.
void measure_cores(int ranks, CoreMeasurements& results);

}  // namespace lockstep::bench
