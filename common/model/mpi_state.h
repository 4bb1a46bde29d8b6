#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/model/frame.h"
#include "common/model/rank_set.h"

/// What can be seen of a rank's use of MPI. An empty optional is a fact that is not known.
namespace lockstep {

/// `id` and `members` together are the same on every member, and on no other communicator.
struct Communicator {
  std::uint64_t id = 0;
  RankSet members;   ///< World ranks, of both sides of an intercommunicator.
  std::string name;  ///< Such as `MPI_COMM_WORLD`. May be empty, or differ between members.

  [[nodiscard]] bool is(const Communicator& other) const {
    return id == other.id && members == other.members;
  }
  auto operator<=>(const Communicator&) const = default;
};

/// `MPI_ANY_SOURCE` or `MPI_ANY_TAG`, whatever the MPI's own numbers for them are.
inline constexpr int kAny = -1;

/// A send, a receive, or one rank's part in a collective.
struct Operation {
  enum class Kind : std::uint8_t { Send, Receive, Collective };
  Kind kind = Kind::Receive;
  std::optional<Communicator> communicator;
  std::optional<int> peer;  ///< A world rank or `kAny`. For a collective, its root.
  std::optional<int> tag;
  std::optional<std::uint64_t> bytes;

  auto operator<=>(const Operation&) const = default;
};

/// An empty list means that none is pending, and a missing one that we cannot tell.
struct MessageQueues {
  std::optional<std::vector<Operation>> sends;
  std::optional<std::vector<Operation>> receives;
  std::optional<std::vector<Operation>> unexpected;  ///< Arrived, with no receive for them yet.
  std::string limitation;                            ///< Why a list is missing, and how to get it.

  auto operator<=>(const MessageQueues&) const = default;
};

/// One thread's MPI call, and what has to happen for it to return.
struct MpiCall {
  std::string name;  ///< The standard's C name.
  Frame place;       ///< The user's line.
  int thread = 1;
  std::vector<Operation> awaited;  ///< Empty when nothing is known of them.
  /// It cannot return before all of `awaited` complete. Otherwise one may be enough.
  bool needs_all = true;

  auto operator<=>(const MpiCall&) const = default;
};

/// A rank as it stands, and what it has done since the last look at it.
struct Activity {
  /// Ordered by how much each says.
  enum class Progress : std::uint8_t {
    Unknown,
    None,        ///< Certain: it had the chance, and no MPI call completed.
    MovingData,  ///< Inside one call, and copying a message.
    Completing,  ///< Certain: a call completed.
  };
  /// What the busiest thread that is outside MPI is doing.
  enum class Outside : std::uint8_t {
    Nothing,  ///< Every thread is in MPI, or waits for one that is.
    OnLock,
    Sleeping,
    InIo,
    Computing,
    Suspended,  ///< By the debugger or by job control, so it had no chance to run.
  };
  enum class Evidence : std::uint8_t { Stack, Arguments, Queues, Recorder };

  Frame place;  ///< The innermost line of user code: of the first call, or else of that thread.
  std::vector<MpiCall> calls;
  Progress progress = Progress::Unknown;
  Outside outside = Outside::Nothing;
  bool did_work = false;   ///< Outside MPI, it used the processor or did I/O.
  bool polls = false;      ///< It was seen in a call such as MPI_Test, which does not wait.
  bool finalized = false;  ///< MPI_Finalize has returned.
  Evidence evidence = Evidence::Stack;  ///< The best that was available.
  std::string limitation;               ///< Why there was no better.
  /// Sends and receives that are under way, awaited or not. Complete from `Queues` upward.
  std::vector<Operation> pending;
  std::vector<Operation> recent_sends;  ///< Newest first. They may or may not have been received.

  auto operator<=>(const Activity&) const = default;
};

}  // namespace lockstep
