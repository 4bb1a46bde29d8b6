#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/attach_spec.h"
#include "client/breakpoint.h"
#include "client/compatibility_launch.h"
#include "client/core_spec.h"
#include "client/launch_spec.h"
#include "client/offline_spec.h"
#include "common/base/result.h"

namespace lockstep {

/// ddt's command line, which the command and the window's executable both read.
struct Options {
  enum class Mode : std::uint8_t { Window, Prompt, Script, Offline, Help, Version, ListMpis };

  Mode mode = Mode::Window;
  std::string script;
  bool json = false;
  std::vector<std::string> source_dirs;
  /// `launch.input` is `File` with `--stdin`, and otherwise left for the front end to choose.
  LaunchSpec launch;
  /// When set, `launch.line` is empty.
  std::optional<AttachSpec> attach;
  /// Likewise.
  std::optional<CoreSpec> cores;
  /// From `--break-at` and `--trace-at`, for the front end to set on all ranks once they are ready.
  std::vector<BreakpointSpec> breakpoints;
  OfflineSpec offline;
  /// What `--np` and its companions said. `launch` is already built from it, if it has a program.
  std::optional<CompatibilitySpec> compatibility;
  /// Why that could not be done on this machine, which is no usage error.
  std::optional<Error> launch_failure;

  [[nodiscard]] bool names_job() const { return !launch.line.empty() || attach || cores; }
};

/// `arguments` leaves out the command's own name. Every error is a usage error. Only
/// `Mode::Window` may come without a job.
[[nodiscard]] Result<Options> parse_options(const std::vector<std::string>& arguments);

[[nodiscard]] Error no_program_error();

[[nodiscard]] std::string usage_text();
[[nodiscard]] std::string mpi_list_text();

}  // namespace lockstep
