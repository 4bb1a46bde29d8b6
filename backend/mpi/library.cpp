#include "backend/mpi/library.h"

#include <filesystem>
#include <map>

#include "backend/layouts/compiled_layouts.h"
#include "backend/preload/mpi_calls.h"
#include "backend/preload/track_records.h"

namespace lockstep::mpi {
namespace {

namespace fs = std::filesystem;

// The first line keeps out a header that is not installed.
constexpr const char* kOpenMpiTypes =
    "#define _PERUSE_INTERNAL_H_\n"
    "#include <ompi_config.h>\n"
    "#include <ompi/communicator/communicator.h>\n"
    "#include <ompi/datatype/ompi_datatype.h>\n"
    "#include <ompi/mca/pml/base/pml_base_recvreq.h>\n"
    "#include <ompi/mca/pml/base/pml_base_sendreq.h>\n"
    "#include <ompi/mca/topo/topo.h>\n";

/// The headers that were installed with this very library, as a plain installation and as Debian's
/// lays them out.
std::vector<std::string> open_mpi_includes(const fs::path& library) {
  const fs::path folder = library.parent_path();
  for (const fs::path& include : {folder.parent_path() / "include", folder / "openmpi/include"}) {
    std::error_code missing;
    if (fs::exists(include / "openmpi/ompi/request/request.h", missing))
      return {include, include / "openmpi"};
  }
  return {};
}

Result<std::unique_ptr<TypeLayouts>> load_layouts(const Module& library) {
  auto own = TypeLayouts::open(library.debug_file_path());
  if (own && own->size_of("mca_pml_base_send_request_t")) return own;
  const auto includes = open_mpi_includes(library.path());
  if (includes.empty()) return fail("it has neither debug information nor its developers' headers");
  return compile_layouts(library, kOpenMpiTypes, includes);
}

}  // namespace

std::optional<Library> Library::find(Debuggee& debuggee) {
  Library found;
  debuggee.space.invalidate();
  for (const auto& loaded : debuggee.space.modules()) {
    Module& module = *loaded.module;
    if (module.name() == track::kLibraryName) {
      found.recorder_root_ = loaded.bias + module.symbol(track::kRootSymbol).value_or(-loaded.bias);
    } else if (found.library_.module == nullptr && module.owner() != CodeOwner::Runtime &&
               module.symbol("PMPI_Abort")) {
      found.library_ = loaded;
    }
  }
  if (found.library_.module == nullptr) return std::nullopt;
  if (const LoadedModule* program = debuggee.space.executable()) found.program_ = *program;
  found.is_open_mpi_ = found.variable(abi::kOpenMpiWorld) != 0;
  static_cast<void>(found.layouts());
  return found;
}

Address Library::variable(const std::string& name) const {
  // A program that names a library's variable holds the copy that counts.
  if (const auto copy = program_ ? program_->module->symbol(name) : std::nullopt)
    return program_->bias + *copy;
  const auto own = library_.module->symbol(name);
  return own ? library_.bias + *own : 0;
}

Result<TypeLayouts*> Library::layouts() const {
  // Modules last as long as the daemon.
  static std::map<const Module*, Result<std::unique_ptr<TypeLayouts>>> by_library;
  if (!is_open_mpi_) return fail("it does not show them");
  auto known = by_library.find(library_.module);
  if (known == by_library.end())
    known = by_library.emplace(library_.module, load_layouts(*library_.module)).first;
  return known->second ? Result<TypeLayouts*>(known->second->get()) : fail(known->second.error());
}

}  // namespace lockstep::mpi
