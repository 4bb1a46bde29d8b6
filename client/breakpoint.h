#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/model/frame.h"
#include "common/model/rank_set.h"
#include "common/model/trace.h"

namespace lockstep {

struct BreakpointSpec {
  std::string location;  ///< `file:line`, a function, or a line of the selected frame's file.
  std::string condition;
  bool temporary = false;
  /// Accept a location that no loaded code has, because a library opened later will.
  bool may_be_pending = false;
  Visits visits;
  bool traces = false;  ///< A tracepoint: ranks report `expressions` there, and run on.
  std::vector<std::string> expressions;
};

struct Breakpoint {
  int id = 0;
  BreakpointSpec spec;
  RankSet ranks;  ///< A temporary breakpoint loses each rank that hits it.
  Frame place;    ///< Where it landed. Empty while it waits for a library.
  bool enabled = true;
  unsigned hits = 0;  ///< Summed over ranks.

  [[nodiscard]] bool pending() const { return place == Frame{}; }
};

}  // namespace lockstep
