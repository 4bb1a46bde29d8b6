#include "client/hangs/waits.h"

#include <algorithm>

namespace lockstep {
namespace {

using Kind = Operation::Kind;
using Evidence = Activity::Evidence;
using Standing = Waits::Standing;

// A network may move this much between two looks with nothing to show on either side.
constexpr std::uint64_t kLargeTransfer = std::uint64_t{32} << 20;
// And this much certainly arrives.
constexpr std::uint64_t kSmallMessage = std::uint64_t{1} << 20;

Standing standing_of(const Activity& activity) {
  using Progress = Activity::Progress;
  if (activity.finalized) return Standing::Finalizing;
  if (activity.progress >= Progress::MovingData) return Standing::Moving;
  if (activity.calls.empty() || activity.outside != Activity::Outside::Nothing)
    return Standing::Outside;
  if (activity.progress == Progress::Unknown) return Standing::Unsure;
  return activity.calls.front().name == "MPI_Finalize" ? Standing::Finalizing : Standing::Blocked;
}

/// A wait does not tell which collective its request is for.
bool is_wait(const std::string& call) { return call.starts_with("MPI_Wait"); }

bool is_same(const Waits::Collective& collective, const MpiCall& call, const Operation& operation) {
  return is_wait(call.name) || is_wait(collective.call) ||
         (collective.call == call.name && may_be_equal(collective.root, operation.peer));
}

bool may_be_large(const MpiCall& call, const Operation& operation) {
  if (operation.bytes && operation.communicator)
    return *operation.bytes >= kLargeTransfer / operation.communicator->members.size();
  return call.name.ends_with('v') || call.name.ends_with('w') || call.name == "MPI_Reduce_scatter";
}

}  // namespace

bool may_share_communicator(const Operation& one, const Operation& other) {
  return !one.communicator || !other.communicator || one.communicator->is(*other.communicator);
}

bool tags_may_match(const Operation& one, const Operation& other) {
  // MPI_ANY_TAG matches none of a collective's own messages.
  const auto takes = [](const Operation& any, const Operation& rest) {
    return any.tag == kAny && rest.tag >= 0;
  };
  return may_be_equal(one.tag, other.tag) || takes(one, other) || takes(other, one);
}

Waits::Waits(Rank job_size, const Merged<Answer>& looks, const Merged<RankState>& states)
    : ranks_(job_size) {
  const RankSet all = RankSet::all(job_size);
  meetings_.push_back({{.members = all}});
  for (const auto& [answer, ranks] : looks.by_value()) {
    const auto* activity = std::get_if<Activity>(&answer);
    if (activity == nullptr) continue;
    for (const Rank rank : (ranks & all).to_vector())
      ranks_[rank] = {standing_of(*activity), activity};
  }
  const auto is_dead = [](const RankState& state) {
    return state.status == Status::Exited || state.vanished || state.crashed();
  };
  for (const Rank rank : (states.ranks_where(is_dead) & all).to_vector())
    ranks_[rank].standing = Standing::Dead;

  const RankSet alive = all - that_are(Standing::Dead);
  for (const auto& [answer, ranks] : looks.by_value()) {
    const auto* activity = std::get_if<Activity>(&answer);
    if (activity != nullptr && ranks.intersects(alive)) add_operations(ranks & alive, *activity);
  }
  for (auto& meeting : meetings_) {
    for (auto& collective : meeting.collectives)
      collective.absent = meeting.communicator.members - collective.ranks;
  }
  unfinalized_ = all - that_are(Standing::Finalizing);
  release();
}

RankSet Waits::that_are(Standing standing) const {
  RankSet found;
  for (Rank rank = 0; rank < size(); ++rank) {
    if (ranks_[rank].standing == standing) found.add(rank);
  }
  return found;
}

std::optional<Rank> Waits::peer_of(const Operation& operation) const {
  const int peer = operation.kind != Kind::Collective ? operation.peer.value_or(kAny) : kAny;
  return peer >= 0 && std::cmp_less(peer, size()) ? std::optional<Rank>(peer) : std::nullopt;
}

Waits::Meeting& Waits::meeting_for(const Operation& operation) {
  Meeting* meeting = &meetings_.front();
  if (const auto& communicator = operation.communicator) {
    auto& known = by_communicator_[{communicator->id, communicator->members}];
    if (known == nullptr) known = &meetings_.emplace_back(Meeting{*communicator});
    meeting = known;
  }
  by_operation_[&operation] = meeting;
  return *meeting;
}

void Waits::add_operations(const RankSet& ranks, const Activity& activity) {
  const bool is_blocked = standing_of(activity) == Standing::Blocked;
  for (const Operation& operation : activity.pending) {
    Meeting& meeting = meeting_for(operation);
    if (operation.kind != Kind::Collective) {
      add_offer(ranks, operation, activity.evidence == Evidence::Queues);
    } else if (operation.tag) {
      meeting.least_started = std::min(meeting.least_started, *operation.tag);
      meeting.most_started = std::max(meeting.most_started, *operation.tag);
      meeting.counted += ranks.size();
    }
  }
  for (const MpiCall& call : activity.calls) {
    for (const Operation& operation : call.awaited) {
      Meeting& meeting = meeting_for(operation);
      if (operation.kind != Kind::Collective) add_offer(ranks, operation, call.needs_all);
      if (!is_blocked) continue;
      if (operation.kind == Kind::Collective) add_collective(ranks, call, operation);
      const auto peer = peer_of(operation);
      auto& dependants = peer ? ranks_[*peer].dependants : meeting.dependants;
      std::ranges::copy(ranks.to_vector(), std::back_inserter(dependants));
    }
  }
}

void Waits::add_collective(const RankSet& ranks, const MpiCall& call, const Operation& operation) {
  auto& collectives = by_operation_.at(&operation)->collectives;
  auto same = std::ranges::find_if(
      collectives, [&](const Collective& known) { return is_same(known, call, operation); });
  if (same == collectives.end()) same = collectives.insert(same, {call.name});
  if (!same->root) same->root = operation.peer;
  same->ranks |= ranks;
}

void Waits::add_offer(const RankSet& ranks, const Operation& operation, bool is_certain) {
  if (const auto peer = peer_of(operation)) {
    for (const Rank rank : ranks.to_vector())
      ranks_[*peer].offers.push_back({rank, &operation, is_certain});
  } else if (operation.kind == Kind::Send) {
    open_offers_.push_back({ranks.first(), &operation, is_certain});
  }
}

bool Waits::is_in_transfer(Rank rank, const Operation& operation) const {
  const auto matches = [&](const Offer& offer) {
    const Operation& other = *offer.operation;
    const auto bytes = (other.kind == Kind::Send ? other : operation).bytes;
    return other.kind != operation.kind && other.kind != Kind::Collective &&
           may_share_communicator(operation, other) && tags_may_match(operation, other) &&
           (offer.is_certain || bytes.value_or(kSmallMessage) >= kSmallMessage);
  };
  const auto is_from_peer = [&](const Offer& offer) {
    return (operation.peer < 0 || operation.peer == static_cast<int>(offer.rank)) && matches(offer);
  };
  if (std::ranges::any_of(ranks_[rank].offers, is_from_peer) ||
      std::ranges::any_of(open_offers_, matches)) {
    return true;
  }
  const auto peer_rank = peer_of(operation);
  const Activity* peer = peer_rank ? activity(*peer_rank) : nullptr;
  if (peer == nullptr || peer->evidence < Evidence::Queues) {
    // It may have started the other half, which we cannot see.
    if (operation.bytes >= kLargeTransfer) return true;
  }
  if (operation.kind != Kind::Send) return false;
  if (peer == nullptr) return !peer_rank;  // Any rank's receive may be the one.
  // A receive from any source is on no rank's list of offers.
  const auto takes_any = [&](const Operation& other, bool is_certain) {
    return other.peer < 0 && matches({0, &other, is_certain});
  };
  return std::ranges::any_of(peer->pending,
                             [&](const Operation& other) {
                               return takes_any(other, peer->evidence == Evidence::Queues);
                             }) ||
         std::ranges::any_of(peer->calls, [&](const MpiCall& call) {
           return std::ranges::any_of(call.awaited, [&](const Operation& other) {
             return takes_any(other, call.needs_all);
           });
         });
}

bool Waits::collective_may_complete(Rank rank, const MpiCall& call,
                                    const Operation& operation) const {
  const Meeting& meeting = *by_operation_.at(&operation);
  // One live member is enough, since a collective need not wait for them all.
  const RankSet* absent = awaited_ranks(call, operation);
  if (absent == nullptr || absent->empty() || meeting.has_live_member) return true;
  // Some members can have finished a long collective and gone on, while the rest still work on it.
  bool shows_messages = false;
  for (const Operation& message : activity(rank)->pending) {
    if (message.kind == Kind::Collective || message.tag >= kAny ||
        !may_share_communicator(operation, message))
      continue;
    if (is_in_transfer(rank, message)) return true;
    shows_messages = true;
  }
  const bool some_have_not_begun =
      operation.tag && (meeting.counted < meeting.communicator.members.size() ||
                        meeting.least_started < *operation.tag);
  const bool all_at_same_one = operation.tag && meeting.least_started == meeting.most_started &&
                               meeting.collectives.size() > 1;
  return !shows_messages && !some_have_not_begun && !all_at_same_one &&
         may_be_large(call, operation);
}

bool Waits::may_complete(Rank rank, const MpiCall& call, const Operation& operation) const {
  if (operation.kind == Kind::Collective) return collective_may_complete(rank, call, operation);
  const auto peer = peer_of(operation);
  return (peer ? ranks_[*peer].is_live : by_operation_.at(&operation)->has_live_member) ||
         is_in_transfer(rank, operation);
}

bool Waits::may_act(Rank rank) const {
  return std::ranges::any_of(activity(rank)->calls, [&](const MpiCall& call) {
    const auto completes = [&](const Operation& awaited) {
      return may_complete(rank, call, awaited);
    };
    return call.needs_all || call.awaited.empty() ? std::ranges::all_of(call.awaited, completes)
                                                  : std::ranges::any_of(call.awaited, completes);
  });
}

void Waits::release() {
  const RankSet blocked = that_are(Standing::Blocked);
  const RankSet live = unfinalized_ - blocked;
  for (Rank rank = 0; rank < size(); ++rank) ranks_[rank].is_live = live.contains(rank);
  std::vector<Rank> to_check = blocked.to_vector();
  std::vector<Meeting*> quiet;
  for (auto& meeting : meetings_) {
    meeting.has_live_member = meeting.communicator.members.intersects(live);
    if (!meeting.has_live_member && !meeting.dependants.empty()) quiet.push_back(&meeting);
  }
  stuck_ = blocked;
  while (!to_check.empty()) {
    const Rank rank = to_check.back();
    to_check.pop_back();
    if (ranks_[rank].is_live || !may_act(rank)) continue;
    ranks_[rank].is_live = true;
    stuck_ -= RankSet::of(rank);
    std::ranges::copy(ranks_[rank].dependants, std::back_inserter(to_check));
    std::erase_if(quiet, [&](Meeting* meeting) {
      meeting->has_live_member = meeting->communicator.members.contains(rank);
      if (meeting->has_live_member)
        std::ranges::copy(meeting->dependants, std::back_inserter(to_check));
      return meeting->has_live_member;
    });
  }
}

const RankSet* Waits::awaited_ranks(const MpiCall& call, const Operation& operation) const {
  if (!operation.communicator) return nullptr;
  const Meeting& meeting = *by_operation_.at(&operation);
  if (operation.kind == Kind::Collective) {
    const auto same = std::ranges::find_if(meeting.collectives, [&](const Collective& known) {
      return is_same(known, call, operation);
    });
    return same != meeting.collectives.end() ? &same->absent : nullptr;
  }
  if (operation.peer == kAny) return &meeting.communicator.members;
  const auto peer = peer_of(operation);
  return peer ? &single_ranks_.try_emplace(*peer, RankSet::of(*peer)).first->second : nullptr;
}

}  // namespace lockstep
