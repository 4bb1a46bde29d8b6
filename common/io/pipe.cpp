#include "common/io/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <utility>

namespace lockstep {
namespace {

constexpr std::size_t kReadSize = 65536;
// Enough for the largest pipe, and a bound in case the writer keeps up with us.
constexpr int kMostReadsPerDrain = 32;

void stop_blocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

}  // namespace

Result<Pipe> Pipe::create() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return fail("cannot create a pipe: " + errno_text(errno), "Raise the limit with ulimit -n.");
  }
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

PipeReader::PipeReader(EventLoop& loop, UniqueFd fd, std::function<void(std::string_view)> on_data,
                       Callback on_end)
    : loop_(loop), fd_(std::move(fd)), on_data_(std::move(on_data)), on_end_(std::move(on_end)) {
  stop_blocking(fd_.get());
  set_paused(false);
}

void PipeReader::drain() {
  for (int reads = 0; fd_ && reads < kMostReadsPerDrain && read_once() == Outcome::Data; ++reads) {
  }
}

void PipeReader::set_paused(bool paused) {
  if (paused || !fd_) {
    watch_.reset();
  } else if (!watch_) {
    watch_.emplace(loop_, fd_.get(), [this] {
      if (read_once() != Outcome::End) return;
      watch_.reset();
      fd_.reset();
      std::exchange(on_end_, nullptr)();
    });
  }
}

PipeReader::Outcome PipeReader::read_once() {
  std::array<char, kReadSize> buffer;  // NOLINT(*-member-init): filled by read
  const auto count = ::read(fd_.get(), buffer.data(), buffer.size());
  if (count > 0) {
    on_data_({buffer.data(), static_cast<std::size_t>(count)});
    return Outcome::Data;
  }
  // A pseudo-terminal ends with EIO.
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? Outcome::Empty : Outcome::End;
}

PipeWriter::PipeWriter(EventLoop& loop, UniqueFd fd) : loop_(loop), fd_(std::move(fd)) {
  stop_blocking(fd_.get());
}

void PipeWriter::write(std::string_view bytes) {
  if (!is_open()) return;
  queue_ += bytes;
  if (!watch_) flush();
}

void PipeWriter::finish() {
  finishing_ = true;
  if (!watch_) fd_.reset();
}

void PipeWriter::flush() {
  const auto count = ::write(fd_.get(), queue_.data(), queue_.size());
  if (count >= 0) {
    queue_.erase(0, count);
  } else if (errno != EAGAIN && errno != EINTR) {
    queue_.clear();
    finishing_ = true;
  }
  if (queue_.empty()) {
    watch_.reset();
    if (finishing_) fd_.reset();
  } else if (!watch_) {
    watch_.emplace(loop_, fd_.get(), [this] { flush(); }, FdWatch::Readiness::Writable);
  }
}

bool write_fully(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // A launcher that shares our terminal can make it non-blocking.
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace lockstep
