#include "cli/padb/settings.h"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <map>
#include <variant>

#include "client/options_offline.h"
#include "client/text_lines.h"
#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep::padb {
namespace {

constexpr const char* kSystemFile = "/etc/padb.conf";
constexpr const char* kSeeKeys = "padb -O help lists the settings.";

/// The original's keys for machinery that we do not have. Its users' files still hold them.
constexpr std::string_view kIdleKeys =
    "backend-debugger check-signon edb edbopt gdb-retry-count inner-callback launch-mode minfo "
    "mpi-dll mpirun orte-job-step port-range proc-shows-proc prun-exittimeout prun-timeout "
    "rankspec-length scripts show-all-groups show-group-members tree-indent tree-width verbose";

struct Key {
  std::string_view name;
  std::string_view initial;
  std::string_view meaning;
  std::variant<std::string*, bool*, int*, Names*, std::chrono::milliseconds*> target;
};

std::vector<Key> keys_of(Settings& s) {
  return {
      {"rmgr", "", "The resource manager; see --list-rmgrs", &s.managers.manager},
      {"slurm-job-step", "", "The step of a Slurm job", &s.managers.slurm_step},
      {"pbs-server", "", "The PBS server to ask", &s.managers.pbs_server},
      {"local-fd-name", "/dev/null", "The file that local-fd's processes have open",
       &s.managers.local_file},
      {"interval", "10s", "The time between the looks of --watch", &s.interval},
      {"watch-clears-screen", "yes", "Clear the screen before each", &s.watch_clears_screen},
      {"stack-shows-params", "no", "Show each frame's arguments", &s.stack_shows_params},
      {"stack-shows-locals", "no", "Show each frame's local variables", &s.stack_shows_locals},
      {"stack-shows-mpi-threads", "no", "Show MPI's own threads too", &s.stack_shows_mpi_threads},
      {"stack-strip-above", "", "Functions at which a stack ends, in place of the MPI call",
       &s.stack_strip_above},
      {"stack-strip-below", "main,__libc_start_main,start_thread",
       "Functions at which a stack begins", &s.stack_strip_below},
      {"thread-id", "0", "Show only this thread's stack; 1 is the main thread", &s.thread_id},
      {"max-distinct-values", "3", "The most values of one variable in a tree",
       &s.max_distinct_values},
      {"proc-format",
       "rank,hostname,pid,vmsize,vmrss,stat.state=state,load1=load,pcpu=%cpu,stat.processor=core,"
       "name=command",
       "The columns of --proc-summary", &s.proc_format},
      {"proc-sort-key", "rank", "The key or heading to sort them by", &s.proc_sort_key},
      {"proc-show-header", "yes", "Print the headings", &s.proc_show_header},
      {"reverse-sort-order", "no", "Put the largest first", &s.reverse_sort_order},
      {"nprocs-output", "0", "Print only this many rows", &s.nprocs_output},
      {"column-seperator", "  ", "What stands between columns", &s.column_separator},
      {"proc-shows-fds", "no", "--proc-info lists open files", &s.proc_shows_fds},
      {"proc-shows-maps", "no", "--proc-info lists memory mappings", &s.proc_shows_maps},
      {"proc-shows-stat", "no", "--proc-info names each field of stat", &s.proc_shows_stat},
      {"gdb", "gdb", "The gdb that reads variables", &s.gdb},
      {"log", "", "A file for a diagnostic log", &s.log_file},
  };
}

// Each gives what the value should have been, or nothing when it is good.

std::string_view convert(std::string_view text, std::string* value) {
  *value = text;
  return {};
}

std::string_view convert(std::string_view text, bool* value) {
  constexpr std::array kYes{"1", "yes", "on", "true", "enabled"};
  constexpr std::array kNo{"0", "no", "off", "false", "disabled"};
  const std::string word = lower_case(text);
  *value = std::ranges::count(kYes, word) > 0;
  return *value || std::ranges::count(kNo, word) > 0 ? "" : "yes or no";
}

std::string_view convert(std::string_view text, int* value) {
  *value = parse_integer<int>(text).value_or(-1);
  return *value >= 0 ? "" : "a whole number";
}

std::string_view convert(std::string_view text, Names* value) {
  for (const auto name : split(text, ',')) {
    if (!trim(name).empty()) value->emplace_back(trim(name));
  }
  return {};
}

std::string_view convert(std::string_view text, std::chrono::milliseconds* value) {
  if (text == "0" || text == "0s") return {};
  const auto duration = parse_duration(text, 's');
  if (duration) *value = *duration;
  return duration ? "" : "a time such as 10, 10s or 2m";
}

struct Given {
  std::string value;
  std::string origin;
};
using GivenValues = std::map<std::string, Given, std::less<>>;

/// Without quotes around it, or a comment after it.
std::string_view bare_value(std::string_view text) {
  if (const auto value = trim(text); value.starts_with('"') || value.starts_with('\'')) {
    const auto close = value.find(value.front(), 1);
    if (close != std::string_view::npos) return value.substr(1, close - 1);
  }
  return trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

Result<> give(GivenValues& given, std::string_view line, const std::string& origin, bool in_file) {
  const auto equals = line.find('=');
  if (equals == std::string_view::npos) {
    return fail(fmt::format("{}: '{}' is not of the form key = value", origin, trim(line)));
  }
  std::string key = lower_case(trim(line.substr(0, equals)));
  std::ranges::replace(key, '_', '-');
  if (key == "column-separator") key = "column-seperator";
  const auto value = line.substr(equals + 1);
  if (const auto known = given.find(key); known != given.end()) {
    const bool spaces_count = key == "column-seperator";
    known->second = {std::string(in_file        ? bare_value(value)
                                 : spaces_count ? value
                                                : trim(value)),
                     origin};
  } else if (std::ranges::count(split(kIdleKeys, ' '), key) == 0) {
    return fail(fmt::format("{}: there is no setting named '{}'", origin, key), kSeeKeys);
  }
  return {};
}

Result<> give_file(GivenValues& given, const std::string& path, bool required,
                   std::vector<Error>& warnings) {
  if (!required && access(path.c_str(), F_OK) != 0) return {};
  const auto bytes = read_file(path);
  if (!bytes || bytes->find('\0') != std::string::npos) {
    const Error error{fmt::format("cannot read the settings in {}: {}", path,
                                  bytes ? "it is not UTF-8 text" : bytes.error().message)};
    if (required) return fail(error);
    warnings.push_back(error);
    return {};
  }
  int number = 0;
  for (const auto& line : lines_of(*bytes)) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    const auto taken = give(given, line, fmt::format("{}:{}", path, number), true);
    if (!taken) warnings.push_back(taken.error());
  }
  return {};
}

void give_environment(GivenValues& given) {
  for (auto& [key, entry] : given) {
    std::string name = "PADB_" + key;
    for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    const char* value = std::getenv(name.c_str());
    if (value != nullptr && *value != '\0') entry = {value, name};
  }
}

Result<> check_managers(const ManagerOptions& managers, const GivenValues& given) {
  const auto names = resource_manager_names();
  if (!managers.manager.empty() && std::ranges::count(names, managers.manager) == 0) {
    return fail(fmt::format("{}: there is no resource manager named '{}'", given.at("rmgr").origin,
                            managers.manager),
                fmt::format("Choose from {}.", fmt::join(names, ", ")));
  }
  if (!managers.slurm_step.empty() && !parse_integer<unsigned>(managers.slurm_step)) {
    return fail(fmt::format("{}: slurm-job-step must be a whole number, not '{}'",
                            given.at("slurm-job-step").origin, managers.slurm_step));
  }
  return {};
}

}  // namespace

