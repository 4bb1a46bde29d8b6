#include "backend/custody/handled_signals.h"

#include <algorithm>

namespace lockstep {

bool HandledSignals::admit(pid_t pid, int signal, Address pc) {
  // Other threads can take signals while one is in its handler.
  constexpr std::size_t kMostRemembered = 64;
  if (!proc::has_signal_handler(pid, signal)) return false;
  recent_.push_front({signal, pc});
  if (recent_.size() > kMostRemembered) recent_.pop_back();
  return true;
}

std::optional<HandledSignals::Cause> HandledSignals::behind(const Backtrace& trace,
                                                            AddressSpace& space) const {
  for (std::size_t level = trace.frames.size() - 1; level > 0; --level) {
    const auto delivery = std::ranges::find(recent_, trace.frames[level].pc, &Delivery::pc);
    if (delivery == recent_.end()) continue;
    const Site* inner = space.site_at(trace.frames[level - 1].pc);
    if (inner != nullptr && inner->rule && inner->rule->is_signal_frame())
      return Cause{delivery->signal, level};
  }
  return std::nullopt;
}

bool is_library_abort(const Backtrace& trace) {
  const auto found =
      std::ranges::adjacent_find(trace.frames, [](const auto& callee, const auto& caller) {
        return callee.frame.function == "abort" && caller.module == callee.module;
      });
  return found != trace.frames.end();
}

}  // namespace lockstep
