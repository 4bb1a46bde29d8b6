// Jobs of Quadrics RMS, whose database answers SQL.

#include <fmt/format.h>
#include <algorithm>

#include "common/base/text.h"
#include "launchers/jobs/manager.h"

namespace lockstep {
namespace {

/// The lines that `command` prints.
Result<std::vector<std::string>> ask(const Command& command, const SearchContext& context) {
  const auto result = run_command(command, context);
  if (!result.succeeded()) return fail(query_error("RMS", result));
  std::vector<std::string> rows;
  for (const auto line : split(result.output, '\n')) {
    if (!trim(line).empty()) rows.emplace_back(trim(line));
  }
  return rows;
}

class Rms : public Manager {
 public:
  [[nodiscard]] std::string_view prefix() const override { return "rms"; }
  [[nodiscard]] std::string_view form() const override { return "an RMS job number"; }
  [[nodiscard]] std::string_view client() const override { return "rmsquery"; }
  [[nodiscard]] bool accepts(std::string_view id) const override {
    return parse_integer<unsigned>(id).has_value();
  }

  [[nodiscard]] JobResult find(const std::string& id, const SearchContext& context) const override {
    const auto resource =
        ask({"rmsquery",
             fmt::format("select resource from jobs where name='{}' and status='running'", id)},
            context);
    if (!resource) return fail(resource.error());
    if (resource->empty()) return nullptr;
    // prun -T runs a command once on each node of a resource.
    const auto names =
        ask({"prun", "-i", "/dev/null", "-T", resource->front(), "hostname"}, context);
    if (!names) return fail(names.error());
    Hosts hosts;
    for (const auto& name : *names) add_host(hosts, name);
    const auto owns = [&id](const NodeProcesses&, const ProcessInfo& process) {
      return process.variable("RMS_JOBID") == id;
    };
    return find_in_allocation({"RMS job " + id, hosts, owns}, NodeAccess(context));
  }

  [[nodiscard]] Error unknown(const std::string& id) const override {
    return {"RMS has no running job " + id, "It may have finished; rinfo lists the jobs."};
  }

  [[nodiscard]] Result<std::vector<RunningJob>> list(const SearchContext& context) const override {
    const auto ids =
        ask({"rmsquery", fmt::format("select jobs.name from jobs,resources where "
                                     "jobs.resource=resources.name and jobs.status='running' and "
                                     "resources.username='{}'",
                                     user_name(context.user))},
            context);
    if (!ids) return fail(ids.error());
    std::vector<RunningJob> running;
    for (const auto& id : *ids) {
      if (accepts(id)) running.push_back({"rms:" + id, "RMS"});
    }
    return running;
  }
};

}  // namespace

const Manager& rms() {
  static const Rms manager;
  return manager;
}

}  // namespace lockstep
