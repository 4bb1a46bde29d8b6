#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"

struct roaring_bitmap_s;

namespace lockstep {

using Rank = std::uint32_t;

/// Rank numbers stay below this, so that a typing slip cannot ask for gigabytes.
inline constexpr Rank kRankLimit = Rank{1} << 26;

/// The ranks `first`, `first + stride`, ... `last`.
struct RankRun {
  Rank first = 0;
  Rank last = 0;
  Rank stride = 1;
  auto operator<=>(const RankRun&) const = default;
};

/// A compressed set of ranks with value semantics. A moved-from set is empty.
class RankSet {
 public:
  RankSet() = default;
  RankSet(const RankSet& other);
  RankSet(RankSet&& other) noexcept;
  RankSet& operator=(const RankSet& other);
  RankSet& operator=(RankSet&& other) noexcept;
  ~RankSet();

  [[nodiscard]] static RankSet of(Rank rank);
  /// `first` to `last`, both included.
  [[nodiscard]] static RankSet range(Rank first, Rank last);
  /// Every rank of a job of `size`.
  [[nodiscard]] static RankSet all(Rank size);
  /// Reads `23,100-112,0-1022:2`. Brackets, spaces, overlaps and any order are accepted.
  [[nodiscard]] static Result<RankSet> parse(std::string_view text);

  void add(Rank rank);
  void add(const RankRun& run);
  RankSet& operator|=(const RankSet& other);
  RankSet& operator&=(const RankSet& other);
  RankSet& operator-=(const RankSet& other);
  friend RankSet operator|(RankSet left, const RankSet& right) { return std::move(left |= right); }
  friend RankSet operator&(RankSet left, const RankSet& right) { return std::move(left &= right); }
  friend RankSet operator-(RankSet left, const RankSet& right) { return std::move(left -= right); }
  bool operator==(const RankSet& other) const;
  /// Some total order, so that values that hold sets can be merged.
  std::strong_ordering operator<=>(const RankSet& other) const;

  [[nodiscard]] bool empty() const;
  [[nodiscard]] Rank size() const;
  [[nodiscard]] bool contains(Rank rank) const;
  [[nodiscard]] bool intersects(const RankSet& other) const;
  /// The lowest and highest rank of a set that is not empty.
  [[nodiscard]] Rank first() const;
  [[nodiscard]] Rank last() const;

  [[nodiscard]] std::vector<Rank> to_vector() const;
  /// The set as ascending runs, with strides where they save runs.
  [[nodiscard]] std::vector<RankRun> runs() const;
  /// `0-3,7`. Strides appear only when plain spans would number over 1,024.
  [[nodiscard]] std::string to_string() const;
  /// `rank 2` or `ranks 0-3,7`, for sentences.
  [[nodiscard]] std::string describe() const;

  /// Fails, naming the valid range, unless every rank lies within a job of `job_size`.
  [[nodiscard]] Result<> check_within(Rank job_size) const;

 private:
  roaring_bitmap_s* writable();

  roaring_bitmap_s* bitmap_ = nullptr;  // Owned. Null is the empty set, which costs no allocation.
};

}  // namespace lockstep
