#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace lockstep::bench {

using Samples = std::vector<double>;

inline double median(Samples samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// One debugger's results over all its runs, in seconds and bytes.
struct Measurements {
  Samples first_value;
  Samples memory;
  Samples next;
  Samples print;
};

struct AttachMeasurements {
  Samples stacks;  ///< The whole process: attach, `where` and detach.
  Samples eu_stack;
  Samples subset;     ///< The same as `stacks`, on 4 of the ranks.
  Samples small_job;  ///< The same, on a job of 4.
  Samples first_value;
};

// Both sides debug this program with the same steps and expressions.
inline constexpr const char* kProgram = "bench_steps";
inline constexpr const char* kSource = "bench_steps.c";
inline constexpr const char* kFirstStepMarker = "@first_step";
inline constexpr int kStepsPerRun = 30;

enum class GdbSettings : bool { Default, Tuned };

// Each of these runs one Open MPI job, checks every answer, and throws when one is wrong.

/// Seconds from starting `hello` without a debugger to its launcher's exit.
[[nodiscard]] double time_bare_run(int ranks);
/// Seconds from starting ddt on `hello` to its first stop.
[[nodiscard]] double time_launch(int ranks);
void measure_lockstep(int ranks, Measurements& results);
void measure_attach(int ranks, AttachMeasurements& results);
void measure_gdb_per_rank(int ranks, GdbSettings settings, Measurements& results);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lockstep::bench
