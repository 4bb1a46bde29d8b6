#include "backend/stacks/address_space.h"

#include <elf.h>
#include <algorithm>
#include <utility>

namespace lockstep {

const std::vector<LoadedModule>& AddressSpace::modules() {
  if (!std::exchange(stale_, false)) return modules_;
  modules_.clear();
  executable_entry_ = 0;
  for (auto& mapping : proc::code_mappings(pid_)) {
    if (auto loaded = load(std::move(mapping))) modules_.push_back(std::move(*loaded));
  }
  return modules_;
}

std::optional<LoadedModule> AddressSpace::load(proc::Mapping mapping) {
  Module* module = cache_->open(mapping.path, mapping.inode);
  const auto address =
      module != nullptr ? module->elf().code_address_of(mapping.file_offset) : std::nullopt;
  if (!address) return std::nullopt;
  return LoadedModule{module, mapping.start - *address, std::move(mapping)};
}

const LoadedModule* AddressSpace::module_at(Address address) {
  if (stale_) {
    for (const auto& known : looked_up_) {
      if (known.mapping.start <= address && address < known.mapping.end) return &known;
    }
    if (auto mapping = proc::code_mapping_at(pid_, address)) {
      auto loaded = load(std::move(*mapping));
      return loaded ? &looked_up_.emplace_back(std::move(*loaded)) : nullptr;
    }
  }
  const auto& all = modules();
  const auto found = std::ranges::upper_bound(
      all, address, {}, [](const LoadedModule& loaded) { return loaded.mapping.end; });
  return found != all.end() && found->mapping.start <= address ? &*found : nullptr;
}

const LoadedModule* AddressSpace::executable() {
  if (executable_entry_ == 0) executable_entry_ = proc::auxiliary_value(pid_, AT_ENTRY);
  return module_at(executable_entry_);
}

const Site* AddressSpace::site_at(Address address) {
  const LoadedModule* loaded = module_at(address);
  return loaded != nullptr ? &loaded->module->site(address - loaded->bias) : nullptr;
}

}  // namespace lockstep
