#include "client/commands/command_table.h"

#include <array>

#include "client/commands/handlers.h"

namespace lockstep {
namespace {

using enum ArgumentKind;

constexpr bool kRepeats = true;

constexpr auto kRankCommands = std::to_array<Command>({
    {"focus", "on", "[RANKS|GROUP|all]", Ranks, handlers::focus,
     "Choose the ranks that commands act on.",
     "RANKS is a list such as `0-3,7`. Alone, it shows the focus."},
    {"group", "groups", "[NAME RANKS]", Ranks, handlers::group, "Name a set of ranks.",
     "Alone, it lists the groups. `group --delete NAME` removes one."},
    {"status", "tasks", "[RANKS|GROUP|all]", Ranks, handlers::status,
     "Show what each rank is doing."},
});

constexpr auto kBreakpointCommands = std::to_array<Command>({
    {"break", "b,br,stop at,stop in", "LOCATION [if COND]", Location, handlers::set_breakpoint,
     "Set a breakpoint on the ranks in focus.",
     "LOCATION is `FILE:LINE`, a function, or a line of the selected frame's file. `break "
     "--pending LOCATION` accepts a place in a library that is not loaded yet."},
    {"tbreak", "tb", "LOCATION [if COND]", Location, handlers::set_temporary_breakpoint,
     "Set a breakpoint that stops each rank once."},
    {"trace", "", "LOCATION[,N:M:P],EXPR,... [if COND]", Location, handlers::set_tracepoint,
     "Show values whenever a rank passes a place, without stopping it.",
     "`trace wave.c:40,step,u[1]` shows a line for each visit, merged across ranks. `N:M:P` acts "
     "from visit N, every M visits, P times at most, and `-` leaves a field at its default. It can "
     "follow the location of `break` too. Only visits at which COND holds are counted."},
    {"breakpoints", "info breakpoints,info break,info b", "", None, handlers::breakpoints,
     "List the breakpoints."},
    {"enable", "", "[NUMBERS]", BreakpointIds, handlers::enable, "Turn breakpoints on.",
     "NUMBERS is a list such as `1 3-5`. Without it, all of them."},
    {"disable", "dis", "[NUMBERS]", BreakpointIds, handlers::disable, "Turn breakpoints off.",
     "Without NUMBERS, all of them."},
    {"delete", "d,del", "[NUMBERS]", BreakpointIds, handlers::remove, "Remove breakpoints.",
     "Without NUMBERS, all of them."},
});

constexpr auto kRunCommands = std::to_array<Command>({
    {"continue", "c,cont", "[&]", Other, handlers::resume, "Run until the ranks stop or exit.",
     "A final `&` on this or the next four commands returns at once and leaves the ranks running."},
    {"next", "n", "[COUNT] [&]", Other, handlers::next, "Run one line, stepping over calls.",
     "With COUNT, a rank that meets a breakpoint stays there while the others go on.", kRepeats},
    {"step", "s", "[COUNT] [&]", Other, handlers::step, "Run one line, stepping into calls.",
     "It steps over calls into MPI.", kRepeats},
    {"finish", "fin", "[&]", Other, handlers::step_out,
     "Run until the function returns, and show its value."},
    {"until", "u", "[LOCATION] [&]", Location, handlers::until,
     "Run to a place, or past the end of a loop."},
    {"pause", "halt,interrupt", "", None, handlers::pause, "Stop the running ranks."},
    {"wait", "", "", None, handlers::wait, "Wait until the running ranks stop or exit.",
     "After `detach`, it waits for a launched job to end."},
    {"set wait", "", "[SECONDS|unlimited]", Other, handlers::set_wait,
     "Limit how long a command waits for ranks.",
     "The limit starts at 30 in a script or on a pipe, and unlimited at a terminal. With 0, "
     "commands that resume ranks return at once."},
    {"signal", "", "SIGNAL", Signal, handlers::signal, "Send a signal, such as SIGUSR1.",
     "Stopped ranks resume with it."},
    {"input", "", "[TEXT]", Other, handlers::input, "Send a line to the job's standard input.",
     "`input --eof` ends the input."},
    {"attach", "", "RANKS|GROUP|all", Ranks, handlers::attach, "Debug more ranks of this job.",
     "They are those outside `--subset`, or detached or lost. They arrive paused, and join the "
     "focus if that was every rank."},
    {"detach", "", "", None, handlers::detach, "Let the ranks run free of the debugger.",
     "A job that ddt launched still ends when ddt does, so `wait` for it."},
    {"kill", "k", "", None, handlers::kill, "End the ranks.",
     "The launcher usually ends the rest of the job in turn."},
});

constexpr auto kStackCommands = std::to_array<Command>({
    {"where", "bt,backtrace", "[--all]", Other, handlers::where, "Show the stacks, merged.",
     "With `--all`, the frames inside MPI and the run-time libraries too."},
    {"why", "", "", None, handlers::why, "Say why the job hangs.",
     "It watches every rank, whatever the focus, for about half a second. Paused ranks run "
     "meanwhile "
     "and are paused again."},
    {"queues", "", "", None, handlers::queues,
     "Show pending sends and receives, and unexpected messages.",
     "Running ranks answer too. A queue that cannot be read is never shown as empty."},
    {"up", "", "[COUNT]", Other, handlers::up, "Select the caller's frame.", "", kRepeats},
    {"down", "", "[COUNT]", Other, handlers::down, "Select the called frame.", "", kRepeats},
    {"frame", "f", "[NUMBER]", Other, handlers::frame, "Select a frame, or show the selected one.",
     "Frame 0 is the innermost."},
    {"list", "l", "[LOCATION|FIRST,LAST|-]", Location, handlers::list, "Show source lines.",
     "Alone, it shows the lines around the selected frame, and then the following ones. `list -` "
     "goes back.",
     kRepeats},
});

constexpr auto kDataCommands = std::to_array<Command>({
    {"print", "p", "EXPR", Expression, handlers::print, "Show a value on each rank.",
     "`print/x` takes gdb's format letters: x, d, u, o, t, a, c, f, s, z and r. Beyond 1,024 "
     "distinct values the rest are summarised, unless you write `print --all EXPR`."},
    {"display", "disp", "[EXPR]", Expression, handlers::display,
     "Show a value whenever the ranks in focus stop.",
     "It takes a format as `print` does. Alone, it shows every display now."},
    {"undisplay", "", "[NUMBERS]", Other, handlers::undisplay, "Remove displays.",
     "Without NUMBERS, all of them."},
    {"locals", "info locals", "", None, handlers::locals,
     "Show the selected frame's arguments and variables."},
    {"whatis", "", "EXPR", Expression, handlers::whatis, "Show the name of a type."},
    {"ptype", "", "EXPR", Expression, handlers::ptype, "Show a type in full."},
    {"set var", "set variable,assign", "EXPR=VALUE", Expression, handlers::set_var,
     "Change a value on each rank."},
    {"gdb", "", "COMMAND", Other, handlers::gdb, "Run one of gdb's commands on each rank.",
     "For example `gdb info registers rip` or `gdb x/4g buffer`."},
});

constexpr auto kOtherCommands = std::to_array<Command>({
    {"source", "", "FILE", File, handlers::source, "Run the commands in a file."},
    {"help", "h,?", "[COMMAND]", CommandName, handlers::help, "List the commands, or explain one."},
    {"quit", "q,exit", "", None, handlers::quit,
     "Leave, ending a launched job or detaching from an attached one."},
});

constexpr auto kSections = std::to_array<CommandSection>({
    {"Ranks", kRankCommands},
    {"Breakpoints", kBreakpointCommands},
    {"Running", kRunCommands},
    {"Stack and source", kStackCommands},
    {"Data", kDataCommands},
    {"Other", kOtherCommands},
});

}  // namespace

std::span<const CommandSection> command_sections() { return kSections; }

}  // namespace lockstep
