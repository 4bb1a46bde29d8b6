#include "launchers/launcher.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "launchers/launch_line.h"
#include "launchers/lone_process.h"
#include "launchers/plugins/list.h"
#include "launchers/program_search.h"

namespace lockstep {
namespace {

constexpr auto kQueueCommands =
    std::to_array<std::string_view>({"bsub", "qsub", "salloc", "sbatch"});

template <typename Predicate>
bool any_option(const std::vector<Segment>& segments, Predicate matches) {
  return std::ranges::any_of(segments, [&](const Segment& segment) {
    return std::ranges::any_of(segment.options, matches);
  });
}

bool any_role(const std::vector<Segment>& segments, OptionRole role) {
  return any_option(segments, [&](const LauncherOption& option) { return option.role == role; });
}

bool sets_path(const LauncherOption& option) {
  return option.role == OptionRole::SetsVariable &&
         split(option.values.front(), '=').front() == "PATH";
}

/// Finds `name` from the job's folder. A name that is right only from here, as the shell completed
/// it, is replaced with its full path.
Result<std::string> find_from_cwd(std::string& name, const std::string& cwd,
                                  std::string_view kind) {
  auto path = find_runnable(name, cwd, kind);
  if (path) return path;
  const auto from_here = find_runnable(name, "", kind);
  if (!from_here) return path;
  name = *from_here;
  return name;
}

/// Checks that the starter will find the segment's program, and names it in full where only the
/// launcher would have.
Result<> settle_program(Segment& segment, const std::string& cwd) {
  std::string& program = segment.command.front();
  const auto* wdir = segment.find(OptionRole::WorkingFolder);
  const std::string folder = wdir != nullptr ? absolute_from(cwd, wdir->values.front()) : cwd;

  const auto* search = segment.find(OptionRole::SearchPath);
  if (search != nullptr && program.find('/') == std::string::npos) {
    for (const auto entry : split(search->values.front(), ':')) {
      const auto path = absolute_from(absolute_from(folder, std::string(entry)), program);
      if (find_executable(path)) {
        program = path;
        break;
      }
    }
  }
  if (wdir != nullptr) {
    if (auto usable = check_working_folder(folder, wdir->words.front()); !usable) return usable;
  }
  const auto path = wdir != nullptr ? find_runnable(program, folder, "program")
                                    : find_from_cwd(program, cwd, "program");
  if (!path) return fail(path.error());
  return {};
}

/// Where ranks may see what we cannot, a missing program is left for the starter to report.
Result<> settle_programs(const Launcher& launcher, LaunchDraft& draft) {
  const bool elsewhere = any_role(draft.segments, OptionRole::Elsewhere);
  const bool own_path =
      any_option(draft.segments, sets_path) || draft.choices.environment.contains("PATH");
  for (auto& segment : draft.segments) {
    if (segment.command.empty() || segment.find(OptionRole::ProgramIsList) != nullptr) continue;
    const std::string program = segment.command.front();
    const bool searched = program.find('/') == std::string::npos;
    const bool node_local =
        launcher.traits().runs_elsewhere &&
        (program.starts_with('/') || segment.find(OptionRole::WorkingFolder) != nullptr);
    auto settled = settle_program(segment, draft.cwd);
    if (!settled && !elsewhere && !node_local && !(own_path && searched)) return settled;
  }
  return {};
}

Result<> check_subset(const RankSet& subset, Rank size) {
  const auto within = size > 0 ? subset.check_within(size) : Result<>();
  if (within) return {};
  return fail("--subset: " + within.error().message, within.error().remedy);
}

Result<LaunchPlan> plan_with(const Launcher& launcher, LaunchDraft draft) {
  auto segments = launcher.split_line(draft);
  if (!segments) return fail(segments.error());
  draft.segments = std::move(*segments);
  LaunchPlan& plan = draft.plan;
  plan.launcher_name = base_name(draft.line.front());
  for (const auto& segment : draft.segments) {
    if (plan.program.empty() && !segment.command.empty()) plan.program = segment.command.front();
  }
  plan.clean_up_after_crash = [&launcher](pid_t pid) { launcher.clean_up_after_crash(pid); };
  plan.rank_variable = launcher.rank_variable();
  plan.size_variable = launcher.size_variable(draft.segments);
  plan.capture_output = !any_role(draft.segments, OptionRole::ShapesOutput);

  std::vector<std::string> variables{draft.starter.ticket_variable};
  for (const auto& [name, value] : draft.choices.environment) variables.push_back(name);
  return check_subset(draft.choices.subset, launcher.size(draft.segments))
      .and_then([&] { return settle_programs(launcher, draft); })
      .and_then([&] {
        launcher.forward_variables(variables, draft.segments);
        return launcher.assemble(draft);
      })
      .map([&] { return std::move(plan); });
}

/// `--program` can say that the first word is to be debugged, whatever it looks like.
const Launcher* launcher_of(const LaunchDraft& draft) {
  const std::string& path = draft.plan.command.front();
  std::error_code error;
  if (!draft.choices.program.empty() &&
      std::filesystem::equivalent(
          find_runnable(draft.choices.program, draft.cwd, "program").value_or(""), path, error)) {
    return nullptr;
  }
  if (const auto* launcher = detect_launcher(path)) return launcher;
  return !is_known_wrapper(path) && plugins::is_used_as_launcher(draft) ? &plugins::generic()
                                                                        : nullptr;
}

}  // namespace

Result<> Launcher::assemble(LaunchDraft& draft) const {
  auto& command = draft.plan.command;
  for (const auto& segment : draft.segments) {
    if (&segment != &draft.segments.front()) command.emplace_back(":");
    for (const auto& option : segment.options) {
      command.insert(command.end(), option.words.begin(), option.words.end());
    }
    if (!segment.command.empty() && segment.find(OptionRole::ProgramIsList) == nullptr) {
      command.push_back(draft.starter.path);
    }
    command.insert(command.end(), segment.command.begin(), segment.command.end());
  }
  return {};
}

Result<LaunchPlan> plan_launch(const std::vector<std::string>& line, const std::string& cwd,
                               const Starter& starter, const LaunchChoices& choices) {
  if (line.empty()) {
    return fail("no program to debug", "Name one, as in: ddt mpiexec -n 4 ./a.out");
  }
  if (const auto first = base_name(line.front()); std::ranges::count(kQueueCommands, first) > 0) {
    return fail(
        fmt::format("{} asks for nodes, and starts no ranks itself", first),
        "Run ddt inside the allocation or the job script, or attach with --attach-mpi=JOB.");
  }
  if (!cwd.empty()) {
    if (auto usable = check_working_folder(cwd, "--cwd"); !usable) return fail(usable.error());
  }
  std::vector<std::string> settled = line;
  const auto path = find_from_cwd(settled.front(), cwd,
                                  named_like_launcher(line.front()) ? "launcher" : "program");
  if (!path) return fail(path.error());
  LaunchDraft draft{.line = line,
                    .cwd = cwd,
                    .starter = starter,
                    .choices = choices,
                    .plan = {.command = {*path}}};
  if (const auto* launcher = launcher_of(draft)) return plan_with(*launcher, std::move(draft));

  if (auto within = check_subset(choices.subset, 1); !within) return fail(within.error());
  auto plan = plan_lone_process(settled, starter);
  if (plan) plan->program = line.front();
  return plan;
}

}  // namespace lockstep
