#pragma once

#include <sys/types.h>
#include <functional>
#include <optional>
#include <string>

#include "client/core_spec.h"
#include "common/io/pipe.h"
#include "common/model/ticket.h"

namespace lockstep {

/// The daemon that reads a session's core files, as a child process. It reports its ranks through
/// the tree, like any other.
class CoreReader {
 public:
  /// `on_failure` is called if the daemon ends before `close`, as it does when no core can be used.
  CoreReader(EventLoop& loop, std::function<void(Error)> on_failure);
  ~CoreReader();
  CoreReader(const CoreReader&) = delete;
  CoreReader& operator=(const CoreReader&) = delete;

  [[nodiscard]] Result<> start(const CoreSpec& spec, const Ticket& ticket);
  /// Calls back, perhaps at once, when the daemon is gone.
  void close(Callback closed);

 private:
  void on_end();

  EventLoop& loop_;
  std::function<void(Error)> on_failure_;
  pid_t pid_ = 0;
  std::optional<PipeReader> output_;
  std::string messages_;
  Callback closed_;
};

}  // namespace lockstep
