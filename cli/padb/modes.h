#pragma once

#include <string>
#include <vector>

#include "cli/padb/job_view.h"
#include "cli/padb/rank_lines.h"

namespace lockstep::padb {

/// What one look at a job gave: all that was gathered, and why the rest is missing.
struct Page {
  std::string text;  ///< With `--json`, lines that `finish_json` completes.
  std::vector<Error> problems;
};

using ModeFunction = Page(JobView& job, const Options& options);

// stack_modes.cpp
ModeFunction show_stacks, show_full_stacks, show_core_stacks, show_threads;
/// Lays out again what an earlier run printed in the plain form.
[[nodiscard]] std::string saved_lines_text(const Merged<Lines>& lines, const Options& options);

// process_modes.cpp
ModeFunction show_process_summary, show_process_info, send_signal;

// mpi_modes.cpp
ModeFunction show_why, show_queues, show_collectives, show_mpi_watch, show_full_report;
/// The legend and the ruler that go above the lines of `show_mpi_watch`.
[[nodiscard]] std::string mpi_watch_heading(const RankSet& ranks);

}  // namespace lockstep::padb
