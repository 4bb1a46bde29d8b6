#include "client/report/report_stacks.h"

#include <algorithm>
#include <utility>

#include "client/commands/stack_text.h"

namespace lockstep {

Stack bounded(Stack stack) {
  constexpr std::ptrdiff_t kInnermost = 32;
  constexpr std::ptrdiff_t kOutermost = 16;
  auto& frames = stack.frames;
  const auto excess = std::ssize(frames) - kInnermost - kOutermost;
  if (excess < 2) return stack;
  frames.erase(frames.begin() + kInnermost + 1, frames.end() - kOutermost);
  frames[kInnermost] = {.function = fmt::format("({} frames left out)", excess)};
  return stack;
}

void set_stacks(ReportEvent& event, const std::vector<Entry<Stack>>& stacks) {
  constexpr std::size_t kMostStacks = 256;
  Merged<Stack> merged;
  for (const auto& [ranks, stack] : stacks) merged.add(ranks, bounded(stack));
  event.stacks = merged.entries();
  if (event.stacks.size() <= kMostStacks) return;
  RankSet dropped;
  for (; event.stacks.size() > kMostStacks; event.stacks.pop_back())
    dropped |= event.stacks.back().ranks;
  event.unseen.add(dropped - event.unseen.ranks(),
                   fmt::format("left out, after {} different stacks", kMostStacks));
}

StackTree tree_of(const ReportEvent& event) {
  Merged<Answer> shown;
  for (auto [ranks, stack] : event.stacks) {
    trim_libraries(stack.frames);
    if (stack.truncated) stack.frames.push_back({.function = "(outer frames are missing)"});
    shown.add(ranks, std::move(stack));
  }
  return StackTree::of(shown);
}

std::vector<const StackTree*> unbranched(const StackTree& first) {
  std::vector chain{&first};
  while (chain.back()->children.size() == 1 && chain.back()->children.front().ranks == first.ranks)
    chain.push_back(&chain.back()->children.front());
  return chain;
}

std::vector<SourceLine> excerpt(SourceFiles& sources, const Frame& frame, int margin) {
  constexpr std::size_t kLongestLine = 200;
  if (!frame.has_source()) return {};
  const auto source = sources.read(frame.file);
  if (!source || std::ssize((*source)->lines) < frame.line) return {};
  const auto& lines = (*source)->lines;
  const int last = std::min(frame.line + margin, static_cast<int>(lines.size()));
  std::vector<SourceLine> shown;
  for (int number = std::max(1, frame.line - margin); number <= last; ++number)
    shown.push_back({number, abridged(lines[number - 1], kLongestLine)});
  return shown;
}

std::string short_ranks(const RankSet& ranks) {
  constexpr std::size_t kLongest = 48;
  std::string text = ranks.to_string();
  if (text.size() <= kLongest) return text;
  return fmt::format("{},... {} ranks", text.substr(0, text.rfind(',', kLongest / 2)),
                     ranks.size());
}

}  // namespace lockstep
