#pragma once

#include <cstddef>
#include <vector>

#include "client/report/report.h"
#include "client/source_files.h"
#include "common/model/stack_tree.h"

namespace lockstep {

/// A deep stack with one frame in place of its middle, which says how many are left out.
[[nodiscard]] Stack bounded(Stack stack);

/// Bounds each stack and their number, and notes in the event what that leaves out.
void set_stacks(ReportEvent& event, const std::vector<Entry<Stack>>& stacks);

/// The user's frames and the library call that they are in, merged.
[[nodiscard]] StackTree tree_of(const ReportEvent& event);

/// The frames that `first` leads through before its ranks part, `first` included.
[[nodiscard]] std::vector<const StackTree*> unbranched(const StackTree& first);

struct SourceLine {
  int number = 0;
  std::string text;
};

/// The frame's line and up to `margin` on each side. Empty if the file cannot be read.
[[nodiscard]] std::vector<SourceLine> excerpt(SourceFiles& sources, const Frame& frame, int margin);

/// Rank sets of large jobs can run to thousands of characters.
[[nodiscard]] std::string short_ranks(const RankSet& ranks);

}  // namespace lockstep
