// What a rank does as it passes a breakpoint, and what else it does differently when unattended.

#include <algorithm>
#include <utility>

#include "backend/arch/entry_arguments.h"
#include "backend/custody/open_mpi_error.h"
#include "backend/daemon/rank_controller.h"
#include "backend/gdb/fortran_names.h"
#include "backend/gdb/inspection.h"

namespace lockstep {
namespace {

/// Inlining puts several functions and lines at one address. gdb has said which line it means.
Frame place_of(AddressSpace& space, const mi::Value& shown) {
  const Site* site = space.site_at(shown["addr"].number());
  if (site == nullptr) return {};
  const int line = static_cast<int>(shown["line"].number());
  const auto same = std::ranges::find(site->frames, line, &Frame::line);
  Frame place = same != site->frames.end() ? *same : site->frames.front();
  if (place.has_source() && line > 0) place.line = line;
  return place;
}

}  // namespace

bool RankController::on_visit(int id, const Inferior::Thread& thread) {
  const auto found = breakpoints_.find(id);
  if (found == breakpoints_.end()) return true;
  SetBreakpoint& spec = found->second.spec;
  const std::uint64_t visit = ++found->second.visits;
  if (!spec.visits.includes(visit)) return false;
  const bool is_last = spec.visits.ends_at(visit);
  if (!spec.traces) {
    spec.temporary = spec.temporary || is_last;
    return true;
  }
  trace(spec, visit, thread);
  if (is_last) {
    breakpoints_.erase(found);
    auto& set = seat_->engine.breakpoints();
    set.change(seat_->inferior, id, ChangeBreakpoint::Change::Delete);
    set.when_in_effect(seat_->inferior, [] {});
  }
  return false;
}

void RankController::trace(const SetBreakpoint& spec, std::uint64_t visit,
                           const Inferior::Thread& thread) {
  const auto hit = std::make_shared<TraceHit>(
      TraceHit{spec.id, visit, place_of(debuggee_->space, thread.frame), RankSet::of(rank_)});
  const auto emit_if_whole = [this, hit, count = spec.expressions.size()] {
    if (hit->values.size() == count) node_.emit({.hits = {std::move(*hit)}});
  };
  if (spec.expressions.empty()) emit_if_whole();
  for (const auto& expression : spec.expressions) {
    const Evaluate request{.text = expression};
    evaluate_at_once(seat_->inferior, thread, hit->place,
                     is_fortran_file(hit->place.file) ? protect_fortran_names(request) : request,
                     [hit, emit_if_whole](Answer value) {
                       hit->values.emplace_back().add(hit->ranks, std::move(value));
                       emit_if_whole();
                     });
  }
}

void RankController::watch_unattended_under_gdb(Callback then) {
  if (!node_.settings.unattended || std::exchange(seat_->watches_ending, true)) return then();
  // gdb does not tell us where a rank dies, and this is how a scheduler ends one.
  seat_->inferior.send(console_command("", "handle SIGTERM stop"));
  const auto exit = debuggee_->exit_function();
  if (!exit) return then();
  seat_->engine.breakpoints().add(seat_->inferior,
                                  {.id = BreakpointSet::kExit,
                                   .location = fmt::format("*{:#x}", *exit),
                                   .condition = std::string(arch::kGdbIntArguments[0])},
                                  [then = std::move(then)](const Result<Frame>&) { then(); });
}

RankState RankController::state_at_stop() {
  if (is_unattended() && stop_.reason == StopReason::MpiError) {
    // What the call would have returned.
    notify({Notice::Kind::ReturnValue, open_mpi_error(*debuggee_, stop_.registers)});
  }
  RankState state{Status::Stopped, stop_.reason,     stop_.trace.frames[level_].frame,
                  stop_.thread,    stop_.breakpoint, stop_.signal,
                  stop_.code};
  const auto cause =
      state.crashed() ? debuggee_->handled.behind(stop_.trace, debuggee_->space) : std::nullopt;
  if (!cause) return state;
  Backtrace interrupted = stop_.trace;
  interrupted.drop_innermost(cause->level);
  hidden_frames_ = cause->level;
  level_ = hidden_frames_ + interrupted.user_level();
  return {.status = Status::Stopped,
          .reason = StopReason::Signal,
          .place = stop_.trace.frames[level_].frame,
          .thread = stop_.thread,
          .signal = cause->signal};
}

void RankController::on_last_stack(const Backtrace& trace, int thread) {
  Events events;
  events.last_stacks.add(RankSet::of(rank_), trace.stack(thread));
  node_.emit(std::move(events));
}

}  // namespace lockstep
