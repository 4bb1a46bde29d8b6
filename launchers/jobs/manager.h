#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launchers/jobs/found_job.h"
#include "mpir/launcher_memory.h"

namespace lockstep {

struct RunningJob {
  std::string id;  ///< With its prefix.
  std::string manager;
  std::string program;
  Rank ranks = 0;  ///< 0 when it is not known.
  Hosts hosts;
};

struct BatchJob {
  std::string name;  ///< For messages.
  std::string id;
  std::string first_host;
};

/// The nodes around a launcher that runs inside a manager's job.
struct Surroundings {
  Hosts hosts;
  std::shared_ptr<const Route> route;  ///< May be null.
};

/// What Lockstep must know about one way to name a running job. A manager has no state. To add one,
/// implement this in a file of its own and list it in `find_job.cpp`.
class Manager {
 public:
  virtual ~Manager() = default;

  /// What an id may start with, before a colon.
  [[nodiscard]] virtual std::string_view prefix() const = 0;
  /// Whether `id`, without the prefix, has the form of this manager's. Nothing else reaches `find`.
  [[nodiscard]] virtual bool accepts(std::string_view id) const = 0;
  /// What an id looks like, for messages.
  [[nodiscard]] virtual std::string_view form() const = 0;
  /// The command without which this machine does not have the manager. Empty for none.
  [[nodiscard]] virtual std::string_view client() const = 0;

  /// Null for an id that the manager does not know, which `unknown` then words.
  [[nodiscard]] virtual JobResult find(const std::string& id,
                                       const SearchContext& context) const = 0;
  [[nodiscard]] virtual Error unknown(const std::string& id) const = 0;
  [[nodiscard]] virtual Result<std::vector<RunningJob>> list(
      const SearchContext& context) const = 0;

  /// The job of a launcher on this machine, or null when it is not this manager's own launcher.
  [[nodiscard]] virtual JobResult find_by_launcher(const ProcessInfo& /*launcher*/,
                                                   const LauncherMemory& /*memory*/,
                                                   const SearchContext& /*context*/) const {
    return nullptr;
  }
  /// What this manager runs inside another's job, or null when it runs nothing there.
  [[nodiscard]] virtual JobResult find_in_batch_job(const BatchJob& /*job*/,
                                                    const SearchContext& /*context*/) const {
    return nullptr;
  }
  /// Empty unless `launcher` runs inside a job of this manager.
  [[nodiscard]] virtual Surroundings surroundings(const ProcessInfo& /*launcher*/) const {
    return {};
  }
  /// Routes through the user's running jobs on any of `hosts`.
  [[nodiscard]] virtual Routes routes_to(const Hosts& /*hosts*/,
                                         const SearchContext& /*context*/) const {
    return {};
  }
};

[[nodiscard]] const Manager& launcher_pids();
[[nodiscard]] const Manager& slurm();
[[nodiscard]] const Manager& pbs();
[[nodiscard]] const Manager& pals();
[[nodiscard]] const Manager& rms();
[[nodiscard]] const Manager& mpd();

/// In the order in which they are asked about an id that has no prefix.
[[nodiscard]] const std::vector<const Manager*>& managers();
[[nodiscard]] bool is_installed(const Manager& manager);

/// For hosts that the user named, with no job to go by. A node may admit nothing but a job's steps.
[[nodiscard]] NodeAccess access_to_hosts(Hosts hosts, const SearchContext& context);

/// Whether `id` is the pid of a launcher of this user, or of a process that wraps one.
[[nodiscard]] bool is_launcher_pid(std::string_view id);

[[nodiscard]] JobResult find_listed_processes(const std::vector<HostPid>& processes,
                                              const SearchContext& context);

}  // namespace lockstep
