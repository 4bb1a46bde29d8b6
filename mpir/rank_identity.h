#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/rank_set.h"
#include "mpir/process_list.h"

/// Telling ranks and their jobs apart by the process tree and by environments.
namespace lockstep {

struct RankIdentity {
  std::string_view family;  ///< What started it, such as `Open MPI`.
  std::string job;          ///< Equal for the ranks of one job on every node, and for no others.
  Rank rank = 0;
  Rank size = 0;  ///< 0 when the launcher does not tell.
  bool operator==(const RankIdentity&) const = default;
};

/// A process that a launcher started as a rank. It may be a wrapper.
struct FoundRank {
  RankIdentity identity;
  const NodeProcesses* node = nullptr;
  const ProcessInfo* process = nullptr;
};

/// The ranks of one job, in order, each once. Never empty.
struct RankGroup {
  std::vector<FoundRank> ranks;

  [[nodiscard]] Rank size() const;
  [[nodiscard]] bool complete() const { return ranks.size() == size(); }
};

/// Whether anything here, or a resource manager, needs the environment variable `name`.
[[nodiscard]] bool is_identifying_variable(std::string_view name);

/// The family of a known launcher, such as `Hydra`. Empty for any other process.
[[nodiscard]] std::string_view launcher_family(const ProcessInfo& process);
[[nodiscard]] inline bool is_launcher(const ProcessInfo& process) {
  return !launcher_family(process).empty();
}

/// Whether it serves ranks, and only inherited whatever looks like a rank's environment.
[[nodiscard]] bool is_machinery(const ProcessInfo& process);

/// A rank's children have its identity too.
[[nodiscard]] std::optional<RankIdentity> identify(const NodeProcesses& node,
                                                   const ProcessInfo& process);

/// For a process of which only the variables are left, as in a core. `job` may be empty.
[[nodiscard]] std::optional<RankIdentity> identify_by_environment(const ProcessInfo& process);

/// Every job that has ranks on `nodes`, which the result points into.
[[nodiscard]] std::vector<RankGroup> group_ranks(const std::vector<NodeProcesses>& nodes);

/// Whether `launcher`, which runs on `home`, started `group`: a rank descends from it, or names it
/// as the place to report to.
[[nodiscard]] bool started_by(const RankGroup& group, const NodeProcesses& home,
                              const ProcessInfo& launcher);

}  // namespace lockstep
