#include "client/offline/offline_run.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "client/commands/terminal_text.h"
#include "client/commands/trace_text.h"
#include "client/offline/failure_words.h"
#include "client/report/report_forms.h"
#include "client/report/report_stacks.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/io/tcp.h"
#include "launchers/launcher.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;
using Kind = ReportEvent::Kind;
using Clock = std::chrono::steady_clock;

// Each hit holds a rank up, so a breakpoint that is given no limit gets one.
constexpr std::uint64_t kMostStops = 100;
constexpr std::uint64_t kMostTraceHits = 1000;

constexpr auto kStartCheckInterval = 1s;
constexpr int kMostChecksAfterFailure = 20;
constexpr auto kLeastTimeBetweenSaves = 250ms;
constexpr auto kTimeForLastOutput = 2s;
/// A scheduler signals the launcher too, and a second signal makes some skip their clean-up.
constexpr auto kTimeToSeeRanksEnd = 300ms;
constexpr auto kLongestBeforeForwarding = 5s;

std::string now_as_text() {
  std::string text = fmt::format("{:%FT%T%z}", fmt::localtime(std::time(nullptr)));
  return text.insert(text.size() - 2, ":");
}

}  // namespace

std::string OfflineRun::program_name(const Options& options) {
  if (options.cores) return std::string(base_name(options.cores->program));
  const LaunchSpec& launch = options.launch;
  if (!launch.program.empty()) return std::string(base_name(launch.program));
  const auto plan = plan_launch(launch.line, launch.cwd, {});
  return plan && !plan->program.empty() ? std::string(base_name(plan->program)) : "job";
}

OfflineRun::OfflineRun(EventLoop& loop, Options options, ReportFile file,
                       std::optional<OutputRelay> relay, Handlers handlers)
    : loop_(loop),
      options_(std::move(options)),
      file_(std::move(file)),
      relay_(std::move(relay)),
      handlers_(std::move(handlers)),
      sources_(options_.source_dirs),
      session_(loop, *this),
      recorder_(loop, session_, options_.offline, report_,
                {.on_change = [this](bool urgent) { urgent ? void(save()) : save_soon(); },
                 .on_idle = [this] { check_end(); }}),
      start_timer_(loop),
      save_timer_(loop),
      snapshot_timer_(loop),
      forward_timer_(loop) {}

void OfflineRun::start(std::string command) {
  report_ = {.summary =
                 "The job had not ended when this was written: it is still running, or ddt "
                 "was killed.",
             .program = program_name(options_),
             .command = std::move(command),
             .host = host_name(),
             .started = now_as_text()};
  const auto ready = [this](const Result<>& result) { on_ready(result); };
  if (options_.cores) {
    session_.open_cores(*options_.cores, ready);
  } else if (options_.attach) {
    options_.attach->unattended = true;
    session_.attach(*options_.attach, ready);
  } else {
    options_.launch.unattended = true;
    if (relay_) options_.launch.output = relay_->job_streams();
    session_.launch(options_.launch, ready);
    release_early_ranks(0);
  }
  if (relay_) relay_->close_job_streams();
  save();
}

// A rank that is a script may never make a first stop, and the others must not wait for it.
void OfflineRun::release_early_ranks(int checks_since_failure) {
  start_timer_.start(kStartCheckInterval, [this, checks_since_failure] {
    const auto& states = session_.states();
    const RankSet failed = states.ranks_where([](const RankState& s) { return s.crashed(); });
    RankSet ranks =
        states.ranks_where([](const RankState& s) { return s.reason == StopReason::Start; });
    if (!options_.breakpoints.empty()) ranks = {};
    if (checks_since_failure >= kMostChecksAfterFailure)
      ranks = session_.ranks_that_are(Status::Stopped);
    session_.request(ranks, Resume{}, [](const Reply&) {});
    release_early_ranks(failed.empty() ? 0 : checks_since_failure + 1);
  });
}

