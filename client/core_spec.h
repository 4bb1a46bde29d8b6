#pragma once

#include <string>
#include <vector>

namespace lockstep {

/// The core files to open as one job, in the user's terms.
struct CoreSpec {
  std::vector<std::string> paths;  ///< Files and folders.
  std::string program;
  std::string gdb = "gdb";
  std::string log_file;
};

}  // namespace lockstep
