#include "client/commands/interpreter.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "client/commands/invocation.h"
#include "client/commands/script.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// However short `set wait` is, a function that an expression calls gets this long.
constexpr std::chrono::milliseconds kLeastCallTime = 2s;
constexpr std::size_t kLongestFocusInPrompt = 24;

}  // namespace

Interpreter::Interpreter(EventLoop& loop, Presenter& presenter, SourceFiles& sources,
                         WaitLimit wait_limit)
    : presenter_(presenter),
      session_(loop, *this),
      stops_(loop, session_, presenter, [this] { show_displays(); }),
      waiter_(loop, session_,
              [this](const std::string& hint) {
                if (closing_) return;
                stops_.flush();
                presenter_.hint(hint);
              }),
      hangs_(loop, session_),
      context_{.session = session_,
               .sources = sources,
               .stops = stops_,
               .waiter = waiter_,
               .hangs = hangs_,
               .run_file = [this](const std::string& path,
                                  Finish finish) { run_file(path, std::move(finish)); },
               .wait_limit = wait_limit},
      stuck_calls_(loop),
      next_in_file_(loop) {}

void Interpreter::launch(const LaunchSpec& spec, DoneCallback done) {
  session_.launch(spec, on_ready(std::move(done)));
}

void Interpreter::attach(const AttachSpec& spec, DoneCallback done) {
  session_.attach(spec, on_ready(std::move(done)));
}

void Interpreter::open_cores(const CoreSpec& spec, DoneCallback done) {
  session_.open_cores(spec, on_ready(std::move(done)));
}

std::function<void(Result<>)> Interpreter::on_ready(DoneCallback done) {
  return [this, done = std::move(done)](const Result<>& started) {
    if (closing_) return done(false);
    if (started) {
      if (session_.attached()) missed_ = session_.ranks_that_are(Status::Lost);
      presenter_.ready(session_.size(), session_.states());
      return set_first_breakpoints(0, done);
    }
    presenter_.fatal(started.error());
    done(false);
  };
}

void Interpreter::set_first_breakpoints(std::size_t next, DoneCallback done) {
  if (closing_ || next == first_breakpoints_.size()) return done(!closing_);
  const BreakpointSpec& spec = first_breakpoints_[next];
  session_.add_breakpoint(
      session_.ranks(), spec,
      [this, next, &spec, done = std::move(done)](const Result<Breakpoint>& added) {
        if (!added && !closing_) {
          const char* option = spec.traces ? "--trace-at" : "--break-at";
          presenter_.warning(
              {}, {Notice::Kind::Warning,
                   fmt::format("{}={}: {}", option, spec.location, added.error().message)});
        }
        set_first_breakpoints(next + 1, done);
      });
}

void Interpreter::execute(const std::string& line, DoneCallback done) {
  if (pending_.empty()) context_.interrupted = false;
  pending_.push_back({std::string(trim(line)), Clock::now(), std::move(done)});
  stops_.begin_command();
  const auto call = parse_command(line);
  if (!call) return answer(failed(call.error()));
  watch_for_stuck_calls();
  call->command->handler(context_, *call, [this](Outcome outcome) {
    if (!closing_) answer(std::move(outcome));
  });
}

void Interpreter::answer(Outcome outcome) {
  stuck_calls_.cancel();
  const Pending command = std::move(pending_.back());
  pending_.pop_back();
  outcome.command = command.line;
  outcome.elapsed_ms =
      std::chrono::duration<double, std::milli>(Clock::now() - command.started).count();
  presenter_.answer(outcome);
  command.done(!outcome.error);
}

void Interpreter::interrupt() {
  context_.interrupted = true;
  const RankSet ranks = pending_.empty()
                            ? session_.focus() & session_.ranks_that_are(Status::Running)
                            : context_.resumed;
  if (ranks.empty()) return abandon_calls();
  session_.request(ranks, Pause{}, [](const Reply&) {});
  waiter_.interrupt();
}