Result<Settings> read_settings(const SettingSources& sources, std::vector<Error>& warnings) {
  Settings settings;
  const auto keys = keys_of(settings);
  GivenValues given;
  for (const auto& key : keys) given.emplace(key.name, Given{std::string(key.initial)});

  auto read = give_file(given, sources.config_file.value_or(kSystemFile),
                        sources.config_file.has_value(), warnings);
  const char* home = std::getenv("HOME");
  if (read && sources.read_home_file && home != nullptr) {
    read = give_file(given, fmt::format("{}/.padbrc", home), false, warnings);
  }
  give_environment(given);
  for (const auto& assignment : sources.assignments) {
    if (read) read = give(given, assignment, "-O", false);
  }
  if (!read) return fail(read.error());

  // Only the values that count are checked, so a bad one in a file can be overridden.
  for (const auto& key : keys) {
    const Given& entry = given.find(key.name)->second;
    const auto wanted =
        std::visit([&](auto* target) { return convert(entry.value, target); }, key.target);
    if (!wanted.empty()) {
      return fail(
          fmt::format("{}: {} must be {}, not '{}'", entry.origin, key.name, wanted, entry.value));
    }
  }
  settings.managers.manager = lower_case(settings.managers.manager);
  return check_managers(settings.managers, given).map([&] { return settings; });
}

std::string settings_help() {
  Settings unused;
  std::string text =
      "Settings come from -O key=value, then PADB_KEY, then ~/.padbrc, then /etc/padb.conf.\n\n";
  for (const auto& key : keys_of(unused)) {
    text += fmt::format("  {:24} {}{}\n", key.name, key.meaning,
                        trim(key.initial).empty() ? "" : fmt::format(" ({})", key.initial));
  }
  return text;
}

}  // namespace lockstep::padb
