#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/model/answer.h"

/// The answers to `GetQueues`, folded so that they stay short however large the job is.
namespace lockstep {

enum class Queue : std::uint8_t { Sends, Receives, Unexpected };

/// Ranks that each have `count` operations like this one.
struct QueueRow {
  RankSet ranks;
  Queue queue = Queue::Sends;
  Operation operation;
  bool peer_is_relative = false;  ///< `operation.peer` is then a distance from each rank.
  std::size_t count = 1;
};

struct QueueSummary {
  std::vector<QueueRow> rows;  ///< By communicator, then by lowest rank.
  /// What ranks have none of, as in `no pending sends or pending receives`.
  Merged<std::string> empty;
  /// What cannot be told of them, and why.
  Merged<std::string> unknown;
};

/// Ranks that did not answer with queues are left out.
[[nodiscard]] QueueSummary fold_queues(const Merged<Answer>& answers);

/// `receive from rank+1, tag 7, 4 bytes`, without the communicator.
[[nodiscard]] std::string describe(const QueueRow& row);

/// `MPI_COMM_WORLD (ranks 0-3)`.
[[nodiscard]] std::string describe_communicator(const std::optional<Communicator>& communicator);

}  // namespace lockstep
