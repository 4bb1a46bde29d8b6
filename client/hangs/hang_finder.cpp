#include "client/hangs/hang_finder.h"

#include <algorithm>
#include <utility>

#include "client/session.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{150};
constexpr int kMostLooks = 8;
// One look can catch a rank at a moment that shows nothing.
constexpr int kLooksWhileUnknown = 3;
constexpr std::chrono::milliseconds kBetweenChecks{2};
constexpr int kMostChecksForPause = 1000;

}  // namespace

struct HangFinder::Watch {
  OnDiagnosis done;
  RankSet paused;  ///< By the user.
  int looks = 0;
  Diagnosis last;
  std::optional<Diagnosis> progress;
};

HangFinder::HangFinder(EventLoop& loop, Session& session) : session_(session), timer_(loop) {}

void HangFinder::diagnose(OnDiagnosis done) {
  const auto watch = std::make_shared<Watch>(Watch{std::move(done)});
  watch->paused = session_.states().ranks_where([this](const RankState& state) {
    return state.status == Status::Stopped &&
           (state.reason == StopReason::Pause ||
            (state.reason == StopReason::Start && session_.attached()));
  });
  session_.request(watch->paused, Resume{}, [](const Reply&) {});
  session_.request(session_.ranks(), Observe{},
                   [this, watch, alive = std::weak_ptr(alive_)](const Reply&) {
                     if (!alive.expired()) look(watch);
                   });
}

void HangFinder::look_again(OnDiagnosis done) {
  session_.request(
      session_.ranks(), Observe{},
      [this, done = std::move(done), alive = std::weak_ptr(alive_)](const Reply& reply) {
        if (!alive.expired())
          done(lockstep::diagnose(session_.size(), reply.answers, session_.states()));
      });
}

// A verdict needs two spells in a row. A message that was sent just before the first began has had
// all of the second in which to be found.
void HangFinder::look(const std::shared_ptr<Watch>& watch) {
  timer_.start(kBetweenLooks, [this, watch] {
    look_again([this, watch](Diagnosis now) {
      const bool agrees = ++watch->looks > 1 && now.verdict == watch->last.verdict &&
                          now.culprits == watch->last.culprits;
      if (now.verdict == Verdict::Progressing) watch->progress = now;
      const bool is_unknown = now.verdict == Verdict::Unknown;
      if (agrees && !is_unknown) return conclude(watch, std::move(now));
      if (watch->looks < (agrees ? kLooksWhileUnknown : kMostLooks)) {
        watch->last = std::move(now);
        return look(watch);
      }
      if (watch->progress) return conclude(watch, std::move(*watch->progress));
      if (!is_unknown) {
        now.summary = "Unknown: the picture changed from one look to the next. Ask again.";
        now.verdict = Verdict::Unknown;
        now.culprits = {};
        for (auto& node : now.nodes) node.is_culprit = false;
        for (auto& edge : now.edges) edge.in_cycle = false;
      }
      conclude(watch, std::move(now));
    });
  });
}

void HangFinder::conclude(const std::shared_ptr<Watch>& watch, Diagnosis diagnosis) {
  watch->last = std::move(diagnosis);
  session_.request(watch->paused, Pause{}, [](const Reply&) {});
  session_.request(session_.ranks(), Observe{.last = true},
                   [this, watch, alive = std::weak_ptr(alive_)](const Reply&) {
                     if (!alive.expired()) await_pause(watch, kMostChecksForPause);
                   });
}

void HangFinder::await_pause(const std::shared_ptr<Watch>& watch, int checks_left) {
  if (checks_left == 0 || !watch->paused.intersects(session_.ranks_that_are(Status::Running)))
    return watch->done(std::move(watch->last));
  timer_.start(kBetweenChecks, [this, watch, checks_left] { await_pause(watch, checks_left - 1); });
}

}  // namespace lockstep
