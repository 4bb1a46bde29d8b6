#pragma once

#include <string>

#include "client/report/report.h"
#include "client/source_files.h"
#include "common/base/unique_fd.h"

namespace lockstep {

/// Where a report goes. Each save replaces the whole file in one step, so it is valid whenever it
/// is read, and only its owner can read it. A pipe, a device or our own output gets the report
/// once, when it is finished.
class ReportFile {
 public:
  /// `path` picks the form by its ending. If it is empty, a new file in the working folder is named
  /// after `program`. Fails if the file cannot be written; a full disk is left for `save` to find.
  [[nodiscard]] static Result<ReportFile> create(const std::string& path,
                                                 const std::string& program);

  /// After a failure the file is as it was.
  [[nodiscard]] Result<> save(const Report& report, SourceFiles& sources) const;
  /// Removes the file, if we made up its name.
  void discard() const;
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;    // As the user knows it.
  std::string target_;  // With links resolved.
  UniqueFd stream_;
  bool named_by_us_ = false;
};

}  // namespace lockstep
