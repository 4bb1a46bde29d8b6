#include "client/queues/queue_rows.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace lockstep {
namespace {

/// `pending sends, pending receives or unexpected messages`, for those that `matches`.
template <typename Predicate>
std::string names_where(const MessageQueues& queues, Predicate matches) {
  std::vector<std::string_view> names;
  if (matches(queues.sends)) names.emplace_back("pending sends");
  if (matches(queues.receives)) names.emplace_back("pending receives");
  if (matches(queues.unexpected)) names.emplace_back("unexpected messages");
  if (names.size() < 2) return names.empty() ? "" : std::string(names.front());
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

void add_gaps(QueueSummary& summary, const RankSet& ranks, const MessageQueues& queues) {
  const auto empty = names_where(queues, [](const auto& list) { return list && list->empty(); });
  const auto unknown = names_where(queues, [](const auto& list) { return !list; });
  if (!empty.empty()) summary.empty.add(ranks, "no " + empty);
  if (unknown.empty()) return;
  summary.unknown.add(ranks, fmt::format("cannot tell whether there are {}{}{}", unknown,
                                         queues.limitation.empty() ? "" : ": ", queues.limitation));
}

/// All that rows have in common but the peer, which is 0 where it is a rank.
using Kind = std::tuple<Queue, Operation, std::size_t>;
using RanksByPeer = std::map<std::optional<int>, RankSet>;

bool is_rank(const std::optional<int>& peer) { return peer && *peer != kAny; }

void sort_by_kind(std::map<Kind, RanksByPeer>& kinds, const RankSet& ranks, Queue queue,
                  const std::optional<std::vector<Operation>>& list) {
  if (!list) return;
  std::map<Operation, std::size_t> counts;
  for (const auto& operation : *list) ++counts[operation];
  for (const auto& [operation, count] : counts) {
    Operation shape = operation;
    if (is_rank(shape.peer)) shape.peer = 0;
    kinds[{queue, shape, count}][operation.peer] |= ranks;
  }
}

/// In a ring or a grid every rank has other peers, but at the same distances.
void add_rows(std::vector<QueueRow>& rows, const Kind& kind, const RanksByPeer& absolute) {
  auto [queue, operation, count] = kind;
  RanksByPeer relative;
  for (const auto& [peer, ranks] : absolute) {
    if (absolute.size() == 1) break;
    for (const Rank rank : ranks.to_vector())
      relative[peer.value_or(0) - static_cast<int>(rank)].add(rank);
  }
  const bool by_distance = !relative.empty() && relative.size() < absolute.size();
  for (const auto& [peer, ranks] : by_distance ? relative : absolute) {
    operation.peer = peer;
    const bool alone = by_distance && ranks.size() == 1;
    if (alone) operation.peer = peer.value_or(0) + static_cast<int>(ranks.first());
    rows.push_back({ranks, queue, operation, by_distance && !alone, count});
  }
}

std::string peer_text(const QueueRow& row) {
  const auto& peer = row.operation.peer;
  if (!peer) return "an unknown rank";
  if (row.peer_is_relative) return *peer == 0 ? "itself" : fmt::format("rank{:+}", *peer);
  return *peer == kAny ? "any rank" : std::to_string(*peer);
}

}  // namespace

QueueSummary fold_queues(const Merged<Answer>& answers) {
  QueueSummary summary;
  std::map<Kind, RanksByPeer> kinds;
  for (const auto& [answer, ranks] : answers.by_value()) {
    const auto* queues = std::get_if<MessageQueues>(&answer);
    if (queues == nullptr) continue;
    add_gaps(summary, ranks, *queues);
    sort_by_kind(kinds, ranks, Queue::Sends, queues->sends);
    sort_by_kind(kinds, ranks, Queue::Receives, queues->receives);
    sort_by_kind(kinds, ranks, Queue::Unexpected, queues->unexpected);
  }
  for (const auto& [kind, ranks_by_peer] : kinds) add_rows(summary.rows, kind, ranks_by_peer);
  std::ranges::stable_sort(summary.rows, [](const QueueRow& a, const QueueRow& b) {
    const auto order = a.operation.communicator <=> b.operation.communicator;
    return std::is_neq(order) ? std::is_lt(order) : a.ranks.first() < b.ranks.first();
  });
  return summary;
}

std::string describe(const QueueRow& row) {
  constexpr std::array kVerbs{"send to", "receive from", "unexpected message from"};
  const auto& [kind, communicator, peer, tag, bytes] = row.operation;
  std::string text =
      fmt::format("{} {}", kVerbs.at(static_cast<std::size_t>(row.queue)), peer_text(row));
  if (tag) text += *tag == kAny ? ", any tag" : fmt::format(", tag {}", *tag);
  if (bytes) text += fmt::format(", {} byte{}", *bytes, *bytes == 1 ? "" : "s");
  if (row.count > 1) text += fmt::format(" ({} of them)", row.count);
  return text;
}

std::string describe_communicator(const std::optional<Communicator>& communicator) {
  if (!communicator) return "unknown communicator";
  const auto& [id, members, name] = *communicator;
  return fmt::format("{} ({})", name.empty() ? fmt::format("communicator {}", id) : name,
                     members.describe());
}

}  // namespace lockstep