void Interpreter::close(Callback closed) {
  stops_.flush();
  closing_ = true;
  while (!pending_.empty()) {
    const char* fate =
        session_.attached() ? ", and the job is being released" : ", and the job is being ended";
    answer(failed(fmt::format("interrupted{}", session_.has_cores() ? "" : fate)));
  }
  next_in_file_.cancel();
  session_.close(std::move(closed));
}

std::string Interpreter::prompt() const {
  std::string ranks = session_.focus().to_string();
  if (ranks.size() > kLongestFocusInPrompt) {
    ranks.resize(ranks.rfind(',', kLongestFocusInPrompt - 8) + 1);
    ranks += fmt::format("... {} ranks", session_.focus().size());
  }
  return fmt::format("ddt[{}]> ", ranks);
}

// It repeats, because one call may be abandoned only for the next to begin.
void Interpreter::watch_for_stuck_calls() {
  if (!context_.wait_limit) return;
  stuck_calls_.start(std::max(*context_.wait_limit, kLeastCallTime), [this] {
    if (context_.resumed.empty()) abandon_calls();
    watch_for_stuck_calls();
  });
}

void Interpreter::abandon_calls() {
  const RankSet stopped = session_.ranks_that_are(Status::Stopped);
  if (!stopped.empty()) session_.request(stopped, AbandonCalls{}, [](const Reply&) {});
}

void Interpreter::show_displays() {
  if (closing_ || !context_.resumed.empty()) return;  // A waiting command shows them at its end.
  evaluate_displays(context_, [this](const Displays& displays) {
    if (!closing_ && !displays.values.empty()) presenter_.displayed(displays);
  });
}

void Interpreter::run_file(const std::string& path, Finish finish) {
  for (const auto& file : files_) {
    std::error_code error;
    if (std::filesystem::equivalent(file.path, path, error)) {
      return finish(failed(fmt::format("{} sources itself", path), "Remove that line."));
    }
  }
  const auto commands = read_script(path);
  if (!commands) return finish(failed(commands.error()));
  files_.push_back({path, {commands->begin(), commands->end()}, 0, std::move(finish)});
  continue_file();
}

void Interpreter::continue_file() {
  OpenFile& file = files_.back();
  if (file.commands.empty() || context_.quit || context_.interrupted) {
    const OpenFile ended = std::move(file);
    files_.pop_back();
    if (context_.interrupted) return ended.finish(failed(ended.path + " was interrupted"));
    if (ended.failures == 0) return ended.finish({});
    return ended.finish(
        failed(fmt::format("{} of the commands in {} failed", ended.failures, ended.path)));
  }
  const std::string line = std::move(file.commands.front());
  file.commands.pop_front();
  presenter_.echo(prompt(), line);
  execute(line, [this](bool ok) {
    if (!ok) ++files_.back().failures;
    // Through the loop, so that a long file neither deepens the stack nor shuts out Ctrl-C.
    next_in_file_.start(0ms, [this] { continue_file(); });
  });
}

void Interpreter::on_progress(Rank size, Rank started, Rank arrived) {
  if (!closing_) presenter_.progress(size, started, arrived);
}

void Interpreter::on_states_changed(const Merged<RankState>& changed) {
  if (closing_) return;
  const RankSet stopped =
      changed.ranks_where([](const RankState& state) { return state.status == Status::Stopped; });
  if (stopped.intersects(session_.focus())) context_.listed.reset();
  if (!context_.displays.empty()) context_.undisplayed |= stopped;
  stops_.add(changed);
  waiter_.on_states_changed(changed);
}

void Interpreter::on_output(const Output& output) { presenter_.output(output); }

void Interpreter::on_notice(const RankSet& ranks, const Notice& notice) {
  if (closing_) return;
  if (notice.kind == Notice::Kind::ReturnValue) {
    stops_.add_return_value(ranks, notice.text);
  } else {
    presenter_.warning(ranks, notice);
  }
}

void Interpreter::on_trace(const TraceHit& hit) {
  if (!closing_) stops_.add_hit(hit);
}

void Interpreter::on_job_ended(int status) {
  if (closing_) return;
  stops_.flush();
  presenter_.job_ended(status);
  waiter_.on_job_ended();
}

}  // namespace lockstep
