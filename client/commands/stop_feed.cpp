#include "client/commands/stop_feed.h"

#include <utility>

namespace lockstep {
namespace {

using namespace std::chrono_literals;

constexpr auto kQuiet = 200ms;
/// A steady trickle of stops is still shown this often.
constexpr auto kLongestHold = 2s;

bool is_routine(const RankState& state) {
  return !state.crashed() &&
         (state.status != Status::Stopped || state.reason != StopReason::Breakpoint);
}

}  // namespace

StopFeed::StopFeed(EventLoop& loop, const Session& session, Presenter& presenter, Callback on_quiet)
    : session_(session),
      presenter_(presenter),
      on_quiet_(std::move(on_quiet)),
      timer_(loop),
      hit_timer_(loop) {}

void StopFeed::add(const Merged<RankState>& changed) {
  const RankSet ranks = changed.ranks();
  if (held_back_.ranks().intersects(ranks)) flush();
  announced_ -= ranks;

  Merged<RankState> stops = changed.restricted_to(
      changed.ranks_where([](const RankState& state) { return state.status != Status::Running; }));
  if (stops.empty()) return;
  const auto now = std::chrono::steady_clock::now();
  if (held_back_.empty()) held_since_ = now;
  held_back_.merge(std::move(stops));
  if (now - held_since_ > kLongestHold) return;
  timer_.start(kQuiet, [this] {
    flush();
    on_quiet_();
  });
}

void StopFeed::add_return_value(const RankSet& ranks, const std::string& value) {
  returned_.erase(ranks);
  returned_.add(ranks, value);
}

void StopFeed::add_hit(const TraceHit& hit) {
  hits_.add(hit);
  if (!hit_timer_.pending()) hit_timer_.start(kQuiet, [this] { flush_hits(); });
}

void StopFeed::flush_hits() {
  hit_timer_.cancel();
  const TraceLog hits = std::exchange(hits_, {});
  if (hits.tracepoints().empty()) return;
  for (const auto& breakpoint : session_.breakpoints()) presenter_.traced(breakpoint, hits);
}

void StopFeed::flush() {
  flush_hits();
  timer_.cancel();
  if (held_back_.empty()) return;
  const RankSet ranks = held_back_.ranks();
  announced_ |= ranks;
  presenter_.stopped({std::exchange(held_back_, {}), returned_.restricted_to(ranks)});
}

void StopFeed::begin_command() {
  flush();
  announced_ = {};
  returned_ = {};
}

void StopFeed::hand_over(const RankSet& ranks) {
  held_back_.erase(held_back_.ranks_where(is_routine) & ranks);
  flush();
}

}  // namespace lockstep
