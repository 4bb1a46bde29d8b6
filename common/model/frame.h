#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

/// Whose code a frame runs. `Runtime` is the C, C++, Fortran and OpenMP run-time libraries.
enum class CodeOwner : std::uint8_t { User, Mpi, Runtime };

/// One frame in terms that hold across ranks, so it has no address. Unknown parts are empty or 0.
struct Frame {
  std::string function;
  std::string file;  ///< The full path, as the compiler recorded it.
  int line = 0;
  std::string module;        ///< The executable's or library's file name.
  std::uint64_t offset = 0;  ///< In the module. Set only where `function` is unknown.
  CodeOwner owner = CodeOwner::User;
  bool inlined = false;

  static constexpr const char* kPythonModule = "<python>";

  [[nodiscard]] bool has_source() const { return line > 0; }
  /// It is the interpreter's, so gdb knows nothing of it.
  [[nodiscard]] bool is_python() const { return module == kPythonModule; }
  auto operator<=>(const Frame&) const = default;
};

/// One thread's frames, from the innermost outward. Thread 1 is the main thread.
struct Stack {
  int thread = 1;
  std::vector<Frame> frames;
  bool truncated = false;  ///< Outer frames are missing: too deep, or damaged.

  auto operator<=>(const Stack&) const = default;
};

}  // namespace lockstep
