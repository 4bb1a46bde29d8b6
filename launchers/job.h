#pragma once

#include <sys/types.h>
#include <unistd.h>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "common/base/result.h"
#include "common/model/process_table.h"

/// Finding jobs that are already running. Everything here blocks, within a time limit, so call it
/// off the loop's thread. Nothing here stops, traces or signals a process of the job.
namespace lockstep {

struct HostPid {
  std::string host;  ///< Empty for this one.
  pid_t pid = 0;
  bool operator==(const HostPid&) const = default;
};

/// What to attach to. Exactly one of the two is set.
struct AttachTarget {
  /// A launcher's pid, a PBS id or a Slurm `JOB[.STEP]`, perhaps after `pid:`, `pbs:` or `slurm:`.
  std::string job;
  std::vector<HostPid> processes;
};

/// What a search needs from its caller.
struct SearchContext {
  std::string probe;  ///< The path of `lockstep-probe`, which lists a node's processes.
  /// Set from any thread to make the search fail promptly. Never null.
  std::shared_ptr<std::atomic<bool>> cancelled = std::make_shared<std::atomic<bool>>(false);
  uid_t user = geteuid();  ///< Whose jobs are listed.
  std::string pbs_server;  ///< The server to list, or empty for the default one.
};

/// A daemon is run as `path --attach [HOST]`. HOST is the table's name for the node, and may be
/// left out where that is the node's own name, with or without its domain. It reads `ticket` from
/// the environment variable `ticket_variable`, or else as the first line of its input.
struct DaemonProgram {
  std::string path;
  std::string ticket_variable;
  std::string ticket;  ///< A secret: never an argument.
};

/// A command on this machine that runs daemons on `hosts` and lasts as long as they do. The caller
/// starts it and writes the ticket to its input.
struct DaemonCommand {
  std::vector<std::string> hosts;
  std::vector<std::string> command;  ///< `command[0]` is a path.
};

/// A running job, and the way to reach its nodes.
class Job {
 public:
  virtual ~Job() = default;

  /// For messages, such as `Slurm job 12.0`.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual const ProcessTable& table() const = 0;
  /// Why ranks are missing from the table, such as a node that did not answer.
  [[nodiscard]] virtual std::vector<Error> problems() const = 0;

  /// Arranges one daemon on each of `hosts`, which are names from the table. A manager that starts
  /// daemons through a library does so here, and gives no command for them.
  [[nodiscard]] virtual Result<std::vector<DaemonCommand>> start_daemons(
      const std::vector<std::string>& hosts, const DaemonProgram& daemon) = 0;
};

/// Fails unless at least one rank is found.
[[nodiscard]] Result<std::unique_ptr<Job>> find_job(const AttachTarget& target,
                                                    const SearchContext& context);

}  // namespace lockstep
