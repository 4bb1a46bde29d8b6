// Requests that look at a rank's threads whether it is stopped or running, and leave it as it was.
#include <algorithm>
#include <utility>

#include "backend/daemon/rank_controller.h"
#include "backend/gdb/inspection.h"
#include "backend/process/proc_files.h"
#include "backend/process/process_facts.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kTimeToStop{2};

}  // namespace

void RankController::look(bool all_threads, OnThreads then) {
  if (state_.status == Status::Starting) return finish(Failure::unavailable(state_.status));
  const pid_t only = all_threads ? 0 : debuggee_->pid();
  if (state_.status == Status::Stopped) return look_while_held(only, std::move(then));
  if (stepping_ && seat_ != nullptr) {
    sample_.emplace(node_.loop, seat_->inferior, only, std::move(then));
    return;
  }
  node_.turnstile.enter([this, only, then = std::move(then), task = tasks_begun_](auto pass) {
    if (!task_running_ || task != tasks_begun_) return;  // The rank has ended meanwhile.
    pass_ = std::move(pass);
    // A thread that waits for a disk or a file server cannot be stopped, but /proc has its place.
    look_deadline_.start(kTimeToStop, [this, only, then] {
      on_held_ = [this] { run_on_if_held(); };
      then(debuggee_->resting_threads(only));
    });
    hold([this, only, then] {
      look_deadline_.cancel();
      look_while_held(only, then);
    });
  });
}

void RankController::look_while_held(pid_t only, OnThreads then) {
  const auto views = std::make_shared<ThreadViews>();
  if (only == stop_.tid) return then({{stop_.tid, stop_.thread, stop_.trace}});
  if (!in_custody_) return look_through_gdb(views, 0, only, std::move(then));
  int number = 0;
  for (const pid_t tid : custody_.threads()) {
    ++number;
    if (only != 0 && number > 1) break;
    const auto registers = tid != stop_.tid ? arch::read_registers(tid) : std::nullopt;
    if (tid == stop_.tid) views->push_back({tid, number, stop_.trace});
    if (!registers) continue;
    Backtrace& trace = views->emplace_back(tid, number, debuggee_->walk(*registers)).trace;
    trace.drop_innermost(trace.frames_not_begun);
  }
  then(std::move(*views));
}

void RankController::look_through_gdb(const std::shared_ptr<ThreadViews>& views, std::size_t next,
                                      pid_t only, OnThreads then) {
  const auto& threads = seat_->inferior.threads;
  if (next >= threads.size() || (only != 0 && next > 0)) return then(std::move(*views));
  const auto add = [this, views, next, only, then = std::move(then)](const Stop& stop) {
    views->push_back({stop.tid, stop.thread, stop.trace});
    look_through_gdb(views, next + 1, only, then);
  };
  if (threads[next].tid == stop_.tid) return add(stop_);
  capture_stack(seat_->inferior, threads[next].id, std::nullopt, add);
}

void RankController::perform(const SampleStacks& request) {
  using Threads = SampleStacks::Threads;
  look(request.threads != Threads::Main,
       [this, request](const ThreadViews& threads) { finish(stacks_of(threads, request)); });
}

void RankController::perform(const GetMpiCall& /*request*/) {
  if (state_.status != Status::Running) return finish(Failure::unavailable(state_.status));
  if (in_custody_) return hold([this] { finish(Text{stop_.trace.mpi_call()}); });
  sample_.emplace(node_.loop, seat_->inferior, seat_->run.followed_thread(),
                  [this](const ThreadViews& threads) {
                    finish(Text{threads.empty() ? "" : threads.front().trace.mpi_call()});
                  });
}

void RankController::perform(const Observe& request) {
  if (request.last) {
    observer_.forget();
    return finish(Done{});
  }
  if (debuggee_) observer_.prepare(*debuggee_);
  look(true, [this](const ThreadViews& threads) {
    const bool is_suspended =
        state_.status == Status::Stopped || (node_.settings.look_only && debuggee_->suspended);
    finish(observer_.observe(*debuggee_, threads, {rank_, node_.job_size}, is_suspended));
  });
}

void RankController::perform(const GetQueues& /*request*/) {
  if (debuggee_) observer_.prepare(*debuggee_);
  look(true, [this](const ThreadViews& threads) {
    finish(observer_.queues(*debuggee_, threads, {rank_, node_.job_size}));
  });
}

void RankController::perform(const GetProcessFacts& request) {
  if (!debuggee_) return finish(Failure::unavailable(state_.status));
  ProcessFacts facts = read_process_facts(debuggee_->pid(), request);
  if (facts.fields.empty()) return finish(Failure::unavailable(Status::Exited));
  finish(std::move(facts));
}

}  // namespace lockstep
