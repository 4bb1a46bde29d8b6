// The stacks of a job's cores: Lockstep as a whole process, and gdb on each core.
#include "tests/bench/core_runs.h"

#include <deque>
#include <stdexcept>
#include <thread>

#include "tests/support/ddt_driver.h"
#include "tests/support/dumped_job.h"

namespace lockstep::bench {
namespace {

using namespace testing;

constexpr int kRepeats = 5;

double time_stacks(const DumpedJob& dumped, int ranks) {
  const Sandbox sandbox;
  const Stopwatch watch;
  DdtDriver ddt(sandbox, {"--core=" + dumped.path(), program("dumps_core")});
  const auto stacks = ddt.run("where");
  ddt.send("quit");
  const int status = ddt.wait_for_exit();
  const double seconds = watch.seconds();
  bool right = status == 0;
  for (int rank = 0; rank < ranks; ++rank)
    right =
        right && stacks.stack(rank).find(rank % 4 == 2 ? "worker" : "main") != std::string::npos;
  if (!right) throw std::runtime_error("ddt gave " + ddt.dialogue());
  return seconds;
}

/// As many at a time as there are processors.
double time_gdb(const DumpedJob& dumped, int ranks) {
  std::deque<ChildProcess> running;
  const auto finish_one = [&running] {
    if (running.front().wait() != 0 || running.front().output().find("#1 ") == std::string::npos)
      throw std::runtime_error("gdb failed: " + running.front().errors());
    running.pop_front();
  };
  const Stopwatch watch;
  for (int rank = 0; rank < ranks; ++rank) {
    if (running.size() == std::thread::hardware_concurrency()) finish_one();
    running.emplace_back(
        Words{"gdb", "-batch", "-ex", "bt", program("dumps_core"), dumped.core(rank)},
        current_environment());
  }
  while (!running.empty()) finish_one();
  return watch.seconds();
}

}  // namespace

void measure_cores(int ranks, CoreMeasurements& results) {
  if (!kernel_writes_cores_here()) {
    fmt::print(stderr, "bench: no cores row, since core_pattern or ulimit -c keeps cores away\n");
    return;
  }
  const DumpedJob dumped(Mpi::OpenMpi, ranks);
  for (int repeat = 0; repeat < kRepeats; ++repeat)
    results.stacks.push_back(time_stacks(dumped, ranks));
  results.gdb.push_back(time_gdb(dumped, ranks));
}

}  // namespace lockstep::bench
