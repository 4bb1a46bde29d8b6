#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/model/rank_set.h"
#include "common/model/trace.h"

/// What the front end can ask of ranks. Each action's comment names the answer of a rank that
/// carried it out; any rank may answer `Failure` instead.
namespace lockstep {

enum class ResumeMode : std::uint8_t { Continue, Next, Step, Finish, Until };

/// `Done` once the rank runs. Its next stop arrives as an event.
struct Resume {
  ResumeMode mode = ResumeMode::Continue;
  std::string location;  ///< For `Until`. Empty means the next line that is further down.
};

/// `Done` at once. The stop arrives as an event.
struct Pause {};

/// `Done`. Abandons a function call that an expression made and that has not returned.
struct AbandonCalls {};

/// `Done`. The exit arrives as an event.
struct Kill {};

/// `Done` once the rank runs free.
struct Detach {};

/// `Done`. A stopped rank is resumed with the signal.
struct SendSignal {
  int number = 0;
};

/// `Stack` of the thread that stopped.
struct GetStack {};

/// `ThreadStacks`. A running rank is paused for a moment, which its state does not show.
struct SampleStacks {
  enum class Threads : std::uint8_t {
    Main,
    Own,  ///< All but MPI's helper threads.
    All
  };
  Threads threads = Threads::Main;
  bool beyond_main = false;  ///< With the frames that only start the program.
};

/// `Activity`, since the last such request. A running rank is paused as for `SampleStacks`.
struct Observe {
  bool last = false;  ///< No more will follow, so nothing need be kept.
};

/// `MessageQueues`. A running rank is paused as for `SampleStacks`.
struct GetQueues {};

/// `ProcessFacts`. The rank is not disturbed.
struct GetProcessFacts {
  bool open_files = false;
  bool mappings = false;
};

/// `Text` with the MPI call that a running rank is in, empty outside MPI. The rank runs on.
struct GetMpiCall {};

/// `Place`. The selection holds until the rank next runs.
struct SelectFrame {
  enum class Origin : std::uint8_t { Innermost, Outermost, Selected };
  Origin origin = Origin::Selected;
  int distance = 0;  ///< Outward, except from `Outermost`.
};

/// `Text`, from the selected frame.
struct Evaluate {
  enum class Kind : std::uint8_t { Value, WhatIs, FullType, GdbCommand };
  Kind kind = Kind::Value;
  std::string text;
  char format = 0;  ///< gdb's print format letter, such as `x`, for `Kind::Value`.
};

/// `Done`, with the selected frame's arguments and locals in `Reply::variables`.
struct GetLocals {};

/// `Place`.
struct SetBreakpoint {
  int id = 0;
  std::string location;
  std::string condition;
  bool temporary = false;
  bool may_be_pending = false;  ///< Accept a location that no loaded code has.
  Visits visits;
  bool traces = false;  ///< The rank reports `expressions` in `Events::hits`, and runs on.
  std::vector<std::string> expressions;
};

/// `Done`.
struct ChangeBreakpoint {
  enum class Change : std::uint8_t { Enable, Disable, Delete };
  int id = 0;
  Change change = Change::Delete;
};

using Action = std::variant<Resume, Pause, AbandonCalls, Kill, Detach, SendSignal, GetStack,
                            SampleStacks, Observe, GetQueues, GetProcessFacts, GetMpiCall,
                            SelectFrame, Evaluate, GetLocals, SetBreakpoint, ChangeBreakpoint>;

struct Request {
  RankSet ranks;
  Action action;
};

}  // namespace lockstep
