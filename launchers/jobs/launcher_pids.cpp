// Jobs named by the pid of their launcher, or of a process that wraps it.

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>

#include "common/base/text.h"
#include "launchers/jobs/launcher_hosts.h"
#include "launchers/jobs/manager.h"
#include "mpir/host_names.h"
#include "mpir/pmix_table.h"

namespace lockstep {
namespace {

/// The launchers that are `pid` or below it, without those that another started for its proxies.
std::vector<const ProcessInfo*> launchers_within(const NodeProcesses& node, pid_t pid) {
  std::vector<const ProcessInfo*> launchers;
  for (const auto& [candidate, process] : node.processes) {
    if (!is_launcher(process)) continue;
    const auto line = node.lineage(process);
    const auto top = std::ranges::find(line, pid, &ProcessInfo::pid);
    const bool inside = pid == 0 || top != line.end();
    const auto end = top == line.end() ? top : top + 1;
    if (inside && std::none_of(line.begin() + 1, end, [](auto* up) { return is_launcher(*up); })) {
      launchers.push_back(&process);
    }
  }
  return launchers;
}

/// What `launcher` on the first node started itself, rather than through `MPI_Comm_spawn`.
std::optional<RankGroup> ranks_of(const std::vector<NodeProcesses>& nodes,
                                  const ProcessInfo& launcher) {
  auto groups = group_ranks(nodes);
  std::erase_if(groups, [&](auto& group) { return !started_by(group, nodes.front(), launcher); });
  if (groups.empty()) return std::nullopt;
  return std::ranges::min(groups, {}, [](auto& one) { return one.ranks.front().process->started; });
}

std::string job_name(const ProcessInfo& launcher) {
  return fmt::format("the job of {} {}",
                     launcher.arguments.empty() ? "" : split(launcher.arguments[0], '/').back(),
                     launcher.pid);
}

Error no_ranks_error(const std::vector<NodeProcesses>& nodes, const ProcessInfo& launcher,
                     const NodeAccess& access) {
  const auto start = "found no rank in " + job_name(launcher);
  if (const auto problems = access.problems(); !problems.empty()) {
    return {fmt::format("{}: {}", start, problems.front().message), problems.front().remedy};
  }
  for (const auto& node : nodes) {
    for (const auto& [pid, process] : node.processes) {
      // A hidden rank shows nothing of its job but its parent, which is a launcher or a proxy.
      const ProcessInfo* parent = node.find(process.parent);
      if (process.hidden && parent != nullptr && is_machinery(*parent)) {
        return hidden_process_error(node.host, process);
      }
    }
  }
  return {start, "Try again once it has started them, or list them with --attach=HOST:PID,..."};
}

/// PMIx gives up on a launcher that is stopped, and Open MPI 5's crashes when a tool vanishes while
/// it connects.
bool serves_pmix(const ProcessInfo& launcher, const LauncherMemory& memory) {
  return launcher.user == geteuid() && !launcher.stopped && !memory.library("libprrte").empty();
}

/// Open MPI 5.0's launcher never exits once a second tool has connected, and nothing shows whether
/// one has. So it is the user's choice.
bool pmix_allowed() {
  const char* setting = std::getenv("LOCKSTEP_PMIX");
  return setting != nullptr && std::string_view(setting) == "1";
}

/// `nodes` is empty, or holds the launcher's node. The cheapest source that is complete is used.
JobResult job_of_launcher(const ProcessInfo& launcher, bool here, std::vector<NodeProcesses> nodes,
                          const SearchContext& context) {
  const auto memory = here ? std::optional<LauncherMemory>(launcher.pid) : std::nullopt;
  Routes routes;
  Hosts allocated;
  for (const auto* manager : managers()) {
    auto job = memory ? manager->find_by_launcher(launcher, *memory, context) : nullptr;
    if (!job || *job) return job;
    auto around = manager->surroundings(launcher);
    if (around.route) routes.push_back(std::move(around.route));
    if (allocated.empty()) allocated = std::move(around.hosts);
  }
  NodeAccess access(context, std::move(routes));
  const auto found = [&](ProcessTable table) {
    return std::make_unique<FoundJob>(job_name(launcher), std::move(table), std::move(access));
  };
  if (auto table = memory ? memory->process_table() : std::nullopt) return found(std::move(*table));

  if (nodes.empty()) nodes.push_back(read_this_node());
  const ProcessInfo* listed = nodes.front().find(launcher.pid);
  const ProcessInfo self = listed != nullptr ? *listed : launcher;  // The list has its ports.
  auto group = ranks_of(nodes, self);
  const auto folder = here ? fmt::format("/proc/{}/cwd", self.pid) : "";
  Hosts visited{nodes.front().host};
  for (auto hosts :
       {hosts_of_children(nodes.front(), self), read_arguments(self, folder).hosts, allocated}) {
    if (group && group->complete()) break;
    std::erase_if(hosts, [&](const auto& host) {
      return names_itself(host, nodes.front().names) || std::ranges::count(visited, host) > 0;
    });
    visited.insert(visited.end(), hosts.begin(), hosts.end());
    std::ranges::move(access.list(hosts), std::back_inserter(nodes));
    group = ranks_of(nodes, self);
  }
  // A node that does not answer explains missing ranks, and its ranks would be of no use.
  const bool pmix_may_help = (!group || !group->complete()) && memory &&
                             access.problems().empty() && serves_pmix(self, *memory);
  if (pmix_may_help && pmix_allowed()) {
    const auto answer = run_command({context.probe, "--pmix", std::to_string(self.pid)}, context);
    if (auto table = decode_table(answer.output)) return found(std::move(*table));
  }
  if (group) return found(table_of(*group));
  Error error = no_ranks_error(nodes, self, access);
  if (pmix_may_help && !pmix_allowed()) {
    error.remedy +=
        " LOCKSTEP_PMIX=1 asks the launcher, which may then not exit when the job ends.";
  }
  return fail(error);
}

/// The launcher that `process` on the only one of `nodes` is, or wraps.
Result<ProcessInfo> launcher_behind(const std::vector<NodeProcesses>& nodes,
                                    const ProcessInfo& process) {
  const NodeProcesses& node = nodes.front();
  // Every process descends from the first, which wraps nothing in the user's sense.
  const bool may_wrap = process.pid != 1 || is_launcher(process);
  auto launchers =
      may_wrap ? launchers_within(node, process.pid) : std::vector<const ProcessInfo*>();
  if (launchers.size() == 1) return *launchers.front();
  if (launchers.size() > 1) {
    std::vector<std::string> choices;
    choices.reserve(launchers.size());
    for (const auto* one : launchers)
      choices.push_back(fmt::format("{} ({})", one->pid, one->program()));
    return fail(fmt::format("process {} has started {} launchers", process.pid, launchers.size()),
                fmt::format("Give --attach-mpi the pid of one: {}.", fmt::join(choices, ", ")));
  }
  if (may_wrap && ranks_of(nodes, process)) return process;  // A launcher that we have no name for.
  if (process.hidden) return fail(hidden_process_error(node.host, process));
  std::string remedy = fmt::format(
      "Give the pid of mpirun, mpiexec or srun, or debug this process alone with --attach={}.",
      process.pid);
  for (const auto* above : node.lineage(process)) {
    if (!is_launcher(*above)) continue;
    remedy = fmt::format("Use --attach-mpi={} for its job, or --attach={} for this process alone.",
                         above->pid, process.pid);
    break;
  }
  return fail(fmt::format("process {} ({}) is not a launcher, and has not started one", process.pid,
                          process.program()),
              remedy);
}

JobResult find_here(pid_t pid, const SearchContext& context) {
  const auto process = read_process(pid);
  if (!process) return nullptr;
  if (process->user != geteuid()) {  // Looking up a name may ask a server.
    const auto mine = check_owner(fmt::format("process {}", pid), user_name(process->user));
    if (!mine) return fail(mine.error());
  }
  if (is_launcher(*process)) return job_of_launcher(*process, true, {}, context);
  std::vector nodes{read_this_node()};
  const auto launcher = launcher_behind(nodes, *process);
  if (!launcher && !LauncherMemory(pid).process_table()) return fail(launcher.error());
  return job_of_launcher(launcher.value_or(*process), true, std::move(nodes), context);
}

class LauncherPids : public Manager {
 public:
  [[nodiscard]] std::string_view prefix() const override { return "pid"; }
  [[nodiscard]] std::string_view form() const override { return "a PID or a HOST:PID"; }
  [[nodiscard]] std::string_view client() const override { return {}; }

