#pragma once

#include <string>

#include "common/model/rank_set.h"
#include "launchers/job.h"

namespace lockstep {

/// The running job to debug, in the user's terms.
struct AttachSpec {
  AttachTarget target;
  RankSet subset;  ///< Empty for every rank.
  std::string gdb = "gdb";
  std::string log_file;
  bool look_only = false;   ///< See `RunSettings::look_only`.
  bool unattended = false;  ///< See `RunSettings::unattended`.
};

}  // namespace lockstep
