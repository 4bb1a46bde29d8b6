// What a snapshot and the recorder of MPI calls cost the job.
#include "tests/bench/hang_runs.h"

#include <algorithm>
#include <csignal>
#include <sstream>
#include <stdexcept>

#include "common/base/paths.h"
#include "tests/bench/measurements.h"
#include "tests/support/programs.h"
#include "tests/support/sandbox.h"

namespace lockstep::bench {
namespace {

using namespace testing;

const char* verdict(bool met) { return met ? "met" : "**missed**"; }

std::string output_of(const Words& command, const Sandbox& sandbox) {
  ChildProcess run(command, sandbox.environment());
  if (run.wait() != 0) throw std::runtime_error(command.front() + " failed: " + run.errors());
  return run.output();
}

/// As the rank itself sees it. Ranks spread over the job take turns to watch the clock.
void print_pause_row(int size, int runs) {
  const Sandbox sandbox;
  ChildProcess launcher(job(Mpi::OpenMpi, size, "bench_pause"), sandbox.environment());
  const auto read_value = [&](std::string_view word) {
    if (!launcher.read_through(word)) throw std::runtime_error(launcher.errors());
    return std::stod(launcher.read_through(";").value_or(""));
  };
  for (int rank = 0; rank < size; ++rank) read_value("asleep");
  const auto ranks = sandbox.processes("bench_pause");

  Samples pauses;
  for (int turn = 0, turns = 7 * runs; turn < turns; ++turn) {
    const pid_t rank = ranks.at(turn * ranks.size() / turns).pid;
    kill(rank, SIGUSR1);
    read_value("measuring");
    output_of({padb_path(), "-xt", "-O", "rmgr=mpirun", std::to_string(launcher.pid())}, sandbox);
    kill(rank, SIGUSR1);
    pauses.push_back(read_value("longest"));
  }
  launcher.send_signal(SIGTERM);
  launcher.wait();
  fmt::print(
      "| Pause of one of {} ranks for `padb -xt` | {:.2f} ms | longest of {} | {:.2f} ms | | "
      "median under 1 ms | {} |\n",
      size, 1e3 * median(pauses), pauses.size(), 1e3 * std::ranges::max(pauses),
      verdict(median(pauses) < 1e-3));
}

void print_track_rows(Mpi mpi, int runs) {
  const Sandbox sandbox;
  const TemporaryFolder folder;
  const bool is_mpich = mpi == Mpi::Mpich;
  const Words command =
      Words{ddt_path(), "--offline", "-o", folder / "report.txt", "--track-mpi"} +
      (is_mpich ? Words{"mpiexec.mpich", "-bind-to", "core"} : Words{"mpiexec.openmpi"}) +
      Words{"-n", "2", program("bench_tracked", mpi), is_mpich ? "libmpich.so.12" : "libmpi.so.40"};
  struct Row {
    std::string_view what;
    int limit = 0;
    Samples without;
    Samples ratios;
  };
  std::array rows{Row{"a round trip", 5}, Row{"a step of `wave_c`", 1}};
  for (int run = 0; run < 3 * runs; ++run) {
    std::istringstream figures(output_of(command, sandbox));
    for (Row& row : rows) figures >> row.without.emplace_back() >> row.ratios.emplace_back();
  }
  for (const auto& [what, limit, without, ratios] : rows) {
    const double percent = 100 * (median(ratios) - 1);
    fmt::print(
        "| `--track-mpi`, {}, {} | {:.3f} µs | without | {:.3f} µs | {:+.1f}% | under {}% | {} |\n",
        what, is_mpich ? "MPICH" : "Open MPI", 1e6 * median(without) * median(ratios),
        1e6 * median(without), percent, limit, verdict(percent < limit));
  }
}

}  // namespace

void run_hang_rows(const std::set<std::string_view>& rows, const std::vector<int>& sizes,
                   int runs) {
  if (!rows.contains("pause") && !rows.contains("track")) return;
  fmt::print("\n| Cost to the job | Lockstep | Baseline | | Added | Target | Result |\n");
  fmt::print("|---|--:|---|--:|---|---|---|\n");
  if (rows.contains("pause")) print_pause_row(std::ranges::max(sizes), runs);
  if (!rows.contains("track")) return;
  for (const Mpi mpi : {Mpi::OpenMpi, Mpi::Mpich}) print_track_rows(mpi, runs);
}

}  // namespace lockstep::bench
