#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>

#include "backend/arch/arch.h"

/// Makes a thread do the system calls of signal handling for us. The thread must be traced by this
/// process and stopped, and is stopped again on return. These calls block for as long as it takes
/// the thread to run one instruction, and do nothing once it is dead.
namespace lockstep::arch {

/// The C library's code through which a signal handler returns. It also lends us a system call.
inline constexpr std::string_view kSignalReturnCode{"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9};
/// A function that does nothing.
inline constexpr std::string_view kReturnCode{"\xc3"};

/// The kernel's `struct sigaction`.
struct SignalAction {
  Address handler = 0;  ///< 0 is the default action.
  Address flags = 0;
  Address restorer = 0;
  Address mask = 0;

  [[nodiscard]] static SignalAction calling(Address handler, Address signal_return);
};

/// Gives the action that was replaced. `signal_return` is where `kSignalReturnCode` is.
std::optional<SignalAction> exchange_signal_action(pid_t tid, Address signal_return, int signal,
                                                   const SignalAction& action);

/// If the thread stands at the first instruction of a handler for `signal`, puts it back to where
/// the signal found it.
void undo_signal_delivery(pid_t tid, int signal);

}  // namespace lockstep::arch
