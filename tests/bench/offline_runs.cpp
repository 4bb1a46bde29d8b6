// What `ddt --offline` costs a healthy job, and how soon it reports a crash.
#include "tests/bench/offline_runs.h"

#include <algorithm>
#include <list>
#include <stdexcept>
#include <thread>

#include "common/base/paths.h"
#include "tests/bench/measurements.h"
#include "tests/support/programs.h"
#include "tests/support/record.h"
#include "tests/support/sandbox.h"

namespace lockstep::bench {
namespace {

using namespace testing;

constexpr const char* kOfflineProgram = "bench_offline";
constexpr const char* kSecondsOfWork = "2";
/// The difference is near the noise, so it takes more jobs than the other rows.
constexpr int kJobsPerRun = 3;

Words offline(const std::string& report) { return {ddt_path(), "--offline", "-o", report}; }

const char* verdict(bool met) { return met ? "met" : "**missed**"; }

struct Timings {
  Samples work;  ///< As the slowest rank measured it.
  Samples rest;  ///< Starting and ending.

  /// One rank for each core, so that the daemon has none to itself.
  void add_run(const Words& prefix, const std::string& mode) {
    const Sandbox sandbox;
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    const Stopwatch watch;
    ChildProcess run(prefix + job(Mpi::OpenMpi, cores, kOfflineProgram, {mode, kSecondsOfWork}),
                     sandbox.environment());
    if (run.wait() != 0) throw std::runtime_error("the job failed: " + run.errors());
    work.push_back(std::stod(run.output()));
    rest.push_back(watch.seconds() - work.back());
  }
};

void print_time_rows(int runs) {
  const TemporaryFolder folder;
  for (const std::string mode : {"work", "busy"}) {
    Timings bare;
    Timings watched;
    for (int run = 0; run < runs * kJobsPerRun; ++run) {
      bare.add_run({}, mode);
      watched.add_run(offline(folder / "report.html"), mode);
    }
    const double percent = 100 * (median(watched.work) / median(bare.work) - 1);
    fmt::print("| Run time{} | {:.3f} s | no debugger | {:.3f} s | {:+.2f}% | under 1% | {} |\n",
               mode == "busy" ? ", with a thread, a library and a signal 20 times a second" : "",
               median(watched.work), median(bare.work), percent, verdict(percent < 1));
    if (mode == "busy") continue;
    const double added = median(watched.rest) - median(bare.rest);
    fmt::print(
        "| Start-up and exit | {:.2f} s | no debugger | {:.2f} s | {:+.2f} s | under 0.5 s | {} "
        "|\n",
        median(watched.rest), median(bare.rest), added, verdict(added < 0.5));
  }
}

/// Ranks that wait three calls deep, until rank 1 is told to crash.
struct WaitingJob : Sandbox {
  WaitingJob(bool watched, int ranks)
      : process((watched ? offline(folder / "report.json") : Words{}) +
                    job(Mpi::OpenMpi, ranks, kOfflineProgram, {"crash", folder / "go"}),
                environment()) {
    for (int rank = 0; rank < ranks; ++rank) {
      if (!process.read_through("waiting")) throw std::runtime_error(process.errors());
    }
  }

  TemporaryFolder folder;
  ChildProcess process;
};

struct CrashResults {
  Samples megabytes;
  Samples to_report;
  Samples to_exit;
  Samples gdb;
};

void measure_report(int ranks, CrashResults& results) {
  WaitingJob job(true, ranks);
  double kilobytes = 0;
  for (const auto& process : job.processes()) {
    if (process.name == "gdb") throw std::runtime_error("a gdb runs before anything has failed");
    if (process.name == "ddt" || process.name.starts_with("lockstep"))
      kilobytes += static_cast<double>(process.number("smaps_rollup", "Pss:"));
  }
  results.megabytes.push_back(kilobytes * 1024 / 1e6);
  const Stopwatch watch;
  job.folder.write("go", "");
  const auto has_all_locals = [&] {
    const auto events = Record::parse(read_file(job.folder / "report.json").value()).list("events");
    const auto functions = events.empty() ? events : events.front().list("functions");
    return functions.size() == 3 && functions.back()["ranks"] == fmt::format("0-{}", ranks - 1);
  };
  if (!eventually(has_all_locals, std::chrono::minutes(1)))
    throw std::runtime_error("the report lacks locals: " + job.process.errors());
  results.to_report.push_back(watch.seconds());
  if (job.process.wait() == 0) throw std::runtime_error("the job did not crash");
  results.to_exit.push_back(watch.seconds());
}

/// As many at a time as there are cores.
double time_gdb_on_each(int ranks) {
  WaitingJob job(false, ranks);
  std::list<ChildProcess> running;
  const auto finish_one = [&running] {
    if (running.front().wait() != 0 ||
        running.front().output().find("cell = ") == std::string::npos)
      throw std::runtime_error("gdb failed: " + running.front().errors());
    running.pop_front();
  };
  const Stopwatch watch;
  for (const auto& rank : job.processes(kOfflineProgram)) {
    if (running.size() == std::thread::hardware_concurrency()) finish_one();
    running.emplace_back(
        Words{"gdb", "-nx", "-batch", "-ex", "bt full", "-p", std::to_string(rank.pid)},
        job.environment());
  }
  while (!running.empty()) finish_one();
  const double seconds = watch.seconds();
  job.folder.write("go", "");
  job.process.wait();
  return seconds;
}

void print_crash_rows(bool memory, bool crash, int ranks, int runs) {
  CrashResults results;
  for (int run = 0; run < runs; ++run) {
    measure_report(ranks, results);
    if (crash) results.gdb.push_back(time_gdb_on_each(ranks));
  }
  if (memory) {
    fmt::print("| Memory before anything fails, {} ranks | {:.1f} MB | | | | under 30 MB | {} |\n",
               ranks, median(results.megabytes), verdict(median(results.megabytes) < 30));
  }
  if (!crash) return;
  for (const auto& [what, ours] : {std::pair("a report with all locals", median(results.to_report)),
                                   std::pair("ddt's exit", median(results.to_exit))}) {
    const double theirs = median(results.gdb);
    fmt::print(
        "| Crash to {}, {} ranks | {:.2f} s | `bt full` in gdb on each rank | {:.2f} s | "
        "{:.2f} times as fast | at least 5 | {} |\n",
        what, ranks, ours, theirs, theirs / ours, verdict(theirs / ours >= 5));
  }
}

}  // namespace

void run_offline_rows(const std::set<std::string_view>& rows, const std::vector<int>& sizes,
                      int runs) {
  const bool time = rows.contains("offline-time");
  const bool memory = rows.contains("offline-memory");
  const bool crash = rows.contains("offline-crash");
  if (!time && !memory && !crash) return;
  fmt::print("\n| Offline | Lockstep | Baseline | | Difference | Target | Result |\n");
  fmt::print("|---|--:|---|--:|---|---|---|\n");
  if (time) print_time_rows(runs);
  for (const int ranks : sizes) {
    if (memory || crash) print_crash_rows(memory, crash, ranks, runs);
    std::fflush(stdout);
  }
}

}  // namespace lockstep::bench
