#pragma once

#include <string>
#include <vector>

#include "common/base/result.h"

namespace lockstep {

struct CoreSearch {
  std::vector<std::string> files;  ///< Each once, with numbers in names in ascending order.
  std::vector<Error> problems;     ///< Folders that gave nothing.
};

/// A file stands for itself. A folder stands for the cores in it, or if there are none for those in
/// its subfolders. Its other files are passed over, unless they are named as cores are.
[[nodiscard]] CoreSearch search_for_cores(const std::vector<std::string>& paths);

}  // namespace lockstep