  [[nodiscard]] bool accepts(std::string_view id) const override {
    const auto parts = split(id, ':');
    return parse_integer<pid_t>(parts.back()).value_or(0) > 0 &&
           (parts.size() == 1 || (parts.size() == 2 && is_valid_host(parts.front())));
  }

  [[nodiscard]] JobResult find(const std::string& id, const SearchContext& context) const override {
    const auto parts = split(id, ':');
    const pid_t pid = *parse_integer<pid_t>(parts.back());
    if (parts.size() == 1) return find_here(pid, context);
    const std::string host(parts.front());
    NodeAccess access = access_to_hosts({host}, context);
    if (access.is_here(host)) return find_here(pid, context);
    auto nodes = access.list({host});
    if (nodes.empty()) return fail(access.problems().front());
    const ProcessInfo* process = nodes.front().find(pid);
    if (process == nullptr) {
      return fail(fmt::format("you have no process {} on {}", pid, host), "Check the pid with ps.");
    }
    const auto launcher = launcher_behind(nodes, *process);
    if (!launcher) return fail(launcher.error());
    return job_of_launcher(*launcher, false, std::move(nodes), context);
  }

  [[nodiscard]] Error unknown(const std::string& id) const override {
    return {fmt::format("there is no process {} on this machine", split(id, ':').back()),
            "For a launcher on another node, use pid:HOST:PID."};
  }

