// Measures Lockstep beside its baselines and prints a Markdown table. See docs/developing.md.
#include <algorithm>
#include <optional>
#include <set>
#include <thread>

#include "common/base/result.h"
#include "common/base/text.h"
#include "tests/bench/core_runs.h"
#include "tests/bench/hang_runs.h"
#include "tests/bench/measurements.h"
#include "tests/bench/offline_runs.h"
#include "tests/bench/padb_runs.h"
#include "tests/support/child_process.h"

namespace lockstep::bench {
namespace {

constexpr std::string_view kUsage = R"(Usage: ./dev bench [NAME...] [OPTION...]

NAME is launch, first-value, memory, next, print, attach, subset, cores, padb, pause, track,
offline-time, offline-memory or offline-crash. With none, all are measured.

  --ranks=N,...     job sizes (16,128)
  --runs=N          jobs for each debugger and size (3)
  --no-default-gdb  skip gdb with default settings, which needs 60 MB and 0.3 s for each rank
)";

struct Plan {
  std::set<std::string_view> rows;
  std::vector<int> sizes{16, 128};
  int runs = 3;
  bool default_gdb = true;
};

std::optional<Plan> parse_plan(const std::vector<std::string_view>& arguments) {
  const std::set<std::string_view> all_rows{
      "launch", "first-value",  "memory",         "next",          "print", "attach", "subset",
      "cores",  "offline-time", "offline-memory", "offline-crash", "padb",  "pause",  "track"};
  Plan plan;
  for (const auto argument : arguments) {
    const auto value = argument.substr(argument.find('=') + 1);
    if (all_rows.contains(argument)) {
      plan.rows.insert(argument);
    } else if (argument == "--no-default-gdb") {
      plan.default_gdb = false;
    } else if (argument.starts_with("--runs=")) {
      plan.runs = parse_integer<int>(value).value_or(0);
    } else if (argument.starts_with("--ranks=")) {
      plan.sizes.clear();
      for (const auto size : split(value, ',')) {
        plan.sizes.push_back(parse_integer<int>(size).value_or(0));
      }
    } else {
      return std::nullopt;
    }
  }
  if (plan.runs < 1 || std::ranges::min(plan.sizes) < 1) return std::nullopt;
  if (plan.rows.empty()) plan.rows = all_rows;
  return plan;
}

struct Results {
  Samples launch;
  Samples bare_run;
  AttachMeasurements attach;
  CoreMeasurements cores;
  PadbMeasurements padb;
  Measurements lockstep;
  Measurements tuned;
  Measurements untuned;
};

/// The contenders take turns, so that a change in the machine's speed falls on all of them.
Results measure(const Plan& plan, int ranks) {
  const bool launch = plan.rows.contains("launch");
  const auto wants = [&plan](std::initializer_list<std::string_view> rows) {
    return std::ranges::any_of(rows, [&plan](auto row) { return plan.rows.contains(row); });
  };
  const bool debugging = wants({"first-value", "memory", "next", "print"});
  Results results;
  std::ignore = time_launch(1);  // Brings the programs into the page cache.
  for (int run = 1; run <= plan.runs; ++run) {
    fmt::print(stderr, "bench: {} ranks, run {} of {}\n", ranks, run, plan.runs);
    if (launch) {
      results.bare_run.push_back(time_bare_run(ranks));
      results.launch.push_back(time_launch(ranks));
    }
    if (wants({"attach", "subset"})) measure_attach(ranks, results.attach);
    if (wants({"cores"})) measure_cores(ranks, results.cores);
    if (wants({"padb"})) measure_padb(ranks, results.padb);
    if (debugging) measure_lockstep(ranks, results.lockstep);
    if (!debugging && !wants({"attach"})) continue;
    measure_gdb_per_rank(ranks, GdbSettings::Tuned, results.tuned);
    if (plan.default_gdb) measure_gdb_per_rank(ranks, GdbSettings::Default, results.untuned);
  }
  return results;
}

struct Comparison {
  std::string_view row;
  std::string_view title;
  const Samples& ours;
  std::string_view baseline;
  const Samples& theirs;
  double target = 0;  ///< The factor that Lockstep must win by, or else stay within. 0: none.
};

void print_row(const Comparison& c) {
  const double ours = median(c.ours);
  const double theirs = median(c.theirs);
  const auto quantity = [&](double value) {
    if (c.row == "memory") return fmt::format("{:.0f} MB", value / 1e6);
    return value < 0.5 ? fmt::format("{:.2f} ms", value * 1e3) : fmt::format("{:.2f} s", value);
  };
  const bool is_limit = c.row == "launch" || c.row == "subset";
  const double ratio = is_limit ? ours / theirs : theirs / ours;
  const bool met = is_limit ? ratio <= c.target : ratio >= c.target;
  const auto* sense = is_limit ? "as long" : c.row == "memory" ? "less" : "as fast";
  const auto verdict = c.target == 0 ? std::string("|")
                                     : fmt::format("at {} {} | {}", is_limit ? "most" : "least",
                                                   c.target, met ? "met" : "**missed**");
  fmt::print("| {} | {} | {} | {} | {:.2f} times {} | {} |\n", c.title, quantity(ours), c.baseline,
             quantity(theirs), ratio, sense, verdict);
}

void print_table(const Plan& plan, int ranks, const Results& r) {
  constexpr std::string_view kDefault = "default gdb per rank";
  constexpr std::string_view kTuned = "tuned gdb per rank";
  constexpr std::string_view kFirstValue = "First stop to a value on all ranks";
  constexpr std::string_view kAttachToValue = "Attach to a value on all ranks";
  constexpr std::string_view kMemory = "Memory with every rank under gdb";
  constexpr std::string_view kNext = "`next` and the merged stacks";
  constexpr std::string_view kPrint = "`print` on all ranks";
  const std::vector<Comparison> comparisons{
      {"launch", "Launch to first stop", r.launch, "bare run of `hello`", r.bare_run, 1.3},
      {"first-value", kFirstValue, r.lockstep.first_value, kDefault, r.untuned.first_value, 15},
      {"first-value", kFirstValue, r.lockstep.first_value, kTuned, r.tuned.first_value, 4},
      {"memory", kMemory, r.lockstep.memory, kDefault, r.untuned.memory, 20},
      {"memory", kMemory, r.lockstep.memory, kTuned, r.tuned.memory},
      {"next", kNext, r.lockstep.next, kDefault, r.untuned.next},
      {"next", kNext, r.lockstep.next, kTuned, r.tuned.next, 2},
      {"print", kPrint, r.lockstep.print, kDefault, r.untuned.print},
      {"print", kPrint, r.lockstep.print, kTuned, r.tuned.print, 1},
      {"attach", "Attach, merged stacks and detach", r.attach.stacks, "`eu-stack` on each rank",
       r.attach.eu_stack, 4},
      {"attach", kAttachToValue, r.attach.first_value, kDefault, r.untuned.first_value, 15},
      {"attach", kAttachToValue, r.attach.first_value, kTuned, r.tuned.first_value, 4},
      {"subset", "Attach, stacks and detach on 4 of the ranks", r.attach.subset,
       "the same on a job of 4", r.attach.small_job, 1.5},
      {"padb", "`padb -xt`", r.padb.tree, "`eu-stack` on each rank", r.padb.eu_stack, 4},
      {"cores", "Merged stacks of the cores", r.cores.stacks, "`gdb -batch -ex bt` on each",
       r.cores.gdb, 10},
  };
  fmt::print("\n| At {} ranks | Lockstep | Baseline | | Ratio | Target | Result |\n", ranks);
  fmt::print("|---|--:|---|--:|---|---|---|\n");
  for (const auto& comparison : comparisons) {
    if (plan.rows.contains(comparison.row) && !comparison.theirs.empty()) print_row(comparison);
  }
  if (plan.rows.contains("padb")) {
    const double added = median(r.padb.why) - median(r.padb.tree);
    fmt::print(
        "| `padb --why` | {:.2f} s | `padb -xt` | {:.2f} s | {:.2f} s more | under 1 s | {} |\n",
        median(r.padb.why), median(r.padb.tree), added, added < 1 ? "met" : "**missed**");
  }
  std::fflush(stdout);
}

int run(const std::vector<std::string_view>& arguments) {
  const auto plan = parse_plan(arguments);
  if (!plan) {
    const bool asked = arguments.front() == "--help";
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : 2;
  }
  testing::patience = std::chrono::minutes(10);
  fmt::print(
      "Open MPI on {} cores. Medians over {} runs, each with {} steps and prints. "
      "The targets are set for 128 ranks.\n",
      std::thread::hardware_concurrency(), plan->runs, kStepsPerRun);
  try {
    const auto has_own_table = [](std::string_view row) {
      return row.starts_with("offline") || row == "pause" || row == "track";
    };
    if (!std::ranges::all_of(plan->rows, has_own_table)) {
      for (const int ranks : plan->sizes) print_table(*plan, ranks, measure(*plan, ranks));
    }
    run_hang_rows(plan->rows, plan->sizes, plan->runs);
    run_offline_rows(plan->rows, plan->sizes, plan->runs);
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench: {}\n", error.what());
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) { return lockstep::bench::run({argv + 1, argv + argc}); }
