#pragma once

#include <optional>
#include <string>

#include "backend/custody/debuggee.h"
#include "backend/layouts/type_layouts.h"
#include "common/base/result.h"
#include "common/model/rank_set.h"

namespace lockstep::mpi {

/// The MPI library of one rank. Finding it may compile its headers, once for the node, so do that
/// while the rank runs.
class Library {
 public:
  /// Nothing while the process has no MPI.
  [[nodiscard]] static std::optional<Library> find(Debuggee& debuggee);

  [[nodiscard]] bool is_open_mpi() const { return is_open_mpi_; }
  /// The address of one of the library's variables in this process, or 0.
  [[nodiscard]] Address variable(const std::string& name) const;
  /// Open MPI's own structures, from its debug information or its installed headers. The error is
  /// a clause that says why there are none.
  [[nodiscard]] Result<TypeLayouts*> layouts() const;
  /// Where the recorder behind `--track-mpi` has its records, or 0.
  [[nodiscard]] Address recorder_root() const { return recorder_root_; }

 private:
  LoadedModule library_;
  std::optional<LoadedModule> program_;
  bool is_open_mpi_ = false;
  Address recorder_root_ = 0;
};

}  // namespace lockstep::mpi
