#include "client/options_offline.h"

#include <charconv>
#include <limits>
#include <map>
#include <optional>

#include "client/breakpoint_syntax.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

std::optional<std::size_t> parse_frames(std::string_view text) {
  if (text == "none") return 0;
  if (text == "all") return std::numeric_limits<std::size_t>::max();
  return parse_integer<std::size_t>(text);
}

}  // namespace

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text, char default_unit) {
  constexpr double kShortest = 0.1;
  constexpr double kLongest = 1e9;
  static const std::map<char, double> seconds_in{{'s', 1}, {'m', 60}, {'h', 3600}};
  text = trim(text);
  const bool has_unit = !text.empty() && seconds_in.contains(text.back());
  const double unit = seconds_in.at(has_unit ? text.back() : default_unit);
  if (has_unit) text.remove_suffix(1);
  double number = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const double seconds = number * unit;
  const bool in_range = seconds >= kShortest && seconds <= kLongest;
  if (error != std::errc{} || rest != text.end() || !in_range) return std::nullopt;
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

Result<OfflineSpec> read_offline_options(const OfflineOptions& typed) {
  OfflineSpec spec{.output = typed.output};
  if (!typed.snapshot_interval.empty()) {
    const auto interval = parse_duration(typed.snapshot_interval, 'm');
    if (!interval) {
      return fail(fmt::format("--snapshot-interval cannot be '{}'", typed.snapshot_interval),
                  "Give a number of minutes, such as 10 or 0.5, or a time such as 30s or 2h.");
    }
    spec.snapshot_interval = *interval;
  }
  if (!typed.hang_timeout.empty()) {
    const auto timeout = parse_duration(typed.hang_timeout, 's');
    if (!timeout) {
      return fail(fmt::format("--hang-timeout cannot be '{}'", typed.hang_timeout),
                  "Give a time such as 90, 90s, 5m or 2h.");
    }
    spec.hang_timeout = *timeout;
  }
  if (!typed.frames.empty()) {
    const auto frames = parse_frames(trim(typed.frames));
    if (!frames) {
      return fail(fmt::format("--offline-frames cannot be '{}'", typed.frames),
                  "Give none, all or a number of frames.");
    }
    spec.frames_with_locals = *frames;
  }
  for (const auto& list : typed.evaluate) {
    for (auto& expression : split_expressions(list, ';'))
      spec.expressions.push_back(std::move(expression));
  }
  return spec;
}

}  // namespace lockstep
