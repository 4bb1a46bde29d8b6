#include "client/resource_managers.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <filesystem>
#include <future>

#include "client/job_browser.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "launchers/jobs/manager.h"
#include "launchers/jobs/palstat.h"
#include "launchers/jobs/qstat.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Jobs = Result<std::vector<NamedJob>>;

constexpr const char* kQsNetFolder = "/proc/qsnet";
constexpr const char* kQsNetDevice = "/proc/qsnet/elan/user";

SearchContext context_for(const ManagerOptions& options) {
  SearchContext context = default_search_context();
  context.user = options.user;
  context.pbs_server = options.pbs_server;
  return context;
}

bool is_number(std::string_view text) { return parse_integer<std::uint32_t>(text).has_value(); }

std::string before_dot(std::string_view id) { return std::string(id.substr(0, id.find('.'))); }

/// `family` keeps only the jobs of one kind of launcher.
Jobs jobs_of(const Manager& manager, const ManagerOptions& options, std::string_view family = {}) {
  const auto running = manager.list(context_for(options));
  if (!running) return fail(running.error());
  std::vector<NamedJob> jobs;
  for (const auto& job : *running) {
    if (!family.empty() && job.manager != family) continue;
    jobs.push_back({job.id.substr(manager.prefix().size() + 1), {job.id}});
  }
  return jobs;
}

/// A step is named only where its job runs several.
Jobs slurm_jobs(const ManagerOptions& options) {
  auto jobs = jobs_of(slurm(), options);
  if (!jobs) return jobs;
  if (!options.slurm_step.empty()) {
    std::erase_if(*jobs, [&](auto& job) { return !job.id.ends_with('.' + options.slurm_step); });
  }
  std::map<std::string, int> steps;
  for (const auto& job : *jobs) ++steps[before_dot(job.id)];
  for (auto& job : *jobs) {
    if (steps[before_dot(job.id)] == 1) job.id = before_dot(job.id);
  }
  return jobs;
}

Jobs pbs_jobs(const ManagerOptions& options) {
  auto jobs = jobs_of(pbs(), options);
  if (!jobs) return jobs;
  for (auto& job : *jobs) job.id = job.id.substr(0, job.id.find_first_of(".@"));
  return jobs;
}

/// PALS answers for one node at a time, so it is asked on the first node of each batch job.
Jobs pals_jobs(const ManagerOptions& options) {
  if (!is_installed(pbs())) return jobs_of(launcher_pids(), options, "PALS");
  const SearchContext context = context_for(options);
  const auto batch_jobs = pbs().list(context);
  if (!batch_jobs) return fail(batch_jobs.error());
  std::vector<NamedJob> jobs;
  for (const auto& batch : *batch_jobs) {
    if (batch.hosts.empty() || !is_valid_host(batch.hosts.front())) continue;
    const auto answer = run_command({"palstat", "--node", batch.hosts.front()}, context);
    for (const auto& application : parse_palstat(answer.output)) {
      if (!same_pbs_job(application.job, batch.id.substr(pbs().prefix().size() + 1))) continue;
      const std::string id = batch.hosts.front() + ':' + application.apid;
      jobs.push_back({id, {"pals:" + id}});
    }
  }
  return jobs;
}

bool has_open(pid_t pid, const fs::path& file) {
  std::error_code error;
  fs::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error);
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    std::error_code closed;
    if (fs::read_symlink(entry->path(), closed) == file) return true;
  }
  return false;
}

/// The user's processes, or those of them that have `file` open.
Jobs local_jobs(const ManagerOptions& options, const std::string& file) {
  std::error_code unresolved;
  fs::path resolved = fs::canonical(file, unresolved);
  if (unresolved) resolved = file;
  std::vector<NamedJob> jobs;
  for (const auto& [pid, process] : read_this_node().processes) {
    if (process.user != options.user || (!file.empty() && !has_open(pid, resolved))) continue;
    jobs.push_back({std::to_string(pid), {.processes = {{"", pid}}}});
  }
  return jobs;
}

struct ManagerKind {
  std::string_view name;
  std::string_view prefix;  ///< Of its ids in an `AttachTarget`. Empty where a job is one process.
  bool (*detected)();
  Jobs (*list)(const ManagerOptions&);
  bool asked_by_default = false;
};

bool always() { return true; }

