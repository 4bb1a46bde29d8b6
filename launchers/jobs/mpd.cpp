// Jobs of MPICH2's ring of mpd daemons, which lists every rank with its host and pid.

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "launchers/jobs/manager.h"

namespace lockstep {
namespace {

struct MpdJob {
  std::string owner;
  std::string program;
  ProcessTable table;
  Hosts hosts;
};

/// mpdlistjobs prints a paragraph of `key = value` lines for each rank, in which `rank` follows the
/// job, the user, the host and the pid.
Result<std::map<std::string, MpdJob>> read_jobs(const SearchContext& context) {
  const auto result = run_command({"mpdlistjobs"}, context);
  if (!result.succeeded()) return fail(query_error("mpd", result));
  std::map<std::string, MpdJob> jobs;
  std::map<std::string_view, std::string> fields;
  for (const auto line : split(result.output, '\n')) {
    const auto equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const auto key = trim(line.substr(0, equals));
    fields[key] = trim(line.substr(equals + 1));
    if (key != "rank" && key != "pgm") continue;
    MpdJob& job = jobs[std::string(split(fields["jobid"], '@').front())];
    job.owner = fields["username"];
    if (key == "pgm") job.program = fields[key];
    const auto rank = parse_integer<Rank>(fields[key]).value_or(kRankLimit);
    const auto pid = parse_integer<pid_t>(fields["pid"]).value_or(0);
    if (key == "pgm" || rank >= kRankLimit || pid <= 0) continue;
    job.table.processes.push_back({rank, fields["host"], pid});
    job.table.size = std::max(job.table.size, rank + 1);
    add_host(job.hosts, fields["host"]);
  }
  std::erase_if(jobs, [](const auto& entry) { return entry.second.table.size == 0; });
  return jobs;
}

class Mpd : public Manager {
 public:
  [[nodiscard]] std::string_view prefix() const override { return "mpd"; }
  [[nodiscard]] std::string_view form() const override { return "an mpd job number"; }
  [[nodiscard]] std::string_view client() const override { return "mpdlistjobs"; }
  [[nodiscard]] bool accepts(std::string_view id) const override {
    return parse_integer<unsigned>(id).has_value();
  }

  [[nodiscard]] JobResult find(const std::string& id, const SearchContext& context) const override {
    auto jobs = read_jobs(context);
    if (!jobs) return fail(jobs.error());
    const auto job = jobs->find(id);
    if (job == jobs->end()) return nullptr;
    const std::string name = "mpd job " + id;
    if (const auto mine = check_owner(name, job->second.owner); !mine) return fail(mine.error());
    std::ranges::sort(job->second.table.processes, {}, &RankProcess::rank);
    return std::make_unique<FoundJob>(name, std::move(job->second.table), NodeAccess(context));
  }

  [[nodiscard]] Error unknown(const std::string& id) const override {
    return {"mpd has no job " + id, "It may have finished; mpdlistjobs lists the jobs."};
  }

  [[nodiscard]] Result<std::vector<RunningJob>> list(const SearchContext& context) const override {
    const auto jobs = read_jobs(context);
    if (!jobs) return fail(jobs.error());
    std::vector<RunningJob> running;
    for (const auto& [id, job] : *jobs) {
      if (job.owner != user_name(context.user)) continue;
      running.push_back({"mpd:" + id, "mpd", job.program, job.table.size, job.hosts});
    }
    return running;
  }
};

}  // namespace

const Manager& mpd() {
  static const Mpd manager;
  return manager;
}

}  // namespace lockstep
