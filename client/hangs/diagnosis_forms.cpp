#include "client/hangs/diagnosis_forms.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "client/commands/json_values.h"
#include "client/commands/terminal_text.h"
#include "client/hangs/wait_groups.h"
#include "common/base/paths.h"
#include "common/model/stack_tree.h"

namespace lockstep {
namespace {

// A longer cell sticks out, and does not widen its whole column.
constexpr std::size_t kWidestRanks = 24;
constexpr std::size_t kWidestCell = 56;

std::string place_text(const Frame& place) {
  if (place.has_source()) return fmt::format("{}:{}", base_name(place.file), place.line);
  return place.module.empty() ? "" : describe(place);
}

std::string ranks_text(const RankSet& ranks) {
  constexpr std::size_t kLongestList = 80;
  std::string list = ranks.to_string();
  if (list.size() <= kLongestList) return list;
  return fmt::format("{},... ({} ranks)", list.substr(0, list.rfind(',', kLongestList / 2)),
                     ranks.size());
}

/// A send or a receive names its peer already.
bool says_whom(const WaitNode& node) {
  return node.what.find(" from ") != std::string::npos ||
         node.what.find(" to ") != std::string::npos;
}

}  // namespace

std::string diagnosis_text(const Diagnosis& diagnosis) {
  std::vector<std::array<std::string, 4>> rows;
  std::array<std::size_t, 3> widths{};
  for (const WaitNode& node : diagnosis.nodes) {
    const bool names_awaited = !node.waits_for.empty() && !says_whom(node);
    const auto& row = rows.emplace_back(std::array{
        ranks_text(node.ranks), printable(node.what), printable(place_text(node.place)),
        names_awaited ? fmt::format("(waiting for {})", ranks_text(node.waits_for)) : ""});
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (row.at(column).size() <= (column == 0 ? kWidestRanks : kWidestCell))
        widths.at(column) = std::max(widths.at(column), row.at(column).size());
    }
  }
  std::string text = printable(diagnosis.summary) + '\n';
  for (const auto& [ranks, what, place, awaited] : rows) {
    const std::string line = fmt::format("  {:{}}  {:{}}  {:{}}  {}", ranks, widths[0], what,
                                         widths[1], place, widths[2], awaited);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  for (const std::string& note : diagnosis.notes) text += printable(note) + '\n';
  return text;
}

void add_diagnosis(Json& object, const Diagnosis& diagnosis) {
  object["verdict"] = to_string(diagnosis.verdict);
  put_unless_empty(object, "culprits", diagnosis.culprits.to_string());
  object["summary"] = diagnosis.summary;
  if (!diagnosis.notes.empty()) object["notes"] = diagnosis.notes;
  Json& groups = object["groups"] = Json::array();
  for (const WaitGroup& group : diagnosis.groups) {
    Json& entry = groups.emplace_back(group_of(group.ranks));
    put_unless_empty(entry, "call", group.call);
    put_unless_empty(entry, "doing", group.doing);
    put_place(entry, group.place);
    if (group.awaited.size() == 1) put_operation(entry, group.awaited.front());
    for (std::size_t i = 0; group.awaited.size() > 1 && i < group.awaited.size(); ++i) {
      Json& operation = entry["operations"].emplace_back();
      operation["kind"] = to_string(group.awaited[i].kind);
      put_operation(operation, group.awaited[i]);
    }
    put_unless_empty(entry, "waits_for", group.waits_for.to_string());
  }
}

}  // namespace lockstep