// clang-format off
constexpr std::array<ManagerKind, 11> kKinds{{
    {"alps", "pid", [] { return find_executable("aprun").has_value(); },
     [](const ManagerOptions& options) { return jobs_of(launcher_pids(), options, "ALPS"); }},
    {"local", "", always,
     [](const ManagerOptions& options) { return local_jobs(options, ""); }},
    {"local-fd", "", always,
     [](const ManagerOptions& options) { return local_jobs(options, options.local_file); }},
    {"local-qsnet", "", [] { return access(kQsNetFolder, F_OK) == 0; },
     [](const ManagerOptions& options) { return local_jobs(options, kQsNetDevice); }},
    {"mpd", "mpd", [] { return is_installed(mpd()); },
     [](const ManagerOptions& options) { return jobs_of(mpd(), options); }, true},
    {"mpirun", "pid", always,
     [](const ManagerOptions& options) { return jobs_of(launcher_pids(), options); }, true},
    {"orte", "pid", [] { return find_executable("orted") || find_executable("ompi_info"); },
     [](const ManagerOptions& options) { return jobs_of(launcher_pids(), options, "Open MPI"); }},
    {"pals", "pals", [] { return is_installed(pals()); }, pals_jobs},
    {"pbs", "pbs", [] { return is_installed(pbs()); }, pbs_jobs, true},
    {"rms", "rms", [] { return is_installed(rms()); },
     [](const ManagerOptions& options) { return jobs_of(rms(), options); }, true},
    {"slurm", "slurm", [] { return is_installed(slurm()); }, slurm_jobs, true},
}};
// clang-format on

const ManagerKind* kind_named(std::string_view name) {
  const auto* kind = std::ranges::find(kKinds, name, &ManagerKind::name);
  return kind != kKinds.end() ? kind : nullptr;
}

/// Whether `job` is a local launcher whose ranks a scheduler's entry in `jobs` stands for.
bool is_part_of_another(const NamedJob& job, const std::vector<NamedJob>& jobs) {
  if (!job.target.job.starts_with("pid:")) return false;
  const auto launcher = read_process(parse_integer<pid_t>(job.id).value_or(0));
  if (!launcher) return true;
  const auto listed = [&](const std::string& start) {
    return std::ranges::any_of(
        jobs, [&](const NamedJob& other) { return (other.target.job + '.').starts_with(start); });
  };
  return (launcher->program() == "srun" && listed("slurm:")) ||
         listed(fmt::format("slurm:{}.", launcher->variable("SLURM_JOB_ID"))) ||
         listed(fmt::format("pbs:{}.", before_dot(launcher->variable("PBS_JOBID"))));
}

}  // namespace

std::vector<std::string_view> resource_manager_names() {
  std::vector<std::string_view> names;
  names.reserve(kKinds.size());
  for (const auto& kind : kKinds) names.push_back(kind.name);
  return names;
}

bool is_detected(std::string_view manager) {
  const ManagerKind* kind = kind_named(manager);
  return kind != nullptr && kind->detected();
}

ActiveJobs active_jobs(const ManagerOptions& options) {
  std::vector<std::future<Jobs>> answers;
  for (const auto& kind : kKinds) {
    if (options.manager.empty() ? kind.asked_by_default && kind.detected()
                                : kind.name == options.manager) {
      answers.push_back(std::async(std::launch::async, kind.list, options));
    }
  }
  ActiveJobs active;
  std::vector<NamedJob> all;
  for (auto& answer : answers) {
    const Jobs jobs = answer.get();
    if (jobs) all.insert(all.end(), jobs->begin(), jobs->end());
    if (!jobs) active.problems.push_back(jobs.error());
  }
  std::ranges::copy_if(all, std::back_inserter(active.jobs),
                       [&](const NamedJob& job) { return !is_part_of_another(job, all); });
  std::ranges::sort(active.jobs, {}, [](const NamedJob& job) {
    return std::pair(std::strtoull(job.id.c_str(), nullptr, 10), job.id);
  });
  return active;
}

Result<NamedJob> name_job(const std::string& id, const ManagerOptions& options) {
  const ManagerKind* kind = kind_named(options.manager);
  if (kind != nullptr && kind->prefix.empty()) {
    const pid_t pid = parse_integer<pid_t>(id).value_or(0);
    if (pid > 0) return NamedJob{id, {.processes = {{"", pid}}}};
    return fail(fmt::format("'{}' is not a pid", id),
                fmt::format("The jobs of {} are processes; --show-jobs lists them.", kind->name));
  }
  std::string prefix(kind != nullptr ? kind->prefix : "");
  if (prefix == "pals" && is_number(id)) prefix = "pid";
  const auto may_be = [&](const Manager& manager) {
    return prefix.empty() ? is_installed(manager) && !is_launcher_pid(id)
                          : prefix == manager.prefix();
  };
  std::string full = id;
  if (!options.slurm_step.empty() && slurm().accepts(id + ".0") && may_be(slurm())) {
    full += '.' + options.slurm_step;
  } else if (!options.pbs_server.empty() && id.find('@') == std::string::npos &&
             pbs().accepts(id) && may_be(pbs())) {
    full += '@' + options.pbs_server;
    prefix = "pbs";
  }
  if (!prefix.empty() && !full.starts_with(prefix + ':')) full.insert(0, prefix + ':');
  return NamedJob{id, {full}};
}

}  // namespace lockstep