void OfflineRun::on_ready(const Result<>& ready) {
  start_timer_.cancel();
  if (!ready) {
    if (relay_) relay_->drain(kTimeForLastOutput);
    if (termination_ != 0) {
      report_.summary =
          fmt::format("{} came while the job was starting.", signal_name(termination_));
      return finish(128 + termination_);
    }
    handlers_.say(fatal_error_text(ready.error()));
    report_.outcome = Report::Outcome::Failed;
    report_.summary = as_sentence("the run could not begin: " + ready.error().text());
    return finish(kExitNotStarted);
  }
  ready_ = true;
  report_.size = session_.size();
  on_states_changed(session_.states());
  if (!options_.cores) return set_breakpoints(0);
  leaving_ = true;
  if (session_.states().ranks_where([](const RankState& s) { return s.crashed(); }).empty())
    recorder_.take_snapshot(Kind::Requested, "The state in the core files");
  recorder_.start(false);
}

void OfflineRun::set_breakpoints(std::size_t next) {
  if (next == options_.breakpoints.size()) return begin_watching();
  BreakpointSpec spec = options_.breakpoints[next];
  const bool unlimited = spec.visits.most == 0;
  if (unlimited) spec.visits.most = spec.traces ? kMostTraceHits : kMostStops;
  session_.add_breakpoint(session_.ranks(), spec, [=, this](const Result<Breakpoint>& added) {
    // The job has waited in the queue, so a slip here is no reason to end it.
    if (!added) {
      warn(fmt::format("the {} at {} was not set: {}", spec.traces ? "tracepoint" : "breakpoint",
                       spec.location, added.error().message));
    } else if (unlimited) {
      limited_by_us_.emplace(added->id, spec);
    }
    set_breakpoints(next + 1);
  });
}

void OfflineRun::begin_watching() {
  recorder_.start(true);
  save_soon();
  schedule_snapshot();
  const auto timeout = options_.offline.hang_timeout;
  if (timeout == 0ms) return;
  const std::string time = describe_duration(std::chrono::duration<double>(timeout).count());
  const auto on_hang = [this, time](Diagnosis diagnosis) {
    if (closing_ || session_.exit_status()) return;
    hung_ = leaving_ = true;
    recorder_.record_hang("The job hung for " + time + " and was ended", std::move(diagnosis));
  };
  const auto on_straggler = [this, time](Diagnosis diagnosis) {
    if (closing_) return;
    recorder_.take_snapshot(Kind::Straggler,
                            "Ranks have waited " + time + " for busy ones; the job runs on",
                            std::move(diagnosis));
  };
  hang_watch_.emplace(loop_, session_, timeout, HangWatch::Handlers{on_hang, on_straggler});
}

void OfflineRun::schedule_snapshot() {
  if (options_.offline.snapshot_interval == 0ms) return;
  snapshot_timer_.start(options_.offline.snapshot_interval, [this] {
    if (leaving_) return;
    recorder_.take_snapshot(Kind::Periodic, "Periodic snapshot");
    schedule_snapshot();
  });
}

void OfflineRun::take_snapshot() {
  if (!leaving_) recorder_.take_snapshot(Kind::Requested, "Snapshot on SIGUSR1");
}

void OfflineRun::terminate(int signal) {
  const bool launched = !options_.attach && !options_.cores;
  const auto pass_on = [this, signal, launched] {
    if (launched) return session_.signal_job(signal);
    leaving_ = true;
    ready_ ? check_end() : session_.close([] {});
  };
  if (std::exchange(termination_, signal) != 0 || !ready_ || closing_) return pass_on();
  const auto pass_on_if_needed = [this, pass_on, launched] {
    if (!launched || recorder_.terminated().empty()) pass_on();
  };
  forward_timer_.start(kLongestBeforeForwarding, pass_on_if_needed);
  recorder_.record_termination(
      fmt::format("{} by {}", launched ? "The job was ended" : "Watching was ended",
                  signal_name(signal)),
      [this, pass_on_if_needed] {
        if (forward_timer_.pending()) forward_timer_.start(kTimeToSeeRanksEnd, pass_on_if_needed);
      });
}

