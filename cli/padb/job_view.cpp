#include "cli/padb/job_view.h"

#include <utility>

#include "client/hangs/hang_finder.h"

namespace lockstep::padb {
namespace {

constexpr std::chrono::seconds kTimeToPause{10};

Error about(const RankSet& ranks, const std::string& message, const std::string& remedy = {}) {
  return {ranks.empty() ? message : fmt::format("{}: {}", ranks.describe(), message), remedy};
}

}  // namespace

JobView::~JobView() {
  bool closed = false;
  session_.close([&closed] { closed = true; });
  loop_.run_until([&closed] { return closed; });
}

Result<> JobView::start(const std::function<void(std::function<void(Result<>)>)>& begin) {
  std::optional<Result<>> outcome;
  begin([&outcome](Result<> result) { outcome = std::move(result); });
  loop_.run_until([&outcome] { return outcome.has_value(); });
  ranks_ = session_.ranks();
  return outcome.value_or(fail("the start was cancelled"));
}

Result<> JobView::attach(const AttachTarget& target, const Options& options) {
  AttachSpec spec{.target = target, .subset = options.ranks};
  spec.gdb = options.settings.gdb;
  spec.log_file = options.settings.log_file;
  spec.look_only = true;
  return start([&](auto ready) { session_.attach(spec, std::move(ready)); });
}

Result<> JobView::open_cores(const Options& options) {
  const CoreSpec spec{.paths = options.cores,
                      .program = options.executable,
                      .gdb = options.settings.gdb,
                      .log_file = options.settings.log_file};
  auto opened = start([&](auto ready) { session_.open_cores(spec, std::move(ready)); });
  if (!opened || options.ranks.empty()) return opened;
  if (const RankSet absent = options.ranks - ranks_; !absent.empty()) {
    return fail(fmt::format("there is no core of {}", absent.describe()),
                fmt::format("The cores are of {}.", ranks_.describe()));
  }
  ranks_ = options.ranks;
  return {};
}

bool JobView::has_ended() const {
  return (ranks_ - ended_ - session_.ranks_that_are(Status::Exited)).empty();
}

RankSet JobView::within_reach() const {
  return states().ranks_where([](const RankState& state) { return state.held(); }) - ended_;
}

Reply JobView::ask(Action action) {
  return std::move(ask_all({{ranks_, std::move(action)}}).front());
}

std::vector<Reply> JobView::ask_all(const std::vector<Request>& requests) {
  std::vector<Reply> replies(requests.size());
  std::size_t owed = requests.size();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    session_.request(requests[i].ranks, requests[i].action, [&, i](Reply reply) {
      ended_ |= reply.answers.ranks_where([](const Answer& answer) {
        return answer == Answer(Failure::unavailable(Status::Exited));
      });
      replies[i] = std::move(reply);
      --owed;
    });
  }
  loop_.run_until([&owed] { return owed == 0; });
  return replies;
}

Diagnosis JobView::diagnose() {
  std::optional<Diagnosis> found;
  HangFinder finder(loop_, session_);
  finder.diagnose([&found](Diagnosis diagnosis) { found = std::move(diagnosis); });
  loop_.run_until([&found] { return found.has_value(); });
  return std::move(found).value_or(Diagnosis());
}

void JobView::wait(std::chrono::milliseconds time) {
  Timer timer(loop_);
  timer.start(time, [] {});
  loop_.run_until([&] { return !timer.pending() || has_ended(); });
}

RankSet JobView::pause() {
  paused_ = session_.ranks_that_are(Status::Running);
  ask_all({{paused_, Pause{}}});
  Timer deadline(loop_);
  deadline.start(kTimeToPause, [] {});
  loop_.run_until(
      [&] { return !deadline.pending() || session_.ranks_that_are(Status::Running).empty(); });
  return session_.ranks_that_are(Status::Stopped);
}

void JobView::resume() { ask_all({{std::exchange(paused_, {}), Resume{}}}); }

void JobView::on_notice(const RankSet& ranks, const Notice& notice) {
  if (ranks.intersects(session_.ranks_that_are(Status::Lost))) {
    losses_.erase(ranks);
    losses_.add(ranks, notice);
  } else if (notice.kind == Notice::Kind::Warning) {
    warnings_.push_back(about(ranks, notice.text, notice.remedy));
  }
}

std::vector<Error> JobView::explain(const Merged<Answer>& answers) const {
  std::vector<Error> errors;
  for (const auto& [ranks, answer] : answers.entries()) {
    const auto* failure = std::get_if<Failure>(&answer);
    if (failure == nullptr) continue;
    if (failure->kind == Failure::Kind::Rejected) {
      errors.push_back(about(ranks, failure->message));
    } else if (failure->message == to_string(Status::Exited)) {
      errors.push_back({fmt::format("{} ended before padb could look", ranks.describe())});
    } else if (failure->message == to_string(Status::Lost)) {
      for (const auto& [some, notice] : losses_.restricted_to(ranks).entries())
        errors.push_back(about(some, notice.text, notice.remedy));
      if (const RankSet rest = ranks - losses_.ranks(); !rest.empty())
        errors.push_back(about(rest, "the node stopped answering", "Check that it is up."));
    } else {
      errors.push_back(about(ranks, "no answer while " + failure->message));
    }
  }
  return errors;
}

std::vector<Error> JobView::explain_lost() const {
  Merged<Answer> lost;
  lost.add(session_.ranks_that_are(Status::Lost), Failure::unavailable(Status::Lost));
  return explain(lost);
}

std::vector<Error> JobView::take_warnings() { return std::exchange(warnings_, {}); }

}  // namespace lockstep::padb
