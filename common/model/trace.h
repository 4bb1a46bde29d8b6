#pragma once

#include <cstdint>
#include <vector>

#include "common/model/answer.h"

namespace lockstep {

/// The visits at which a breakpoint acts. Each rank counts its own from 1, and only those at which
/// the condition holds.
struct Visits {
  std::uint64_t first = 1;
  std::uint64_t every = 1;
  std::uint64_t most = 0;  ///< How many times it acts. 0 for no limit.

  [[nodiscard]] bool includes(std::uint64_t visit) const {
    return visit >= first && (visit - first) % every == 0 &&
           (most == 0 || (visit - first) / every < most);
  }
  /// True when no visit after this one is included.
  [[nodiscard]] bool ends_at(std::uint64_t visit) const {
    return most != 0 && visit >= first && (visit - first) / every + 1 >= most;
  }
  bool operator==(const Visits&) const = default;
};

/// What some ranks saw on their `visit`th pass through a tracepoint.
struct TraceHit {
  int breakpoint = 0;
  std::uint64_t visit = 0;
  Frame place;
  RankSet ranks;
  std::vector<Merged<Answer>> values;  ///< For each expression, a `Text` or a `Failure`.

  [[nodiscard]] bool is_same_visit(const TraceHit& other) const {
    return breakpoint == other.breakpoint && visit == other.visit && place == other.place;
  }
  /// Takes in other ranks' hit of the same visit.
  void merge(TraceHit other) {
    ranks |= other.ranks;
    values.resize(other.values.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i].merge(std::move(other.values[i]));
  }
  bool operator==(const TraceHit&) const = default;
};

}  // namespace lockstep
