#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "client/offline_spec.h"
#include "common/base/result.h"

namespace lockstep {

/// The values of the options that go with `--offline`, as typed. Empty where one was not given.
struct OfflineOptions {
  std::string output;
  std::string snapshot_interval;
  std::string hang_timeout;
  std::string frames;
  std::vector<std::string> evaluate;
};

/// `90`, `1.5m` or `2h`. A number alone is in `default_unit`.
[[nodiscard]] std::optional<std::chrono::milliseconds> parse_duration(std::string_view text,
                                                                      char default_unit);

[[nodiscard]] Result<OfflineSpec> read_offline_options(const OfflineOptions& typed);

}  // namespace lockstep
