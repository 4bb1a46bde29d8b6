#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/model/rank_set.h"
#include "common/model/run_settings.h"

namespace lockstep {

enum class JobInput : std::uint8_t {
  Inherit,  ///< The job reads this process's standard input.
  Typed,    ///< The job reads what `Session::send_input` is given.
  File,
};

/// The job to start, in the user's terms.
struct LaunchSpec {
  std::vector<std::string> line;  ///< The launcher, if any, and the program with their arguments.
  std::string cwd;                ///< Empty for here.
  std::map<std::string, std::string> environment;  ///< Set for the launcher, on top of ours.
  RankSet subset;                                  ///< The ranks to debug. Empty for all.
  JobInput input = JobInput::Inherit;
  std::string input_file;
  FirstStop first_stop = FirstStop::AfterMpiInit;
  std::string gdb = "gdb";
  std::string program;   ///< `--program`
  std::string log_file;  ///< `--log`
  bool track_mpi = false;
  /// See `RunSettings::unattended`. The job outlives the session, and writes straight to `output`.
  bool unattended = false;
  std::array<int, 2> output{-1, -1};  ///< Its standard output and error. -1 for ours.
};

}  // namespace lockstep
