#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>

#include "backend/daemon/guardian.h"
#include "backend/daemon/rank_controller.h"
#include "common/tree/branch.h"
#include "common/tree/uplink.h"

namespace lockstep {

/// One node's part of a run: a node of the tree, and the holder of some ranks. When its parent says
/// goodbye or is lost, it kills the ranks that were launched or detaches from those that it
/// attached to or that are unattended, ends its gdbs, and stops the loop.
class Daemon {
 public:
  /// For a launched job. `listener` is the socket on which the starters wait.
  Daemon(EventLoop& loop, Ticket ticket, UniqueFd listener, Guardian* guardian = nullptr);
  /// For a running job: it asks the front end for the ranks of `host`.
  Daemon(EventLoop& loop, Ticket ticket, std::string host, Guardian& guardian);

  void start();

 private:
  struct Visitor {
    UniqueFd socket;
    pid_t pid = 0;
    std::optional<Rank> rank;  // Set once it has said hello.
    std::optional<FdWatch> watch;
  };

  void on_joined(RunSettings settings, const ProcessTable& table);
  RankController& add_rank(Rank rank, pid_t pid, UniqueFd out, UniqueFd err);
  void attach(const ProcessTable& table);
  void on_child_events(Events events);
  void accept_starter();
  bool hear(Visitor& visitor);
  void on_request(std::uint64_t id, const Request& request);
  void emit(Events events);
  void tell_guardian(const RankSet& ranks, const RankState& state);
  void fail_start(Rank rank, const Error& error);
  void set_congested(bool congested);
  void shut_down(const Result<>& reason);
  void leave_when_ranks_are_gone();
  void leave();

  EventLoop& loop_;
  Ticket ticket_;
  UniqueFd listener_;
  std::string host_;
  Guardian* guardian_ = nullptr;  // Only for a job that must outlive us.
  RunSettings settings_;
  Reaper reaper_;
  ModuleCache modules_;
  Turnstile turnstile_{loop_};
  Branch branch_;
  std::optional<Uplink> uplink_;
  std::optional<Pool> pool_;
  std::optional<NodeServices> services_;
  std::map<Rank, std::unique_ptr<RankController>> ranks_;
  RankSet own_ranks_;
  RankSet busy_ranks_;  // Of the whole subtree: those that are starting or running.
  std::list<Visitor> visitors_;
  std::optional<FdWatch> listener_watch_;
  std::list<SignalWatch> terminations_;
  Timer deadline_;
  bool shutting_down_ = false;
  bool leaving_ = false;
};

}  // namespace lockstep
