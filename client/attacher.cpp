#include "client/attacher.h"

#include <sys/wait.h>
#include <algorithm>
#include <csignal>
#include <set>
#include <span>
#include <utility>

#include "client/job_browser.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/io/spawn.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToJoin = 30s;
// A daemon's guardian may still be setting ranks free, so its command is not hurried.
constexpr auto kTimeToExit = 25s;
constexpr std::size_t kLongestMessages = 2000;

RankSet ranks_of(const std::vector<RankProcess>& processes) {
  RankSet ranks;
  for (const auto& process : processes) ranks.add(process.rank);
  return ranks;
}

std::string_view without_domain(std::string_view host) { return host.substr(0, host.find('.')); }

/// The last line is the error, after any login banner.
std::string_view last_line(std::string_view text) {
  text = trim(text);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

Attacher::Attacher(EventLoop& loop, AttachTarget target, DaemonProgram daemon,
                   std::function<void(Events)> on_events)
    : loop_(loop),
      target_(std::move(target)),
      daemon_(std::move(daemon)),
      on_events_(std::move(on_events)),
      context_(default_search_context()),
      child_watch_(loop, SIGCHLD, [this] { reap(); }),
      deadline_(loop) {}

Attacher::~Attacher() {
  *context_.cancelled = true;
  if (searcher_.joinable()) searcher_.join();
}

void Attacher::attach(RankSet wanted, std::function<void(Result<Selection>)> found) {
  if (searcher_.joinable()) searcher_.join();
  searcher_ = std::thread([this, wanted = std::move(wanted), found = std::move(found)] {
    loop_.post([this, cancelled = context_.cancelled, found, result = search(wanted)] {
      if (*cancelled) return;  // This object may be gone.
      if (!result) return found(fail(result.error()));
      found(result->selection);
      start_daemons(*result);
    });
  });
}

Result<Attacher::Found> Attacher::search(const RankSet& wanted) {
  if (!job_ || !(wanted - ranks_of(job_->table().processes)).empty()) {
    auto job = find_job(target_, context_);
    if (!job) return fail(job.error());
    if (job_) earlier_jobs_.push_back(std::move(job_));
    job_ = std::move(*job);
  }
  const ProcessTable& table = job_->table();
  if (const auto valid = wanted.check_within(table.size); !valid) return fail(valid.error());
  Found found{{table.size, wanted}};
  if (wanted.empty()) {
    // A list of processes is its own choice of ranks.
    found.selection.ranks =
        target_.job.empty() ? ranks_of(table.processes) : RankSet::all(table.size);
  }
  std::set<std::string> hosts;
  for (const auto& process : table.processes) {
    if (found.selection.ranks.contains(process.rank)) hosts.insert(process.host);
  }
  if (hosts.empty()) return found;
  auto commands = job_->start_daemons({hosts.begin(), hosts.end()}, daemon_);
  if (!commands) return fail(commands.error());
  found.commands = std::move(*commands);
  return found;
}

void Attacher::start_daemons(const Found& found) {
  const ProcessTable& table = job_->table();
  size_ = table.size;
  may_be_wrappers_ = table.may_be_wrappers;
  for (const auto& process : table.processes) {
    if (found.selection.ranks.contains(process.rank)) unclaimed_[process.host].push_back(process);
  }
  deadline_.start(kTimeToJoin, [this] {
    std::vector<std::string> hosts;
    hosts.reserve(unclaimed_.size());
    for (const auto& [host, processes] : unclaimed_) hosts.push_back(host);
    give_up_on(hosts, fmt::format("no answer in {} s", kTimeToJoin.count()));
    lose(std::exchange(unannounced_, {}),
         {"the daemon was lost while it started", "Attach again; --log=FILE records the details."});
  });
  for (const auto& command : found.commands) {
    if (const auto started = run(command); !started)
      give_up_on(command.hosts, started.error().message);
  }
  Error why{"not found in " + job_->name(), "It may have ended, or not have started yet."};
  if (const auto problems = job_->problems(); !problems.empty()) {
    why = problems.front();
    for (const auto& problem : std::span(problems).subspan(1))
      why.message += "; " + problem.message;
  }
  lose(found.selection.ranks - ranks_of(table.processes), why, job_->problems().empty());
}

Result<> Attacher::run(const DaemonCommand& command) {
  auto in = Pipe::create();
  auto out = Pipe::create();
  if (!in || !out) return fail(in ? out.error() : in.error());
  const auto pid = spawn({.command = command.command,
                          .environment = current_environment(),
                          .streams = {in->read.get(), out->write.get(), out->write.get()}});
  if (!pid)
    return fail(fmt::format("cannot run {}: {}", command.command.front(), pid.error().message));
  // An empty pipe takes this much without blocking.
  PipeWriter(loop_, std::move(in->write)).write(daemon_.ticket + '\n');
  Runner& runner = runners_.emplace_back();
  runner.pid = *pid;
  runner.hosts = command.hosts;
  runner.name = base_name(command.command.front());
  runner.output.emplace(
      loop_, std::move(out->read),
      [&runner](std::string_view text) {
        runner.messages += text;
        runner.messages.erase(
            0, runner.messages.size() - std::min(runner.messages.size(), kLongestMessages));
      },
      [] {});
  return {};
}

ProcessTable Attacher::claim(const std::string& host) {
  auto found = unclaimed_.find(host);
  if (found == unclaimed_.end()) {
    found = std::ranges::find_if(unclaimed_, [&host](const auto& entry) {
      return without_domain(entry.first) == without_domain(host);
    });
  }
  if (found == unclaimed_.end()) return {};
  for (auto& runner : runners_) std::erase(runner.hosts, found->first);
  ProcessTable share{
      .size = size_, .processes = std::move(found->second), .may_be_wrappers = may_be_wrappers_};
  unclaimed_.erase(found);
  unannounced_ |= ranks_of(share.processes);
  return share;
}

void Attacher::close(Callback closed) {
  *context_.cancelled = true;
  closed_ = std::move(closed);
  unclaimed_.clear();
  unannounced_ = {};
  for (const auto& runner : runners_) {
    if (!runner.hosts.empty()) kill(runner.pid, SIGTERM);  // It still waits for a node.
  }
  deadline_.start(kTimeToExit, [this] {
    for (const auto& runner : runners_) kill(-runner.pid, SIGKILL);
  });
  reap();
}

void Attacher::reap() {
  for (auto runner = runners_.begin(); runner != runners_.end();) {
    int status = 0;
    if (waitpid(runner->pid, &status, WNOHANG) != runner->pid) {
      ++runner;
      continue;
    }
    runner->output->drain();
    const auto hosts = std::move(runner->hosts);
    const std::string cause =
        trim(runner->messages).empty()
            ? fmt::format("{} exited with status {}", runner->name, shell_status(status))
            : std::string(last_line(runner->messages));
    runner = runners_.erase(runner);
    // A command that succeeds may only have handed the daemons to a node's own service.
    if (status != 0) give_up_on(hosts, cause);
  }
  if (closed_ && runners_.empty()) std::exchange(closed_, nullptr)();
}

void Attacher::give_up_on(const std::vector<std::string>& hosts, const std::string& cause) {
  for (const auto& host : hosts) {
    const auto waiting = unclaimed_.extract(host);
    if (!waiting) continue;
    lose(ranks_of(waiting.mapped()),
         {fmt::format("cannot start a daemon on {}: {}", host, cause),
          fmt::format("Check that the node is up, and that it has {}.", daemon_.path)});
  }
}

void Attacher::lose(const RankSet& ranks, const Error& why, bool vanished) {
  if (ranks.empty()) return;
  Events events;
  events.notices.add(ranks, {Notice::Kind::StartFailure, why.message, why.remedy});
  events.states.add(ranks, {.status = Status::Lost, .vanished = vanished});
  on_events_(std::move(events));
}

}  // namespace lockstep