void OfflineRun::on_states_changed(const Merged<RankState>& changed) {
  if (closing_) return;
  const RankSet lost =
      changed.ranks_where([](const RankState& state) { return state.status == Status::Lost; });
  if (!lost.empty() && !options_.cores && report_.main_event() == nullptr)
    report_.note(fmt::format("Contact with [{}] was lost after {}, and no more is known of them.",
                             short_ranks(lost), describe_duration(recorder_.seconds())));
  for (const auto& [state, ranks] : changed.by_value()) {
    if (!limited_by_us_.contains(state.breakpoint)) continue;
    for (const Rank rank : ranks.to_vector()) {
      if (++stops_[{state.breakpoint, rank}] == kMostStops) note_limit(state.breakpoint);
    }
  }
  recorder_.on_states_changed(changed);
}

void OfflineRun::note_limit(int id) {
  const BreakpointSpec& spec = limited_by_us_.at(id);
  report_.note(
      fmt::format("{} {} was switched off in each rank that had hit it {} times, so later "
                  "visits are left out. Choose other visits, or more, with N:M:P.",
                  spec.traces ? "Tracepoint" : "Breakpoint", id, spec.visits.most));
}

void OfflineRun::on_notice(const RankSet& ranks, const Notice& notice) {
  if (closing_) return;
  if (notice.kind == Notice::Kind::ReturnValue)
    return mpi_errors_.add(ranks - mpi_errors_.ranks(), notice.text);
  // Ranks that are being killed give rise to warnings that tell nobody anything.
  if (!options_.cores && report_.main_event() != nullptr) return;
  const bool whole_job = ranks.empty() || ranks.size() == session_.size();
  const std::string clause = (whole_job ? "" : fmt::format("[{}] ", short_ranks(ranks))) +
                             Error{notice.text, notice.remedy}.text();
  // A job's log is its own, so only the report says that a program has no debug information.
  options_.cores || options_.attach ? warn(clause) : report_.note(clause);
}

void OfflineRun::on_trace(const TraceHit& hit) {
  report_.traces.add(hit);
  const auto limited = limited_by_us_.find(hit.breakpoint);
  if (limited != limited_by_us_.end() && limited->second.visits.ends_at(hit.visit))
    note_limit(hit.breakpoint);
  save_soon();
}

void OfflineRun::on_job_ended(int /*status*/) {
  leaving_ = true;
  check_end();
}

void OfflineRun::warn(const std::string& clause) {
  handlers_.say("ddt: " + hanging(clause, "     ") + "\n");
  report_.note(as_sentence(clause));
}

void OfflineRun::check_end() {
  const RankSet held = session_.states().ranks_where([](const RankState& s) { return s.held(); });
  leaving_ = leaving_ || (options_.attach && held.empty());
  if (!leaving_ || !recorder_.idle() || std::exchange(closing_, true)) return;
  const auto close = [this] {
    session_.close([this] {
      if (relay_) relay_->drain(kTimeForLastOutput);
      const int status = exit_status();
      sum_up(status);
      finish(status);
    });
  };
  if (!hung_ || !options_.attach) return close();
  session_.request(held, Kill{}, [close](const Reply&) { close(); });
}

void OfflineRun::sum_up(int status) {
  const ReportEvent* cause = report_.main_event();
  const bool was_killed =
      cause != nullptr && termination_ == 0 &&
      (cause->kind == Kind::Termination ||
       (cause->kind == Kind::Failure && cause->subjects.front().state.signal == SIGKILL));
  if (was_killed && !options_.cores && session_.ranks().size() < session_.size()) {
    report_.note("The launcher may have ended these ranks because one outside --subset failed.");
  }
  if (cause != nullptr) return;
  report_.outcome = status == 0 ? Report::Outcome::Ok : Report::Outcome::Failed;
  if (options_.cores) {
    report_.summary = "No rank in these core files had crashed.";
  } else if (options_.attach && !session_.ranks_that_are(Status::Lost).empty()) {
    report_.outcome = Report::Outcome::Interrupted;
    report_.summary = "Contact with the job was lost before it ended.";
  } else if (status == 0) {
    report_.summary = "The job ran to its end without a failure.";
  } else {
    report_.summary =
        fmt::format("The job ended with exit status {}, but no rank was seen to fail.", status);
  }
}

