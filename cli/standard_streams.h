#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "common/io/event_loop.h"
#include "common/io/pipe.h"

namespace lockstep {

/// Otherwise the first file or socket that we open would be taken for a closed standard stream.
void fill_closed_standard_streams();

/// Runs the loop until standard input has bytes, and reads some. Returns 0 at the end of input, on
/// an error, and once `cancelled`.
[[nodiscard]] std::size_t read_input(EventLoop& loop, std::span<char> buffer,
                                     const std::function<bool()>& cancelled);

/// Whether `fd` is a terminal that understands cursor movement and colour.
[[nodiscard]] bool is_capable_terminal(int fd);

/// Whether we were started with the signal ignored, as under nohup.
[[nodiscard]] bool is_ignored(int signal);

}  // namespace lockstep
