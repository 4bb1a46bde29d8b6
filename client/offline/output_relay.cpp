#include "client/offline/output_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <new>

#include "common/io/pipe.h"

namespace lockstep {
namespace {

constexpr std::size_t kRingBytes = std::size_t{64} << 10;

bool output_and_error_share_a_file() {
  struct stat out{};
  struct stat err{};
  return isatty(STDOUT_FILENO) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
         fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

}  // namespace

struct OutputRelay::Ring {
  std::atomic<std::size_t> total;
  std::array<char, kRingBytes> bytes;
};

Result<OutputRelay> OutputRelay::start() {
  auto data = Pipe::create();
  auto lifeline = Pipe::create();
  if (!data || !lifeline) return fail(data ? lifeline.error() : data.error());
  void* memory =
      mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail("cannot map memory: " + errno_text(errno));
  OutputRelay relay;
  relay.ring_ = {new (memory) Ring{}, [](Ring* ring) { munmap(ring, sizeof(Ring)); }};
  const pid_t pid = fork();
  if (pid < 0) return fail("cannot fork: " + errno_text(errno));
  if (pid == 0) {
    data->write.reset();
    copy(data->read.get(), *relay.ring_);
  }
  relay.input_ = std::move(data->write);
  relay.lifeline_ = std::move(lifeline->read);
  relay.carries_stdout_ = output_and_error_share_a_file();
  return relay;
}

void OutputRelay::copy(int from, Ring& ring) {
  // What is sent to ddt's process group, or to all of a batch job, must not cut the output short.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXFSZ, SIGTTOU})
    std::signal(signal, SIG_IGN);
  setpgid(0, 0);
  prctl(PR_SET_NAME, "lockstep-relay");
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  while (true) {
    const std::size_t at = ring.total % kRingBytes;
    const auto count = TEMP_FAILURE_RETRY(read(from, &ring.bytes.at(at), kRingBytes - at));
    if (count <= 0) _exit(0);
    ring.total += count;
    // The job learns that its reader is gone, as it would without us. A full disk may pass.
    const std::string_view bytes(&ring.bytes.at(at), count);
    if (!write_fully(STDERR_FILENO, bytes) && errno == EPIPE) _exit(0);
  }
}

std::array<int, 2> OutputRelay::job_streams() const {
  return {carries_stdout_ ? input_.get() : -1, input_.get()};
}

void OutputRelay::drain(std::chrono::milliseconds patience) const {
  pollfd ended{lifeline_.get(), POLLIN, 0};
  TEMP_FAILURE_RETRY(poll(&ended, 1, static_cast<int>(patience.count())));
}

std::string OutputRelay::recent_output() const {
  const std::size_t total = ring_->total;
  std::string text(ring_->bytes.data(), std::min(total, kRingBytes));
  std::ranges::rotate(text, text.begin() + static_cast<std::ptrdiff_t>(total % kRingBytes));
  return text;
}

}  // namespace lockstep
