#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/process/memory.h"
#include "backend/stacks/module.h"
#include "common/base/result.h"

namespace lockstep::python {

/// Where one build of CPython keeps what a stack needs. Each number is a member's offset.
struct Layout {
  int minor = 0;  ///< 11 for Python 3.11.

  std::size_t first_interpreter = 0;  ///< In `_PyRuntime`, as is the next.
  std::size_t main_thread = 0;        ///< Up to 3.10.
  std::size_t next_interpreter = 0;
  std::size_t first_thread = 0;

  std::size_t next_thread = 0;
  std::size_t thread_id = 0;      ///< Up to 3.10.
  std::size_t thread_frame = 0;   ///< Leads to a `_PyCFrame` in 3.11 and 3.12.
  std::size_t c_frame_frame = 0;  ///< In that, as is the next.
  std::size_t c_frame_previous = 0;

  std::size_t frame_previous = 0;
  std::size_t frame_code = 0;
  std::size_t frame_position = 0;  ///< An index up to 3.10, and then a pointer.

  std::size_t code_name = 0;
  std::size_t code_file = 0;
  std::size_t code_first_line = 0;
  std::size_t code_lines = 0;
  std::size_t code_instructions = 0;  ///< From 3.11.

  std::size_t object_type = 0;
  std::size_t type_name = 0;
  std::size_t bytes_size = 0;
  std::size_t bytes_data = 0;
  std::size_t string_length = 0;
  std::size_t string_state = 0;
  std::size_t ascii_data = 0;
  std::size_t wide_data = 0;

  bool operator==(const Layout&) const = default;
};

/// From the offsets that the interpreter publishes at `runtime`, which is its `_PyRuntime`, or
/// from its debug information, or from its headers, or else from `known_layout`. Worked out once
/// for each build. The error is a clause.
[[nodiscard]] const Result<Layout>& layout_of(Module& interpreter, const Memory& memory,
                                              Address runtime);

/// Compiles the headers that are installed beside the interpreter. `version` is `PY_VERSION_HEX`,
/// or only its first two bytes where the rest is not known.
[[nodiscard]] Result<Layout> layout_from_headers(const Module& interpreter, std::uint32_t version);

/// For the releases that distributions ship stripped and without headers.
[[nodiscard]] std::optional<Layout> known_layout(std::uint32_t version);

}  // namespace lockstep::python
