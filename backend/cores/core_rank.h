#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "backend/cores/core_gdb.h"
#include "backend/gdb/stopped_rank.h"
#include "backend/stacks/thread_view.h"

namespace lockstep {

/// One core as the front end sees it: a rank that is stopped for good. It carries out requests one
/// at a time, and goes to gdb when one needs that.
class CoreRank {
 public:
  using OnReply = std::function<void(Reply)>;

  /// `find_gdb` gives the gdb that is to hold this core, alive.
  CoreRank(Rank rank, Rank job_size, std::unique_ptr<CoreImage> image,
           std::function<Result<CoreGdb*>()> find_gdb);

  /// `done` is called exactly once, perhaps at once.
  void handle(const Action& action, OnReply done);

  [[nodiscard]] RankState state() const;
  [[nodiscard]] const CoreImage& image() const { return *image_; }
  /// Of the thread that took the signal, or else of the main thread.
  [[nodiscard]] const Backtrace& trace() const { return stop_.trace; }

 private:
  struct Task {
    Action action;
    OnReply done;
  };

  void advance();
  void perform(const Action& action);
  void finish(Answer answer, std::map<std::string, Variable> variables = {});
  [[nodiscard]] Backtrace walk(const CoreFile::Thread& thread) const;
  [[nodiscard]] ThreadViews threads(bool all) const;
  [[nodiscard]] MessageQueues queues() const;
  void with_gdb(std::function<void(Inferior&)> then);
  void on_gdb_lost(const std::string& cause, bool by_this_core, bool by_another);

  Rank rank_;
  Rank job_size_;
  std::unique_ptr<CoreImage> image_;
  std::shared_ptr<Debuggee> debuggee_;
  std::function<Result<CoreGdb*>()> find_gdb_;
  Stop stop_;
  std::size_t level_ = 0;
  Inferior* inferior_ = nullptr;
  std::optional<Error> no_values_;  // Why gdb is not to be given this core.
  std::deque<Task> tasks_;
  bool task_running_ = false;
  bool advancing_ = false;
};

}  // namespace lockstep
