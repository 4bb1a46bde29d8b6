#pragma once

#include "client/commands/context.h"
#include "client/commands/invocation.h"

/// The commands' handlers, for the table. The argument is known to be present where one is needed.
namespace lockstep::handlers {

using Handler = void(Context& context, const Invocation& call, const Finish& finish);

// session_commands.cpp
Handler focus, group, status, input, set_wait, source, help, quit;

// breakpoint_commands.cpp
Handler set_breakpoint, set_temporary_breakpoint, set_tracepoint, breakpoints, enable, disable,
    remove;

// run_commands.cpp
Handler resume, next, step, step_out, until, pause, wait, signal, attach, detach, kill;

// stack_commands.cpp
Handler where, why, up, down, frame;

// list_command.cpp
Handler list;

// data_commands.cpp
Handler print, display, undisplay, whatis, ptype, set_var, locals, queues, gdb;

}  // namespace lockstep::handlers
