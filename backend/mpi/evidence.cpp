#include "backend/mpi/evidence.h"

namespace lockstep::mpi {

Evidence gather_evidence(Debuggee& debuggee, const Library& library, const ThreadViews& threads,
                         RankIdentity identity) {
  Evidence evidence;
  for (const auto& [tid, number, trace] : threads) {
    std::string name = trace.mpi_call();
    if (name.empty() || (number > 1 && trace.is_mpi_helper())) continue;
    evidence.calls.push_back({tid,
                              trace.mpi_caller ? trace.mpi_caller->pc() : 0,
                              {std::move(name), trace.frames[trace.user_level()].frame, number}});
  }
  if (!read_recorder(debuggee.memory, library, identity, evidence))
    read_unprepared(debuggee, library, threads, identity, evidence);
  return evidence;
}

MessageQueues queues_in(const Evidence& evidence) {
  if (evidence.source < Activity::Evidence::Queues) return {.limitation = evidence.limitation};
  std::vector<Operation> sends;
  std::vector<Operation> receives;
  for (const Operation& operation : evidence.pending) {
    if (operation.kind == Operation::Kind::Collective || operation.tag < kAny) continue;
    (operation.kind == Operation::Kind::Send ? sends : receives).push_back(operation);
  }
  return {sends, receives, std::nullopt, "This MPI does not show messages that arrived unasked."};
}

std::optional<std::uint64_t> mpich_datatype_size(std::uint32_t handle) {
  constexpr std::uint32_t kPredefined = 0x4c;
  if (handle >> 24 != kPredefined) return std::nullopt;
  return (handle >> 8) & 0xff;
}

}  // namespace lockstep::mpi
