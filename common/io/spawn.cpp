#include "common/io/spawn.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "common/io/pipe.h"

namespace lockstep {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs between fork and exec, so it must not allocate. Returns only on failure.
void become(const SpawnOptions& options, char** arguments, char** environment) {
  options.own_session ? setsid() : setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, options.signal_on_parent_death);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : options.blocked_signals) sigaddset(&blocked, signal);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) {
    if (options.streams[stream] >= 0 && dup2(options.streams[stream], stream) < 0) return;
  }
  if (!options.cwd.empty() && chdir(options.cwd.c_str()) != 0) return;
  execve(arguments[0], arguments, environment);
}

}  // namespace

Environment current_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

Result<pid_t> spawn(const SpawnOptions& options) {
  auto command = options.command;
  std::vector<std::string> assignments;
  assignments.reserve(options.environment.size());
  for (const auto& [name, value] : options.environment) {
    assignments.push_back(fmt::format("{}={}", name, value));
  }
  auto arguments = pointers_to(command);
  auto environment = pointers_to(assignments);
  auto report = Pipe::create();
  if (!report) return fail(report.error());

  const pid_t pid = fork();
  if (pid < 0) return fail(errno_text(errno));
  int error = 0;
  if (pid == 0) {
    become(options, arguments.data(), environment.data());
    error = errno;
    _exit(write(report->write.get(), &error, sizeof error) > 0 ? 127 : 126);
  }
  report->write.reset();
  if (TEMP_FAILURE_RETRY(read(report->read.get(), &error, sizeof error)) <= 0) return pid;
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  return fail(errno_text(error));
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace lockstep
