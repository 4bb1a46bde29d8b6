// Slurm jobs and steps. Tools reach their nodes as further steps.

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>

#include "common/base/text.h"
#include "launchers/jobs/manager.h"
#include "mpir/host_names.h"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

class SrunRoute : public Route {
 public:
  SrunRoute(std::string job, Hosts nodes) : job_(std::move(job)), nodes_(std::move(nodes)) {}

  [[nodiscard]] std::vector<DaemonCommand> commands(const Hosts& hosts,
                                                    const Command& tool) const override {
    DaemonCommand step;
    Hosts names;
    for (const auto& host : hosts) {
      const auto node =
          std::ranges::find_if(nodes_, [&](auto& one) { return same_host(one, host); });
      if (node == nodes_.end()) continue;
      step.hosts.push_back(host);
      names.push_back(*node);
    }
    if (names.empty()) return {};
    // Options that seem idle override what an allocation's environment would set. One task's
    // failure, or its early end, must not end the others.
    step.command = {program_path("srun"),
                    "--jobid=" + job_,
                    "--overlap",
                    fmt::format("--nodelist={}", fmt::join(names, ",")),
                    fmt::format("--nodes={}", names.size()),
                    fmt::format("--ntasks={}", names.size()),
                    "--ntasks-per-node=1",
                    "--distribution=block",
                    "--mem=0",
                    "--gres=none",
                    "--mpi=none",
                    "--cpu-bind=none",
                    "--kill-on-bad-exit=0",
                    "--wait=0",
                    "--input=all",
                    "--export=ALL",
                    "--chdir=/",
                    "--job-name=lockstep",
                    "--quiet",
                    "/bin/sh",
                    "-c",
                    R"(exec "$@" "$SLURMD_NODENAME")",
                    "lockstep"};
    step.command.insert(step.command.end(), tool.begin(), tool.end());
    return {std::move(step)};
  }

 private:
  std::string job_;
  Hosts nodes_;
};

/// Runs squeue for the `fields` of `--format`. Only the last may be free text. An unknown job has
/// no rows.
Result<std::vector<Row>> query(Command options, std::string_view fields,
                               const SearchContext& context) {
  std::string format = "--format=@";
  for (const char field : fields) format += fmt::format("|%{}", field);
  options.insert(options.begin(), {"squeue", "--noheader", format});
  const auto result = run_command(options, context);
  if (!result.succeeded() && result.errors.find("Invalid job id") == std::string::npos) {
    return fail(query_error("Slurm", result));
  }
  std::vector<Row> rows;
  for (const auto line : split(result.output, '\n')) {
    const auto cells = split(trim(line), '|');
    if (cells.size() <= fields.size() || cells.front() != "@") continue;
    Row& row = rows.emplace_back(cells.begin() + 1, cells.begin() + 1 + fields.size());
    for (auto at = fields.size() + 1; at < cells.size(); ++at)
      row.back() += fmt::format("|{}", cells[at]);
  }
  return rows;
}

std::string own_jobs(const SearchContext& context) {
  return fmt::format("--user={}", context.user);
}

bool is_number(std::string_view text) { return parse_integer<std::uint32_t>(text).has_value(); }

struct SlurmJob {
  std::string number;  ///< What `SLURM_JOB_ID` holds, also for an array's task.
  std::string batch_host;
  Hosts nodes;
};

