#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/base/result.h"
#include "common/base/unique_fd.h"
#include "common/model/rank_set.h"

namespace lockstep {

/// The program that goes in front of each of the user's, and the variable that it must receive.
struct Starter {
  std::string path;
  std::string ticket_variable;
};

/// What else the user has asked for.
struct LaunchChoices {
  std::string program;  ///< `--program`
  RankSet subset;
  std::map<std::string, std::string> environment;  ///< The caller sets these for the launcher.
};

/// How to run the user's line so that every rank begins in the starter.
struct LaunchPlan {
  std::vector<std::string> command;  ///< `command[0]` is a path.
  std::string launcher_name;         ///< For messages, such as `mpiexec`. Empty for a lone process.
  std::string program;               ///< The first program on the line, as typed.
  /// Where the launcher puts a process's rank: names separated by commas, of which the first that
  /// is set counts. A number stands for itself. Empty for a lone process.
  std::string rank_variable;
  std::string size_variable;
  /// False when the line has the launcher tag or redirect output, which must then pass through it.
  bool capture_output = true;
  /// False when the command's exit status says nothing about the ranks'.
  bool reports_status = true;
  /// For when a signal has ended the launcher, whose pid it takes. May be empty.
  std::function<void(pid_t)> clean_up_after_crash;
  /// Files that `command` names by their descriptors, which stay open as long as the plan.
  std::vector<std::shared_ptr<UniqueFd>> inherited;
};

/// Recognises the launcher on `line`, if it has one, and plans the launch. `cwd` is where the job
/// will run, or empty for here. Fails when the launcher or a program is missing or cannot be run,
/// when the line names no program, or when it shows that the subset lies outside the job. Starts
/// nothing.
[[nodiscard]] Result<LaunchPlan> plan_launch(const std::vector<std::string>& line,
                                             const std::string& cwd, const Starter& starter,
                                             const LaunchChoices& choices = {});

}  // namespace lockstep
