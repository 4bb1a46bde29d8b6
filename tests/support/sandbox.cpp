#include "tests/support/sandbox.h"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarker = "LOCKSTEP_TEST_RUN";

std::string proc_file(pid_t pid, std::string_view name) {
  return read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

}  // namespace

long Process::number(std::string_view file, std::string_view key) const {
  const auto text = proc_file(pid, file);
  for (const auto line : split(text, '\n')) {
    if (line.starts_with(key)) return std::stol(std::string(line.substr(key.size())));
  }
  return 0;
}

std::string Process::thread_states() const {
  std::set<char> states;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", pid))) {
    const auto stat = read_file(thread.path() / "stat");
    if (stat) states.insert(stat->at(stat->rfind(')') + 2));
  }
  return {states.begin(), states.end()};
}

Sandbox::Sandbox(const Environment& extra) : environment_(current_environment()) {
  // No window, no downloads by gdb, and none of the developer's own settings.
  std::erase_if(environment_, [](const auto& variable) {
    const auto& name = variable.first;
    return name.ends_with("DISPLAY") || name == "DEBUGINFOD_URLS" || name.starts_with("XDG_") ||
           name.starts_with("LOCKSTEP_");
  });
  environment_[kMarker] = temporary_.path();
  environment_["TMPDIR"] = temporary_.path();
  environment_["HOME"] = home_.path();
  environment_["XDG_CACHE_HOME"] = LOCKSTEP_BINARY_DIR "/tests/cache";  // Compiled layouts.
  environment_["OMPI_ALLOW_RUN_AS_ROOT"] = "1";
  environment_["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1";
  for (const auto& [name, value] : extra) environment_[name] = value;
}

Sandbox::~Sandbox() {
  note_shared_memory();
  // A process may start another while the list is read, so look again until there are none.
  std::ignore = eventually([this] {
    const auto left = processes();
    for (const auto& process : left) kill(process.pid, SIGKILL);
    return left.empty();
  });
  for (const auto& file : shared_memory_) unlink(file.c_str());
}

std::vector<Process> Sandbox::processes(std::string_view name) const {
  const auto marker = fmt::format("{}={}", kMarker, temporary_.path());
  std::vector<Process> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = parse_integer<pid_t>(entry.path().filename().string());
    const auto variables = pid ? proc_file(*pid, "environ") : "";
    if (variables.find(marker) == std::string::npos) continue;

    std::error_code gone;
    Process process{*pid, fs::read_symlink(entry.path() / "exe", gone).filename()};
    if (gone || (!name.empty() && process.name != name)) continue;
    const auto arguments = proc_file(*pid, "cmdline");
    for (const auto argument : split(arguments, '\0')) process.arguments.emplace_back(argument);
    for (const auto variable : split(variables, '\0')) {
      const auto equals = variable.find('=');
      process.environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
    }
    found.push_back(std::move(process));
  }
  return found;
}

std::vector<Process> Sandbox::under_gdb() const {
  const auto gdbs = processes("gdb");
  auto traced = processes();
  std::erase_if(traced, [&](const Process& process) {
    return std::ranges::count(gdbs, process.tracer(), &Process::pid) == 0;
  });
  return traced;
}

void Sandbox::note_shared_memory() {
  for (const auto& process : processes()) {
    const auto maps = proc_file(process.pid, "maps");
    for (const auto line : split(maps, '\n')) {
      const auto at = line.find(" /dev/shm/");
      if (at != std::string_view::npos) shared_memory_.emplace(line.substr(at + 1));
    }
  }
}

std::string Sandbox::leftovers() const {
  std::string text;
  for (const auto& process : processes()) {
    text += fmt::format("process {} {}\n", process.pid, process.name);
  }
  for (const auto& entry : fs::directory_iterator(temporary_.path())) {
    text += fmt::format("file {}\n", entry.path().string());
  }
  for (const auto& file : shared_memory_) {
    if (fs::exists(file)) text += fmt::format("file {}\n", file);
  }
  return text;
}

}  // namespace lockstep::testing
