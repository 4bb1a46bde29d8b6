#pragma once

#include <sys/types.h>
#include <unistd.h>
#include <string>
#include <string_view>
#include <vector>

#include "launchers/job.h"

/// Jobs by the names that padb has for resource managers, such as `mpirun`, `slurm` and `local`.
/// Listing blocks, within a time limit.
namespace lockstep {

struct ManagerOptions {
  std::string manager;  ///< Empty for every scheduler that is installed, and local launchers.
  uid_t user = geteuid();
  std::string slurm_step;
  std::string pbs_server;
  std::string local_file;  ///< What the processes of `local-fd` have open.
};

struct NamedJob {
  std::string id;  ///< As the user types it.
  AttachTarget target;
};

struct ActiveJobs {
  std::vector<NamedJob> jobs;   ///< In the order of their numbers.
  std::vector<Error> problems;  ///< Managers that could not be asked.
};

/// In alphabetical order.
[[nodiscard]] std::vector<std::string_view> resource_manager_names();

[[nodiscard]] bool is_detected(std::string_view manager);

[[nodiscard]] ActiveJobs active_jobs(const ManagerOptions& options);

/// What `id` stands for, whether or not such a job runs.
[[nodiscard]] Result<NamedJob> name_job(const std::string& id, const ManagerOptions& options);

}  // namespace lockstep
