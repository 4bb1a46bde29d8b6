#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/rank_set.h"

namespace lockstep {

/// Where a tree node listens. A peer on the same host uses loopback; others try every address.
struct NodeAddress {
  std::string host;
  std::vector<std::string> ips;
  std::uint16_t port = 0;
  bool operator==(const NodeAddress&) const = default;
};

/// All that a starter and its daemon need to join a run. It holds the run's key, so it travels in
/// an environment variable, which the starter removes before the user's program sees it.
struct Ticket {
  static constexpr const char* kVariable = "LOCKSTEP_TICKET";

  std::string run_id;  ///< Public. Names the socket on which a node's starters find their daemon.
  std::string key;     ///< Secret, in hexadecimal.
  NodeAddress front_end;
  /// Names separated by commas, of which the first that is set counts. A number stands for itself.
  /// Empty for a single process with no launcher.
  std::string rank_variable;
  std::string size_variable;
  bool capture_output = true;
  Rank ranks_per_daemon = 0;  ///< 0 is one daemon for each node.
  RankSet subset;             ///< The ranks to debug. Empty for all.
  bool track_mpi = false;     ///< Preload the recorder of MPI calls.
  bool unattended = false;    ///< See `RunSettings::unattended`.

  [[nodiscard]] std::string encode() const;
  [[nodiscard]] static std::optional<Ticket> decode(std::string_view text);
  bool operator==(const Ticket&) const = default;
};

}  // namespace lockstep
