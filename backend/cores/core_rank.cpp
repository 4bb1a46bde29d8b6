#include "backend/cores/core_rank.h"

#include <algorithm>
#include <utility>

#include "backend/mpi/observer.h"
#include "common/base/overloaded.h"

namespace lockstep {
namespace {

/// gdb's words for these speak of settings and commands that the user does not have.
void explain_refusal(Failure& failure) {
  const auto says = [&failure](std::string_view words) {
    return failure.message.find(words) != std::string::npos;
  };
  if (says("Writing to memory is not allowed") || says("Writing to registers is not allowed")) {
    failure.message = "a core file cannot be changed";
  } else if (says("without a process to debug") || says("The program is not being run") ||
             says("requires the target program to be active")) {
    failure.message = "that would run code, and a core file has no process to run it";
  }
}

}  // namespace

CoreRank::CoreRank(Rank rank, Rank job_size, std::unique_ptr<CoreImage> image,
                   std::function<Result<CoreGdb*>()> find_gdb)
    : rank_(rank), job_size_(job_size), image_(std::move(image)), find_gdb_(std::move(find_gdb)) {
  const CoreFile& core = image_->core();
  debuggee_ =
      std::make_shared<Debuggee>(Memory([this](Address address, std::span<std::byte> into) {
                                   return image_->read(address, into);
                                 }),
                                 AddressSpace(image_->modules(), core.auxiliary_value(AT_ENTRY)));
  const auto& all = core.threads();
  auto shown = std::ranges::find(all, core.signalled_thread(), &CoreFile::Thread::tid);
  if (shown == all.end()) shown = all.begin();
  stop_ = {.reason = core.signal() != 0 ? StopReason::Signal : StopReason::Pause,
           .signal = core.signal(),
           .tid = shown->tid,
           .thread = static_cast<int>(shown - all.begin()) + 1,
           .registers = shown->registers,
           .trace = walk(*shown)};
  level_ = stop_.shown_level();
  if (image_->program() == CoreImage::Program::Missing)
    no_values_ = {"there are no values without the build of the program that dumped this core"};
}

RankState CoreRank::state() const {
  return {.status = Status::Stopped,
          .reason = stop_.reason,
          .place = stop_.trace.frames[stop_.shown_level()].frame,
          .thread = stop_.thread,
          .signal = stop_.signal};
}

void CoreRank::handle(const Action& action, OnReply done) {
  tasks_.push_back({action, std::move(done)});
  advance();
}

void CoreRank::advance() {
  if (std::exchange(advancing_, true)) return;
  while (!task_running_ && !tasks_.empty()) {
    task_running_ = true;
    perform(Action(tasks_.front().action));  // A copy, since the task may finish before it returns.
  }
  advancing_ = false;
}

void CoreRank::perform(const Action& action) {
  const StoppedRank stopped{
      rank_, stop_, level_, [this](auto then) { with_gdb(std::move(then)); },
      [this](Answer answer, auto variables) { finish(std::move(answer), std::move(variables)); }};
  std::visit(
      Overloaded{
          [&](const GetStack&) { finish(stop_.trace.stack(stop_.thread)); },
          [&](const SampleStacks& request) {
            finish(stacks_of(threads(request.threads != SampleStacks::Threads::Main), request));
          },
          [&](const GetQueues&) { finish(queues()); },
          [&](const SelectFrame& request) { stopped.perform(request); },
          [&](const Evaluate& request) { stopped.perform(request); },
          [&](const GetLocals& request) { stopped.perform(request); },
          [&](const Pause&) { finish(Done{}); },
          [&](const AbandonCalls&) { finish(Done{}); },
          [&](const auto&) {
            finish(Failure::rejected("that needs a live process, and this is a core file"));
          },
      },
      action);
}

void CoreRank::finish(Answer answer, std::map<std::string, Variable> variables) {
  if (!std::exchange(task_running_, false)) return;
  if (auto* failure = std::get_if<Failure>(&answer)) explain_refusal(*failure);
  const OnReply done = std::move(tasks_.front().done);
  tasks_.pop_front();
  Reply reply{.variables = std::move(variables)};
  reply.answers.add(RankSet::of(rank_), std::move(answer));
  done(std::move(reply));
  advance();
}

Backtrace CoreRank::walk(const CoreFile::Thread& thread) const {
  Backtrace trace = debuggee_->walk(thread.registers);
  trace.drop_innermost(trace.frames_not_begun);
  return trace;
}

ThreadViews CoreRank::threads(bool all) const {
  ThreadViews views;
  for (const auto& thread : image_->core().threads()) {
    views.push_back({thread.tid, static_cast<int>(views.size()) + 1, walk(thread)});
    if (!all) break;
  }
  return views;
}

MessageQueues CoreRank::queues() const {
  // Memory that cannot be read would pass for an empty queue.
  if (image_->core().truncated()) return {.limitation = "The core is truncated."};
  if (std::ranges::any_of(image_->modules(), [](const LoadedModule& loaded) {
        return loaded.module->owner() == CodeOwner::Mpi && CoreImage::is_stand_in(*loaded.module);
      })) {
    return {.limitation = "The job's MPI library is missing here, or of another build."};
  }
  mpi::Observer observer;
  observer.prepare(*debuggee_);
  return observer.queues(*debuggee_, threads(true), {rank_, job_size_});
}

void CoreRank::with_gdb(std::function<void(Inferior&)> then) {
  if (inferior_ != nullptr) return then(*inferior_);
  const auto gdb = no_values_ ? fail(*no_values_) : find_gdb_();
  if (!gdb) return finish(Failure::rejected(gdb.error().text()));
  (*gdb)->load({*image_, debuggee_, std::bind_front(&CoreRank::on_gdb_lost, this)},
               [this, then = std::move(then)](const Result<Inferior*>& loaded) {
                 if (!loaded) no_values_ = loaded.error();
                 inferior_ = loaded.value_or(nullptr);
                 with_gdb(then);
               });
}

void CoreRank::on_gdb_lost(const std::string& cause, bool by_this_core, bool by_another) {
  inferior_ = nullptr;
  if (by_this_core) no_values_ = {cause + " while it read this core"};
  if (!by_this_core && !by_another) return finish(Failure::rejected(cause + ". Try again."));
  // One bad core must not cost the others their values. It is left out from now on.
  task_running_ = false;
  advance();
}

}  // namespace lockstep
