#pragma once

#include <functional>
#include <map>
#include <string>

#include "backend/custody/stop.h"
#include "backend/gdb/inferior.h"
#include "common/model/answer.h"
#include "common/model/request.h"

namespace lockstep {

/// The requests that mean the same for a stopped process and for a core. Each calls `finish` once,
/// unless gdb is lost first. `stop` and `level` must last until then; this object need not.
struct StoppedRank {
  Rank rank = 0;
  const Stop& stop;
  std::size_t& level;  ///< The selected frame.
  /// Brings the rank to gdb. If that fails, it answers the request itself.
  std::function<void(std::function<void(Inferior&)>)> with_gdb;
  std::function<void(Answer, std::map<std::string, Variable>)> finish;

  void perform(const SelectFrame& request) const;
  void perform(const Evaluate& request) const;
  void perform(const GetLocals& request) const;
};

}  // namespace lockstep
