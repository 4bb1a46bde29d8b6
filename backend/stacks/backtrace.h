#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/process/memory.h"
#include "backend/stacks/address_space.h"
#include "common/model/frame.h"

namespace lockstep {

/// One frame of one thread. The inlined calls in a function share its `pc` and `frame_address`.
struct WalkedFrame {
  Frame frame;
  Address pc = 0;  ///< In an outer frame, the return address.
  Address frame_address = 0;
  Module* module = nullptr;
};

/// A thread's frames from the innermost out to `main`, or to where the thread began.
struct Backtrace {
  static constexpr std::size_t kMostFrames = 4096;

  std::vector<WalkedFrame> frames;  ///< Never empty.
  bool truncated = false;
  /// How many leading frames are inlined calls that have not run an instruction yet. A debugger
  /// shows the caller there, unless the user has stepped in.
  std::size_t frames_not_begun = 0;

  /// In the frame from which the thread has called MPI, as they will be when that call returns.
  std::optional<arch::Registers> mpi_caller;

  /// The frames outside `frames`, which only start the program.
  std::vector<Frame> start_up;
  /// `frames` as they were before Python's were put among them. Otherwise empty.
  std::vector<WalkedFrame> unwoven;

  /// Unwinds from `start`, in which only the program counter and stack pointer must be known.
  /// It stops short, as `truncated`, sooner than guess.
  [[nodiscard]] static Backtrace walk(AddressSpace& space, const Memory& memory,
                                      const arch::Registers& start);

  void drop_innermost(std::size_t count) {
    frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(count));
    if (!unwoven.empty())
      unwoven.erase(unwoven.begin(), unwoven.begin() + static_cast<std::ptrdiff_t>(count));
    frames_not_begun = 0;
  }

  /// Moves it to `start_up`.
  void drop_outermost();

  /// The frames that the processor and gdb know.
  [[nodiscard]] const std::vector<WalkedFrame>& native_frames() const {
    return unwoven.empty() ? frames : unwoven;
  }
  /// Where `frames[level]` is among those. 0 for a Python frame.
  [[nodiscard]] std::size_t native_level(std::size_t level) const;

  /// The frames in terms that hold across ranks.
  [[nodiscard]] Stack stack(int thread) const;
  /// The level of the innermost line that the user wrote, or of the nearest thing to it.
  [[nodiscard]] std::size_t user_level() const;
  /// The MPI call that the thread is in, such as `MPI_Recv`, or empty.
  [[nodiscard]] std::string mpi_call() const;
  [[nodiscard]] bool has_frame_of(CodeOwner owner) const;
  /// True for a thread that MPI started for itself and that runs none of the user's code.
  [[nodiscard]] bool is_mpi_helper() const;
};

}  // namespace lockstep
