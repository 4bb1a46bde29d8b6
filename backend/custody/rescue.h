#pragma once

#include <sys/types.h>

#include <span>

#include "backend/custody/debuggee.h"

/// Keeps a rank alive and whole when its gdb is killed, whatever gdb was doing to it.
///
/// The kernel stops the rank again as gdb goes, but first delivers any SIGTRAP that gdb had yet to
/// take, which would end it. So under gdb the rank has a handler for SIGTRAP, the trap net. The
/// handler never runs: the stop holds the thread at its first instruction.
namespace lockstep::rescue {

/// `tid` is a thread that we trace and have stopped. A handler of the program's own serves as well.
void spread_trap_net(Debuggee& debuggee, pid_t tid);

/// For a rank that nobody traces, running or not. It stays as it was.
void remove_trap_net(Debuggee& debuggee);

/// Takes a dead gdb's breakpoints out, and moves each of the stopped `threads` out of whatever gdb
/// had half done. False if that has cost a register, which only gdb had the value of.
[[nodiscard]] bool repair_after_gdb(Debuggee& debuggee, std::span<const pid_t> threads,
                                    bool was_running);

}  // namespace lockstep::rescue
