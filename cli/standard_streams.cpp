#include "cli/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace lockstep {

void fill_closed_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return;
  }
}

std::size_t read_input(EventLoop& loop, std::span<char> buffer,
                       const std::function<bool()>& cancelled) {
  ssize_t count = -1;
  const FdWatch watch(loop, STDIN_FILENO, [&] {
    // Ctrl-C discards a terminal's input, perhaps since the loop saw it.
    pollfd readable{STDIN_FILENO, POLLIN, 0};
    if (count >= 0 || poll(&readable, 1, 0) <= 0) return;
    count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) count = 0;
  });
  loop.run_until([&] { return count >= 0 || cancelled(); });
  return count > 0 ? count : 0;
}

bool is_capable_terminal(int fd) {
  const char* name = std::getenv("TERM");
  return isatty(fd) == 1 && name != nullptr && std::string_view(name) != "dumb";
}

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace lockstep
