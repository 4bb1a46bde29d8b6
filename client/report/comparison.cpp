#include "client/report/comparison.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <utility>

namespace lockstep {
namespace {

constexpr std::size_t kLongestValue = 1000;
constexpr std::size_t kLongestBound = 40;
constexpr std::size_t kMostValues = 256;
constexpr std::size_t kMostBytes = 8000;
constexpr std::size_t kMostPoints = 64;

std::vector<double> profile_of(const Merged<Answer>& answers) {
  if (answers.size() < 2) return {};
  std::map<Rank, double> by_rank;
  for (const auto& [answer, ranks] : answers.by_value()) {
    if (std::holds_alternative<Failure>(answer)) continue;
    const auto number = finite_number(answer);
    if (!number) return {};
    for (const Rank rank : ranks.to_vector()) by_rank.emplace(rank, *number);
  }
  std::vector<double> numbers;
  numbers.reserve(by_rank.size());
  for (const auto& [rank, number] : by_rank) numbers.push_back(number);
  return thin_out(numbers);
}

}  // namespace

Comparison Comparison::of(std::string name, const Merged<Answer>& answers,
                          const RankSet& favoured) {
  Values everything{.answers = answers};
  summarise(everything, 0);
  Comparison comparison{.name = std::move(name),
                        .all = everything.rest.value_or(ValueSummary{}),
                        .profile = profile_of(answers)};
  for (auto* bound : {&comparison.all.min, &comparison.all.max})
    *bound = abridged(*bound, kLongestBound);

  auto entries = answers.entries();
  std::ranges::stable_partition(
      entries, [&favoured](const auto& entry) { return entry.ranks.intersects(favoured); });
  std::size_t bytes = 0;
  for (auto& entry : entries) {
    if (bytes >= kMostBytes || comparison.values.size() == kMostValues) {
      comparison.left_out |= entry.ranks;
      continue;
    }
    if (auto* value = std::get_if<Text>(&entry.value))
      value->text = abridged(value->text, kLongestValue);
    bytes += value_text(entry.value).size();
    comparison.values.push_back(std::move(entry));
  }
  return comparison;
}

Comparison Comparison::shortened(std::size_t most) const {
  Comparison shorter = *this;
  for (; shorter.values.size() > most; shorter.values.pop_back())
    shorter.left_out |= shorter.values.back().ranks;
  return shorter;
}

std::string Comparison::describe_rest() const {
  if (profile.empty()) return fmt::format("not shown: there are {} values in all", all.distinct);
  return fmt::format("not shown: there are {} values in all, from {} to {}", all.distinct, all.min,
                     all.max);
}

std::optional<double> finite_number(const Answer& answer) {
  const auto* value = std::get_if<Text>(&answer);
  if (value == nullptr) return std::nullopt;
  double number = 0;
  const char* end = value->text.data() + value->text.size();
  const auto [rest, error] = std::from_chars(value->text.data(), end, number);
  if (error != std::errc{} || rest != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::vector<double> thin_out(const std::vector<double>& numbers) {
  if (numbers.size() <= kMostPoints) return numbers;
  const double mean =
      std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
  std::vector<double> points;
  points.reserve(kMostPoints);
  for (std::size_t point = 0; point < kMostPoints; ++point) {
    const std::size_t first = point * numbers.size() / kMostPoints;
    const std::size_t end = (point + 1) * numbers.size() / kMostPoints;
    points.push_back(std::ranges::max(std::span(numbers).subspan(first, end - first), {},
                                      [mean](double number) { return std::abs(number - mean); }));
  }
  return points;
}

std::string value_text(const Answer& answer) {
  if (const auto* failure = std::get_if<Failure>(&answer)) return "<" + failure->message + ">";
  const auto* value = std::get_if<Text>(&answer);
  return value != nullptr ? value->text : "";
}

std::string abridged(std::string text, std::size_t most) {
  if (text.size() <= most) return text;
  const auto continues_character = [](unsigned char byte) { return (byte & 0xc0U) == 0x80; };
  while (most > 0 && continues_character(text[most])) --most;
  text.resize(most);
  return text + "...";
}

}  // namespace lockstep
