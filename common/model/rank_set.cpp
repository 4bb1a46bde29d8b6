#include "common/model/rank_set.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <cassert>
#include <optional>
#include <utility>

#include "common/base/text.h"

namespace lockstep {
namespace {

constexpr std::size_t kMostPlainSpans = 1024;

std::vector<RankRun> runs_of(const std::vector<Rank>& ranks, bool use_strides) {
  std::vector<RankRun> runs;
  for (std::size_t first = 0; first < ranks.size();) {
    const Rank stride =
        use_strides && first + 1 < ranks.size() ? ranks[first + 1] - ranks[first] : 1;
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] - ranks[last] == stride) ++last;
    // Two ranks are no pattern, and the second may begin a better run.
    if (stride > 1 && last - first < 2) last = first;
    runs.push_back({ranks[first], ranks[last], last == first ? 1 : stride});
    first = last + 1;
  }
  return runs;
}

Result<RankRun> parse_run(std::string_view item) {
  const auto with_stride = split(item, ':');
  const auto ends = split(with_stride.front(), '-');
  const auto first = parse_integer<std::uint64_t>(ends.front());
  const auto last = parse_integer<std::uint64_t>(ends.back());
  const auto stride = with_stride.size() == 1 ? 1 : parse_integer<Rank>(with_stride.back());
  if (with_stride.size() > 2 || ends.size() > 2 || !first || !last || !stride || *stride == 0) {
    return fail(fmt::format("'{}' is not a rank or a range of ranks", item),
                "Write ranks like 0-3,7.");
  }
  if (*first > *last) {
    return fail(fmt::format("the range {} runs backwards", item),
                fmt::format("Write it as {}-{}.", *last, *first));
  }
  if (*last >= kRankLimit) {
    return fail(fmt::format("rank {} is too large", *last),
                fmt::format("Ranks go up to {}.", kRankLimit - 1));
  }
  return RankRun{static_cast<Rank>(*first), static_cast<Rank>(*last), *stride};
}

/// Leaves commas as the only separators: `[0 - 3] 7` becomes `0-3,7`.
std::string normalise(std::string_view text) {
  constexpr std::string_view kJoiners = "-:,";
  std::string plain;
  bool after_gap = false;
  for (const char c : text) {
    if (std::string_view(" \t\r\n[]").find(c) != std::string_view::npos) {
      after_gap = true;
      continue;
    }
    if (after_gap && !plain.empty() && kJoiners.find(c) == std::string_view::npos &&
        kJoiners.find(plain.back()) == std::string_view::npos) {
      plain += ',';
    }
    after_gap = false;
    plain += c;
  }
  return plain;
}

}  // namespace

RankSet::RankSet(const RankSet& other)
    : bitmap_(other.empty() ? nullptr : roaring_bitmap_copy(other.bitmap_)) {}

RankSet::RankSet(RankSet&& other) noexcept : bitmap_(std::exchange(other.bitmap_, nullptr)) {}

RankSet& RankSet::operator=(const RankSet& other) {
  if (this != &other) *this = RankSet(other);
  return *this;
}

RankSet& RankSet::operator=(RankSet&& other) noexcept {
  RankSet taken(std::move(other));
  std::swap(bitmap_, taken.bitmap_);
  return *this;
}

RankSet::~RankSet() {
  if (bitmap_ != nullptr) roaring_bitmap_free(bitmap_);
}

RankSet RankSet::of(Rank rank) {
  RankSet set;
  set.add(rank);
  return set;
}

RankSet RankSet::range(Rank first, Rank last) {
  RankSet set;
  set.add(RankRun{first, last});
  return set;
}

RankSet RankSet::all(Rank size) { return size == 0 ? RankSet() : range(0, size - 1); }

Result<RankSet> RankSet::parse(std::string_view text) {
  const std::string plain = normalise(text);
  RankSet set;
  for (const auto item : split(plain, ',')) {
    if (item.empty()) continue;
    const auto run = parse_run(item);
    if (!run) return fail(run.error());
    set.add(*run);
  }
  if (set.empty()) return fail("the rank list is empty", "Write ranks like 0-3,7.");
  return set;
}

