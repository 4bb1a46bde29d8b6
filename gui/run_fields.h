#pragma once

#include <QString>

#include "client/options.h"
#include "common/base/result.h"

namespace lockstep::gui {

// Values of `RunFields::mpi` beside the names of `known_mpis`. Empty detects the MPI.
inline constexpr const char* kNoMpi = "(none)";
inline constexpr const char* kOwnLine = "(line)";

/// What the Run dialog holds, as typed. A number that is 0 is left to the launcher.
struct RunFields {
  QString mpi;
  QString line;  ///< With `kOwnLine`, it replaces the program, the launcher and their arguments.
  QString program;
  QString arguments;
  QString folder;
  QString input_file;
  int processes = 4;
  int nodes = 0;
  int processes_per_node = 0;
  int openmp_threads = 0;
  QString launcher;
  QString launcher_arguments;
  QString environment;  ///< `NAME=VALUE` on each line.
  QString subset;
  QString first_stop = "init";  ///< As for `--stop-at`.
  bool track_mpi = false;

  bool operator==(const RunFields&) const = default;
};

/// `fields` with whatever ddt's command line has said in place of their values.
[[nodiscard]] RunFields overridden_by(RunFields fields, const Options& options);

/// The job that `fields` describe. What they do not cover, such as the gdb, comes from `given`.
[[nodiscard]] Result<LaunchSpec> launch_for(const RunFields& fields, const LaunchSpec& given);

/// The absolute path that `typed` names, where a relative one starts from `folder`, also as typed.
[[nodiscard]] QString typed_path(const QString& typed, const QString& folder = {});

}  // namespace lockstep::gui