/// Has no number when Slurm does not know `id`.
Result<SlurmJob> running_job(const std::string& id, const SearchContext& context) {
  auto rows = query({"--states=all", "--jobs=" + id}, "AiuTBNr", context);
  if (!rows) return fail(rows.error());
  if (rows->empty()) return SlurmJob();
  const std::string name = "Slurm job " + id;
  if (const auto mine = check_owner(name, rows->front()[2]); !mine) return fail(mine.error());
  if (std::ranges::any_of(*rows, [](const Row& row) { return row[3] == "RUNNING"; })) {
    std::erase_if(*rows, [](const Row& row) { return row[3] != "RUNNING"; });
  }
  const Row& row = rows->front();
  const std::string& state = row[3];
  if (state == "RUNNING" && rows->size() > 1) {
    Hosts parts;
    for (const auto& part : *rows) parts.push_back(part[1]);
    return fail(fmt::format("{} has {} running parts", name, parts.size()),
                fmt::format("Name one of them: {}.", describe_hosts(parts)));
  }
  if (state == "RUNNING") return SlurmJob{row[0], row[4], expand_host_list(row[5])};
  if (state == "PENDING" && row[6].starts_with("JobHeld")) {
    return fail(name + " is held",
                fmt::format("Release it with 'scontrol release {}', and attach once it runs.", id));
  }
  if (state == "PENDING" || state == "CONFIGURING" || state.starts_with("REQUEUE")) {
    return fail(fmt::format("{} is still queued ({})", name, row[6]), "Attach once it runs.");
  }
  if (state == "SUSPENDED" || state == "STOPPED") {
    return fail(fmt::format("{} is {}", name, lower_case(state)), "Attach once it is resumed.");
  }
  return fail(fmt::format("{} has finished ({})", name, lower_case(state)),
              "Submit it again, and attach while it runs.");
}

struct Step {
  std::string job;
  std::string number;
  Hosts nodes;
  Rank tasks = 0;
  std::string name;
};

/// Without the batch script, and without our own.
Result<std::vector<Step>> running_steps(const std::string& filter, const SearchContext& context) {
  const auto rows = query({"--steps", filter}, "iNAj", context);
  if (!rows) return fail(rows.error());
  std::vector<Step> steps;
  for (const auto& row : *rows) {
    const auto parts = split(row[0], '.');
    if (parts.size() != 2 || !is_number(parts[1]) || row[3] == "lockstep") continue;
    steps.push_back({std::string(parts[0]), std::string(parts[1]), expand_host_list(row[1]),
                     parse_integer<Rank>(row[2]).value_or(0), row[3]});
  }
  return steps;
}

bool starts_proxies(const Step& step) { return is_machinery({.executable = step.name}); }

class Slurm : public Manager {
 public:
  [[nodiscard]] std::string_view prefix() const override { return "slurm"; }
  [[nodiscard]] std::string_view form() const override { return "a Slurm JOB[.STEP]"; }
  [[nodiscard]] std::string_view client() const override { return "squeue"; }

  [[nodiscard]] bool accepts(std::string_view id) const override {
    const auto parts = split(id, '.');
    const auto mark = parts[0].find_first_of("_+");  // An array's task, or a component.
    return is_number(parts[0].substr(0, mark)) &&
           (mark == std::string_view::npos || is_number(parts[0].substr(mark + 1))) &&
           (parts.size() == 1 ||
            (parts.size() == 2 && (is_number(parts[1]) || parts[1] == "batch")));
  }

  [[nodiscard]] JobResult find(const std::string& id, const SearchContext& context) const override {
    const auto parts = split(id, '.');
    const std::string job_id(parts[0]);
    const std::string wanted(parts.size() == 2 && is_number(parts[1]) ? parts[1] : "");
    const auto job = running_job(job_id, context);
    if (!job) return fail(job.error());
    if (job->number.empty()) return nullptr;
    auto steps = running_steps("--jobs=" + job_id, context);
    if (!steps) return fail(steps.error());

    Allocation allocation{"Slurm job " + id, job->nodes};
    if (!wanted.empty()) {
      const auto step = std::ranges::find(*steps, wanted, &Step::number);
      if (step == steps->end()) return fail(unknown_step(job_id, wanted, *steps));
      allocation.hosts = step->nodes;
      // mpirun starts the ranks of its own node outside the step.
      if (starts_proxies(*step) && std::ranges::count(job->nodes, job->batch_host) > 0) {
        add_host(allocation.hosts, job->batch_host);
      }
      *steps = {Step(*step)};
    }
    allocation.owns = [&](const NodeProcesses&, const ProcessInfo& process) {
      if (process.hidden) return std::ranges::count(*steps, process.program(), &Step::name) > 0;
      return process.variable("SLURM_JOB_ID") == job->number &&
             (wanted.empty() || process.variable("SLURM_STEP_ID") == wanted);
    };
    allocation.id_of = [&](const RankGroup& group) {
      const auto step = group.ranks.back().process->variable("SLURM_STEP_ID");
      return step.empty() || step == wanted ? "" : fmt::format("{}.{}", job_id, step);
    };
    return find_in_allocation(
        allocation, NodeAccess(context, {std::make_shared<SrunRoute>(job->number, job->nodes)}));
  }

