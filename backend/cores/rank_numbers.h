#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/cores/core_file.h"
#include "common/model/rank_set.h"

namespace lockstep {

/// What a core says about its place in a job.
struct CoreClaim {
  std::string path;
  std::optional<Rank> rank;
  Rank job_size = 0;  ///< 0 where the launcher does not tell.
  std::string job;
  bool of_the_program = true;  ///< Of the executable that the user named.
  std::int64_t written = 0;

  [[nodiscard]] static CoreClaim of(const CoreFile& core, bool of_the_program);
};

struct RankNumbers {
  std::vector<Rank> ranks;  ///< One for each claim, and all different.
  Rank job_size = 0;
  std::vector<Error> remarks;  ///< Every number that is not the core's own is explained here.
};

/// Where cores claim one rank, the newest of the named program keeps it. The others, and those that
/// claim none, are numbered after the job's last rank in the order given. Only a single core with
/// no claim, in a job that lacks a single core, is taken to be that rank.
[[nodiscard]] RankNumbers number_cores(const std::vector<CoreClaim>& claims);

/// `a`, `a and b`, or `a, b, c and 9 more`.
[[nodiscard]] std::string short_list(const std::vector<std::string>& names);

}  // namespace lockstep
