#pragma once

#include <array>
#include <cstdint>

/// What the recorder behind `--track-mpi` keeps in a rank's memory for the daemon to read. The rank
/// can be stopped at any instruction, so a reader checks all that it follows.
namespace lockstep::track {

/// An MPI handle or any other argument, as the register that passes it.
using Word = std::uint64_t;

inline constexpr const char* kLibraryName = "liblockstep-track.so";
inline constexpr const char* kRootSymbol = "lockstep_track_root";
/// A job can outlive the installation that started it.
inline constexpr std::uint32_t kVersion = 1;

/// The arguments of one call that matter.
struct Transfer {
  std::uint32_t call = 0;  ///< One more than its `mpi::call_number`, or 0 for none.
  std::int32_t count = 0;
  std::int32_t peer = 0;
  std::int32_t tag = 0;  ///< For a collective, which one it is on its communicator, from 1.
  Word datatype = 0;
  Word communicator = 0;
};

struct Thread {
  Thread* next = nullptr;
  std::int32_t tid = 0;  ///< 0 once the thread has ended.
  std::uint32_t sends = 0;
  std::uint64_t completed = 0;  ///< Calls that have returned, but for tests that found nothing.
  Transfer current;
  /// The other half of an exchange. `current` is its send, until `send_done`.
  Transfer receive;
  std::uint32_t send_done = 0;
  /// In a wait. Those that are known to be complete are 0.
  std::uint32_t awaited_count = 0;
  const Word* awaited = nullptr;
  std::array<Transfer, 4> recent_sends;  ///< The newest is at `sends - 1`, modulo the size.
};

struct Communicator {
  Communicator* next = nullptr;
  Word handle = 0;
  std::uint64_t id = 0;  ///< The same on every member.
  std::int32_t collectives = 0;
  /// The world ranks of the peers, and then those of an intercommunicator's own side.
  std::int32_t peer_count = 0;
  std::int32_t member_count = 0;
  std::int32_t* members = nullptr;
  std::array<char, 64> name{};
};

struct Request {
  Word handle = 0;  ///< 0 in an empty slot.
  Transfer transfer;
};

struct Root {
  std::uint32_t version = kVersion;
  std::int32_t thread_level = 0;
  std::uint32_t finalized = 0;
  std::uint32_t request_slots = 0;
  Request* requests = nullptr;  ///< Started and not yet waited for, in a hash table.
  Thread* threads = nullptr;
  Communicator* communicators = nullptr;
};

}  // namespace lockstep::track
