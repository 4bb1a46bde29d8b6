// How a session launches or attaches to its job, or opens its cores.

#include <cassert>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "client/attacher.h"
#include "client/breakpoint_table.h"
#include "client/core_reader.h"
#include "client/launched_job.h"
#include "client/session.h"
#include "common/base/log.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/tree/branch.h"

namespace lockstep {
namespace {

constexpr std::size_t kKeyBytes = 32;
constexpr std::size_t kRunIdBytes = 12;

int positive_setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  const int value = parse_integer<int>(text != nullptr ? text : "").value_or(0);
  return value > 0 ? value : otherwise;
}

/// Daemons run in other folders, and the job in `cwd`.
std::string absolute(const std::string& path, const std::string& cwd = {}) {
  return path.empty() ? path
                      : std::filesystem::absolute(std::filesystem::path(cwd) / path).string();
}

Result<RunSettings> settings_for(const std::string& gdb_name, const std::string& log_file,
                                 bool needs_gdb) {
  const auto gdb = find_executable(gdb_name);
  if (!gdb && needs_gdb) {
    return fail(fmt::format("cannot find gdb: {} is not an executable{}", gdb_name,
                            gdb_name.find('/') == std::string::npos ? " on PATH" : ""),
                "Install gdb or load its module, or name one with --gdb=PATH.");
  }
  RunSettings settings{.gdb = gdb ? absolute(*gdb) : gdb_name, .log_file = absolute(log_file)};
  settings.fan_out = positive_setting("LOCKSTEP_FAN_OUT", settings.fan_out);
  return settings;
}

Result<std::string> find_named_program(const LaunchSpec& spec) {
  if (spec.program.empty()) return "";
  auto program = find_executable(absolute(spec.program, spec.cwd));
  if (!program) program = find_executable(spec.program);
  if (program) return absolute(*program);
  return fail(fmt::format("cannot find the program {}", spec.program),
              "Give --program the path of the executable that the wrapper starts.");
}

std::optional<Error> first_failure(const Merged<Notice>& notices) {
  for (const auto& [ranks, notice] : notices.entries()) {
    if (notice.kind == Notice::Kind::StartFailure)
      return Error{fmt::format("{}: {}", ranks.describe(), notice.text), notice.remedy};
  }
  return std::nullopt;
}

}  // namespace

Session::Session(EventLoop& loop, SessionObserver& observer)
    : loop_(loop),
      observer_(observer),
      breakpoints_(std::make_unique<BreakpointTable>()),
      deadline_(loop) {}

Session::~Session() = default;

void Session::launch(const LaunchSpec& spec, std::function<void(Result<>)> ready) {
  assert(phase_ == Phase::New);
  phase_ = Phase::Starting;
  ready_ = std::move(ready);
  if (const auto started = start(spec); !started) {
    job_.reset();
    abandon_start(started.error());
  }
}

void Session::attach(const AttachSpec& spec, std::function<void(Result<>)> ready) {
  assert(phase_ == Phase::New);
  phase_ = Phase::Starting;
  ready_ = std::move(ready);
  if (const auto started = start(spec); !started) abandon_start(started.error());
}

void Session::open_cores(const CoreSpec& spec, std::function<void(Result<>)> ready) {
  assert(phase_ == Phase::New);
  phase_ = Phase::Starting;
  ready_ = std::move(ready);
  if (const auto started = start(spec); !started) abandon_start(started.error());
}

