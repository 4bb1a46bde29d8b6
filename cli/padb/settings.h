#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "client/resource_managers.h"
#include "common/base/result.h"

namespace lockstep::padb {

using Names = std::vector<std::string>;

/// What `-O`, the environment and the settings files can change.
struct Settings {
  ManagerOptions managers;
  std::chrono::milliseconds interval{};
  bool watch_clears_screen = false;

  bool stack_shows_params = false;
  bool stack_shows_locals = false;
  bool stack_shows_mpi_threads = false;
  Names stack_strip_above;  ///< Empty for the MPI call.
  Names stack_strip_below;
  int thread_id = 0;  ///< 0 for every thread.
  int max_distinct_values = 0;

  std::string proc_format;
  std::string proc_sort_key;
  std::string column_separator;
  bool proc_show_header = false;
  bool reverse_sort_order = false;
  int nprocs_output = 0;  ///< 0 for every rank.
  bool proc_shows_fds = false;
  bool proc_shows_maps = false;
  bool proc_shows_stat = false;

  std::string gdb;
  std::string log_file;
};

/// Where settings come from, apart from the environment.
struct SettingSources {
  std::optional<std::string> config_file;  ///< In place of the system's.
  bool read_home_file = true;
  std::vector<std::string> assignments;  ///< `key=value`, from the command line.
};

/// Lines of files that mean nothing are passed over, and added to `warnings`.
[[nodiscard]] Result<Settings> read_settings(const SettingSources& sources,
                                             std::vector<Error>& warnings);

/// A line for each key, with its default and its meaning.
[[nodiscard]] std::string settings_help();

}  // namespace lockstep::padb
