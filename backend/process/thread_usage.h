#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>

/// What /proc says that a thread is doing and has done. All is 0 once it is gone.
namespace lockstep::proc {

struct ThreadUsage {
  enum class Wait : std::uint8_t {
    None,  ///< In no system call, or in one that does not wait.
    Lock,  ///< For another thread or process, with no time limit.
    Time,  ///< Asleep, or in any wait with a time limit.
    Io,
    Child,
    Copying,  ///< From or to another process's memory.
  };

  std::chrono::nanoseconds running{};
  std::chrono::nanoseconds waiting_for_core{};
  std::uint64_t turns = 0;  ///< How often it was given a core.
  std::uint64_t io_bytes = 0;
  Wait wait = Wait::None;  ///< Of a thread that is blocked or stopped.
  bool in_system_call = false;
};

[[nodiscard]] ThreadUsage thread_usage(pid_t pid, pid_t tid);

}  // namespace lockstep::proc
