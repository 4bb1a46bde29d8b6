// Holds every #include to the table of folders in docs/architecture.md.
#include <catch2/catch.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string_view>;

/// The folders that each folder uses. It may also use whatever those do.
const std::map<std::string_view, Names> kUses{
    {"common/base/", {}},
    {"common/model/", {"common/base/"}},
    {"common/io/", {"common/base/"}},
    {"common/wire/", {"common/model/"}},
    {"common/tree/", {"common/wire/", "common/io/"}},
    {"mpir/", {"common/model/", "common/io/"}},
    {"cti-shim/", {"common/model/"}},
    {"launchers/", {"mpir/", "cti-shim/", "common/io/"}},
    {"backend/", {"common/tree/", "mpir/"}},
    {"client/", {"common/tree/", "launchers/"}},
    {"cli/", {"client/"}},
    {"gui/", {"client/"}},
};

struct Library {
  Names headers;  ///< How their paths begin.
  Names folders;  ///< Where it may be included. Empty for anywhere.
  bool allowed_in_headers = false;
};

const std::vector<Library> kLibraries{
    {{"sys/", "linux/", "asm/", "net/", "netinet/", "arpa/"}, {}, true},
    {{"fmt/", "tl/"}, {}, true},
    {{"spdlog/"}, {"common/base/"}},
    {{"roaring/"}, {"common/model/"}},
    {{"boost/pfr/"}, {"common/wire/"}},
    {{"boost/graph/"}, {"client/"}},
    {{"boost/", "openssl/"}, {"common/io/"}},
    {{"google/protobuf/"}, {"common/wire/"}},
    {{"elfutils/", "libelf.h", "gelf.h", "dwarf.h"}, {"backend/", "mpir/", "launchers/"}, true},
    {{"pmix"}, {"mpir/"}},
    {{"Zydis/"}, {"backend/"}, true},
    {{"nlohmann/json_fwd.hpp"}, {"client/", "cli/"}, true},
    {{"nlohmann/"}, {"launchers/", "client/", "cli/"}},
    {{"kainjow/"}, {"client/"}},
    {{"CLI/"}, {"client/", "cli/"}},
    {{"histedit.h", "editline/"}, {"cli/"}, true},
    {{"Q"}, {"gui/"}, true},
};

bool starts_with_any(std::string_view path, const Names& prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

bool reaches(std::string_view folder, std::string_view header) {
  return header.starts_with(folder) ||
         std::ranges::any_of(kUses.at(folder), [&](auto used) { return reaches(used, header); });
}

/// Why `file`, which is in `folder`, may not have `include` (with its brackets or quotes), or
/// empty.
std::string objection(std::string_view folder, std::string_view file, std::string_view include) {
  const auto header = include.substr(1, include.find_first_of("\">", 1) - 1);
  for (const auto& library : kLibraries) {
    if (!starts_with_any(header, library.headers)) continue;
    if (!library.folders.empty() && !starts_with_any(folder, library.folders)) {
      return "that library belongs to another folder";
    }
    return file.ends_with(".h") && !library.allowed_in_headers ? "keep it in .cpp files" : "";
  }
  if (include.starts_with('<')) {
    return header.find('/') == std::string_view::npos ? "" : "that library is not in the table";
  }
  if (header.find("..") != std::string_view::npos || !reaches(folder, header)) {
    return "it is not a path from the top into a folder that this one uses";
  }
  return "";
}

TEST_CASE("the layering rules tell good includes from bad", "[layering]") {
  CHECK(objection("gui/", "view.h", "\"common/model/frame.h\"").empty());
  CHECK(objection("gui/", "view.h", "<QWidget>").empty());
  CHECK(objection("common/io/", "tls.cpp", "<openssl/ssl.h>  // SSL_new").empty());
  CHECK_FALSE(objection("common/io/", "tls.h", "<openssl/ssl.h>").empty());
  CHECK_FALSE(objection("common/io/", "tls.cpp", "\"common/model/frame.h\"").empty());
  CHECK_FALSE(objection("client/", "session.cpp", "<QString>").empty());
  CHECK_FALSE(objection("client/", "session.cpp", "\"backend/gdb/mi.h\"").empty());
  CHECK_FALSE(objection("client/", "session.cpp", "\"client/../gui/view.h\"").empty());
  CHECK_FALSE(objection("client/", "session.cpp", "<google/protobuf/message.h>").empty());
  CHECK_FALSE(objection("cli/", "prompt.cpp", "<readline/readline.h>").empty());
}

TEST_CASE("each folder includes only what it uses", "[layering]") {
  const fs::path top = LOCKSTEP_SOURCE_DIR;
  for (const auto& entry : fs::directory_iterator(top / "common")) {
    const auto folder = "common/" + entry.path().filename().string() + '/';
    CAPTURE(folder);
    if (entry.is_directory()) CHECK(kUses.contains(folder));
  }

  int includes = 0;
  for (const auto& [folder, uses] : kUses) {
    if (!fs::exists(top / folder)) continue;
    for (const auto& entry : fs::recursive_directory_iterator(top / folder)) {
      const auto file = entry.path().string();
      if (!file.ends_with(".h") && !file.ends_with(".cpp") && !file.ends_with(".c")) continue;
      const auto text = read_file(file).value();
      for (const auto line : split(text, '\n')) {
        constexpr std::string_view kDirective = "#include ";
        if (!line.starts_with(kDirective)) continue;
        ++includes;
        const auto why = objection(folder, file, line.substr(kDirective.size()));
        if (!why.empty()) FAIL_CHECK(file << ": " << line << ": " << why);
      }
    }
  }
  CHECK(includes > 0);
}

}  // namespace
}  // namespace lockstep
