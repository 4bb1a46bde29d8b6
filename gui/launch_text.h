#pragma once

#include <QString>
#include <string>
#include <vector>

#include "client/attach_spec.h"
#include "client/core_spec.h"
#include "common/base/result.h"

/// Between what the user types or reads about a start, and what a session takes.
namespace lockstep::gui {

/// The words of `line` as a shell reads them, with quotes, `~` and variables, but no commands or
/// wildcards.
[[nodiscard]] Result<std::vector<std::string>> split_launch_line(const std::string& line);

/// Such as `job 1234.login` or `3 processes`.
[[nodiscard]] QString target_name(const AttachTarget& target);

/// Such as `cores/ of ./wave` or `12 cores of ./wave`.
[[nodiscard]] QString cores_name(const CoreSpec& spec);

/// Blank text is the empty set, which stands for every rank. `job_size` is 0 when it is not known.
[[nodiscard]] Result<RankSet> read_subset(const QString& text, Rank job_size);

}  // namespace lockstep::gui
