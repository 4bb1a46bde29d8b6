#include "client/session.h"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <utility>

#include "client/attacher.h"
#include "client/breakpoint_table.h"
#include "client/launched_job.h"
#include "common/base/text.h"
#include "common/tree/branch.h"

namespace lockstep {
namespace {

constexpr std::string_view kAllRanks = "all";

bool is_group_name(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
         std::ranges::all_of(name, allowed);
}

Error no_such_group(std::string_view name) {
  return {fmt::format("there is no group named {}", name),
          "Write ranks like 0-3,7, or make the group first with: group NAME RANKS"};
}

Error no_input(bool has_cores) {
  if (has_cores) return {"core files take no input"};
  return {"an attached job keeps its own input and output",
          "Start the job under ddt to type to it."};
}

std::string describe_waiting(const Reply& calls, const RankSet& stopped) {
  RankSet waiting;
  std::string names;
  for (const auto& [ranks, answer] : calls.answers.entries()) {
    const auto* call = std::get_if<Text>(&answer);
    if (call == nullptr || call->text.empty()) continue;
    waiting |= ranks;
    names += (names.empty() ? "" : " or ") + call->text;
  }
  if (waiting.empty() || stopped.empty()) return {};
  std::string sentence =
      fmt::format("{} {} to be waiting in {} for stopped {}.", waiting.describe(),
                  waiting.size() == 1 ? "seems" : "seem", names, stopped.describe());
  sentence.front() = 'R';
  return sentence;
}

}  // namespace

RankSet Session::ranks_that_are(Status status) const {
  return states_.ranks_where([status](const RankState& state) { return state.status == status; });
}

Result<> Session::define_group(const std::string& name, RankSet ranks) {
  if (!is_group_name(name) || name == kAllRanks) {
    return fail(fmt::format("'{}' cannot name a group", name),
                "Begin with a letter, use only letters, digits, - and _, and do not use 'all'.");
  }
  if (ranks.empty()) return fail("a group needs at least one rank");
  groups_[name] = std::move(ranks);
  return {};
}

Result<> Session::remove_group(const std::string& name) {
  if (groups_.erase(name) == 0) return fail(no_such_group(name));
  return {};
}

Result<RankSet> Session::resolve_ranks(std::string_view text) const {
  text = trim(text);
  if (text == kAllRanks) return ranks_;
  if (is_group_name(text)) {
    const auto group = groups_.find(std::string(text));
    if (group == groups_.end()) return fail(no_such_group(text));
    return group->second;
  }
  auto ranks = RankSet::parse(text);
  if (!ranks) return ranks;
  if (const auto valid = ranks->check_within(size_); !valid) return fail(valid.error());
  if (const RankSet outside = *ranks - ranks_; !outside.empty()) {
    if (has_cores()) return fail("there is no core of " + outside.describe());
    return fail(fmt::format("not attached to {}", outside.describe()),
                fmt::format("To add to the subset: attach {}", outside.to_string()));
  }
  return ranks;
}

void Session::request(const RankSet& ranks, Action action, ReplyCallback done) {
  if (std::holds_alternative<Kill>(action)) {
    const RankSet held = states_.ranks_where([](const RankState& state) { return state.held(); });
    ended_by_us_ = ended_by_us_ || (held - ranks).empty();
  }
  // Ranks that are gone answer from here, since their daemons may be gone too.
  Reply gone;
  for (const auto& [state, members] : states_.by_value()) {
    if (!state.held()) gone.answers.add(members & ranks, Failure::unavailable(state.status));
  }
  const RankSet asked = ranks - gone.answers.ranks();
  auto finish = [this, gone = std::move(gone), done = std::move(done)](Reply reply) {
    reply.merge(gone);
    post([done, reply = std::move(reply)]() mutable { done(std::move(reply)); });
  };
  if (tree_) {
    tree_->request({asked, std::move(action)}, std::move(finish));
  } else {
    finish({});
  }
}

void Session::explain_waiting(const RankSet& ranks, std::function<void(std::string)> done) {
  const bool any_stopped = !ranks_that_are(Status::Stopped).empty();
  request(any_stopped ? ranks & ranks_that_are(Status::Running) : RankSet(), GetMpiCall{},
          [this, done = std::move(done)](Reply calls) {
            const RankSet stopped = ranks_that_are(Status::Stopped);
            calls.answers.erase(stopped);
            done(describe_waiting(calls, stopped));
          });
}

void Session::add_breakpoint(const RankSet& ranks, BreakpointSpec spec,
                             std::function<void(Result<Breakpoint>)> done) {
  const SetBreakpoint action = breakpoints_->propose(spec);
  request(
      ranks, action,
      [this, id = action.id, spec = std::move(spec), done = std::move(done)](const Reply& reply) {
        const auto breakpoint = breakpoints_->confirm(id, spec, reply);
        if (breakpoint) {
          // A running rank can hit it before the slowest rank has answered.
          breakpoints_->record_hits(states_.restricted_to(
              states_.ranks_where([id](const RankState& s) { return s.breakpoint == id; })));
          observer_.on_breakpoints_changed();
        }
        done(breakpoint);
      });
}

void Session::change_breakpoint(int id, ChangeBreakpoint::Change change,
                                std::function<void(Result<>)> done) {
  const ChangeBreakpoint action{id, change};
  const auto ranks = breakpoints_->apply(action);
  request(ranks.value_or(RankSet()), action, [this, ranks, done = std::move(done)](const Reply&) {
    if (!ranks) return done(fail(ranks.error()));
    observer_.on_breakpoints_changed();
    done({});
  });
}

std::vector<Breakpoint> Session::breakpoints() const { return breakpoints_->all(); }

void Session::signal_job(int signal) {
  if (job_ && job_->pid() != 0) kill(job_->pid(), signal);
}

Result<> Session::send_input(std::string_view text) {
  if (!job_) return fail(no_input(has_cores()));
  return job_->input().map([text](PipeWriter* input) { input->write(text); });
}

Result<> Session::end_input() {
  if (!job_) return fail(no_input(has_cores()));
  return job_->input().map([](PipeWriter* input) { input->finish(); });
}

void Session::on_events(Events events) {
  size_ = std::max(size_, events.job_size);
  if (has_cores() && phase_ == Phase::Starting) return on_cores_opened(std::move(events));
  for (const auto& output : events.output) relay(output);
  if (!events.last_stacks.empty()) observer_.on_last_stacks(events.last_stacks);
  if (attacher_) attacher_->announced(events.states.ranks());
  if (was_ready_) note_added_ranks(events);
  states_.overwrite(events.states);
  if (phase_ == Phase::Starting) {
    start_notices_.overwrite(std::move(events.notices));
    return check_start();
  }
  if (!was_ready_) return;
  if (job_ && ended_by_us_ && ranks_that_are(Status::Exited).size() == size_) job_->hurry();
  announce(events.notices);
  for (const auto& hit : events.hits) {
    breakpoints_->record_hit(hit);
    observer_.on_trace(hit);
  }
  if (breakpoints_->record_hits(events.states) || !events.hits.empty())
    observer_.on_breakpoints_changed();
  if (!events.states.empty()) observer_.on_states_changed(events.states);
  check_addition();
}

void Session::announce(const Merged<Notice>& notices) {
  for (auto& [ranks, notice] : notices.entries()) {
    // The session goes on without those ranks.
    if (notice.kind == Notice::Kind::StartFailure) notice.kind = Notice::Kind::Warning;
    observer_.on_notice(ranks, notice);
  }
}

void Session::relay(const Output& output) {
  Output line{output.ranks, output.stream};
  for (std::string_view rest = output.text; !rest.empty(); rest.remove_prefix(line.text.size())) {
    line.text = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    observer_.on_output(line);
  }
}

void Session::post(Callback callback) {
  loop_.post([alive = std::weak_ptr(alive_), callback = std::move(callback)] {
    if (!alive.expired()) callback();
  });
}

}  // namespace lockstep
