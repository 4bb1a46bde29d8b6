#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "common/model/trace.h"

namespace lockstep {

/// Tracepoint hits, with all ranks' hits of one visit merged into one row. Of each tracepoint it
/// keeps the earliest and the latest visits, so its size has a bound.
class TraceLog {
 public:
  static constexpr std::size_t kRowsAtEachEnd = 100;

  void add(TraceHit hit);

  /// The tracepoints that were hit, ascending.
  [[nodiscard]] std::vector<int> tracepoints() const;
  /// By visit. What was left out lies after the first `kRowsAtEachEnd` of them.
  [[nodiscard]] const std::vector<TraceHit>& rows(int tracepoint) const;
  /// Summed over ranks, as is `left_out`.
  [[nodiscard]] std::uint64_t hits(int tracepoint) const;
  [[nodiscard]] std::uint64_t left_out(int tracepoint) const;

 private:
  struct Table {
    std::vector<TraceHit> rows;
    std::uint64_t hits = 0;
    std::uint64_t left_out = 0;
  };
  [[nodiscard]] const Table& table(int tracepoint) const;

  std::map<int, Table> tables_;
};

}  // namespace lockstep
