#pragma once

#include <map>
#include <memory>

#include "client/offline_spec.h"
#include "client/report/report.h"
#include "client/session.h"

namespace lockstep {

/// Fills a report's event with what ranks can tell. Ranks that do not answer in time are noted in
/// the event, which must stay until `done` is called. `done` is called exactly once, from the loop.
class SceneReader {
 public:
  SceneReader(EventLoop& loop, Session& session, const OfflineSpec& spec)
      : loop_(loop), session_(session), spec_(spec) {}

  /// Stands in for the stacks of ranks that are dead.
  void remember(const Merged<Stack>& last_stacks) { last_stacks_.overwrite(last_stacks); }
  [[nodiscard]] const Merged<Stack>& last_stacks() const { return last_stacks_; }

  /// Waits for the ranks to stop, or gives up on those that do not.
  void pause(const RankSet& ranks, Callback done);
  /// Of `event.ranks`, running or not, and of its subjects. It needs no gdb.
  void read_stacks(ReportEvent& event, Callback done);
  /// Locals and `--evaluate`, of those of `event.ranks` that are stopped.
  void read_values(ReportEvent& event, bool with_locals, Callback done);

 private:
  class Questions;
  void ask_values(ReportEvent& event, const Merged<Answer>& stacks, bool with_locals,
                  Callback done);
  void wait_for_stops(const RankSet& ranks, int checks_left, Callback done);
  [[nodiscard]] RankSet stopped(const RankSet& ranks) const;

  EventLoop& loop_;
  Session& session_;
  const OfflineSpec& spec_;
  Merged<Stack> last_stacks_;
  Timer pause_timer_{loop_};
};

}  // namespace lockstep
