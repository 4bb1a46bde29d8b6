#pragma once

#include <optional>

#include "backend/python/python_layout.h"
#include "common/model/frame.h"

namespace lockstep::python {

/// The function, file and line of the interpreter's frame at `address`. Nothing unless it leads to
/// an object of the type `code`, with strings for names, which also checks the layout.
[[nodiscard]] std::optional<Frame> read_frame(const Memory& memory, const Layout& layout,
                                              Address address);

}  // namespace lockstep::python
