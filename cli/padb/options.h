#pragma once

#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/padb/settings.h"
#include "common/model/rank_set.h"

namespace lockstep::padb {

enum class Mode : std::uint8_t {
  None,  ///< Only with an input file.
  Help,
  Version,
  ListSettings,
  CreateSecret,
  ListManagers,
  ShowJobs,
  Stacks,
  FullStacks,
  Threads,
  Queues,
  Collectives,
  MpiWatch,
  ProcessSummary,
  ProcessInfo,
  Kill,
  FullReport,
  CoreStack,
  Why
};

enum class Form : std::uint8_t { Plain, Tree, Compress, CompressLong };

struct Options {
  enum class Jobs : std::uint8_t { Named, All, Any };

  Mode mode = Mode::None;
  Form form = Form::Plain;
  bool json = false;
  bool watch = false;
  bool verbose = false;
  bool strip_below_main = true;
  bool strip_above_wait = true;

  Jobs jobs = Jobs::Named;
  std::vector<std::string> job_ids;
  std::string user;  ///< As typed, or empty. Its number is in `settings`.
  RankSet ranks;     ///< Empty for all.
  std::string input_file;
  int signal = SIGTERM;
  std::vector<std::string> cores;
  std::string executable;

  Settings settings;
};

/// Reads the command line and then the settings. Every error is one of usage.
[[nodiscard]] Result<Options> parse_options(int argc, char** argv, std::vector<Error>& warnings);

[[nodiscard]] std::string_view usage_text();

}  // namespace lockstep::padb
