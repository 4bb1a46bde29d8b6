#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/answer.h"
#include "common/model/rank_state.h"

namespace lockstep {

enum class Verdict : std::uint8_t { Deadlock, Mismatch, Straggler, Progressing, Unknown };

/// The names that users see and parse, such as `deadlock`.
[[nodiscard]] std::string_view to_string(Verdict verdict);

/// Ranks that are doing the same thing on the same line.
struct WaitGroup {
  RankSet ranks;
  Frame place;       ///< Their innermost line of user code. Empty for ranks that are gone.
  std::string call;  ///< Empty outside MPI.
  /// Outside MPI: `computing`, `sleeping`, `in I/O`, `waiting on a lock`, `died of SIGSEGV`...
  std::string doing;
  std::vector<Operation> awaited;
  RankSet waits_for;  ///< Empty where that is not known.
  bool operator==(const WaitGroup&) const = default;
};

/// One box of the picture of who waits for whom, and one line of the text. It folds the groups that
/// differ only in their peers, so there are few however large the job is.
struct WaitNode {
  RankSet ranks;
  Frame place;
  std::string what;  ///< Such as `MPI_Recv from rank+1, tag 7`, or `computing`.
  RankSet waits_for;
  bool is_culprit = false;
  bool operator==(const WaitNode&) const = default;
};

struct WaitEdge {
  std::size_t from =
      0;  ///< Indexes of nodes. They are equal where a node's ranks wait for its own.
  std::size_t to = 0;
  bool in_cycle = false;
  bool operator==(const WaitEdge&) const = default;
};

/// Why a job is not getting on, as far as the evidence goes.
struct Diagnosis {
  Verdict verdict = Verdict::Unknown;
  RankSet culprits;                ///< Empty where there are none, or they are not known.
  std::string summary;             ///< `Deadlock: ranks 0 and 1 wait for each other.`
  std::vector<std::string> notes;  ///< Sentences: likely causes, and how to get more evidence.
  std::vector<WaitGroup> groups;   ///< Every rank is in exactly one. By lowest rank.
  std::vector<WaitNode> nodes;     ///< The same holds for these.
  std::vector<WaitEdge> edges;
  RankSet unreached;  ///< Ranks that were asked and did not answer, though they may be alive.
  /// Certain: between the looks no MPI call completed, and no rank outside MPI used the processor
  /// or did I/O.
  bool idle = false;
  bool operator==(const Diagnosis&) const = default;
};

/// `looks` has the answers to an `Observe` that followed another. Ranks of the job that have no
/// `Activity` there are explained by `states`, or were not looked at.
[[nodiscard]] Diagnosis diagnose(Rank job_size, const Merged<Answer>& looks,
                                 const Merged<RankState>& states);

}  // namespace lockstep