roaring_bitmap_s* RankSet::writable() {
  if (bitmap_ == nullptr) bitmap_ = roaring_bitmap_create();
  return bitmap_;
}

void RankSet::add(Rank rank) { roaring_bitmap_add(writable(), rank); }

void RankSet::add(const RankRun& run) {
  assert(run.stride > 0);
  if (run.stride == 1 && run.first < run.last) {
    roaring_bitmap_add_range_closed(writable(), run.first, run.last);
    return;
  }
  for (std::uint64_t rank = run.first; rank <= run.last; rank += run.stride) {
    add(static_cast<Rank>(rank));
  }
}

RankSet& RankSet::operator|=(const RankSet& other) {
  if (this != &other && !other.empty()) roaring_bitmap_or_inplace(writable(), other.bitmap_);
  return *this;
}

RankSet& RankSet::operator&=(const RankSet& other) {
  if (other.empty()) {
    *this = RankSet();
  } else if (this != &other && !empty()) {
    roaring_bitmap_and_inplace(bitmap_, other.bitmap_);
  }
  return *this;
}

RankSet& RankSet::operator-=(const RankSet& other) {
  if (this == &other) {
    *this = RankSet();
  } else if (!empty() && !other.empty()) {
    roaring_bitmap_andnot_inplace(bitmap_, other.bitmap_);
  }
  return *this;
}

bool RankSet::operator==(const RankSet& other) const {
  if (empty() || other.empty()) return empty() == other.empty();
  return roaring_bitmap_equals(bitmap_, other.bitmap_);
}

std::strong_ordering RankSet::operator<=>(const RankSet& other) const {
  if (*this == other) return std::strong_ordering::equal;
  // The set with the lowest rank that the other lacks comes first.
  return contains(((*this - other) | (other - *this)).first()) ? std::strong_ordering::less
                                                               : std::strong_ordering::greater;
}

bool RankSet::empty() const { return bitmap_ == nullptr || roaring_bitmap_is_empty(bitmap_); }

Rank RankSet::size() const {
  return empty() ? 0 : static_cast<Rank>(roaring_bitmap_get_cardinality(bitmap_));
}

bool RankSet::contains(Rank rank) const {
  return !empty() && roaring_bitmap_contains(bitmap_, rank);
}

bool RankSet::intersects(const RankSet& other) const {
  return !empty() && !other.empty() && roaring_bitmap_intersect(bitmap_, other.bitmap_);
}

Rank RankSet::first() const {
  assert(!empty());
  return roaring_bitmap_minimum(bitmap_);
}

Rank RankSet::last() const {
  assert(!empty());
  return roaring_bitmap_maximum(bitmap_);
}

std::vector<Rank> RankSet::to_vector() const {
  std::vector<Rank> ranks(size());
  if (!ranks.empty()) roaring_bitmap_to_uint32_array(bitmap_, ranks.data());
  return ranks;
}

std::vector<RankRun> RankSet::runs() const {
  if (!empty() && last() - first() + 1 == size()) return {RankRun{first(), last()}};
  return runs_of(to_vector(), true);
}

std::string RankSet::to_string() const {
  auto spans = runs();
  if (std::ranges::any_of(spans, [](const RankRun& run) { return run.stride > 1; })) {
    auto plain = runs_of(to_vector(), false);
    if (plain.size() <= kMostPlainSpans) spans = std::move(plain);
  }
  std::string text;
  for (const auto& run : spans) {
    if (!text.empty()) text += ',';
    text += std::to_string(run.first);
    if (run.last > run.first) text += fmt::format("-{}", run.last);
    if (run.stride > 1) text += fmt::format(":{}", run.stride);
  }
  return text;
}

Result<> RankSet::check_within(Rank job_size) const {
  const RankSet outside = *this - all(job_size);
  if (outside.empty()) return {};
  return fail(fmt::format("the job has no {}", outside.describe()),
              fmt::format("It has {}.", all(job_size).describe()));
}

std::string RankSet::describe() const { return (size() == 1 ? "rank " : "ranks ") + to_string(); }

}  // namespace lockstep
