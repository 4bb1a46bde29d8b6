#include "client/hangs/wait_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "common/base/text.h"

namespace lockstep {
namespace {

using Kind = Operation::Kind;
using Standing = Waits::Standing;

constexpr std::size_t kMostUnfolded = 4;
constexpr std::size_t kMostOperationsShown = 3;

std::string doing_outside(const Activity& activity, const RankState* state) {
  using Outside = Activity::Outside;
  if (activity.finalized) return "past MPI_Finalize";
  if (activity.outside == Outside::Suspended)
    return state != nullptr && state->status == Status::Stopped ? "stopped in the debugger"
                                                                : "suspended";
  if (activity.polls) return "polling MPI";
  switch (activity.outside) {
    case Outside::OnLock:
      return "waiting on a lock";
    case Outside::Sleeping:
      return "sleeping";
    case Outside::InIo:
      return "in I/O";
    case Outside::Computing:
      return "computing";
    default:
      return {};
  }
}

std::string fate(const RankState& state) {
  if (state.vanished) return "gone";
  if (state.reason == StopReason::Abort) return "stopped in MPI_Abort";
  if (state.reason == StopReason::MpiError) return "stopped at a fatal MPI error";
  if (state.signal != 0)
    return (state.status == Status::Exited ? "died of " : "crashed with ") +
           signal_name(state.signal);
  return fmt::format("exited with code {}", state.code);
}

WaitGroup group_for(const Waits& waits, Rank rank, const Activity& activity,
                    const RankState* state) {
  WaitGroup group{.place = activity.place, .doing = doing_outside(activity, state)};
  if (activity.calls.empty()) return group;
  if (activity.outside != Activity::Outside::Suspended && !group.doing.empty())
    group.doing += " in another thread";
  const MpiCall& call = activity.calls.front();
  group.call = call.name;
  for (const Operation& operation : call.awaited) {
    const RankSet* awaited = waits.awaited_ranks(call, operation);
    if (awaited != nullptr && waits.standing(rank) == Standing::Blocked)
      group.waits_for |= *awaited;
    Operation& shown = group.awaited.emplace_back(operation);
    shown.bytes.reset();
    if (shown.kind == Kind::Collective) shown.tag.reset();
  }
  if (waits.standing(rank) == Standing::Finalizing) group.waits_for = waits.unfinalized();
  return group;
}

/// The peers of one operation of several groups: one rank, an offset from each rank's own, or a
/// list.
std::string describe_peers(const std::vector<const WaitGroup*>& groups, std::size_t index,
                           Rank job_size) {
  RankSet peers;
  std::optional<int> offset;
  bool same_offset = true;
  for (const WaitGroup* group : groups) {
    const int peer = group->awaited[index].peer.value_or(0);
    if (peer == kAny) return "any rank";
    const int size = static_cast<int>(job_size);
    const int ahead = (peer - static_cast<int>(group->ranks.first()) + size) % size;
    const int nearest = ahead <= size / 2 ? ahead : ahead - size;
    same_offset = same_offset && group->ranks.size() == 1 && offset.value_or(nearest) == nearest;
    offset = nearest;
    peers.add(peer);
  }
  if (peers.size() > 1 && same_offset) return fmt::format("rank{:+}", offset.value_or(0));
  return peers.runs().size() <= kMostUnfolded ? peers.to_string() : "various ranks";
}

std::string describe_operation(const std::vector<const WaitGroup*>& groups, std::size_t index,
                               Rank job_size) {
  const Operation& first = groups.front()->awaited[index];
  const auto is_common = [&](auto Operation::* field) {
    return std::ranges::all_of(groups, [&](const WaitGroup* group) {
      return group->awaited[index].*field == first.*field;
    });
  };
  std::string text;
  if (first.peer) {
    const char* word = first.kind == Kind::Send ? "to" : "from";
    text = fmt::format(" {} {}", first.kind == Kind::Collective ? "with root" : word,
                       describe_peers(groups, index, job_size));
  }
  if (first.tag && is_common(&Operation::tag))
    text += *first.tag == kAny ? ", any tag" : fmt::format(", tag {}", *first.tag);
  if (first.communicator && first.communicator->id != 0) {
    text += is_common(&Operation::communicator) ? " on " + describe(*first.communicator)
                                                : " on various communicators";
  }
  return text;
}

std::string describe_groups(const std::vector<const WaitGroup*>& groups, Rank job_size) {
  const WaitGroup& first = *groups.front();
  if (first.call.empty()) return first.doing;
  std::string text = first.call;
  const bool names_kinds = first.awaited.size() > 1 || first.call.starts_with("MPI_Wait");
  for (std::size_t i = 0; i < std::min(first.awaited.size(), kMostOperationsShown); ++i) {
    if (names_kinds)
      text += fmt::format("{} {}", i == 0 ? ":" : ";", to_string(first.awaited[i].kind));
    text += describe_operation(groups, i, job_size);
  }
  if (first.awaited.size() > kMostOperationsShown)
    text += fmt::format("; {} more", first.awaited.size() - kMostOperationsShown);
  return first.doing.empty() ? text : fmt::format("{} ({})", text, first.doing);
}

template <typename T>
void sort_by_rank(std::vector<T>& items) {
  std::ranges::sort(items, {}, [](const T& item) { return item.ranks.first(); });
}

}  // namespace

std::string_view to_string(Kind kind) {
  constexpr std::array kNames{"send", "receive", "collective"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string describe(const Communicator& communicator) {
  if (!communicator.name.empty()) return communicator.name;
  const RankSet& members = communicator.members;
  return members.runs().size() <= kMostUnfolded && members.to_string().size() < 40
             ? "a communicator of " + members.describe()
             : fmt::format("a communicator of {} ranks", members.size());
}

std::vector<WaitGroup> group_ranks(const Waits& waits, const Merged<Answer>& looks,
                                   const Merged<RankState>& states) {
  std::map<std::tuple<Frame, std::string, std::string, std::vector<Operation>, RankSet>, RankSet>
      alike;
  RankSet left = RankSet::all(waits.size());
  const auto add = [&](RankSet ranks, WaitGroup group) {
    if ((ranks &= left).empty()) return;
    left -= ranks;
    alike[{std::move(group.place), std::move(group.call), std::move(group.doing),
           std::move(group.awaited), std::move(group.waits_for)}] |= ranks;
  };
  const RankSet dead = waits.that_are(Standing::Dead);
  for (const auto& [state, ranks] : states.by_value())
    add(ranks & dead, {.place = state.place, .doing = fate(state)});
  for (const auto& [answer, ranks] : looks.by_value()) {
    const auto* activity = std::get_if<Activity>(&answer);
    if (activity == nullptr || !ranks.intersects(left)) continue;
    const Rank first = (ranks & left).first();
    const bool is_suspended = activity->outside == Activity::Outside::Suspended;
    add(ranks, group_for(waits, first, *activity, is_suspended ? states.find(first) : nullptr));
  }
  add(states.ranks_where([](const RankState& state) { return state.status == Status::Starting; }),
      {.doing = "starting"});
  add(states.ranks(), {.doing = "not reached"});
  add(left, {.doing = "not looked at"});

  std::vector<WaitGroup> groups;
  groups.reserve(alike.size());
  for (const auto& [key, ranks] : alike) {
    const auto& [place, call, doing, awaited, waits_for] = key;
    const bool takes_any =
        std::ranges::any_of(awaited, [](const Operation& op) { return op.peer == kAny; });
    groups.push_back({ranks, place, call, doing, awaited,
                      takes_any && waits_for != ranks ? waits_for - ranks : waits_for});
  }
  sort_by_rank(groups);
  return groups;
}

void draw_waits(Diagnosis& diagnosis, Rank job_size) {
  // A group may have culprits and others, as when only one of the ranks in MPI_Finalize is awaited.
  std::deque<WaitGroup> parts;
  using Shape = std::vector<std::tuple<Kind, bool, bool>>;
  std::map<std::tuple<Frame, std::string, std::string, Shape, bool>, std::vector<const WaitGroup*>>
      alike;
  for (const WaitGroup& group : diagnosis.groups) {
    Shape shape;
    for (const Operation& operation : group.awaited)
      shape.emplace_back(operation.kind, operation.peer.has_value(), operation.peer == kAny);
    for (const bool is_culprit : {true, false}) {
      RankSet ranks =
          is_culprit ? group.ranks & diagnosis.culprits : group.ranks - diagnosis.culprits;
      if (ranks.empty()) continue;
      parts.emplace_back(group).ranks = std::move(ranks);
      alike[{group.place, group.call, group.doing, shape, is_culprit}].push_back(&parts.back());
    }
  }
  const auto add_node = [&](const std::vector<const WaitGroup*>& groups) {
    WaitNode node{.place = groups.front()->place, .what = describe_groups(groups, job_size)};
    for (const WaitGroup* group : groups) {
      node.ranks |= group->ranks;
      node.waits_for |= group->waits_for;
    }
    node.is_culprit = node.ranks.intersects(diagnosis.culprits);
    diagnosis.nodes.push_back(std::move(node));
  };
  for (const auto& [key, groups] : alike) {
    if (groups.size() > kMostUnfolded) add_node(groups);
    for (std::size_t i = 0; groups.size() <= kMostUnfolded && i < groups.size(); ++i)
      add_node({groups[i]});
  }
  sort_by_rank(diagnosis.nodes);

  const auto& nodes = diagnosis.nodes;
  for (std::size_t from = 0; from < nodes.size(); ++from) {
    for (std::size_t to = 0; to < nodes.size(); ++to) {
      if (!nodes[from].waits_for.intersects(nodes[to].ranks)) continue;
      const bool in_cycle = diagnosis.verdict == Verdict::Deadlock
                                ? nodes[from].is_culprit && nodes[to].is_culprit
                                : diagnosis.verdict == Verdict::Mismatch &&
                                      (nodes[from].is_culprit || nodes[to].is_culprit) &&
                                      nodes[to].waits_for.intersects(nodes[from].ranks);
      diagnosis.edges.push_back({from, to, in_cycle});
    }
  }
}

}  // namespace lockstep
