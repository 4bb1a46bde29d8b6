#include "client/trace_log.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace lockstep {

void TraceLog::add(TraceHit hit) {
  Table& table = tables_[hit.breakpoint];
  auto& rows = table.rows;
  table.hits += hit.ranks.size();
  const auto key = [](const TraceHit& row) { return std::tie(row.visit, row.place); };
  const auto at = std::ranges::lower_bound(rows, key(hit), {}, key);
  if (at != rows.end() && at->is_same_visit(hit)) return at->merge(std::move(hit));
  rows.insert(at, std::move(hit));
  if (rows.size() <= 2 * kRowsAtEachEnd) return;
  table.left_out += rows[kRowsAtEachEnd].ranks.size();
  rows.erase(rows.begin() + kRowsAtEachEnd);
}

std::vector<int> TraceLog::tracepoints() const {
  std::vector<int> ids;
  ids.reserve(tables_.size());
  for (const auto& [id, table] : tables_) ids.push_back(id);
  return ids;
}

const std::vector<TraceHit>& TraceLog::rows(int tracepoint) const { return table(tracepoint).rows; }

std::uint64_t TraceLog::hits(int tracepoint) const { return table(tracepoint).hits; }

std::uint64_t TraceLog::left_out(int tracepoint) const { return table(tracepoint).left_out; }

const TraceLog::Table& TraceLog::table(int tracepoint) const {
  static const Table empty;
  const auto found = tables_.find(tracepoint);
  return found != tables_.end() ? found->second : empty;
}

}  // namespace lockstep
