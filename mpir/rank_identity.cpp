#include "mpir/rank_identity.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_set>

#include "common/base/text.h"
#include "mpir/host_names.h"

namespace lockstep {
namespace {

/// The variables through which one family of launchers tells a rank what it is.
struct Convention {
  std::string_view family;
  std::string_view rank;
  std::string_view size;
  std::array<std::string_view, 2> job;
};

constexpr std::string_view kHydra = "Hydra";
constexpr std::string_view kSlurm = "Slurm";

// The first that fits counts. Others set Hydra's variables too, and Slurm's are inherited from the
// proxies of a launcher inside an allocation, so those come late.
constexpr std::array<Convention, 13> kConventions{{
    {"Open MPI",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri"}},
    {kHydra, "PMI_RANK", "PMI_SIZE", {"I_MPI_HYDRA_UUID"}},
    {kHydra, "PMI_ID", "PMI_SIZE", {"I_MPI_HYDRA_UUID"}},
    {"PALS", "PALS_RANKID", "PMI_SIZE", {"PALS_APID"}},
    {"ALPS", "ALPS_APP_PE", "PMI_SIZE", {"ALPS_APP_ID"}},
    {"poe", "MP_CHILD", "MP_PROCS", {"MP_PARTITION"}},
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", {"PMIX_NAMESPACE"}},
    {"MVAPICH", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MPIRUN_ID"}},
    {"RMS", "RMS_PROCID", "RMS_NPROCS", {"RMS_JOBID"}},
    {kSlurm, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PMIx", "PMIX_RANK", "PMIX_SIZE", {"PMIX_NAMESPACE"}},
    {"PMI", "PMI_RANK", "PMI_SIZE", {"PMI_JOBID"}},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kLaunchers{{
    {"orterun", "Open MPI"},
    {"prterun", "Open MPI"},
    {"prte", "Open MPI"},
    {"prun", "Open MPI"},
    {"mpiexec.hydra", kHydra},
    {"srun", kSlurm},
    {"aprun", "ALPS"},
    {"poe", "poe"},
    {"jsrun", "jsrun"},
    {"mpirun_rsh", "MVAPICH"},
    {"mpiexec.pals", "PALS"},
    {"mpiexec", "MPI"},
    {"mpirun", "MPI"},
}};

std::optional<RankIdentity> identity_under(const Convention& convention,
                                           const ProcessInfo& process) {
  const auto rank = parse_integer<Rank>(process.variable(convention.rank));
  if (!rank || *rank >= kRankLimit) return std::nullopt;
  // A batch script has a task number too, but no step.
  if (convention.family == kSlurm && process.variable("SLURM_STEP_ID").empty()) return std::nullopt;
  std::string job = process.variable(convention.job[0]);
  if (const auto part = process.variable(convention.job[1]); !part.empty()) job += '.' + part;
  const Rank size = parse_integer<Rank>(process.variable(convention.size)).value_or(0);
  return RankIdentity{convention.family, std::move(job), *rank, size <= kRankLimit ? size : 0};
}

bool is_hydra_proxy(const ProcessInfo& process) {
  return process.program() == "hydra_pmi_proxy" || process.program() == "pmi_proxy";
}

const ProcessInfo* hydra_proxy_of(const NodeProcesses& node, const ProcessInfo& process) {
  const auto line = node.lineage(process);
  const auto proxy = std::ranges::find_if(line, [](auto* one) { return is_hydra_proxy(*one); });
  return proxy == line.end() ? nullptr : *proxy;
}

/// Where a rank's launcher listens, as `HOST[,HOST...]:PORT`. Empty when nothing tells.
std::string launcher_address(const FoundRank& rank) {
  const ProcessInfo& process = *rank.process;
  if (rank.identity.family == kSlurm) {
    return process.variable("SLURM_SRUN_COMM_HOST") + ':' +
           process.variable("SLURM_SRUN_COMM_PORT");
  }
  if (const auto uri = process.variable("OMPI_MCA_orte_hnp_uri"); !uri.empty()) {
    for (const auto part : split(uri, ';')) {
      if (part.starts_with("tcp://")) return std::string(part.substr(part.rfind('/') + 1));
    }
  }
  const auto* proxy = hydra_proxy_of(*rank.node, process);
  return proxy != nullptr ? proxy->option("--control-port") : std::string();
}

bool reports_to(const FoundRank& rank, const NodeProcesses& home, const ProcessInfo& launcher) {
  // Open MPI 5 names a job after its launcher, as in `prterun-login1-4242@1`.
  const std::string space = rank.process->variable("PMIX_NAMESPACE");
  if (const auto end = space.rfind(fmt::format("-{}@", launcher.pid)); end != std::string::npos) {
    const auto start = space.find('-') + 1;
    return start < end && same_host(space.substr(start, end - start), home.names.front());
  }
  // Intel MPI starts a job's UUID with the bytes of its launcher's pid.
  if (const auto uuid = rank.process->variable("I_MPI_HYDRA_UUID"); !uuid.empty()) {
    return launcher_family(launcher) == kHydra &&
           uuid.starts_with(fmt::format("{:08x}-", __builtin_bswap32(launcher.pid)));
  }
  const std::string address = launcher_address(rank);
  const auto colon = address.rfind(':');
  if (colon == std::string::npos) return false;
  const auto port = parse_integer<std::uint16_t>(std::string_view(address).substr(colon + 1));
  if (!port || std::ranges::count(launcher.ports, *port) == 0) return false;
  return std::ranges::any_of(
      split(std::string_view(address).substr(0, colon), ','), [&](auto host) {
        return same_host(host, home.host) || std::ranges::any_of(home.names, [&](const auto& name) {
                 return same_host(host, name);
               });
      });
}

/// The outermost process of each rank on `node`.
std::vector<FoundRank> ranks_on(const NodeProcesses& node) {
  std::map<pid_t, RankIdentity> identities;
  for (const auto& [pid, process] : node.processes) {
    if (auto identity = identify(node, process)) identities.emplace(pid, std::move(*identity));
  }
  std::vector<FoundRank> ranks;
  std::set<pid_t> hosts_a_job;  // Such as the shell of `srun --pty bash` with mpirun below it.
  for (const auto& [pid, identity] : identities) {
    const auto line = node.lineage(*node.find(pid));
    const bool inherited =
        std::any_of(line.begin() + 1, line.end(), [&, &own = identity](auto* up) {
          const auto above = identities.find(up->pid);
          return above != identities.end() && above->second == own;
        });
    if (inherited || is_machinery(*line.front())) continue;
    ranks.push_back({identity, &node, line.front()});
    for (std::size_t up = 1; up < line.size(); ++up) hosts_a_job.insert(line[up]->pid);
  }
  std::erase_if(ranks, [&](const auto& rank) { return hosts_a_job.contains(rank.process->pid); });
  return ranks;
}

}  // namespace

Rank RankGroup::size() const {
  return std::max(ranks.front().identity.size, ranks.back().identity.rank + 1);
}

bool is_identifying_variable(std::string_view name) {
  static const auto names = [] {
    std::unordered_set<std::string_view> all{
        "PBS_JOBID",       "PBS_NODEFILE",          "SLURM_JOB_NODELIST",   "SLURM_SRUN_COMM_HOST",
        "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "SLURM_SRUN_COMM_PORT", "MP_HOSTFILE"};
    for (const auto& convention : kConventions) {
      all.insert({convention.rank, convention.size, convention.job[0], convention.job[1]});
    }
    all.erase("");
    return all;
  }();
  return names.contains(name);
}

std::string_view launcher_family(const ProcessInfo& process) {
  for (const auto& [name, family] : kLaunchers) {
    if (process.program() == name) return family;
  }
  return {};
}

bool is_machinery(const ProcessInfo& process) {
  static const std::set<std::string_view> names{
      "orted",      "prted",           "mpispawn",       "hydra_bstrap_proxy",
      "slurmstepd", "lockstep-daemon", "lockstep-probe", "lockstep-cti"};
  return is_launcher(process) || is_hydra_proxy(process) || names.contains(process.program());
}

std::optional<RankIdentity> identify(const NodeProcesses& node, const ProcessInfo& process) {
  for (const auto& convention : kConventions) {
    auto identity = identity_under(convention, process);
    if (!identity) continue;
    std::string& job = identity->job;
    if (convention.family == kHydra) {
      const auto* proxy = hydra_proxy_of(node, process);
      if (proxy == nullptr) continue;
      job += proxy->option("--control-port") + '/' + proxy->option("--pgid");
    }
    if (job.empty()) {
      // With no name for the job, those that one process started belong together.
      const auto line = node.lineage(process);
      const auto outermost = std::find_if(line.rbegin(), line.rend(), [&](auto* one) {
        return one->variables.contains(convention.rank);
      });
      job = fmt::format("{}:{}", node.names.front(), (*outermost)->parent);
    }
    return identity;
  }
  return std::nullopt;
}

std::optional<RankIdentity> identify_by_environment(const ProcessInfo& process) {
  for (const auto& convention : kConventions) {
    if (auto identity = identity_under(convention, process)) return identity;
  }
  return std::nullopt;
}

std::vector<RankGroup> group_ranks(const std::vector<NodeProcesses>& nodes) {
  std::map<std::pair<std::string_view, std::string>, std::map<Rank, FoundRank>> jobs;
  for (const auto& node : nodes) {
    for (const auto& rank : ranks_on(node)) {
      auto& job = jobs[{rank.identity.family, rank.identity.job}];
      FoundRank& kept = job.try_emplace(rank.identity.rank, rank).first->second;
      // A child that a rank left behind looks like the rank, but is younger.
      if (kept.node == &node && rank.process->started < kept.process->started) kept = rank;
    }
  }
  std::vector<RankGroup> groups;
  for (auto& [key, ranks] : jobs) {
    auto& group = groups.emplace_back();
    for (auto& [number, rank] : ranks) group.ranks.push_back(std::move(rank));
  }
  return groups;
}

bool started_by(const RankGroup& group, const NodeProcesses& home, const ProcessInfo& launcher) {
  return std::ranges::any_of(group.ranks, [&](const FoundRank& rank) {
    const bool below = rank.node == &home && rank.process->pid != launcher.pid &&
                       home.is_within(*rank.process, launcher.pid);
    return below || reports_to(rank, home, launcher);
  });
}

}  // namespace lockstep
