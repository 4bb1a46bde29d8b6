// lockstep-starter PROGRAM [ARGUMENTS] runs in each rank's place. It finds or starts the node's
// daemon, waits until that traces it, and becomes the program. The program keeps the pid, the
// environment and every descriptor that the launcher gave, apart from its output.

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "backend/preload/track_records.h"
#include "backend/starter/rendezvous.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/model/ticket.h"

namespace lockstep {
namespace {

// Above the descriptors that programs and launchers use by number.
constexpr int kLowestParkedDescriptor = 200;

[[noreturn]] void give_up(const std::string& message) {
  if (!message.empty()) std::fprintf(stderr, "ddt: %s\n", message.c_str());
  _exit(1);
}

Rank number_from(const std::string& variables, Rank without_launcher) {
  if (variables.empty()) return without_launcher;
  for (const auto name : split(variables, ',')) {
    const char* value = std::getenv(std::string(name).c_str());
    const auto number = parse_integer<Rank>(value != nullptr ? value : name);
    if (number && *number <= kRankLimit) return *number;
  }
  give_up(
      fmt::format("cannot tell this process's rank or the job's size: the launcher did not set {}.",
                  variables));
}

/// Returns only on failure, with the reason.
std::string run_program(char** command) {
  execvp(command[0], command);
  // Launchers also look in the working directory.
  if (errno == ENOENT && command[0][0] != '/')
    execv(fmt::format("./{}", command[0]).c_str(), command);
  return fmt::format("cannot run {}: {}", command[0], errno_text(errno));
}

/// The daemon must be no child of the rank, and hold none of the launcher's descriptors open.
void start_daemon(int listener) {
  const std::string path = libexec_path("lockstep-daemon");
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
    return;
  }
  setsid();
  if (fork() != 0) _exit(0);
  dup2(fcntl(listener, F_DUPFD, kLowestParkedDescriptor), rendezvous::kListener);
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int fd = parse_integer<int>(entry.path().filename().string()).value_or(0);
    if (fd > rendezvous::kListener) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  unsetenv("LD_PRELOAD");
  execl(path.c_str(), path.c_str(), nullptr);
  give_up(fmt::format("cannot run {}: {}. Install Lockstep where every node can reach it.", path,
                      errno_text(errno)));
}

UniqueFd connect_to_daemon(const sockaddr_un& address) {
  const auto* name = reinterpret_cast<const sockaddr*>(&address);
  // Between another starter's bind and its listen, neither connecting nor binding works.
  constexpr int kMostTries = 30000;
  for (int tries = 0; tries < kMostTries; ++tries) {
    UniqueFd fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (connect(fd.get(), name, sizeof address) == 0) return fd;
    if (bind(fd.get(), name, sizeof address) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
      usleep(1000);
      continue;
    }
    // Connected first, so that a daemon that cannot start is seen as a closed socket.
    UniqueFd client(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const bool connected = connect(client.get(), name, sizeof address) == 0;
    fcntl(client.get(), F_SETFL, 0);
    start_daemon(fd.get());
    if (connected) return client;
  }
  give_up("cannot reach this node's daemon: " + errno_text(errno));
}

struct Channel {
  UniqueFd read;
  UniqueFd write;
};

Channel open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) give_up("cannot create a pipe: " + errno_text(errno));
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

/// On a terminal the C library writes each line as it is printed. Nodes have few terminals.
Channel open_terminal_or_pipe() {
  UniqueFd master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!master || unlockpt(master.get()) != 0) return open_pipe();
  UniqueFd slave(open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios settings{};
  if (tcgetattr(slave.get(), &settings) != 0) return open_pipe();
  cfmakeraw(&settings);
  tcsetattr(slave.get(), TCSANOW, &settings);
  return {std::move(master), std::move(slave)};
}

void redirect(int stream, const UniqueFd& to) {
  // Hydra takes the end of a rank's output for the end of the rank, so the original stays open.
  if (fcntl(stream, F_DUPFD, kLowestParkedDescriptor) < 0) fcntl(stream, F_DUPFD, 3);
  dup2(to.get(), stream);
}

void append_to_variable(const char* name, const std::string& value) {
  const char* before = std::getenv(name);
  setenv(name, (before != nullptr && *before != '\0' ? before + (":" + value) : value).c_str(), 1);
}

/// On every rank, in the subset or not, so that they all know a communicator by the same id.
void preload_recorder() {
  const std::string path = libexec_path(track::kLibraryName);
  if (access(path.c_str(), R_OK) != 0 || path.find_first_of(" :") != std::string::npos) {
    give_up(
        fmt::format("--track-mpi cannot preload {}. Install Lockstep where every node can reach "
                    "it, in a path without spaces or colons.",
                    path));
  }
  append_to_variable("LD_PRELOAD", path);
  // AddressSanitizer refuses to run behind any preloaded library, though this one leaves it alone.
  append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

[[noreturn]] void become_rank(char** command) {
  const char* encoded = std::getenv(Ticket::kVariable);
  const auto ticket = Ticket::decode(encoded != nullptr ? encoded : "");
  if (!ticket)
    give_up(fmt::format("the launcher did not pass {} to this rank. Let it pass that variable.",
                        Ticket::kVariable));
  const rendezvous::Hello hello{number_from(ticket->rank_variable, 0),
                                number_from(ticket->size_variable, 1)};
  if (const auto valid = ticket->subset.check_within(hello.size); !valid) {
    give_up(hello.rank == 0 ? "--subset: " + valid.error().text() : "");
  }
  if (ticket->track_mpi) preload_recorder();
  if (!ticket->subset.empty() && !ticket->subset.contains(hello.rank)) {
    unsetenv(Ticket::kVariable);
    give_up(run_program(command));
  }
  const UniqueFd daemon = connect_to_daemon(rendezvous::address(
      ticket->run_id, ticket->ranks_per_daemon > 0 ? hello.rank / ticket->ranks_per_daemon : 0));
  if (!rendezvous::trusted_peer(daemon.get()))
    give_up("another user holds this node's daemon socket. Run ddt again.");
  unsetenv(Ticket::kVariable);
  const std::string greeting = rendezvous::receive_text(daemon.get());
  const auto daemon_pid = parse_integer<long>(greeting);
  if (!daemon_pid) give_up(greeting);
  prctl(PR_SET_PTRACER, *daemon_pid);  // Where Yama restricts ptrace. It covers the daemon's gdbs.

  std::vector<UniqueFd> readers;
  std::vector<UniqueFd> writers;
  if (ticket->capture_output) {
    const bool on_terminal = isatty(STDOUT_FILENO) != 0 || ticket->rank_variable.empty();
    std::array channels{on_terminal ? open_terminal_or_pipe() : open_pipe(), open_pipe()};
    for (auto& channel : channels) {
      readers.push_back(std::move(channel.read));
      writers.push_back(std::move(channel.write));
    }
  }
  rendezvous::send_hello(daemon.get(), hello, readers);
  if (rendezvous::receive_text(daemon.get()) != rendezvous::kGo) give_up({});
  for (std::size_t i = 0; i < writers.size(); ++i)
    redirect(STDOUT_FILENO + static_cast<int>(i), writers[i]);

  rendezvous::send_text(daemon.get(), run_program(command));
  static_cast<void>(rendezvous::receive_text(daemon.get()));  // Until the daemon has the news.
  _exit(127);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  if (argc < 2)
    lockstep::give_up("lockstep-starter is run by ddt, in front of each rank's program.");
  lockstep::become_rank(argv + 1);
}
