#pragma once

#include "tests/bench/measurements.h"
#include "tests/bench/sleeping_job.h"

namespace lockstep::bench {

struct PadbMeasurements {
  Samples tree;  ///< The whole process of `padb -xt`.
  Samples eu_stack;
  Samples why;
};

/// On sleeping ranks. Throws when an answer is wrong.
void measure_padb(int ranks, PadbMeasurements& results);

/// As many at a time as there are cores.
[[nodiscard]] double time_eu_stack(const SleepingJob& job);

}  // namespace lockstep::bench
