#include "launchers/jobs/found_job.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>
#include <algorithm>
#include <array>

namespace lockstep {
namespace {

struct PlacedProcess {
  const NodeProcesses* node;
  const ProcessInfo* process;
};

std::string choice_for(const RankGroup& group, const Allocation& allocation,
                       const std::vector<PlacedProcess>& launchers) {
  const auto what =
      fmt::format("{}, {} ranks", group.ranks.front().process->program(), group.size());
  if (const auto id = allocation.id_of ? allocation.id_of(group) : ""; !id.empty()) {
    return fmt::format("{} ({})", id, what);
  }
  for (const auto& [node, launcher] : launchers) {
    if (started_by(group, *node, *launcher)) {
      return fmt::format("pid:{}:{} ({})", node->host, launcher->pid, what);
    }
  }
  return fmt::format("its launcher's pid ({})", what);
}

Error no_ranks_error(const Allocation& allocation, const std::vector<PlacedProcess>& owned,
                     const NodeAccess& access) {
  if (const auto problems = access.problems(); !problems.empty()) {
    return {fmt::format("found no rank of {}: {}", allocation.name, problems.front().message),
            problems.front().remedy};
  }
  Error error{
      fmt::format("found no rank of {} on {}", allocation.name, describe_hosts(allocation.hosts)),
      "Try again once it has started its parallel program."};
  if (!owned.empty()) {
    const auto [node, newest] =
        std::ranges::max(owned, {}, [](const auto& one) { return one.process->started; });
    error.remedy += fmt::format(" To debug {}, which it runs now, use --attach={}:{}.",
                                newest->program(), node->host, newest->pid);
  }
  return error;
}

}  // namespace

FoundJob::FoundJob(std::string name, ProcessTable table, NodeAccess access,
                   std::vector<Error> problems)
    : name_(std::move(name)),
      table_(std::move(table)),
      access_(std::move(access)),
      problems_(access_.problems()) {
  std::ranges::move(problems, std::back_inserter(problems_));
}

Result<std::vector<DaemonCommand>> FoundJob::start_daemons(const std::vector<std::string>& hosts,
                                                           const DaemonProgram& daemon) {
  return access_.commands(hosts, {daemon.path, "--attach"});
}

ProcessTable table_of(const RankGroup& group) {
  ProcessTable table{.size = group.size()};
  for (const auto& rank : group.ranks) {
    table.processes.push_back({rank.identity.rank, rank.node->host, rank.process->pid});
  }
  return table;
}

JobResult find_in_allocation(const Allocation& allocation, NodeAccess access) {
  const auto nodes = access.list(allocation.hosts);
  std::vector<PlacedProcess> owned;
  std::vector<PlacedProcess> launchers;
  std::optional<Error> hidden;
  for (const auto& node : nodes) {
    for (const auto& [pid, process] : node.processes) {
      if (!allocation.owns(node, process) || process.program().starts_with("lockstep-")) continue;
      owned.push_back({&node, &process});
      if (is_launcher(process)) launchers.push_back(owned.back());
      if (process.hidden) hidden = hidden_process_error(node.host, process);
    }
  }
  auto groups = group_ranks(nodes);
  std::erase_if(groups, [&](const RankGroup& group) {
    return std::ranges::none_of(
               group.ranks,
               [&](auto& rank) { return allocation.owns(*rank.node, *rank.process); }) &&
           std::ranges::none_of(
               launchers, [&](auto& one) { return started_by(group, *one.node, *one.process); });
  });
  if (groups.empty()) return fail(hidden ? *hidden : no_ranks_error(allocation, owned, access));
  if (groups.size() > 1) {
    std::vector<std::string> choices;
    choices.reserve(groups.size());
    for (const auto& group : groups) choices.push_back(choice_for(group, allocation, launchers));
    return fail(fmt::format("{} runs {} parallel programs", allocation.name, groups.size()),
                fmt::format("Give --attach-mpi one of them: {}.", fmt::join(choices, ", ")));
  }
  std::vector<Error> problems;
  if (hidden && !groups.front().complete()) problems.push_back(*hidden);
  return std::make_unique<FoundJob>(allocation.name, table_of(groups.front()), std::move(access),
                                    std::move(problems));
}

Error hidden_process_error(const std::string& host, const ProcessInfo& process) {
  return {fmt::format("cannot inspect {} (pid {} on {}): ptrace is not permitted",
                      process.program(), process.pid, host),
          "It is setuid, has capabilities, is unreadable or has turned dumping off. Run a plain "
          "copy, or start the job under ddt."};
}

Result<> check_owner(const std::string& what, const std::string& owner) {
  const uid_t self = geteuid();
  if (self == 0 || owner == user_name(self) || owner == std::to_string(self)) return {};
  return fail(fmt::format("{} belongs to another user, {}", what, owner),
              fmt::format("Check the id, or run this as {}.", owner));
}

std::string user_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? entry.pw_name : std::to_string(user);
}

}  // namespace lockstep
