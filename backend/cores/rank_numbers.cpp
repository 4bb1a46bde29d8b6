#include "backend/cores/rank_numbers.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "mpir/rank_identity.h"

namespace lockstep {
namespace {

/// The index of the claim that keeps each rank.
std::map<Rank, std::size_t> settle(const std::vector<CoreClaim>& claims) {
  const auto merit = [&claims](std::size_t i) {
    return std::pair(claims[i].of_the_program, claims[i].written);
  };
  std::map<Rank, std::size_t> keepers;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (!claims[i].rank) continue;
    std::size_t& keeper = keepers.try_emplace(*claims[i].rank, i).first->second;
    if (merit(i) > merit(keeper)) keeper = i;
  }
  return keepers;
}

Error unnumbered_remark(const std::vector<std::string>& paths, const RankSet& given) {
  if (paths.size() == 1) {
    return {fmt::format("{} holds no rank number, and is shown as {}", paths[0], given.describe())};
  }
  return {fmt::format("{} hold no rank numbers, and are shown as {} in the order of their names",
                      short_list(paths), given.describe())};
}

}  // namespace

CoreClaim CoreClaim::of(const CoreFile& core, bool of_the_program) {
  CoreClaim claim{.path = core.path(), .of_the_program = of_the_program, .written = core.written()};
  if (const auto identity = identify_by_environment({.variables = core.environment()})) {
    claim.rank = identity->rank;
    claim.job_size = identity->size;
    claim.job = identity->job;
  }
  return claim;
}

RankNumbers number_cores(const std::vector<CoreClaim>& claims) {
  RankNumbers numbers{.ranks = std::vector<Rank>(claims.size())};
  const auto keepers = settle(claims);
  RankSet kept;
  std::set<std::pair<std::string, Rank>> jobs;
  for (const auto& [rank, index] : keepers) {
    numbers.ranks[index] = rank;
    kept.add(rank);
    numbers.job_size = std::max({numbers.job_size, claims[index].job_size, rank + 1});
    jobs.emplace(claims[index].job, claims[index].job_size);
  }
  RankSet absent = RankSet::all(numbers.job_size) - kept;

  std::vector<std::string> unnumbered;
  RankSet given;
  const bool by_elimination =
      absent.size() == 1 &&
      std::ranges::count(claims, std::optional<Rank>(), &CoreClaim::rank) == 1;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (claims[i].rank) continue;
    if (by_elimination && claims[i].of_the_program) {
      numbers.ranks[i] = std::exchange(absent, {}).first();
      numbers.remarks.push_back(
          {fmt::format("{} holds no rank number, and is taken to be rank {}, the only one that has "
                       "no other core",
                       claims[i].path, numbers.ranks[i])});
    } else {
      given.add(numbers.ranks[i] = numbers.job_size++);
      unnumbered.push_back(claims[i].path);
    }
  }
  // The core of a lone process needs no explaining.
  if (!given.empty() && claims.size() > 1)
    numbers.remarks.push_back(unnumbered_remark(unnumbered, given));

  std::vector<std::string> repeats;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (!claims[i].rank || keepers.at(*claims[i].rank) == i) continue;
    numbers.ranks[i] = numbers.job_size++;
    repeats.push_back(
        fmt::format("{} (rank {}) as rank {}", claims[i].path, *claims[i].rank, numbers.ranks[i]));
  }
  const char* const one_run = "Open the cores of one run at a time.";
  if (!repeats.empty()) {
    numbers.remarks.push_back(
        {"some ranks have several cores. The newest keeps the number, and the others are shown "
         "after the job's last rank: " +
             short_list(repeats),
         one_run});
  }
  if (jobs.size() > 1)
    numbers.remarks.push_back({fmt::format("the cores come from {} runs", jobs.size()), one_run});
  if (!absent.empty()) numbers.remarks.push_back({"there is no core of " + absent.describe()});
  return numbers;
}

std::string short_list(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 4;
  const std::size_t before_and = std::min(names.size(), kMostNamed) - 1;
  std::string text;
  for (std::size_t i = 0; i < before_and; ++i)
    text += names[i] + (i + 1 < before_and ? ", " : " and ");
  return text + (names.size() <= kMostNamed ? names.back()
                                            : fmt::format("{} more", names.size() - before_and));
}

}  // namespace lockstep
