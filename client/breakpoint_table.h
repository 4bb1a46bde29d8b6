#pragma once

#include <map>
#include <vector>

#include "client/breakpoint.h"
#include "common/model/answer.h"
#include "common/model/request.h"

namespace lockstep {

/// The user's breakpoints, kept in step with what the daemons report. It sends nothing itself.
class BreakpointTable {
 public:
  /// The request that sets a new breakpoint. Its reply must go to `confirm`.
  [[nodiscard]] SetBreakpoint propose(const BreakpointSpec& spec);
  /// Lists the breakpoint for the ranks that accepted it, or says why none did.
  [[nodiscard]] Result<Breakpoint> confirm(int id, BreakpointSpec spec, const Reply& reply);
  /// Gives the ranks that must be told.
  [[nodiscard]] Result<RankSet> apply(const ChangeBreakpoint& change);
  /// Counts the hits among these stops, and drops detached ranks. True when the list may differ.
  bool record_hits(const Merged<RankState>& changed);
  void record_hit(const TraceHit& hit);

  [[nodiscard]] std::vector<Breakpoint> all() const;

 private:
  std::map<int, Breakpoint> by_id_;
  int last_id_ = 0;
};

}  // namespace lockstep
