#include "client/offline/recorder.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "client/offline/failure_words.h"
#include "client/report/report_stacks.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;
using Kind = ReportEvent::Kind;

/// Ranks that fail or stop together are heard of a little apart.
constexpr auto kTimeToGather = 100ms;
constexpr auto kTimeToDie = 10s;
constexpr std::size_t kMostSubjects = 8;
constexpr std::ptrdiff_t kMostFailures = 4;
constexpr std::ptrdiff_t kEventsKeptAtEachEnd = 25;

bool is_termination(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT ||
         signal == SIGXCPU || signal == SIGUSR1 || signal == SIGUSR2;
}

}  // namespace

Recorder::Recorder(EventLoop& loop, Session& session, const OfflineSpec& spec, Report& report,
                   Handlers handlers)
    : session_(session),
      spec_(spec),
      report_(report),
      handlers_(std::move(handlers)),
      reader_(loop, session, spec),
      gathering_(loop) {}

void Recorder::start(bool resumes) {
  resumes_ = resumes;
  release();
}

bool Recorder::idle() const {
  return !busy_ && !reading_termination_ && failures_.empty() && snapshots_.empty();
}

double Recorder::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

// A rank's last stack is taken before its launcher can know that it is dying. Its death can be
// heard of after those of the ranks that the launcher then kills.
void Recorder::on_last_stacks(const Merged<Stack>& stacks) {
  const auto now = std::chrono::steady_clock::now();
  if (first_dying_.empty() || now - last_dying_ > kTimeToDie) first_dying_ = stacks.ranks();
  last_dying_ = now;
  reader_.remember(stacks);
}

void Recorder::on_states_changed(const Merged<RankState>& changed) {
  at_breakpoints_.erase(changed.ranks());
  for (auto& [ranks, state] : changed.entries()) {
    const bool died = state.status == Status::Exited && state.code != 0;
    if (died && is_termination(state.signal) && (!concluded_ || terminating_) &&
        failures_.empty()) {
      terminated_ |= ranks;
      record_termination(fmt::format("The job was ended by {}", signal_name(state.signal)), [] {});
    } else if (state.status == Status::Stopped && state.reason == StopReason::Breakpoint) {
      at_breakpoints_.add(ranks, state);
    } else if ((state.crashed() && state.signal != SIGTERM) || died) {
      // After one failure the launcher ends the other ranks, or tells them to exit.
      const bool follows_another = state.signal == SIGKILL && !first_dying_.empty() &&
                                   std::chrono::steady_clock::now() - last_dying_ < kTimeToDie;
      if (follows_another && (ranks &= first_dying_).empty()) continue;
      const bool is_consequence = died ? concluded_ || !failures_.empty()
                                       : state.reason == StopReason::Exit && terminating_;
      if (is_consequence) continue;
      if (failures_.empty()) first_failed_ = ranks;
      failures_.add(ranks - failed_, state);
      failed_ |= ranks;
    }
  }
  advance();
}

void Recorder::take_snapshot(Kind kind, std::string title, std::optional<Diagnosis> diagnosis) {
  if (std::ranges::count(snapshots_, kind, &ReportEvent::kind) > 0) return;
  snapshots_.push_back(
      {.kind = kind, .title = std::move(title), .diagnosis = std::move(diagnosis)});
  advance();
}

void Recorder::record_hang(std::string title, Diagnosis diagnosis) {
  conclude(Report::Outcome::Hang, fmt::format("{}. {}", title, diagnosis.summary));
  resumes_ = false;
  take_snapshot(Kind::Hang, std::move(title), std::move(diagnosis));
}

void Recorder::record_termination(std::string title, Callback done) {
  if (std::exchange(terminating_, true)) return done();
  conclude(Report::Outcome::Interrupted,
           fmt::format("{} after {}.", title, describe_duration(seconds())));
  reading_termination_ = true;
  ReportEvent& event =
      add({.kind = Kind::Termination, .title = std::move(title), .ranks = session_.ranks()});
  reader_.read_stacks(event, [this, done = std::move(done)] {
    reading_termination_ = false;
    handlers_.on_change(true);
    done();
    advance();
  });
}

void Recorder::advance() {
  if (busy_) return;
  const bool has_stops = !failures_.empty() || !at_breakpoints_.empty();
  if (has_stops) {
    busy_ = true;
    const bool others_run = !session_.ranks_that_are(Status::Running).empty();
    return gathering_.start(others_run || !failures_.empty() ? kTimeToGather : 0ms, [this] {
      failures_.empty() ? record_breakpoints() : record_failure();
    });
  }
  if (!snapshots_.empty()) return record_snapshot();
  if (resumes_ && !session_.ranks_that_are(Status::Stopped).empty()) return release();
  if (idle()) handlers_.on_idle();
}

