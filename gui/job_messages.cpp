#include "gui/job_messages.h"

#include <QStringList>

#include "common/model/stack_tree.h"
#include "gui/plain_text.h"

namespace lockstep::gui {
namespace {

template <typename T, typename Describe>
QString lines_for(const Merged<T>& merged, Describe describe_entry) {
  constexpr qsizetype kMostLines = 4;
  QStringList lines;
  RankSet rest;
  for (const auto& [ranks, value] : merged.entries()) {
    if (lines.size() < kMostLines) {
      lines << describe_entry(ranks, value);
    } else {
      rest |= ranks;
    }
  }
  if (!rest.empty()) lines << "See also " + rank_phrase(rest) + u'.';
  return lines.join(u'\n');
}

QString subject(const RankSet& ranks) { return u'R' + rank_phrase(ranks).mid(1); }

}  // namespace

RankSet crashed_in(const Merged<RankState>& states) {
  return states.ranks_where([](const RankState& state) { return state.crashed(); });
}

QString crash_message(const Merged<RankState>& states) {
  return lines_for(states.restricted_to(crashed_in(states)),
                   [](const RankSet& ranks, const RankState& state) {
                     return subject(ranks) + " crashed: " + one_line(describe(state));
                   });
}

QString returned_message(const Merged<std::string>& values) {
  return lines_for(values, [](const RankSet& ranks, const std::string& value) {
    return subject(ranks) + " returned " + one_line(value).left(200);
  });
}

QString refusal_message(const QString& what, const Reply& reply) {
  Merged<std::string> refusals;
  for (const auto& [answer, ranks] : reply.answers.by_value()) {
    const auto* failure = std::get_if<Failure>(&answer);
    if (failure != nullptr && failure->kind == Failure::Kind::Rejected)
      refusals.add(ranks, failure->message);
  }
  return lines_for(refusals, [&what](const RankSet& ranks, const std::string& why) {
    return QString("Cannot %1 on %2: %3").arg(what, rank_phrase(ranks), one_line(why));
  });
}

QString lost_message(const RankSet& lost) {
  if (lost.empty()) return {};
  return "No contact with " + rank_phrase(lost) + ", which commands do not reach.";
}

QString warning_message(const RankSet& ranks, const Notice& notice) {
  return (ranks.empty() ? QString() : subject(ranks) + ": ") +
         sentences({notice.text, notice.remedy});
}

}  // namespace lockstep::gui
