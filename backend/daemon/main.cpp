// lockstep-daemon is started by the first starter on a node, with the starters' socket as
// descriptor 3. For a running job, it is started as `lockstep-daemon --attach [HOST]`, and for core
// files as `lockstep-daemon --cores PROGRAM PATH...`. The run's ticket is in its environment, or
// else is the first line of its input.

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "backend/cores/core_daemon.h"
#include "backend/daemon/daemon.h"
#include "backend/starter/rendezvous.h"

namespace lockstep {
namespace {

std::optional<Ticket> take_ticket(bool from_input) {
  std::string encoded;
  if (const char* variable = std::getenv(Ticket::kVariable)) {
    encoded = variable;
  } else if (from_input) {
    std::getline(std::cin, encoded);
  }
  unsetenv(Ticket::kVariable);
  return Ticket::decode(encoded);
}

/// Undoes what the daemon inherited from the rank or the launcher that started it.
void shed_inheritance() {
  cpu_set_t every_core;
  std::memset(&every_core, 0xff, sizeof every_core);
  sched_setaffinity(0, sizeof every_core, &every_core);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

template <typename Server, typename... Arguments>
[[noreturn]] void serve(Arguments&&... arguments) {
  EventLoop loop;
  Server daemon(loop, std::forward<Arguments>(arguments)...);
  daemon.start();
  loop.run();
  // The parent takes our link's end as proof that we are gone, so only the exit may close it.
  _exit(0);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  using namespace lockstep;
  const bool attaching = argc > 1 && std::string_view(argv[1]) == "--attach";
  const bool cores = argc > 2 && std::string_view(argv[1]) == "--cores";
  auto ticket = take_ticket(attaching || cores);
  if (!ticket) {
    std::fputs("lockstep-daemon is started by ddt, on each node of a job.\n", stderr);
    return 2;
  }
  shed_inheritance();
  if (cores)
    serve<CoreDaemon>(std::move(*ticket), argv[2], std::vector<std::string>(argv + 3, argv + argc));
  if (attaching) {
    auto guardian = Guardian::start();
    if (guardian) serve<Daemon>(std::move(*ticket), argc > 2 ? argv[2] : host_name(), *guardian);
    std::fprintf(stderr, "%s\n", guardian.error().text().c_str());
    return 1;
  }
  // The launcher waits for the end of the rank's streams, which we must not hold open.
  const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (int stream = 0; stream < 3; ++stream) dup2(nothing.get(), stream);
  if (!ticket->unattended) serve<Daemon>(std::move(*ticket), UniqueFd(rendezvous::kListener));
  auto guardian = Guardian::start(rendezvous::kListener);
  if (guardian) serve<Daemon>(std::move(*ticket), UniqueFd(rendezvous::kListener), &*guardian);
  return 1;
}
