#include "backend/daemon/guardian.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <span>

#include "backend/custody/rescue.h"
#include "common/io/pipe.h"
#include "common/io/spawn.h"

namespace lockstep {
namespace {

constexpr unsigned kSecondsForGdbsToDetach = 20;

/// A gdb whose input has ended takes its breakpoints out and detaches. One that hangs is killed.
void wait_for_orphans() {
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigaction(SIGALRM, &interrupt, nullptr);
  alarm(kSecondsForGdbsToDetach);
  while (wait(nullptr) > 0 || errno == EINTR) {
    if (errno != EINTR) continue;
    errno = 0;
    for (const pid_t orphan : proc::children(getpid())) kill(orphan, SIGKILL);
  }
}

[[noreturn]] void guard(pid_t daemon, const UniqueFd& news) {
  // The daemon acts on these, and we must outlast it.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}) std::signal(signal, SIG_IGN);
  std::map<pid_t, ProcessHandle> ranks;
  pid_t change = 0;
  while (TEMP_FAILURE_RETRY(read(news.get(), &change, sizeof change)) == sizeof change) {
    if (change > 0) {
      ranks.try_emplace(change, change);
    } else {
      ranks.erase(-change);
    }
  }
  int status = 0;
  waitpid(daemon, &status, 0);
  wait_for_orphans();
  ModuleCache modules;
  for (const auto& [pid, handle] : ranks) {
    if (!handle.exists() || proc::tracer(pid) != 0) continue;
    Debuggee rank(pid, modules);
    rank.remove_foreign_traps();
    rescue::remove_trap_net(rank);
    // Even if it is not stopped yet: after gdb has let go, it is on its way back into the stop.
    rank.end_job_control_stop();
  }
  _exit(shell_status(status));
}

}  // namespace

Result<Guardian> Guardian::start(int daemons_own) {
  auto pipe = Pipe::create();
  if (!pipe) return fail(pipe.error());
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t daemon = fork();
  if (daemon < 0) return fail("cannot fork: " + errno_text(errno));
  if (daemon == 0) return Guardian(std::move(pipe->write));
  pipe->write.reset();
  close(daemons_own);
  // So that whoever kills the daemon by its name does not kill its guardian too.
  constexpr std::string_view kName = "lockstep-guard";
  prctl(PR_SET_NAME, kName.data());  // NOLINT(*-stringview-data-usage): a literal
  const std::span title(program_invocation_name, std::strlen(program_invocation_name));
  std::ranges::fill(title, 0);
  kName.copy(title.data(), title.size());
  guard(daemon, pipe->read);
}

void Guardian::tell(pid_t change) const {
  // If the guardian is gone, the daemon carries on without one.
  [[maybe_unused]] const auto written =
      TEMP_FAILURE_RETRY(write(pipe_.get(), &change, sizeof change));
}

}  // namespace lockstep