  [[nodiscard]] Result<std::vector<RunningJob>> list(const SearchContext& context) const override {
    const std::vector nodes{read_this_node()};
    const NodeProcesses& here = nodes.front();
    std::vector<RunningJob> jobs;
    for (const auto* launcher : launchers_within(here, 0)) {
      if (launcher->user != context.user) continue;
      RunningJob job{.id = fmt::format("pid:{}", launcher->pid),
                     .manager = std::string(launcher_family(*launcher))};
      const LauncherMemory memory(launcher->pid);
      const auto group = ranks_of(nodes, *launcher);
      if (const auto table = memory.process_table()) {
        job.ranks = table->size;
        for (const auto& process : table->processes) add_host(job.hosts, process.host);
      } else {
        if (group) job.hosts = {here.host};
        if (group) job.ranks = group->size();
        for (const auto& host : hosts_of_children(here, *launcher)) add_host(job.hosts, host);
      }
      if (group) job.manager = group->ranks.front().identity.family;
      job.program =
          group ? std::string(group->ranks.front().process->program())
                : read_arguments(*launcher, fmt::format("/proc/{}/cwd", launcher->pid)).program;
      jobs.push_back(std::move(job));
    }
    return jobs;
  }
};

}  // namespace

const Manager& launcher_pids() {
  static const LauncherPids manager;
  return manager;
}

bool is_launcher_pid(std::string_view id) {
  const auto process = read_process(parse_integer<pid_t>(id).value_or(0));
  if (!process || (process->user != geteuid() && geteuid() != 0)) return false;
  if (is_launcher(*process)) return true;
  return process->pid != 1 && !launchers_within(read_this_node(), process->pid).empty();
}

}  // namespace lockstep
