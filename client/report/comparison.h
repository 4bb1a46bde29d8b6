#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "client/commands/outcome.h"
#include "common/model/answer.h"

namespace lockstep {

/// One variable or expression across ranks, cut down to a bounded size.
struct Comparison {
  std::string name;
  /// Each is a `Text` or a `Failure`. Those of the favoured ranks come first, then by lowest rank.
  std::vector<Entry<Answer>> values;
  ValueSummary all;  ///< Over every rank that has a value, whether or not it is in `values`.
  RankSet left_out;
  /// The values in order of rank, if they are numbers that differ. See `thin_out`.
  std::vector<double> profile;

  [[nodiscard]] static Comparison of(std::string name, const Merged<Answer>& answers,
                                     const RankSet& favoured = {});
  /// The same with no more than `most` values.
  [[nodiscard]] Comparison shortened(std::size_t most) const;
  /// `of 128 values, from 0 to 127`, for after the ranks that are left out.
  [[nodiscard]] std::string describe_rest() const;
};

/// A value as gdb prints it, if it is a finite number.
[[nodiscard]] std::optional<double> finite_number(const Answer& answer);

/// Few enough points for a sparkline. Each keeps the extreme of its share, so that outliers show.
[[nodiscard]] std::vector<double> thin_out(const std::vector<double>& numbers);

/// A value's text, or its error in angle brackets.
[[nodiscard]] std::string value_text(const Answer& answer);

/// `text`, cut after about `most` bytes with a mark that says so.
[[nodiscard]] std::string abridged(std::string text, std::size_t most);

}  // namespace lockstep
