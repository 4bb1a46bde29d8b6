#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/padb/job_view.h"
#include "cli/padb/rank_lines.h"

namespace lockstep::padb {

/// The variables of one frame, on the ranks that have it at the same distance from the outermost.
struct FrameValues {
  RankSet ranks;
  Frame frame;
  int distance = 0;
  Reply reply;
  std::map<std::string, std::string> types;
};

/// The stack of each rank's stopped thread, with the variables that the settings ask for.
struct StackValues {
  Merged<Stack> stacks;
  std::vector<FrameValues> frames;
  std::vector<Error> problems;

  /// The lines below one frame. For several ranks, each value is followed by those that have it.
  [[nodiscard]] Lines describe(int distance, const RankSet& ranks, const Settings& settings) const;
};

/// `stopped` go to gdb for this. `shown` gives the frames of a stack that are wanted.
[[nodiscard]] StackValues read_stack_values(
    JobView& job, const RankSet& stopped, const Settings& settings,
    const std::function<std::pair<std::size_t, std::size_t>(const Stack&)>& shown);

}  // namespace lockstep::padb
