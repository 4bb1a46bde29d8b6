#include "client/commands/stack_text.h"

#include <algorithm>

#include "common/model/stack_tree.h"

namespace lockstep {
namespace {

bool is_users(const Frame& frame) { return frame.owner == CodeOwner::User; }

struct TreeWriter {
  Palette palette;
  Merged<int> outermost_numbers;
  std::string text;

  [[nodiscard]] std::string number(const RankSet& ranks, int depth) const {
    const auto numbers = outermost_numbers.restricted_to(ranks);
    if (numbers.size() != 1) return {};
    return palette.faint(fmt::format("  #{}", numbers.by_value().begin()->first - depth));
  }

  /// Writes `first` and the frames below it that have the same ranks, then the branches.
  void write_branch(const StackTree& first, std::size_t margin, int depth) {
    constexpr std::size_t kWidestTag = 16;
    const std::string tag = "[" + first.ranks.to_string() + "]";
    const bool own_line = tag.size() > kWidestTag;
    const std::size_t indent = margin + (own_line ? 4 : tag.size() + 1);
    text += std::string(margin, ' ') + palette.ranks(tag) + " ";
    if (own_line) text += fmt::format("({} ranks)\n{:{}}", first.ranks.size(), "", indent);

    const StackTree* node = &first;
    for (;; ++depth) {
      const std::string name = printable(describe(node->frame));
      text +=
          (is_users(node->frame) ? name : palette.faint(name)) + number(node->ranks, depth) + "\n";
      if (node->children.size() != 1 || node->children.front().ranks != node->ranks) break;
      node = &node->children.front();
      text += std::string(indent, ' ');
    }
    for (const auto& child : node->children) write_branch(child, indent, depth + 1);
  }
};

}  // namespace

int trim_libraries(std::vector<Frame>& frames) {
  if (std::ranges::none_of(frames, is_users)) return static_cast<int>(frames.size()) - 1;
  while (!is_users(frames.back())) frames.pop_back();
  const int outermost = static_cast<int>(frames.size()) - 1;
  const auto innermost_users = std::ranges::find_if(frames, is_users);
  if (innermost_users != frames.begin()) frames.erase(frames.begin(), innermost_users - 1);
  return outermost;
}

std::string stack_text(const Stacks& stacks, Palette palette) {
  TreeWriter writer{palette};
  Merged<Answer> shown;
  Merged<std::string> notes;
  for (const auto& [answer, ranks] : stacks.answers.by_value()) {
    if (!std::holds_alternative<Stack>(answer)) continue;
    Stack stack = std::get<Stack>(answer);
    writer.outermost_numbers.add(ranks, stacks.library_frames
                                            ? static_cast<int>(stack.frames.size()) - 1
                                            : trim_libraries(stack.frames));
    std::string note = stack.thread > 1 ? fmt::format(" This is thread {}.", stack.thread) : "";
    if (stack.truncated || stack.frames.empty()) note += " The outer frames are missing.";
    if (!note.empty()) notes.add(ranks, note);
    shown.add(ranks, std::move(stack));
  }
  for (const auto& branch : StackTree::of(shown).children) writer.write_branch(branch, 0, 0);
  for (const auto& [ranks, note] : notes.entries()) {
    writer.text += palette.ranks("[" + ranks.to_string() + "]") + note + "\n";
  }
  return writer.text;
}

}  // namespace lockstep
