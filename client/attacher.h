#pragma once

#include <sys/types.h>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "common/io/pipe.h"
#include "common/model/events.h"
#include "launchers/job.h"

namespace lockstep {

/// Finds a running job, and brings a daemon to each node that has ranks that are wanted. The
/// daemons report their ranks through the tree. For ranks that no daemon comes to ask for, this
/// class reports `Lost` and why.
class Attacher {
 public:
  struct Selection {
    Rank job_size = 0;
    RankSet ranks;
  };

  Attacher(EventLoop& loop, AttachTarget target, DaemonProgram daemon,
           std::function<void(Events)> on_events);
  /// Cancels a search, and waits for it to end.
  ~Attacher();
  Attacher(const Attacher&) = delete;
  Attacher& operator=(const Attacher&) = delete;

  /// `wanted` is empty for every rank. `found` comes from the loop, before any event about these
  /// ranks. One call at a time.
  void attach(RankSet wanted, std::function<void(Result<Selection>)> found);
  /// The ranks for a daemon that has come from `host`. Each is given out once.
  [[nodiscard]] ProcessTable claim(const std::string& host);
  /// The tree has heard of these ranks, and answers for them from here on.
  void announced(const RankSet& ranks) { unannounced_ -= ranks; }
  /// For when the daemons have left. Calls back, perhaps at once, when their commands have too.
  void close(Callback closed);

 private:
  /// A running ssh, srun or the like.
  struct Runner {
    pid_t pid = 0;
    std::vector<std::string> hosts;
    std::string name;
    std::string messages;
    std::optional<PipeReader> output;
  };
  struct Found {
    Selection selection;
    std::vector<DaemonCommand> commands;
  };

  Result<Found> search(const RankSet& wanted);
  void start_daemons(const Found& found);
  Result<> run(const DaemonCommand& command);
  void reap();
  void give_up_on(const std::vector<std::string>& hosts, const std::string& cause);
  void lose(const RankSet& ranks, const Error& why, bool vanished = false);

  EventLoop& loop_;
  AttachTarget target_;
  DaemonProgram daemon_;
  std::function<void(Events)> on_events_;
  SearchContext context_;
  std::unique_ptr<Job> job_;                        // The search thread's while it runs.
  std::vector<std::unique_ptr<Job>> earlier_jobs_;  // A manager may end its daemons with its job.
  std::thread searcher_;
  std::map<std::string, std::vector<RankProcess>> unclaimed_;
  RankSet unannounced_;
  Rank size_ = 0;
  bool may_be_wrappers_ = true;
  std::list<Runner> runners_;
  Callback closed_;
  SignalWatch child_watch_;
  Timer deadline_;
};

}  // namespace lockstep
