#include "gui/job.h"

#include <utility>

#include "client/compatibility_launch.h"
#include "gui/job_messages.h"
#include "gui/launch_text.h"
#include "gui/plain_text.h"

namespace lockstep::gui {
namespace {

constexpr int kRefreshMilliseconds = 15;
constexpr int kStepGraceMilliseconds = 400;
constexpr int kPatienceMilliseconds = 1000;
constexpr std::size_t kMostWarnings = 6;

template <typename Function>
void set_up(QTimer& timer, int milliseconds, Function on_timeout) {
  timer.setSingleShot(true);
  timer.setInterval(milliseconds);
  timer.callOnTimeout(on_timeout);
}

}  // namespace

Job::Job() : bridge_([this](News news) { on_news(std::move(news)); }) {
  set_up(refresh_delay_, kRefreshMilliseconds, [this] { refresh(); });
  set_up(step_grace_, kStepGraceMilliseconds, [this] {
    next_step_.reset();  // Taking it now would step only the ranks that happen to have stopped.
    end_step();
  });
  set_up(read_patience_, kPatienceMilliseconds, [this] { Q_EMIT changed(); });
  set_up(waiting_check_, kPatienceMilliseconds, [this] { check_waiting(); });
}

void Job::launch(const LaunchSpec& spec) {
  spec_ = spec;
  bridge_.launch(spec);
  begin_start(Origin::Launched, one_line(shell_line(spec.line)));
}

void Job::refuse_launch(const std::vector<std::string>& line, const Error& why) {
  begin_start(Origin::Launched, one_line(shell_line(line)));
  on_started(fail(why));
  Q_EMIT changed();
}

void Job::attach(const AttachSpec& spec) {
  bridge_.attach(spec);
  begin_start(Origin::Attached, target_name(spec.target));
}

void Job::open_cores(const CoreSpec& spec) {
  bridge_.open_cores(spec);
  begin_start(Origin::Cores, cores_name(spec));
}

void Job::begin_start(Origin origin, const QString& name) {
  origin_ = origin;
  name_ = name;
  phase_ = Phase::Starting;
  progress_ = {};
  start_failure_.reset();
  Q_EMIT changed();
}

void Job::close() {
  if (phase_ >= Phase::Closing) return;
  phase_ = Phase::Closing;
  bridge_.close([this] {
    phase_ = Phase::Closed;
    Q_EMIT changed();
  });
  Q_EMIT changed();
}

RankSet Job::ranks_that_are(Status status) const {
  return states_.ranks_where([status](const RankState& state) { return state.status == status; });
}

RankSet Job::held() const {
  return states_.ranks_where([](const RankState& state) { return state.held(); });
}

RankSet Job::addable() const {
  if (!live()) return {};
  return RankSet::all(size_) - held() - ranks_that_are(Status::Exited);
}

void Job::on_news(News news) {
  if (news.interrupted) Q_EMIT interrupted();
  if (phase_ >= Phase::Closing) return;
  if (!news.output.empty()) Q_EMIT output_arrived(news.output, news.dropped_output);
  if (news.progress) progress_ = *news.progress;
  if (news.started) on_started(*news.started);
  if (news.groups) groups_ = *news.groups;
  if (selection_ == all_) selection_ |= news.states.ranks();
  all_ |= news.states.ranks();
  on_notices(news.notices);
  if (!news.states.empty()) on_states(news.states);
  if (news.breakpoints) {
    breakpoints_ = std::move(*news.breakpoints);
    Q_EMIT breakpoints_changed();
  }
  if (!news.hits.empty()) Q_EMIT traced(news.hits);
  if (news.started && live()) {
    for (const BreakpointSpec& spec : first_breakpoints_) add_breakpoint(spec);
  }
  if (news.exit_status && phase_ == Phase::Ready) {
    phase_ = Phase::Ended;
    Q_EMIT announced(Topic::Lost, {});
    Q_EMIT announced(Topic::Ending,
                     QString("The job has ended with exit status %1.").arg(*news.exit_status));
  }
  if (news.progress || news.started || news.groups || news.exit_status || !news.states.empty()) {
    Q_EMIT changed();
  }
}

void Job::on_started(const Result<Rank>& size) {
  if (!size) {
    phase_ = Phase::Failed;
    start_failure_ = size.error();
    Q_EMIT failed_to_start(size.error());
    return;
  }
  phase_ = Phase::Ready;
  size_ = *size;
}

void Job::on_notices(const std::vector<Entry<Notice>>& notices) {
  bool returned = false;
  for (const auto& [ranks, notice] : notices) {
    if (notice.kind == Notice::Kind::ReturnValue) {
      returned_.erase(ranks);
      returned_.add(ranks, notice.text);
      returned = true;
      continue;
    }
    const QString text = warning_message(ranks == all_ ? RankSet() : ranks, notice);
    rank_warnings_.erase(ranks);
    rank_warnings_.add(ranks, notice.text);
    warnings_.removeAll(text);
    warnings_ << text;
    if (std::cmp_greater(warnings_.size(), kMostWarnings)) warnings_.removeFirst();
    Q_EMIT announced(Topic::Warning, warnings_.join(u'\n'));
  }
  if (returned) Q_EMIT announced(Topic::Returned, returned_message(returned_));
}

void Job::on_states(const Merged<RankState>& changed) {
  const RankSet ranks = changed.ranks();
  const bool crashes_changed = ranks.intersects(crashed_in(states_) | crashed_in(changed));
  states_.overwrite(changed);
  chosen_frames_.erase(ranks);
  stacks_.erase(ranks);
  ++states_version_;
  stacks_wanted_ = true;
  if (!refresh_delay_.isActive()) refresh_delay_.start();
  if (ranks.intersects(selection_)) outdate_values();

  if (crashes_changed) Q_EMIT announced(Topic::Crash, crash_message(states_));
  announce_absences();
  follow_stops(changed);

  Q_EMIT announced(Topic::Waiting, {});
  waiting_check_.start();
  if (stepping() && step_acknowledged_ &&
      !step_ranks_.intersects(ranks_that_are(Status::Running))) {
    end_step();
  }
}

void Job::announce_absences() {
  if (phase_ != Phase::Ready) return;
  Q_EMIT announced(Topic::Lost, lost_message(ranks_that_are(Status::Lost)));
  // Nothing else says when an attached job, or the part of a job that we hold, is over.
  QString ending;
  if (held().empty() && !addable().empty()) {
    ending = "No rank is under the debugger now. Add ranks attaches to those that still run.";
  } else if (held().empty() && attached()) {
    ending = "Every rank has exited.";
  }
  Q_EMIT announced(Topic::Ending, ending);
}

void Job::follow_stops(const Merged<RankState>& changed) {
  if (!crashed_in(changed).empty()) {
    next_step_.reset();
    select(crashed_in(states_));
    return;
  }
  const RankSet ranks = changed.ranks();
  const RankSet stopped = ranks_that_are(Status::Stopped) & selection_;
  fresh_stops_ = (fresh_stops_ | ranks) & stopped;
  // Looking at the lowest rank makes the outcome the same in whatever order the stops arrive.
  const bool lowest_is_new = !fresh_stops_.empty() && ranks.contains(fresh_stops_.first());
  if (lowest_is_new || (viewpoint_ && ranks.contains(viewpoint_->rank))) look_at(fresh_stops_);
}

void Job::look_at(const RankSet& candidates) {
  viewpoint_.reset();
  if (const RankSet stopped = candidates & ranks_that_are(Status::Stopped); !stopped.empty()) {
    const Rank rank = stopped.first();
    const Place* chosen = chosen_frames_.find(rank);
    viewpoint_ = chosen != nullptr ? Viewpoint{rank, chosen->frame, chosen->level}
                                   : Viewpoint{rank, states_.find(rank)->place, std::nullopt};
  }
  Q_EMIT viewpoint_changed();
}

void Job::outdate_values() {
  ++values_version_;
  values_wanted_ = true;
  if (!refresh_delay_.isActive()) refresh_delay_.start();
  Q_EMIT values_outdated();
}

void Job::refresh() {
  // Halfway through a step, the answers would only flash by.
  if (stepping() || phase_ >= Phase::Closing) return;
  if (std::exchange(stacks_wanted_, false)) {
    const RankSet unread = ranks_that_are(Status::Stopped) - stacks_.ranks();
    if (unread.empty()) {
      Q_EMIT stacks_changed();
    } else {
      bridge_.request(unread, GetStack{}, [this, version = states_version_](Reply reply) {
        if (version != states_version_) return;
        stacks_.overwrite(std::move(reply.answers));
        Q_EMIT stacks_changed();
      });
    }
  }
  if (std::exchange(values_wanted_, false)) Q_EMIT values_readable();
}

void Job::check_waiting() {
  const RankSet running = ranks_that_are(Status::Running);
  if (phase_ != Phase::Ready || running.empty() || ranks_that_are(Status::Stopped).empty()) return;
  bridge_.explain_waiting(running, [this, version = states_version_](const std::string& hint) {
    if (version != states_version_) return;
    Q_EMIT announced(Topic::Waiting, sentence(hint));
    waiting_check_.start();
  });
}

}  // namespace lockstep::gui
