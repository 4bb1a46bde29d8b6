#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/model/merged.h"
#include "common/model/rank_state.h"
#include "common/model/trace.h"

namespace lockstep {

enum class OutputStream : std::uint8_t { Stdout, Stderr };

/// Bytes as the program wrote them, in no particular encoding. `ranks` is empty for the launcher's.
struct Output {
  RankSet ranks;
  OutputStream stream = OutputStream::Stdout;
  std::string text;
  bool operator==(const Output&) const = default;
};

/// Something that the user should know about some ranks.
struct Notice {
  enum class Kind : std::uint8_t {
    Warning,
    StartFailure,  ///< The job cannot be debugged.
    ReturnValue,   ///< `text` is what the function returned, after `finish`.
  };
  Kind kind = Kind::Warning;
  std::string text;
  std::string remedy;
  auto operator<=>(const Notice&) const = default;
};

/// What happened without being asked for. The states come last in one batch.
struct Events {
  Rank job_size = 0;  ///< 0 when this batch does not say.
  std::vector<Output> output;
  Merged<Notice> notices;
  Merged<RankState> states;
  std::vector<TraceHit> hits;
  /// In an unattended run, where ranks stood when a signal or a non-zero exit ended them.
  Merged<Stack> last_stacks;

  /// False when merging `later` would hide or reorder something that one rank did.
  [[nodiscard]] bool can_merge(const Events& later) const;
  void merge(Events later);
  [[nodiscard]] bool empty() const;
  bool operator==(const Events&) const = default;
};

}  // namespace lockstep