Result<> Session::start(const LaunchSpec& spec) {
  const auto plan =
      plan_launch(spec.line, spec.cwd, {libexec_path("lockstep-starter"), Ticket::kVariable},
                  {spec.program, spec.subset, spec.environment});
  if (!plan) return fail(plan.error());
  auto settings = settings_for(spec.gdb, spec.log_file, true);
  if (!settings) return fail(settings.error());
  const auto program = find_named_program(spec);
  if (!program) return fail(program.error());
  settings->first_stop = spec.first_stop;
  settings->program = *program;
  settings->unattended = spec.unattended;
  if (auto opened = open_tree(*settings, plan->launcher_name.empty()); !opened) return opened;

  Ticket ticket = ticket_;
  ticket.rank_variable = plan->rank_variable;
  ticket.size_variable = plan->size_variable;
  ticket.capture_output = plan->capture_output && !spec.unattended;
  ticket.unattended = spec.unattended;
  ticket.track_mpi = spec.track_mpi;
  ticket.ranks_per_daemon = positive_setting("LOCKSTEP_RANKS_PER_DAEMON", 0);
  ticket.subset = ranks_ = spec.subset;
  // Once we end the job, the launcher's complaints about that are noise.
  const auto on_output = [this](const Output& output) {
    if (!ended_by_us_) relay(output);
  };
  job_ = std::make_unique<LaunchedJob>(
      loop_, LaunchedJob::Handlers{on_output, [this](int status) { on_job_exit(status); }});
  return job_->start(spec, *plan, ticket);
}

Result<> Session::start(const AttachSpec& spec) {
  // Stacks need no gdb. A request that does will say if there is none.
  auto settings = settings_for(spec.gdb, spec.log_file, !spec.look_only);
  if (!settings) return fail(settings.error());
  settings->unattended = spec.unattended;
  settings->look_only = spec.look_only;
  if (auto opened = open_tree(*settings, false); !opened) return opened;
  make_attacher(spec.target);
  attacher_->attach(spec.subset, [this](const Result<Attacher::Selection>& found) {
    if (phase_ != Phase::Starting) return;
    if (!found) return abandon_start(found.error());
    size_ = found->job_size;
    ranks_ = found->ranks;
    check_start();
  });
  return {};
}

Result<> Session::start(const CoreSpec& spec) {
  core_reader_ = std::make_unique<CoreReader>(loop_, [this](Error error) {
    if (phase_ == Phase::Starting) abandon_start(std::move(error));
  });
  return settings_for(spec.gdb, spec.log_file, false)
      .and_then([this](const RunSettings& settings) { return open_tree(settings, true); })
      .and_then([&] { return core_reader_->start(spec, ticket_); });
}

/// One batch has every rank. Its output is the warnings that are about files and not ranks.
void Session::on_cores_opened(Events events) {
  ranks_ = events.states.ranks();
  states_ = std::move(events.states);
  start_notices_ = std::move(events.notices);
  check_start();
  for (const auto& warning : events.output)
    observer_.on_notice({}, {Notice::Kind::Warning, warning.text});
}

Result<> Session::open_tree(const RunSettings& settings, bool local_only) {
  if (!settings.log_file.empty()) {
    if (auto opened = log::open(settings.log_file, "front-end"); !opened) return opened;
  }
  for (const char* part : {"lockstep-starter", "lockstep-daemon"}) {
    if (!find_executable(libexec_path(part))) {
      return fail(fmt::format("cannot find {}", libexec_path(part)),
                  "Build or install Lockstep again.");
    }
  }
  ticket_ = {.run_id = random_hex(kRunIdBytes), .key = random_hex(kKeyBytes)};
  tree_ = std::make_unique<Branch>(loop_, ticket_.key,
                                   [this](Events events) { on_events(std::move(events)); });
  tree_->set_settings(settings);
  return tree_->listen(local_only ? TcpListener::Reach::ThisHost : TcpListener::Reach::AnyHost)
      .map([this](NodeAddress address) { ticket_.front_end = std::move(address); });
}

void Session::make_attacher(AttachTarget target) {
  attacher_ = std::make_unique<Attacher>(
      loop_, std::move(target),
      DaemonProgram{libexec_path("lockstep-daemon"), Ticket::kVariable, ticket_.encode()},
      [this](Events events) { on_events(std::move(events)); });
  tree_->set_assigner([this](const std::string& host) { return attacher_->claim(host); });
}

