#include "client/hangs/likely_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/hangs/wait_groups.h"

namespace lockstep {
namespace {

using Kind = Operation::Kind;

enum class Cause : std::uint8_t { Tag, Communicator, BlockingSends, EarlierMessage };
using Found = std::map<Cause, std::string>;

/// `sent` is on its way to the receiver or, unless `is_pending`, was the last that went there.
void compare(Rank sender, const Operation& sent, bool is_pending, Rank receiver,
             const Operation& wanted, Found& found) {
  const bool same_communicator = may_share_communicator(sent, wanted);
  const std::string subject = is_pending
                                  ? fmt::format("rank {} sends to rank {}", sender, receiver)
                                  : fmt::format("rank {} last sent to rank {}", sender, receiver);
  const char* certainty = is_pending ? "" : " may";
  if (same_communicator && !tags_may_match(sent, wanted)) {
    found.try_emplace(
        Cause::Tag,
        fmt::format("The tags{} differ: {} with tag {}, but rank {} waits for tag {}.", certainty,
                    subject, sent.tag.value_or(0), receiver, wanted.tag.value_or(0)));
  } else if (!same_communicator && tags_may_match(sent, wanted) && sent.communicator &&
             wanted.communicator) {
    const std::string one = describe(*sent.communicator);
    const std::string other = describe(*wanted.communicator);
    found.try_emplace(
        Cause::Communicator,
        fmt::format("The communicators{} differ: {} on {}, but rank {} receives on {}.", certainty,
                    subject, one, receiver, one == other ? "another of the same ranks" : other));
  }
}

void explain_receive(const Waits& waits, Rank receiver, const Operation& wanted, Found& found) {
  const auto sender = waits.peer_of(wanted);
  const Activity* other = sender ? waits.activity(*sender) : nullptr;
  if (!sender || other == nullptr) return;
  const auto is_for_receiver = [&](const Operation& operation) {
    return operation.kind == Kind::Send && waits.peer_of(operation) == receiver &&
           !(operation.tag < kAny);
  };
  std::vector<Operation> sends = other->pending;
  for (const MpiCall& call : other->calls)
    sends.insert(sends.end(), call.awaited.begin(), call.awaited.end());
  for (const Operation& sent : sends) {
    if (is_for_receiver(sent)) compare(*sender, sent, true, receiver, wanted, found);
  }
  const auto last = std::ranges::find_if(other->recent_sends, is_for_receiver);
  if (last != other->recent_sends.end()) compare(*sender, *last, false, receiver, wanted, found);
  const bool has_gone_on = std::ranges::none_of(other->calls, [](const MpiCall& call) {
    return !call.awaited.empty() && call.awaited.front().kind != Kind::Collective;
  });
  if (has_gone_on && other->evidence < Activity::Evidence::Recorder) {
    found.try_emplace(
        Cause::EarlierMessage,
        fmt::format("Rank {} has not sent the message, or has sent it with another tag or "
                    "communicator. Run the job under ddt --track-mpi to see its last sends.",
                    *sender));
  }
}

}  // namespace

std::vector<std::string> likely_causes(const Waits& waits, const RankSet& culprits) {
  Found found;
  const RankSet ranks = culprits & waits.stuck();
  bool all_send = !ranks.empty() && ranks == culprits;
  for (const Rank rank : ranks.to_vector()) {
    for (const MpiCall& call : waits.activity(rank)->calls) {
      all_send = all_send && call.name == "MPI_Send";
      for (const Operation& operation : call.awaited) {
        if (operation.kind == Kind::Receive) explain_receive(waits, rank, operation, found);
      }
    }
  }
  if (all_send) {
    found[Cause::BlockingSends] =
        "Each sends before it receives, and MPI_Send waits for the receiver once a message is "
        "large. "
        "Use MPI_Sendrecv, or post the receives first with MPI_Irecv.";
  }
  if (found.size() > 1) found.erase(Cause::EarlierMessage);
  std::vector<std::string> sentences;
  sentences.reserve(found.size());
  for (auto& [cause, sentence] : found) sentences.push_back(std::move(sentence));
  return sentences;
}

}  // namespace lockstep