int OfflineRun::exit_status() const {
  if (hung_) return kExitHung;
  const int own = session_.exit_status().value_or(0);
  if (own != 0) return own;
  for (const auto& event : report_.events) {
    if (event.kind != Kind::Failure) continue;
    for (const auto& subject : event.subjects) {
      if (subject.state.signal != 0) return 128 + subject.state.signal;
    }
  }
  // Hydra's launcher gives 0 for ranks that it has passed SIGTERM to.
  for (const auto& [state, ranks] : session_.states().by_value()) {
    if (state.signal != 0) return 128 + (termination_ != 0 ? termination_ : state.signal);
  }
  if (session_.exit_status()) return own;
  // There is no launcher to ask.
  const ReportEvent* event = report_.main_event();
  if (event != nullptr && event->kind == Kind::Failure) {
    const RankState& state = event->subjects.front().state;
    return state.reason == StopReason::MpiError ? 1 : state.code & 0xff;
  }
  int highest = 0;
  for (const auto& [state, ranks] : session_.states().by_value())
    highest = std::max(highest, state.code);
  return highest;
}

void OfflineRun::finish(int status) {
  closing_ = true;
  report_.finished = true;
  report_.exit_status = status;
  const bool unnamed = options_.offline.output.empty();
  if (!ready_ && unnamed) {
    file_.discard();
  } else if (!save()) {
    file_.discard();
    handlers_.say("ddt: so here is the report.\n" + report_text(report_, sources_));
  } else if (ready_ && report_.outcome != Report::Outcome::Ok) {
    handlers_.say(fmt::format("ddt: {}\n     The report is in {}\n",
                              hanging(report_.summary, "     "), printable(file_.path())));
  } else if (ready_ && unnamed) {
    handlers_.say(fmt::format("ddt: the report is in {}\n", printable(file_.path())));
  }
  handlers_.on_end(status);
}

void OfflineRun::save_soon() {
  if (save_timer_.pending()) return;
  // A large report takes time to write, which the job's own cores may have to give.
  save_timer_.start(std::chrono::duration_cast<std::chrono::microseconds>(
                        std::max<Clock::duration>(kLeastTimeBetweenSaves, 20 * save_time_)),
                    [this] { save(); });
}

bool OfflineRun::save() {
  save_timer_.cancel();
  const auto began = Clock::now();
  report_.seconds = recorder_.seconds();
  for (Breakpoint breakpoint : session_.breakpoints()) {
    if (limited_by_us_.contains(breakpoint.id)) breakpoint.spec.visits.most = 0;
    // The session forgets a breakpoint when its ranks are detached.
    const auto known = std::ranges::find(report_.breakpoints, breakpoint.id, &Breakpoint::id);
    (known != report_.breakpoints.end() ? *known : report_.breakpoints.emplace_back()) = breakpoint;
  }
  if (report_.outcome != Report::Outcome::Ok &&
      (report_.finished || report_.main_event() != nullptr)) {
    const std::string output = relay_ ? relay_->recent_output() : "";
    report_.last_output = last_lines(output);
    for (auto& event : report_.events) {
      if (event.kind != Kind::Failure) continue;
      std::string message = failure_message(event.subjects.front(), output);
      const std::string* read = mpi_errors_.find(event.subjects.front().ranks.first());
      if (read != nullptr && message.empty()) message = *read;
      if (message.size() > event.message.size()) event.message = std::move(message);
    }
  }
  const auto saved = file_.save(report_, sources_);
  save_time_ = Clock::now() - began;
  if (!saved && (!std::exchange(save_failed_, true) || report_.finished))
    handlers_.say(fatal_error_text(saved.error()));
  return saved.has_value();
}

}  // namespace lockstep
