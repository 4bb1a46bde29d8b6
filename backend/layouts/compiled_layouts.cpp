#include "backend/layouts/compiled_layouts.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/base/log.h"
#include "common/base/paths.h"
#include "common/io/spawn.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "lockstep/layouts";
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/lockstep/layouts" : fs::path();
}

Result<> compile(const fs::path& folder, const std::string& source,
                 const std::vector<std::string>& include_folders) {
  auto compiler = find_executable("gcc");  // On a Cray, cc is a wrapper for the login nodes.
  if (!compiler) compiler = find_executable("cc");
  if (!compiler) return fail("this node has no C compiler");
  std::ofstream(folder / "types.c") << source;
  const UniqueFd messages(
      open((folder / "messages").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  // Linked, because an object file's DWARF still needs relocating.
  SpawnOptions options{.command = {*compiler, "-g", "-fno-eliminate-unused-debug-types", "-w",
                                   "-fPIC", "-shared", "-nostdlib", "types.c", "-o", "types.so"},
                       .environment = current_environment(),
                       .cwd = folder,
                       .streams = {-1, messages.get(), messages.get()}};
  for (const auto& include : include_folders) options.command.push_back("-I" + include);
  options.environment.erase("LD_PRELOAD");
  options.environment["TMPDIR"] = folder;
  const auto pid = spawn(options);
  int status = 0;
  if (pid && TEMP_FAILURE_RETRY(waitpid(*pid, &status, 0)) == *pid && status == 0) return {};
  log::debug("{}: {}", *compiler, read_file(folder / "messages").value_or(""));
  return fail("its headers do not compile on this node");
}

}  // namespace

Result<std::unique_ptr<TypeLayouts>> compile_layouts(
    const Module& library, const std::string& source,
    const std::vector<std::string>& include_folders) {
  // Without a build id, nothing would tell the next version of the library from this one.
  const std::string identity = library.elf().build_id();
  const std::size_t recipe =
      std::hash<std::string>()(fmt::format("{}\n{}", source, fmt::join(include_folders, "\n")));
  const fs::path cached = identity.empty() || cache_folder().empty()
                              ? fs::path()
                              : cache_folder() / fmt::format("{}-{:x}.so", identity, recipe);
  if (auto layouts = TypeLayouts::open(cached)) return layouts;

  std::error_code ignored;
  std::string folder = fs::temp_directory_path(ignored) / "lockstep-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return fail("this node has no folder for temporary files");
  const auto compiled = compile(folder, source, include_folders);
  const fs::path built = fs::path(folder) / "types.so";
  auto layouts = TypeLayouts::open(built);
  if (layouts && !cached.empty()) {
    // Other nodes may share the cache, so the file appears whole or not at all.
    const fs::path arriving = cached.string() + "." + fs::path(folder).filename().string();
    fs::create_directories(cached.parent_path(), ignored);
    if (fs::copy_file(built, arriving, ignored)) fs::rename(arriving, cached, ignored);
    fs::remove(arriving, ignored);
  }
  fs::remove_all(folder, ignored);
  if (!layouts) return fail(compiled ? Error{"the compiler wrote no types"} : compiled.error());
  return layouts;
}

}  // namespace lockstep
