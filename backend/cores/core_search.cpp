#include "backend/cores/core_search.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "backend/cores/core_file.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

/// `core`, `core.1234`, `core.1234.zst` and `wave.core`, but not `core.c` or `core.f90`.
bool is_named_as_core(const std::string& name) {
  if (name == "core" || name.ends_with(".core")) return true;
  if (!name.starts_with("core.") && !name.starts_with("core-")) return false;
  for (auto at = name.find_first_of(".-"); at != std::string::npos;
       at = name.find_first_of(".-", at + 1)) {
    if (name[at + 1] >= '0' && name[at + 1] <= '9') return true;
  }
  return false;
}

/// Adds the folder's cores to `files`, and gives its subfolders.
std::vector<fs::path> list(const fs::path& folder, std::vector<std::string>& files,
                           std::error_code& error) {
  std::vector<fs::path> subfolders;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_directory(ignored)) {
      subfolders.push_back(entry->path());
    } else if (is_named_as_core(entry->path().filename()) ||
               (entry->is_regular_file(ignored) && CoreFile::is_core(entry->path()))) {
      files.push_back(entry->path());
    }
  }
  return subfolders;
}

}  // namespace

CoreSearch search_for_cores(const std::vector<std::string>& paths) {
  CoreSearch search;
  std::error_code error;
  for (const auto& path : paths) {
    if (!fs::is_directory(path, error)) {
      search.files.push_back(path);
      continue;
    }
    const auto before = search.files.size();
    const auto subfolders = list(path, search.files, error);
    if (error) {
      search.problems.push_back({fmt::format("{} cannot be read ({})", path, error.message())});
    } else if (search.files.size() == before) {
      for (const auto& subfolder : subfolders) list(subfolder, search.files, error);
      if (search.files.size() > before) continue;
      search.problems.push_back(
          {fmt::format("there is no core file in {}", path),
           "The job needs ulimit -c unlimited, and /proc/sys/kernel/core_pattern on its nodes says "
           "where cores go."});
    }
  }
  std::ranges::sort(search.files, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  std::set<fs::path> seen;
  std::erase_if(search.files, [&](const std::string& file) {
    const auto real = fs::canonical(file, error);
    return !seen.insert(error ? fs::path(file) : real).second;
  });
  return search;
}

}  // namespace lockstep
