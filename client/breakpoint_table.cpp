#include "client/breakpoint_table.h"

#include <utility>

namespace lockstep {
namespace {

/// A rank that tried and failed knows more than one that could not try.
Error reason_for_refusal(const Reply& reply) {
  Error error{"no ranks are in focus", "Choose some with focus."};
  for (const auto& [ranks, answer] : reply.answers.entries()) {
    const auto& failure = std::get<Failure>(answer);
    if (failure.message.starts_with("no source file") ||
        failure.message.starts_with("no function")) {
      return {failure.message,
              "Check the name, and that the code was compiled with -g. For a library that is "
              "opened later, use break --pending."};
    }
    if (failure.kind == Failure::Kind::Rejected) return {failure.message};
    error = {fmt::format("cannot set a breakpoint on {}: {}", ranks.describe(), failure.message)};
  }
  return error;
}

}  // namespace

SetBreakpoint BreakpointTable::propose(const BreakpointSpec& spec) {
  return {++last_id_,          spec.location, spec.condition, spec.temporary,
          spec.may_be_pending, spec.visits,   spec.traces,    spec.expressions};
}

Result<Breakpoint> BreakpointTable::confirm(int id, BreakpointSpec spec, const Reply& reply) {
  Breakpoint breakpoint{.id = id, .spec = std::move(spec), .ranks = reply.succeeded()};
  if (breakpoint.ranks.empty()) {
    if (id == last_id_) --last_id_;  // A typing slip leaves no gap in the numbers.
    return fail(reason_for_refusal(reply));
  }
  for (const auto& [ranks, answer] : reply.answers.entries()) {
    const auto* place = std::get_if<Place>(&answer);
    if (place != nullptr && breakpoint.pending()) breakpoint.place = place->frame;
  }
  return by_id_[id] = std::move(breakpoint);
}

Result<RankSet> BreakpointTable::apply(const ChangeBreakpoint& change) {
  const auto found = by_id_.find(change.id);
  if (found == by_id_.end()) {
    return fail(fmt::format("there is no breakpoint {}", change.id), "List them with breakpoints.");
  }
  RankSet ranks = found->second.ranks;
  found->second.enabled = change.change == ChangeBreakpoint::Change::Enable;
  if (change.change == ChangeBreakpoint::Change::Delete) by_id_.erase(found);
  return ranks;
}

bool BreakpointTable::record_hits(const Merged<RankState>& changed) {
  bool any = false;
  for (const auto& [state, ranks] : changed.by_value()) {
    if (state.status == Status::Detached && !by_id_.empty()) {
      for (auto& [id, breakpoint] : by_id_) breakpoint.ranks -= ranks;
      std::erase_if(by_id_, [](const auto& entry) { return entry.second.ranks.empty(); });
      any = true;
    }
    const auto found = by_id_.find(state.breakpoint);
    if (found == by_id_.end()) continue;
    any = true;
    auto& breakpoint = found->second;
    breakpoint.hits += ranks.size();
    if (breakpoint.pending()) breakpoint.place = state.place;
    if (breakpoint.spec.temporary && (breakpoint.ranks -= ranks).empty()) by_id_.erase(found);
  }
  return any;
}

void BreakpointTable::record_hit(const TraceHit& hit) {
  const auto found = by_id_.find(hit.breakpoint);
  if (found == by_id_.end()) return;
  found->second.hits += hit.ranks.size();
  if (found->second.pending()) found->second.place = hit.place;
}

std::vector<Breakpoint> BreakpointTable::all() const {
  std::vector<Breakpoint> breakpoints;
  breakpoints.reserve(by_id_.size());
  for (const auto& [id, breakpoint] : by_id_) breakpoints.push_back(breakpoint);
  return breakpoints;
}

}  // namespace lockstep
