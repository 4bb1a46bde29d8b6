#include "backend/process/process_facts.h"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

/// The fields of /proc/PID/stat after the pid and the name.
constexpr std::string_view kStatNames =
    "state ppid pgrp session tty_nr tpgid flags minflt cminflt majflt cmajflt utime stime cutime "
    "cstime priority nice num_threads itrealvalue starttime vsize rss rlim startcode endcode "
    "startstack kstkesp kstkeip signal blocked sigignore sigcatch wchan nswap cnswap exit_signal "
    "processor rt_priority policy delayacct_blkio_ticks guest_time cguest_time";

std::string contents(const fs::path& file) { return read_file(file).value_or(""); }

std::string link_target(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored);
}

void add(ProcessFacts& facts, std::string_view name, std::string_view value) {
  facts.fields.emplace_back(name, trim(value));
}

/// The name is in parentheses, and may hold any character.
void add_stat(ProcessFacts& facts, std::string_view stat) {
  const auto open = stat.find(" (");
  const auto close = stat.rfind(") ");
  if (open == std::string_view::npos || close == std::string_view::npos) return;
  add(facts, "stat", stat);
  add(facts, "stat.pid", stat.substr(0, open));
  add(facts, "stat.comm", stat.substr(open + 1, close - open));
  const auto names = split(kStatNames, ' ');
  const auto values = split(stat.substr(close + 2), ' ');
  for (std::size_t i = 0; i < std::min(names.size(), values.size()); ++i) {
    add(facts, fmt::format("stat.{}", names[i]), values[i]);
  }
}

void add_open_files(ProcessFacts& facts, const fs::path& folder) {
  std::error_code error;
  fs::directory_iterator entry(folder / "fd", error);
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const std::string number = entry->path().filename();
    const std::string info = contents(folder / "fdinfo" / number);
    std::vector<std::string_view> details;
    for (const auto line : split(info, '\n')) {
      if (line.starts_with("pos:") || line.starts_with("flags:"))
        details.push_back(trim(line.substr(line.find(':') + 1)));
    }
    add(facts, "fd" + number,
        fmt::format("{} ({})", link_target(entry->path()), fmt::join(details, " ")));
  }
}

void add_node(ProcessFacts& facts) {
  const std::string load = contents("/proc/loadavg");
  const auto averages = split(load, ' ');
  constexpr std::array kNames{"load1", "load5", "load15"};
  for (std::size_t i = 0; i < std::min(kNames.size(), averages.size()); ++i) {
    add(facts, kNames.at(i), averages[i]);
  }
  // In the unit of stat.utime, so that two answers give a share of the processor.
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  add(facts, "clock",
      fmt::format("{:.2f}", now.count() * static_cast<double>(sysconf(_SC_CLK_TCK))));
}

}  // namespace

ProcessFacts read_process_facts(pid_t pid, const GetProcessFacts& wanted) {
  const fs::path folder = fmt::format("/proc/{}", pid);
  const std::string stat = contents(folder / "stat");
  const std::string program = link_target(folder / "exe");
  ProcessFacts facts;
  if (stat.empty() || program.empty()) return facts;
  add(facts, "hostname", contents("/proc/sys/kernel/hostname"));
  add(facts, "exe", program);
  const std::string status = contents(folder / "status");
  for (const auto line : split(status, '\n')) {
    const auto colon = line.find(':');
    if (colon != std::string_view::npos) add(facts, line.substr(0, colon), line.substr(colon + 1));
  }
  add(facts, "wchan", contents(folder / "wchan"));
  add_stat(facts, stat);
  std::string arguments = contents(folder / "cmdline");
  std::ranges::replace(arguments, '\0', ' ');
  add(facts, "cmdline", arguments);
  if (wanted.open_files) add_open_files(facts, folder);
  const std::string maps = wanted.mappings ? contents(folder / "maps") : "";
  for (const auto line : split(maps, '\n')) {
    if (!line.empty()) add(facts, "maps", line);
  }
  add_node(facts);
  return facts;
}

}  // namespace lockstep
