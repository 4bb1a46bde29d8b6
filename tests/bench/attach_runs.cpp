// Attaching to sleeping ranks: Lockstep as a whole process, and eu-stack on each rank.
#include <deque>
#include <stdexcept>
#include <thread>

#include "common/base/result.h"
#include "tests/bench/measurements.h"
#include "tests/bench/padb_runs.h"
#include "tests/bench/sleeping_job.h"
#include "tests/support/ddt_driver.h"

namespace lockstep::bench {
namespace {

using namespace testing;

constexpr int kRepeats = 7;
constexpr int kSubsetSize = 4;

Words attach_to(const SleepingJob& job, const Words& options = {}) {
  return Words{fmt::format("--attach-mpi={}", job.launcher_pid())} + options;
}

double time_stacks(const Words& arguments, int ranks) {
  const Sandbox sandbox;
  const Stopwatch watch;
  DdtDriver ddt(sandbox, arguments);
  const auto stacks = ddt.run("where");
  ddt.send("quit");
  const int status = ddt.wait_for_exit();
  const double seconds = watch.seconds();
  if (status != 0 || !stacks.stack(0).ends_with("main") ||
      !stacks.stack(ranks - 1).ends_with("main")) {
    throw std::runtime_error("ddt gave " + ddt.dialogue());
  }
  return seconds;
}

}  // namespace

double time_eu_stack(const SleepingJob& job) {
  const auto environment = current_environment();
  std::deque<ChildProcess> running;
  const auto finish_one = [&running] {
    if (running.front().wait() != 0 ||
        running.front().output().find(" main") == std::string::npos) {
      throw std::runtime_error("eu-stack failed: " + running.front().errors());
    }
    running.pop_front();
  };
  const Stopwatch watch;
  for (const auto& rank : job.ranks()) {
    if (running.size() == std::thread::hardware_concurrency()) finish_one();
    running.emplace_back(
        Words{"eu-stack", "-s", "--debuginfo-path=/none", "-p", std::to_string(rank.pid)},
        environment);
  }
  while (!running.empty()) finish_one();
  return watch.seconds();
}

void measure_attach(int ranks, AttachMeasurements& results) {
  SleepingJob job(ranks);
  SleepingJob small_job(kSubsetSize);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    results.stacks.push_back(time_stacks(attach_to(job), ranks));
    results.eu_stack.push_back(time_eu_stack(job));
    results.subset.push_back(
        time_stacks(attach_to(job, {fmt::format("--subset=0-{}", kSubsetSize - 1)}), kSubsetSize));
    results.small_job.push_back(time_stacks(attach_to(small_job), kSubsetSize));
  }
  for (SleepingJob* sleeping : {&job, &small_job}) {
    const Sandbox sandbox;
    const Stopwatch watch;
    DdtDriver ddt(sandbox, attach_to(*sleeping));
    const auto values = ddt.run("print seed").fold("value");
    if (sleeping == &job) results.first_value.push_back(watch.seconds());
    if (values != fmt::format("0-{}: 42", sleeping->ranks().size() - 1))
      throw std::runtime_error("ddt gave " + values);
    ddt.run("set var released = 1");
    ddt.send("quit");
    ddt.wait_for_exit();
    sleeping->wait();
  }
}

}  // namespace lockstep::bench
