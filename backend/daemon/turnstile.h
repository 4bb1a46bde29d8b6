#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "common/io/event_loop.h"

namespace lockstep {

/// Lets one rank at a time be paused for a look, so that none stands still while the daemon
/// attends to a hundred others. Ranks that are slow to stop, as on a crowded node, hold nobody up.
class Turnstile {
 public:
  /// The next in line is let in when the last copy is dropped.
  using Pass = std::shared_ptr<void>;

  explicit Turnstile(EventLoop& loop) : timer_(loop) {}

  /// `admitted` is called from the loop.
  void enter(std::function<void(Pass)> admitted);

 private:
  void admit();
  void wait();

  std::deque<std::function<void(Pass)>> line_;
  std::uint64_t turns_ = 0;
  Timer timer_;
};

}  // namespace lockstep
