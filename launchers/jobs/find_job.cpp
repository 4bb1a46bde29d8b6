#include <algorithm>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "launchers/job.h"
#include "launchers/jobs/manager.h"
#include "mpir/host_names.h"

namespace lockstep {
namespace {

JobResult find_with_prefix(const Manager& manager, const std::string& id,
                           const SearchContext& context) {
  if (!manager.accepts(id)) {
    return fail(fmt::format("'{}' is not {}", id, manager.form()), "Check the id.");
  }
  if (!is_installed(manager)) {
    return fail(fmt::format("cannot look up job {}: {} is not in PATH", id, manager.client()),
                "Run this on a login node, or load the scheduler's module.");
  }
  auto job = manager.find(id, context);
  if (job && !*job) return fail(manager.unknown(id));
  return job;
}

JobResult find_by_id(const std::string& id, const SearchContext& context) {
  std::vector<const Manager*> fitting;
  for (const auto* manager : managers()) {
    const std::string prefix = fmt::format("{}:", manager->prefix());
    if (lower_case(id).starts_with(prefix)) {
      return find_with_prefix(*manager, id.substr(prefix.size()), context);
    }
    if (manager->accepts(id)) fitting.push_back(manager);
  }
  if (fitting.empty()) {
    return fail(fmt::format("'{}' is not a pid or a job id", id),
                "Give a launcher's pid, a PBS id such as 1234.login, or a Slurm JOB[.STEP].");
  }
  if (is_launcher_pid(id)) return find_with_prefix(launcher_pids(), id, context);
  if (std::ranges::none_of(fitting, [](auto* manager) { return is_installed(*manager); })) {
    return find_with_prefix(*fitting.front(), id, context);
  }
  std::vector<Error> refusals;  // From those that have such a job, or could not be asked.
  std::vector<Error> misses;
  for (const auto* manager : fitting) {
    if (!is_installed(*manager)) continue;
    auto job = manager->find(id, context);
    if (job && *job) return job;
    // That some process has the number says little about what the user meant.
    (job || manager == &launcher_pids() ? misses : refusals)
        .push_back(job ? manager->unknown(id) : job.error());
  }
  Error all;
  for (const auto& error : refusals.empty() ? misses : refusals) {
    all.message += (all.message.empty() ? "" : "; ") + error.message;
    all.remedy += (all.remedy.empty() ? "" : " ") + error.remedy;
  }
  return fail(all);
}

}  // namespace

const std::vector<const Manager*>& managers() {
  static const std::vector<const Manager*> all{&launcher_pids(), &slurm(), &pbs(),
                                               &pals(),          &rms(),   &mpd()};
  return all;
}

bool is_installed(const Manager& manager) {
  return manager.client().empty() || find_executable(std::string(manager.client()));
}

NodeAccess access_to_hosts(Hosts hosts, const SearchContext& context) {
  const auto own_names = own_host_names();
  std::erase_if(hosts, [&](const auto& host) {
    return names_itself(host, own_names) || !is_valid_host(host);
  });
  Routes routes;
  for (const auto* manager : managers()) {
    if (hosts.empty() || !is_installed(*manager)) continue;
    std::ranges::move(manager->routes_to(hosts, context), std::back_inserter(routes));
  }
  return NodeAccess(context, std::move(routes));
}

Result<std::unique_ptr<Job>> find_job(const AttachTarget& target, const SearchContext& context) {
  auto job = target.processes.empty() ? find_by_id(std::string(trim(target.job)), context)
                                      : find_listed_processes(target.processes, context);
  if (*context.cancelled) return fail("the search for the job was cancelled");
  return job;
}

}  // namespace lockstep
