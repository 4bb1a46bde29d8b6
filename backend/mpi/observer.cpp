#include "backend/mpi/observer.h"

#include <algorithm>

#include "backend/queues/queue_library.h"

namespace lockstep::mpi {
namespace {

using namespace std::chrono_literals;
using Progress = Activity::Progress;
using Outside = Activity::Outside;
using Wait = proc::ThreadUsage::Wait;

constexpr auto kTimeToPoll = 200us;
constexpr auto kLeastWork = 2ms;
constexpr std::uint64_t kIoOfWaiting = 16384;  // Wake-ups through pipes.
// Being paused and resumed gives a sleeping thread this many turns on a core.
constexpr std::uint64_t kTurnsOfALook = 2;

/// The calls that a loop makes while it waits, which return whether or not anything has happened.
bool is_poll(std::string_view call) {
  return call.starts_with("MPI_Test") || call == "MPI_Iprobe" || call == "MPI_Improbe" ||
         call == "MPI_Request_get_status" || call == "MPI_Win_test" || call == "MPI_Parrived";
}

/// Those that involve no other rank.
bool is_local(std::string_view call) {
  return call == "MPI_Wtime" || call == "MPI_Comm_rank" || call == "MPI_Comm_size";
}

/// In memcpy, whose variants have no names, or having the kernel do the same.
bool is_copying(const ThreadView& view, const proc::ThreadUsage& usage) {
  const Frame& frame = view.trace.frames.front().frame;
  return usage.wait == Wait::Copying ||
         (!usage.in_system_call && frame.module.starts_with("libc.") &&
          (frame.function.empty() || frame.function.find("mem") != std::string::npos));
}

/// An OpenMP thread spins for a while before it sleeps, at a barrier or on a lock.
bool waits_in_openmp(const Backtrace& trace) {
  const auto outside_libc = std::ranges::find_if(trace.frames, [](const WalkedFrame& walked) {
    return !walked.frame.module.starts_with("libc.") &&
           !walked.frame.module.starts_with("libpthread");
  });
  if (outside_libc == trace.frames.end()) return false;
  const std::string& module = outside_libc->frame.module;
  return module.starts_with("libgomp") || module.starts_with("libomp") ||
         module.starts_with("libiomp");
}

Outside outside_for(Wait wait) {
  switch (wait) {
    case Wait::Lock:
      return Outside::OnLock;
    case Wait::Time:
    case Wait::Child:
      return Outside::Sleeping;
    case Wait::Io:
      return Outside::InIo;
    default:
      return Outside::Computing;
  }
}

}  // namespace

void Observer::prepare(Debuggee& debuggee) {
  if (!library_) library_ = Library::find(debuggee);
}

MessageQueues Observer::queues(Debuggee& debuggee, const ThreadViews& threads,
                               RankIdentity identity) const {
  if (!library_) return {.limitation = "The program has not loaded an MPI."};
  return mqs::with_queue_library(queues_in(gather_evidence(debuggee, *library_, threads, identity)),
                                 debuggee, *library_, identity);
}

Activity Observer::observe(Debuggee& debuggee, const ThreadViews& threads, RankIdentity identity,
                           bool is_suspended) {
  Evidence evidence =
      library_ ? gather_evidence(debuggee, *library_, threads, identity) : Evidence{};
  Look now{std::chrono::steady_clock::now(), evidence.fingerprint};
  Activity activity{.finalized = evidence.finalized,
                    .evidence = evidence.source,
                    .limitation = std::move(evidence.limitation),
                    .pending = std::move(evidence.pending),
                    .recent_sends = std::move(evidence.recent_sends)};
  for (const ThreadView& view : threads) {
    // A library's own threads, such as MPI's and CUDA's, cannot end a wait.
    if (view.number > 1 && !view.trace.truncated && !view.trace.has_frame_of(CodeOwner::User))
      continue;
    Thread& thread = now.threads[view.tid];
    thread.usage = proc::thread_usage(debuggee.pid(), view.tid);
    const auto seen = std::ranges::find(evidence.calls, view.tid, &Evidence::Call::tid);
    const std::string_view call =
        seen != evidence.calls.end() ? seen->call.name : std::string_view();
    now.polls = now.polls || is_poll(call);
    if (call.empty() || is_poll(call) || is_local(call)) {
      add_outside(view, now, activity);
      continue;
    }
    thread.is_waiting_in_mpi = true;
    thread.return_address = seen->return_address;
    // It is called only once, and waits for nothing that is listed.
    thread.is_covered = seen->is_covered || call == "MPI_Finalize" || call.starts_with("MPI_Init");
    thread.is_copying = is_copying(view, thread.usage);
    activity.calls.push_back(std::move(seen->call));
  }
  if (!activity.calls.empty()) {
    activity.place = activity.calls.front().place;
    // Nothing that the other threads do can then end the wait.
    if (activity.outside <= Outside::OnLock || evidence.is_multithreaded == false)
      activity.outside = Outside::Nothing;
  }
  activity.polls = now.polls || (last_ && last_->polls && activity.calls.empty());
  activity.progress = progress(now);
  if (is_suspended) {
    activity.outside = Outside::Suspended;
    activity.progress = Progress::Unknown;
    last_.reset();
    return activity;
  }
  last_.reset();  // Frees the debug registers first.
  for (auto& [tid, thread] : now.threads) {
    if (thread.is_waiting_in_mpi && !thread.is_covered && thread.return_address != 0)
      thread.watch = ReturnWatch(tid, thread.return_address);
  }
  last_ = std::move(now);
  return activity;
}

void Observer::add_outside(const ThreadView& view, const Look& now, Activity& activity) const {
  const proc::ThreadUsage& usage = now.threads.at(view.tid).usage;
  const bool is_parked = waits_in_openmp(view.trace);
  Outside doing = is_parked ? Outside::OnLock : outside_for(usage.wait);
  if (last_ && last_->threads.contains(view.tid)) {
    const proc::ThreadUsage& before = last_->threads.at(view.tid).usage;
    const auto ran = usage.running - before.running;
    const auto elapsed = now.time - last_->time;
    const bool did_io = usage.io_bytes != before.io_bytes;
    const bool worked = !is_parked && (did_io || ran > std::max<std::chrono::nanoseconds>(
                                                           kLeastWork, elapsed / 100));
    // What a child process does is out of sight.
    activity.did_work = activity.did_work || worked || usage.wait == Wait::Child;
    if (did_io && doing != Outside::Sleeping) doing = Outside::InIo;
    // It is caught in a wait, but has been busy.
    if (worked && (doing == Outside::OnLock || (!did_io && ran > elapsed / 2)))
      doing = Outside::Computing;
  } else {
    activity.did_work = true;  // For all that we know.
  }
  if (doing <= activity.outside) return;
  activity.outside = doing;
  activity.place = view.trace.frames[view.trace.user_level()].frame;
}

Progress Observer::progress(const Thread& before, const Thread& now,
                            std::chrono::nanoseconds elapsed) const {
  const auto returned = before.watch.was_reached();
  if (!before.is_waiting_in_mpi) {
    // It may have made calls that we did not see, unless they are counted or it never woke.
    const bool unseen = !last_->fingerprint && now.usage.turns - before.usage.turns > kTurnsOfALook;
    return now.is_waiting_in_mpi || unseen ? Progress::Unknown : Progress::None;
  }
  if (returned == true || !now.is_waiting_in_mpi || now.return_address != before.return_address)
    return Progress::Completing;
  if ((now.is_copying && before.is_copying) ||
      now.usage.io_bytes - before.usage.io_bytes > kIoOfWaiting)
    return Progress::MovingData;
  // A loop that waits calls on the C library too, so one such sighting settles nothing.
  if (now.is_copying && !now.is_covered) return Progress::Unknown;
  const bool had_chance = now.usage.running - before.usage.running >= kTimeToPoll ||
                          now.usage.waiting_for_core - before.usage.waiting_for_core < elapsed / 4;
  const bool is_certain = returned == false || (before.is_covered && now.is_covered);
  return is_certain && had_chance ? Progress::None : Progress::Unknown;
}

Progress Observer::progress(const Look& now) const {
  if (!last_) return Progress::Unknown;
  if (now.fingerprint && last_->fingerprint && now.fingerprint != last_->fingerprint)
    return Progress::Completing;
  const bool any_waits = std::ranges::any_of(
      now.threads, [](const auto& entry) { return entry.second.is_waiting_in_mpi; });
  Progress most = Progress::None;
  bool any_unknown = false;
  for (const auto& [tid, thread] : now.threads) {
    const auto before = last_->threads.find(tid);
    const Progress own = before != last_->threads.end()
                             ? progress(before->second, thread, now.time - last_->time)
                             : Progress::Unknown;
    most = std::max(most, own);
    // Beside a thread that waits in MPI, the others count through `Activity::outside`.
    any_unknown =
        any_unknown || (own == Progress::Unknown && (thread.is_waiting_in_mpi || !any_waits));
  }
  return most == Progress::None && any_unknown ? Progress::Unknown : most;
}

}  // namespace lockstep::mpi
