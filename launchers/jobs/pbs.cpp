// PBS jobs. PBS knows their nodes, but nothing of their ranks.

#include <unistd.h>
#include <algorithm>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "launchers/jobs/launcher_hosts.h"
#include "launchers/jobs/manager.h"
#include "launchers/jobs/qstat.h"
#include "mpir/host_names.h"

namespace lockstep {
namespace {

// qstat's exit statuses.
constexpr int kFinished = 35;
constexpr int kUnknown = 153;
constexpr int kMalformed = 170;

struct Answer {
  CommandResult result;
  std::vector<PbsJob> jobs;
};

Answer ask_qstat(const Command& ids, const SearchContext& context) {
  const auto run = [&](Command command) {
    command.insert(command.end(), ids.begin(), ids.end());
    return run_command(command, context);
  };
  auto result = run({"qstat", "-f", "-F", "json"});
  auto jobs = parse_qstat_json(result.output);
  if (!jobs && !result.timed_out) {  // Or it is a PBS from before JSON.
    result = run({"qstat", "-f"});
    jobs = parse_qstat_text(result.output);
  }
  return {std::move(result), jobs.value_or(std::vector<PbsJob>())};
}

/// `server` is empty or begins with `@`.
std::string at_server(std::string_view id, const std::string& server) {
  return std::string(id) + (id.find('@') == std::string_view::npos ? server : "");
}

Error finished(const std::string& name) {
  return {name + " has finished", "Submit it again, and attach while it runs."};
}

Result<> check_running(const PbsJob& job) {
  const std::string name = "PBS job " + job.id;
  if (auto mine = check_owner(name, job.owner); !mine) return mine;
  const std::string why = job.comment.empty() ? "" : fmt::format(" ({})", job.comment);
  const auto is = [&](std::string_view states) {
    return job.state.size() == 1 && states.find(job.state) != std::string_view::npos;
  };
  if (is("FXEC")) return fail(finished(name));
  if (is("H")) {
    return fail(name + " is held" + why,
                fmt::format("Release it with qrls {}, and attach once it runs.", job.id));
  }
  if (is("QWT")) return fail(name + " is still queued" + why, "Attach once it runs.");
  if (is("SU")) return fail(name + " is suspended", "Attach once it is resumed.");
  if (const auto brackets = job.id.find("[]"); brackets != std::string::npos) {
    return fail(name + " is an array",
                fmt::format("Name one of its sub-jobs, such as '{}'; qstat -t lists them.",
                            std::string(job.id).insert(brackets + 1, "1")));
  }
  if (job.hosts.empty()) {
    return fail(fmt::format("{} has no nodes (its state is {})", name, job.state),
                "Attach once it runs.");
  }
  return {};
}

/// pbs_attach makes a tool part of the job, so that it is accounted for and ends with it.
std::shared_ptr<const Route> route_into(const std::string& id) {
  auto attach = find_executable("pbs_attach");
  if (!attach) attach = find_executable("/opt/pbs/bin/pbs_attach");
  return attach ? ssh_route({*attach, "-j", id}) : nullptr;
}

class Pbs : public Manager {
 public:
  [[nodiscard]] std::string_view prefix() const override { return "pbs"; }
  [[nodiscard]] std::string_view form() const override { return "a PBS id, such as 1234.login"; }
  [[nodiscard]] std::string_view client() const override { return "qstat"; }

  /// `NUMBER[INDEX].SERVER@SERVER`, where all but the number is optional.
  [[nodiscard]] bool accepts(std::string_view id) const override {
    const auto skip_digits = [&id] {
      const auto count = std::min(id.find_first_not_of("0123456789"), id.size());
      id.remove_prefix(count);
      return count > 0;
    };
    if (!skip_digits()) return false;
    if (id.starts_with('[')) {
      id.remove_prefix(1);
      skip_digits();
      if (!id.starts_with(']')) return false;
      id.remove_prefix(1);
    }
    if (id.empty()) return true;
    // A number after the dot is a Slurm step.
    return (id.front() == '.' || id.front() == '@') && !parse_integer<unsigned>(id.substr(1)) &&
           std::ranges::all_of(split(id.substr(1), '@'), is_valid_host);
  }

  [[nodiscard]] JobResult find(const std::string& id, const SearchContext& context) const override {
    const auto [result, jobs] = ask_qstat({id}, context);
    if (result.status == kFinished) return fail(finished("PBS job " + id));
    if (result.status == kUnknown || result.status == kMalformed ||
        (result.succeeded() && jobs.empty())) {
      return nullptr;
    }
    if (jobs.empty()) return fail(query_error("PBS", result));
    const PbsJob& job = jobs.front();
    if (const auto running = check_running(job); !running) return fail(running.error());

    const std::string name = "PBS job " + job.id;
    for (const auto* manager : managers()) {
      if (!is_installed(*manager)) continue;
      auto inner = manager->find_in_batch_job({name, job.id, job.hosts.front()}, context);
      if (!inner || *inner) return inner;
    }
    const auto owns = [&job](const NodeProcesses& node, const ProcessInfo& process) {
      const std::string& first = job.hosts.front();
      const bool on_first = same_host(first, node.host) || names_itself(first, node.names);
      // Where the variable is set it decides: a job that starts later may reuse the session's id.
      const std::string own_id = process.variable("PBS_JOBID");
      if (!own_id.empty()) return same_pbs_job(own_id, job.id);
      return on_first && job.session > 0 && process.session == job.session;
    };
    Routes routes;
    if (auto route = route_into(job.id)) routes.push_back(std::move(route));
    return find_in_allocation({name, job.hosts, owns}, NodeAccess(context, std::move(routes)));
  }

  [[nodiscard]] Error unknown(const std::string& id) const override {
    return {"PBS has no job " + id, "It may have finished; qstat -u $USER lists your jobs."};
  }

  [[nodiscard]] Result<std::vector<RunningJob>> list(const SearchContext& context) const override {
    // A busy server has many thousands of jobs, so only the user's are asked for in full.
    const std::string user = user_name(context.user);
    const std::string server = context.pbs_server.empty() ? "" : '@' + context.pbs_server;
    Command ids{"-t"};
    if (find_executable("qselect")) {
      Command select{"qselect", "-u", user, "-s", "RB"};
      if (!server.empty()) select.insert(select.end(), {"-q", server});
      const auto selected = run_command(select, context);
      if (!selected.succeeded()) return fail(query_error("PBS", selected));
      for (const auto line : split(selected.output, '\n')) {
        if (accepts(trim(line))) ids.push_back(at_server(trim(line), server));
      }
      if (ids.size() == 1) return std::vector<RunningJob>();
    } else if (!server.empty()) {
      ids.push_back(server);
    }
    const auto [result, jobs] = ask_qstat(ids, context);
    if (jobs.empty() && !result.succeeded() && result.status != kFinished &&
        result.status != kUnknown) {
      return fail(query_error("PBS", result));
    }
    std::vector<RunningJob> running;
    for (const auto& job : jobs) {
      if (job.owner == user && job.state == "R") {
        running.push_back(
            {"pbs:" + at_server(job.id, server), "PBS", job.name, job.ranks, job.hosts});
      }
    }
    return running;
  }

  [[nodiscard]] Surroundings surroundings(const ProcessInfo& launcher) const override {
    const std::string id = launcher.variable("PBS_JOBID");
    if (!accepts(id)) return {};
    return {read_host_file(launcher.variable("PBS_NODEFILE")), route_into(id)};
  }
};

}  // namespace

const Manager& pbs() {
  static const Pbs manager;
  return manager;
}

}  // namespace lockstep
