#include "client/queues/queue_forms.h"

namespace lockstep {

std::string queues_text(const QueueSummary& summary, Palette palette) {
  const auto tag = [palette](const RankSet& ranks) {
    return palette.ranks('[' + ranks.to_string() + ']');
  };
  std::string text;
  const QueueRow* last = nullptr;
  for (const QueueRow& row : summary.rows) {
    if (last == nullptr || last->operation.communicator != row.operation.communicator)
      text += printable(describe_communicator(row.operation.communicator)) + '\n';
    text += fmt::format("  {} {}\n", tag(row.ranks), describe(row));
    last = &row;
  }
  for (const auto* notes : {&summary.empty, &summary.unknown}) {
    for (const auto& [ranks, note] : notes->entries())
      text += fmt::format("{} {}\n", tag(ranks), printable(note));
  }
  return text;
}

std::vector<std::string> queue_lines(const MessageQueues& queues) {
  Merged<Answer> one_rank;
  one_rank.add(RankSet::of(0), queues);
  const QueueSummary summary = fold_queues(one_rank);
  std::vector<std::string> lines;
  lines.reserve(summary.rows.size());
  for (const QueueRow& row : summary.rows)
    lines.push_back(describe_communicator(row.operation.communicator) + ": " + describe(row));
  for (const auto* notes : {&summary.empty, &summary.unknown}) {
    for (const auto& [note, ranks] : notes->by_value()) lines.push_back(note);
  }
  return lines;
}

}  // namespace lockstep
