#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/model/mpi_state.h"

namespace lockstep::mpi {

/// A communicator with what it takes to turn its ranks into world ranks.
struct KnownCommunicator {
  Communicator communicator;
  std::vector<Rank> peers;  ///< Empty for the world.
  bool is_inter = false;

  /// Nothing for MPI_PROC_NULL and anything else that is no rank of it.
  [[nodiscard]] std::optional<int> world_rank(int peer) const {
    const std::size_t size = peers.empty() ? communicator.members.size() : peers.size();
    if (peer < 0 || static_cast<std::size_t>(peer) >= size) return std::nullopt;
    return peers.empty() ? peer : static_cast<int>(peers[peer]);
  }

  [[nodiscard]] static KnownCommunicator world(Rank size) {
    return {{0, RankSet::all(size), "MPI_COMM_WORLD"}};
  }
  [[nodiscard]] static KnownCommunicator self(Rank rank) {
    return {{1, RankSet::of(rank), "MPI_COMM_SELF"}, {rank}};
  }
};

/// An operation in the terms of the call that began it.
struct Transfer {
  Operation::Kind kind = Operation::Kind::Receive;
  const KnownCommunicator* communicator = nullptr;
  std::optional<int> peer;  ///< Within the communicator, or `kAny`.
  std::optional<int> tag;
  std::optional<std::uint64_t> bytes;

  [[nodiscard]] Operation operation() const {
    Operation made{.kind = kind, .tag = tag, .bytes = bytes};
    if (peer == kAny && kind == Operation::Kind::Receive) made.peer = kAny;
    if (communicator == nullptr) return made;
    made.communicator = communicator->communicator;
    // The two sides of an intercommunicator name a root differently.
    if (peer >= 0 && (kind != Operation::Kind::Collective || !communicator->is_inter))
      made.peer = communicator->world_rank(*peer);
    return made;
  }
};

}  // namespace lockstep::mpi
