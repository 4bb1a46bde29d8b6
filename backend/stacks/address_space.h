#pragma once

#include <sys/types.h>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/process/proc_files.h"
#include "backend/stacks/module.h"

namespace lockstep {

/// One executable mapping of a module.
struct LoadedModule {
  Module* module = nullptr;
  Address bias = 0;  ///< Add it to one of the module's addresses to get the process's.
  proc::Mapping mapping;
};

/// Where one process has its modules. It is read when first needed after `invalidate`.
class AddressSpace {
 public:
  AddressSpace(pid_t pid, ModuleCache& cache) : pid_(pid), cache_(&cache) {}
  /// Of a process that is gone, so it never changes. `modules` is in ascending order.
  AddressSpace(std::vector<LoadedModule> modules, Address executable_entry)
      : modules_(std::move(modules)), executable_entry_(executable_entry), stale_(false) {}

  /// The process may have opened or closed a library.
  void invalidate() {
    stale_ = cache_ != nullptr;
    looked_up_.clear();
  }

  /// Valid until `invalidate`, as are the pointers below.
  [[nodiscard]] const std::vector<LoadedModule>& modules();
  /// Null for an address outside any module's code.
  [[nodiscard]] const LoadedModule* module_at(Address address);
  [[nodiscard]] const LoadedModule* executable();
  [[nodiscard]] const Site* site_at(Address address);

 private:
  std::optional<LoadedModule> load(proc::Mapping mapping);

  pid_t pid_ = 0;
  ModuleCache* cache_ = nullptr;
  std::vector<LoadedModule> modules_;
  std::list<LoadedModule> looked_up_;  // While `stale_`: a stack touches few of the modules.
  std::uint64_t executable_entry_ = 0;
  bool stale_ = true;
};

}  // namespace lockstep
