#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"
#include "launchers/job_shape.h"
#include "launchers/launch_line.h"
#include "launchers/launcher.h"

namespace lockstep {

/// The user's line on its way to becoming a plan.
struct LaunchDraft {
  std::vector<std::string> line;  ///< As typed.
  std::string cwd;
  Starter starter;
  LaunchChoices choices;
  std::vector<Segment> segments;
  LaunchPlan plan;  ///< Until it is assembled, its command is the launcher's path alone.
};

struct LauncherTraits {
  bool short_options = false;        ///< As with getopt: `-n4`, and `-lO` for `-l -O`.
  bool two_letter_options = false;   ///< These come before that reading.
  bool parts_share_program = false;  ///< A part before a `:` may name no program.
  bool runs_elsewhere = false;       ///< Ranks may see other files than we do, whatever the line.
};

/// What Lockstep must know about one family of launchers. A plugin has no state and runs nothing.
/// To add one, implement this in a file of its own in `plugins/` and name it in `plugins/list.h`.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Whether only this family has such a file. The names `mpiexec` and `mpirun` prove nothing.
  [[nodiscard]] virtual bool owns_path(std::string_view path) const = 0;
  [[nodiscard]] virtual bool owns_binary(std::string_view /*bytes*/) const { return false; }

  [[nodiscard]] virtual LauncherTraits traits() const { return {}; }
  /// `name` has no dashes. `first_value` is what would be its first value, if it takes any.
  [[nodiscard]] virtual std::optional<OptionRule> option(std::string_view name,
                                                         std::string_view first_value) const = 0;
  [[nodiscard]] virtual Result<std::vector<Segment>> split_line(const LaunchDraft& draft) const {
    return split_launch_line(draft.line, *this);
  }
  /// The number of ranks, or 0 where the line leaves it open.
  [[nodiscard]] virtual Rank size(const std::vector<Segment>& segments) const {
    return size_on_line(segments);
  }
  /// In the form of `LaunchPlan`'s fields.
  [[nodiscard]] virtual std::string rank_variable() const = 0;
  [[nodiscard]] virtual std::string size_variable(const std::vector<Segment>& segments) const = 0;

  /// Edits the options so that ranks on every host receive the launcher's variables of these
  /// `names`. One is a secret, so no value may go on the line.
  virtual void forward_variables(const std::vector<std::string>& /*names*/,
                                 std::vector<Segment>& /*segments*/) const {}
  /// Completes `draft.plan`. By default it puts the starter in front of each program.
  [[nodiscard]] virtual Result<> assemble(LaunchDraft& draft) const;

  /// Removes the files that a launcher with this pid has left on this machine by dying.
  virtual void clean_up_after_crash(pid_t /*pid*/) const {}

  /// What `--mpi` calls it.
  [[nodiscard]] virtual std::vector<MpiName> mpi_names() const = 0;
  /// The file names under which to look for it, best first.
  [[nodiscard]] virtual std::vector<std::string> commands() const = 0;
  /// Whether it is the usual way to run a program that needs the library of this file name.
  [[nodiscard]] virtual bool runs_library(std::string_view /*name*/) const { return false; }
  /// The options that ask for `shape`, apart from `shape.arguments`, which will follow them.
  [[nodiscard]] virtual BuiltLine options_for(const JobShape& shape) const = 0;
};

/// The plugin for the executable `path`, or null when that is an ordinary program. A launcher that
/// no other plugin knows gets the generic one.
[[nodiscard]] const Launcher* detect_launcher(const std::string& path);

/// Whether a command of this name is, by convention, a launcher of any kind.
[[nodiscard]] bool named_like_launcher(std::string_view path);

/// The variable's value here, or empty.
[[nodiscard]] std::string variable_value(const std::string& name);

}  // namespace lockstep
