#pragma once

#include <string>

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

[[nodiscard]] Result<OfflineSpec> read_offline_options(const OfflineOptions& typed);

}  // namespace lockstep
