#include "tests/bench/padb_runs.h"

#include "common/base/result.h"

namespace lockstep::bench {
namespace {

using namespace testing;

constexpr int kRepeats = 7;

double time_padb(const SleepingJob& job, const std::string& mode, const std::string& expected) {
  const Stopwatch watch;
  ChildProcess padb({padb_path(), mode, "-Ormgr=mpirun", std::to_string(job.launcher_pid())},
                    job.environment());
  const int status = padb.wait();
  const double seconds = watch.seconds();
  if (status != 0 || padb.output().find(expected) == std::string::npos)
    throw std::runtime_error("padb gave " + padb.output() + padb.errors());
  return seconds;
}

}  // namespace

void measure_padb(int ranks, PadbMeasurements& results) {
  const SleepingJob job(ranks);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    results.tree.push_back(
        time_padb(job, "-xt", fmt::format("({} processes)\n-----------------\nmain()", ranks)));
    results.eu_stack.push_back(time_eu_stack(job));
    results.why.push_back(time_padb(job, "--why", kSource));
  }
}

}  // namespace lockstep::bench
