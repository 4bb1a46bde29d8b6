#pragma once

#include <string>
#include <vector>

#include "client/breakpoint.h"
#include "client/commands/terminal_text.h"
#include "client/trace_log.h"

/// Words for breakpoints and their hits. They hold the program's own text as it is.
namespace lockstep {

/// `f at a.c:3 if n > 0, every 2 visits, recording x, y`
[[nodiscard]] std::string describe(const Breakpoint& breakpoint);

/// `Tracepoint 2 in ` and the above.
[[nodiscard]] std::string as_heading(const Breakpoint& breakpoint);

/// `7`, `[0] 1 [1-3] 2`, or a count and a range where there are many.
[[nodiscard]] std::string brief_values(const Merged<Answer>& values);

/// A line for each of the tracepoint's rows, safe for a terminal. `label` comes before `visit`.
[[nodiscard]] std::string trace_text(const Breakpoint& tracepoint, const TraceLog& hits,
                                     std::string_view label = {}, Palette palette = {});

}  // namespace lockstep
