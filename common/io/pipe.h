#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/result.h"
#include "common/base/unique_fd.h"
#include "common/io/event_loop.h"

namespace lockstep {

/// Both ends block and close on exec.
struct Pipe {
  UniqueFd read;
  UniqueFd write;

  [[nodiscard]] static Result<Pipe> create();
};

/// Reads a pipe or a pseudo-terminal that it owns. `on_data` must not destroy the reader; `on_end`
/// may, and is called once, at end of file.
class PipeReader {
 public:
  PipeReader(EventLoop& loop, UniqueFd fd, std::function<void(std::string_view)> on_data,
             Callback on_end);

  /// Delivers what has been written so far, without waiting for the loop.
  void drain();
  /// A paused reader lets the pipe fill, which blocks its writer.
  void set_paused(bool paused);

 private:
  enum class Outcome : std::uint8_t { Data, Empty, End };
  Outcome read_once();

  EventLoop& loop_;
  UniqueFd fd_;
  std::function<void(std::string_view)> on_data_;
  Callback on_end_;
  std::optional<FdWatch> watch_;
};

/// Writes to a pipe that it owns, queueing what does not fit. Once the reader is gone, bytes are
/// dropped. The process must ignore SIGPIPE.
class PipeWriter {
 public:
  PipeWriter(EventLoop& loop, UniqueFd fd);

  void write(std::string_view bytes);
  /// Closes the pipe once the queue is written.
  void finish();
  [[nodiscard]] bool is_open() const { return fd_ && !finishing_; }

 private:
  void flush();

  EventLoop& loop_;
  UniqueFd fd_;
  std::string queue_;
  bool finishing_ = false;
  std::optional<FdWatch> watch_;
};

/// Writes all of `bytes`, waiting if need be. False when nobody can read them any more.
bool write_fully(int fd, std::string_view bytes);

}  // namespace lockstep
