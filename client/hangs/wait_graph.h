#pragma once

#include <map>
#include <vector>

#include "common/model/rank_set.h"

namespace lockstep {

/// Arrows from ranks to the sets of ranks that they wait for. Sets are told apart by address, and
/// each is one vertex, so a barrier of N ranks has 2N arrows and not N squared.
class WaitGraph {
 public:
  explicit WaitGraph(Rank size) : size_(size), vertices_(size) {}

  void add(Rank rank, const RankSet& awaited);

  /// The ranks that wait for themselves through other ranks, or directly.
  [[nodiscard]] RankSet cycles() const;
  /// These include the ranks given.
  [[nodiscard]] RankSet awaited_by(const RankSet& ranks) const { return reach(ranks, false); }
  [[nodiscard]] RankSet waiting_for(const RankSet& ranks) const { return reach(ranks, true); }

 private:
  [[nodiscard]] RankSet reach(const RankSet& from, bool backward) const;

  Rank size_;
  std::size_t vertices_;
  std::map<const RankSet*, std::size_t> sets_;
  std::vector<std::pair<std::size_t, std::size_t>> arrows_;
  RankSet own_waiters_;
};

}  // namespace lockstep