  [[nodiscard]] Error unknown(const std::string& id) const override {
    return {fmt::format("Slurm has no job {}", split(id, '.').front()),
            "It may have finished; squeue --me lists your jobs."};
  }

  [[nodiscard]] Result<std::vector<RunningJob>> list(const SearchContext& context) const override {
    const auto rows = query({"--states=RUNNING", own_jobs(context)}, "iNj", context);
    if (!rows) return fail(rows.error());
    std::vector<RunningJob> jobs;
    if (rows->empty()) return jobs;
    const auto steps = running_steps(own_jobs(context), context);
    if (!steps) return fail(steps.error());
    for (const auto& row : *rows) {
      const auto before = jobs.size();
      for (const auto& step : *steps) {
        if (step.job != row[0] || starts_proxies(step)) continue;
        jobs.push_back({fmt::format("slurm:{}.{}", step.job, step.number), "Slurm", step.name,
                        step.tasks, step.nodes});
      }
      if (jobs.size() == before) {
        jobs.push_back({"slurm:" + row[0], "Slurm", row[2], 0, expand_host_list(row[1])});
      }
    }
    return jobs;
  }

  [[nodiscard]] JobResult find_by_launcher(const ProcessInfo& launcher,
                                           const LauncherMemory& memory,
                                           const SearchContext& context) const override {
    if (launcher.program() != "srun") return nullptr;
    std::string id = memory.job_id();
    if (const auto step = memory.step_id(); is_number(id) && is_number(step)) id += '.' + step;
    if (!accepts(id)) id = launcher.variable("SLURM_JOB_ID");
    if (accepts(id)) return find(id, context);
    return fail(
        fmt::format("cannot tell which step srun {} runs: it is still waiting, or its memory "
                    "may not be read",
                    launcher.pid),
        "Give --attach-mpi the JOB.STEP that 'squeue --me --steps' shows.");
  }

  [[nodiscard]] Surroundings surroundings(const ProcessInfo& launcher) const override {
    const std::string job = launcher.variable("SLURM_JOB_ID");
    if (!is_number(job)) return {};
    const Hosts nodes = expand_host_list(launcher.variable("SLURM_JOB_NODELIST"));
    return {nodes, std::make_shared<SrunRoute>(job, nodes)};
  }

  [[nodiscard]] Routes routes_to(const Hosts&, const SearchContext& context) const override {
    Routes routes;
    const auto rows = query({"--states=RUNNING", own_jobs(context)}, "AN", context);
    for (const auto& row : rows.value_or(std::vector<Row>())) {
      routes.push_back(std::make_shared<SrunRoute>(row[0], expand_host_list(row[1])));
    }
    return routes;
  }

 private:
  static Error unknown_step(const std::string& job, const std::string& wanted,
                            const std::vector<Step>& steps) {
    std::vector<std::string> choices;
    choices.reserve(steps.size());
    for (const auto& step : steps)
      choices.push_back(fmt::format("{}.{} ({})", job, step.number, step.name));
    return {fmt::format("Slurm job {} has no running step {}", job, wanted),
            steps.empty() ? "It runs no step now. Leave the step out, or try again later."
                          : fmt::format("Give one that runs: {}.", fmt::join(choices, ", "))};
  }
};

}  // namespace

const Manager& slurm() {
  static const Slurm manager;
  return manager;
}

}  // namespace lockstep
