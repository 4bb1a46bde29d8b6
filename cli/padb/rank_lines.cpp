#include "cli/padb/rank_lines.h"

#include <algorithm>
#include <map>

#include "client/commands/terminal_text.h"
#include "client/text_lines.h"
#include "common/base/text.h"

namespace lockstep::padb {
namespace {

constexpr std::string_view kRule = "----------------";
constexpr std::string_view kBranchRule = "-----------------";

/// A line break in a name would pass for another rank's line.
void add_line(std::string& text, std::string_view prefix, std::string_view line) {
  text += prefix;
  for (const char c : printable(line)) text += c == '\n' ? "\\n" : std::string(1, c);
  text += '\n';
}

void add_block(std::string& text, const std::string& heading, const Lines& lines) {
  text += fmt::format("{0}\n{1}\n{0}\n", kRule, heading);
  for (const auto& line : lines) add_line(text, "", line);
}

/// The ranks that have the same lines up to some depth.
struct Branch {
  std::vector<const Entry<Lines>*> members;
  RankSet ranks;
  std::size_t depth = 0;
  bool headed = true;
};

/// By their next line, and by lowest rank.
std::vector<Branch> divide(const Branch& parent, std::size_t depth) {
  std::vector<Branch> branches;
  std::map<std::string_view, std::size_t> positions;
  for (const auto* member : parent.members) {
    if (member->value.size() <= depth) continue;
    const auto position = positions.try_emplace(member->value[depth], branches.size()).first;
    if (position->second == branches.size()) branches.push_back({.depth = depth});
    branches[position->second].members.push_back(member);
    branches[position->second].ranks |= member->ranks;
  }
  for (auto& branch : branches) branch.headed = branch.ranks != parent.ranks;
  return branches;
}

}  // namespace

std::string lines_text(const Merged<Lines>& lines, Form form) {
  std::string text;
  if (form == Form::Compress) {
    for (const auto& [ranks, block] : lines.entries())
      add_block(text, fmt::format("[{}]", ranks.to_string()), block);
    return text;
  }
  std::map<Rank, const Lines*> by_rank;
  for (const auto& [block, ranks] : lines.by_value()) {
    for (const Rank rank : ranks.to_vector()) by_rank.emplace(rank, &block);
  }
  for (const auto& [rank, block] : by_rank) {
    if (form == Form::CompressLong) {
      add_block(text, std::to_string(rank), *block);
    } else {
      for (const auto& line : *block) add_line(text, fmt::format("{}:", rank), line);
    }
  }
  return text;
}

std::string tree_text(const Merged<Lines>& lines, const Details& details) {
  const auto entries = lines.entries();
  Branch root;
  for (const auto& entry : entries) root.members.push_back(&entry);
  std::vector<Branch> waiting;  // The next one to print is last.
  const auto push = [&waiting](std::vector<Branch> branches) {
    std::move(branches.rbegin(), branches.rend(), std::back_inserter(waiting));
  };
  push(divide(root, 0));
  std::string text;
  while (!waiting.empty()) {
    const Branch branch = std::move(waiting.back());
    waiting.pop_back();
    const std::string indent(2 * branch.depth, ' ');
    if (branch.headed) {
      text += fmt::format("{0}{1}\n{0}[{2}] ({3} processes)\n{0}{1}\n", indent, kBranchRule,
                          branch.ranks.to_string(), branch.ranks.size());
    }
    add_line(text, indent, branch.members.front()->value[branch.depth]);
    for (const auto& line : details ? details(branch.depth, branch.ranks) : Lines())
      add_line(text, indent + "  ", line);
    push(divide(branch, branch.depth + 1));
  }
  return text;
}

Merged<Lines> parse_plain_text(std::string_view text, const std::string& file,
                               std::vector<Error>& problems) {
  std::map<Rank, Lines> by_rank;
  int number = 0;
  int first_bad = 0;
  int bad = 0;
  for (const std::string& padded : lines_of(text)) {
    ++number;
    const auto line = trim(padded);
    if (line.empty()) continue;
    const auto colon = line.find(':');
    const auto rank = parse_integer<Rank>(line.substr(0, colon)).value_or(kRankLimit);
    if (colon != std::string_view::npos && rank < kRankLimit) {
      by_rank[rank].emplace_back(line.substr(colon + 1));
    } else if (++bad == 1) {
      first_bad = number;
    }
  }
  constexpr const char* kRemedy = "Give it what padb prints without -t, -c or -C.";
  if (bad > 0) {
    problems.push_back({fmt::format("{}:{}: this line{} does not begin with RANK:", file, first_bad,
                                    bad > 1 ? fmt::format(", like {} more,", bad - 1) : ""),
                        kRemedy});
  } else if (by_rank.empty()) {
    problems.push_back({file + " is empty", kRemedy});
  }
  Merged<Lines> lines;
  for (auto& [rank, block] : by_rank) lines.add(RankSet::of(rank), std::move(block));
  return lines;
}

}  // namespace lockstep::padb
