#include "common/model/stack_tree.h"

#include <algorithm>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

std::string describe_stop(const RankState& state) {
  switch (state.reason) {
    case StopReason::Breakpoint:
      if (state.breakpoint == 0) return "stopped at a breakpoint set through gdb";
      return fmt::format("stopped at breakpoint {}", state.breakpoint);
    case StopReason::Pause:
      return "paused";
    case StopReason::Signal:
      return "stopped by " + signal_name(state.signal);
    case StopReason::Abort:
      return "stopped by MPI_Abort";
    case StopReason::Exit:
      return fmt::format("exiting with code {}", state.code);
    case StopReason::MpiError:
      return "stopped by a fatal MPI error";
    default:
      return "stopped";
  }
}

}  // namespace

StackTree StackTree::of(const Merged<Answer>& answers) {
  StackTree root;
  // Entries come by lowest rank, so children are created in that order too.
  for (const auto& [ranks, answer] : answers.entries()) {
    const auto* stack = std::get_if<Stack>(&answer);
    if (stack == nullptr) continue;
    StackTree* node = &root;
    node->ranks |= ranks;
    for (auto level = stack->frames.size(); level-- > 0;) {
      const Frame& frame = stack->frames[level];
      const auto child = std::ranges::find(node->children, frame, &StackTree::frame);
      node =
          child != node->children.end() ? &*child : &node->children.emplace_back(StackTree{frame});
      node->ranks |= ranks;
    }
  }
  return root;
}

std::string frame_name(const Frame& frame) {
  if (!frame.function.empty()) return frame.function;
  return frame.module.empty() ? "??" : fmt::format("{}+{:#x}", frame.module, frame.offset);
}

std::string describe(const Frame& frame) {
  if (frame.has_source()) {
    return fmt::format("{} at {}:{}", frame_name(frame), base_name(frame.file), frame.line);
  }
  if (frame.function.empty() || frame.module.empty()) return frame_name(frame);
  return fmt::format("{} in {}", frame.function, frame.module);
}

std::string describe(const RankState& state) {
  if (state.status == Status::Stopped) {
    return fmt::format("{} in {}{}", describe_stop(state), describe(state.place),
                       state.thread > 1 ? fmt::format(" (thread {})", state.thread) : "");
  }
  if (state.status != Status::Exited) return std::string(to_string(state.status));
  if (state.signal != 0) return "ended by " + signal_name(state.signal);
  return fmt::format("exited with code {}", state.code);
}

}  // namespace lockstep
