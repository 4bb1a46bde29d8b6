#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "client/commands/outcome.h"
#include "client/commands/stop_feed.h"
#include "client/commands/waiter.h"
#include "client/hangs/hang_finder.h"
#include "client/session.h"

namespace lockstep {

/// Ends a command. Its handler calls this exactly once, at once or later.
using Finish = std::function<void(Outcome)>;

struct Display {
  Evaluate question;
  RankSet ranks;
};

/// The lines that `list` showed last, so that the next one can go on from there.
struct ListPosition {
  std::string file;
  int first = 0;
  int last = 0;
};

/// What command handlers work with and what they remember. The interpreter owns all of it.
struct Context {
  Session& session;
  SourceFiles& sources;
  StopFeed& stops;
  Waiter& waiter;
  HangFinder& hangs;
  /// Runs a file of commands, as `source` does.
  std::function<void(const std::string& path, Finish)> run_file;

  WaitLimit wait_limit;
  std::map<int, Display> displays;
  int last_display = 0;
  RankSet undisplayed;  ///< Ranks that stopped since the displays were last evaluated.
  std::optional<ListPosition> listed;
  RankSet resumed;  ///< The ranks that the command in progress runs or waits for.
  bool interrupted = false;
  bool quit = false;
};

/// Evaluates the displays on the ranks that have newly stopped. Calls `done` at once if there is
/// nothing to evaluate.
void evaluate_displays(Context& context, std::function<void(Displays)> done);

}  // namespace lockstep