void Recorder::record_failure() {
  // A launcher that gets a scheduler's SIGTERM may kill its ranks before we have had ours.
  if (terminating_)
    failures_.erase(failures_.ranks_where([](const RankState& state) { return !state.crashed(); }));
  const auto earlier = std::ranges::count(report_.events, Kind::Failure, &ReportEvent::kind);
  if (earlier >= kMostFailures) {
    report_.note("More ranks failed later, and are left out.");
    failures_ = {};
  }
  if (failures_.empty()) return release();
  ReportEvent& event =
      add({.kind = Kind::Failure, .ranks = earlier == 0 ? session_.ranks() : failures_.ranks()});
  const auto take_failures = [this, &event, states = std::make_shared<Merged<RankState>>()] {
    states->merge(std::exchange(failures_, {}));
    event.ranks |= states->ranks();
    event.subjects = subjects_in(*states);
    if (states->size() > event.subjects.size()) {
      event.notes = {fmt::format("Ranks failed in {} ways, of which {} are shown.", states->size(),
                                 event.subjects.size())};
    }
  };
  take_failures();
  const bool explains_outcome = !concluded_;
  const auto describe = [this, &event, explains_outcome] {
    event.title = describe_failure(event.subjects.front());
    const bool crashed =
        std::ranges::any_of(event.subjects, [](const Subject& s) { return s.state.signal != 0; });
    if (explains_outcome) {
      concluded_ = false;
      conclude(Report::Outcome::Failed, event.title + ".");
    }
    if (crashed && report_.outcome == Report::Outcome::Failed)
      report_.outcome = Report::Outcome::Crash;
    handlers_.on_change(true);
  };
  describe();
  reader_.pause(event.ranks, [this, &event, take_failures, describe] {
    take_failures();
    reader_.read_stacks(event, [this, &event, describe] {
      for (auto& [ranks, state, stack] : event.subjects) {
        // A rank that died unannounced has only its last stack to say where.
        const auto own = std::ranges::find_if(stack.frames, &Frame::has_source);
        if (state.place == Frame{} && own != stack.frames.end()) state.place = *own;
      }
      describe();
      reader_.read_values(event, true, [this] {
        handlers_.on_change(true);
        release();
      });
    });
  });
}

void Recorder::record_breakpoints() {
  if (at_breakpoints_.empty()) return release();
  const auto states = std::exchange(at_breakpoints_, {});
  ReportEvent event{.kind = Kind::Breakpoint, .ranks = states.ranks()};
  for (const auto& [ranks, state] : states.entries()) event.subjects.push_back({ranks, state});
  const Subject& first = event.subjects.front();
  event.title = fmt::format("Breakpoint {} in {} on [{}]{}", first.state.breakpoint,
                            describe(first.state.place), short_ranks(first.ranks),
                            event.subjects.size() > 1 ? ", and others" : "");
  examine(add(std::move(event)), false, true);
}

void Recorder::record_snapshot() {
  ReportEvent& event = add(std::move(snapshots_.front()));
  snapshots_.pop_front();
  event.ranks = session_.ranks();
  // Locals need gdb, which a healthy job is spared.
  const bool with_locals = !resumes_;
  examine(event, with_locals || !spec_.expressions.empty(), with_locals);
}

void Recorder::examine(ReportEvent& event, bool pauses, bool with_locals) {
  busy_ = true;
  const auto finish = [this, urgent = event.kind != Kind::Breakpoint] {
    handlers_.on_change(urgent);
    release();
  };
  const auto read = [this, &event, finish, with_locals, has_values = pauses || with_locals] {
    reader_.read_stacks(event, [this, &event, finish, with_locals, has_values] {
      if (!has_values) return finish();
      handlers_.on_change(event.kind == Kind::Hang);
      reader_.read_values(event, with_locals, finish);
    });
  };
  pauses ? reader_.pause(event.ranks, read) : read();
}

void Recorder::release() {
  busy_ = true;
  // A failure that waits its turn must find the other ranks where they are.
  const RankSet ranks = resumes_ && failures_.empty()
                            ? session_.ranks_that_are(Status::Stopped) - at_breakpoints_.ranks()
                            : RankSet();
  session_.request(ranks, Resume{}, [this](const Reply& reply) {
    const RankSet stuck =
        (reply.answers.ranks() - reply.succeeded()) & session_.ranks_that_are(Status::Stopped);
    if (!stuck.empty() && !concluded_) {
      report_.note(fmt::format("[{}] could not be resumed, and were let go: {}", short_ranks(stuck),
                               value_text(*reply.answers.find(stuck.first()))));
    }
    session_.request(stuck, Detach{}, [this](const Reply&) {
      busy_ = false;
      advance();
    });
  });
}

void Recorder::conclude(Report::Outcome outcome, const std::string& summary) {
  if (std::exchange(concluded_, true)) return;
  report_.outcome = outcome;
  report_.summary = summary;
}

ReportEvent& Recorder::add(ReportEvent event) {
  auto& events = report_.events;
  if (std::ranges::count(events, event.kind, &ReportEvent::kind) >= 2 * kEventsKeptAtEachEnd) {
    std::ptrdiff_t seen = 0;
    events.erase(std::ranges::find_if(events, [&](const ReportEvent& earlier) {
      return earlier.kind == event.kind && seen++ == kEventsKeptAtEachEnd;
    }));
    report_.note(
        fmt::format("Only the first {0} and the last {0} {1} are kept.", kEventsKeptAtEachEnd,
                    event.kind == Kind::Breakpoint ? "breakpoint stops" : "snapshots of a kind"));
  }
  event.seconds = seconds();
  return events.emplace_back(std::move(event));
}

std::vector<Subject> Recorder::subjects_in(const Merged<RankState>& states) const {
  std::vector<Subject> subjects;
  for (const auto& [ranks, state] : states.entries()) subjects.push_back({ranks, state});
  std::ranges::stable_partition(
      subjects, [this](const Subject& subject) { return subject.ranks.intersects(first_failed_); });
  if (subjects.size() > kMostSubjects) subjects.resize(kMostSubjects);
  return subjects;
}

}  // namespace lockstep