void Session::check_start() {
  if (ranks_.empty()) ranks_ = RankSet::all(size_);
  const Rank started = states_.ranks().size();
  const RankSet starting = ranks_that_are(Status::Starting);
  const bool all_arrived = size_ > 0 && started == ranks_.size() && starting.empty();
  if (const auto failure = start_failure(all_arrived)) return abandon_start(*failure);
  observer_.on_progress(ranks_.size(), started, started - starting.size());
  if (!all_arrived) {
    // The others would wait in MPI_Init for ever.
    if (states_.ranks_where([](const RankState& state) { return state.crashed(); }).empty()) return;
    request(starting - paused_at_start_, Pause{}, [](const Reply&) {});
    paused_at_start_ |= starting;
    return;
  }
  phase_ = Phase::Ready;
  was_ready_ = true;
  focus_ = ranks_;
  std::exchange(ready_, nullptr)({});
  announce(std::exchange(start_notices_, {}));
}

std::optional<Error> Session::start_failure(bool all_arrived) const {
  // Part of a running job is worth having. Part of a launched one would never get going.
  if (attached() && (!all_arrived || ranks_that_are(Status::Lost) != ranks_)) return std::nullopt;
  if (auto failure = first_failure(start_notices_)) return failure;
  if (attached())
    return Error{"lost contact with every rank", "Attach again; --log=FILE records the details."};
  // The dynamic loader and shells exit with this when they cannot start a program.
  constexpr int kCannotRun = 127;
  const RankSet failed =
      states_.ranks_where([](const RankState& state) { return state.code == kCannotRun; });
  if (!all_arrived || failed.empty()) return std::nullopt;
  return Error{fmt::format("the program could not be started on {}", failed.describe()),
               "See its messages. A library may be missing from LD_LIBRARY_PATH."};
}

void Session::add_ranks(const RankSet& ranks, std::function<void(Result<>)> done) {
  const RankSet wanted =
      ranks - (ranks_ - ranks_that_are(Status::Detached) - ranks_that_are(Status::Lost));
  Result<> possible = ranks.check_within(size_);
  if (possible && wanted.empty())
    possible = fail(fmt::format("already attached to {}", ranks.describe()));
  if (addition_) possible = fail("an earlier attach is still under way");
  if (phase_ != Phase::Ready || launcher_status_) possible = fail("the job has ended");
  if (has_cores()) possible = fail("these are core files, so there is no process to attach to");
  if (!possible) return post([done = std::move(done), possible] { done(possible); });

  if (!attacher_) {
    make_attacher(job_->is_lone_process() ? AttachTarget{.processes = {{"", job_->pid()}}}
                                          : AttachTarget{fmt::format("pid:{}", job_->pid())});
  }
  addition_ = {wanted, wanted, std::move(done)};
  attacher_->attach(wanted, [this](const Result<Attacher::Selection>& found) {
    if (!found) finish_addition(fail(found.error()));
  });
}

void Session::note_added_ranks(Events& events) {
  events.states.erase(events.states.ranks_where(
      [](const RankState& state) { return state.status == Status::Starting; }));
  if (!addition_) return;
  start_notices_.overwrite(events.notices.restricted_to(addition_->awaited));
  events.notices.erase(addition_->awaited);
  const RankSet arrived = events.states.ranks() & addition_->awaited;
  addition_->awaited -= arrived;
  if (focus_ == ranks_) focus_ |= arrived;
  ranks_ |= arrived;
}

void Session::check_addition() {
  if (!addition_ || !addition_->awaited.empty()) return;
  const auto notices = std::exchange(start_notices_, {});
  const auto failure = first_failure(notices);
  if (failure && (addition_->asked - ranks_that_are(Status::Lost)).empty())
    return finish_addition(fail(*failure));
  announce(notices);
  finish_addition({});
}

void Session::finish_addition(Result<> result) {
  if (!addition_) return;
  post([done = std::exchange(addition_, std::nullopt)->done, result = std::move(result)] {
    done(result);
  });
}

}  // namespace lockstep
