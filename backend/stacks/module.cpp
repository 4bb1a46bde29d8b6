#include "backend/stacks/module.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <cxxabi.h>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "backend/stacks/code_owner.h"
#include "common/base/paths.h"

namespace lockstep {
namespace {

template <typename Map, typename Key, typename Compute>
const auto& remembered(Map& answers, const Key& key, Compute compute) {
  const auto found = answers.find(key);
  return found != answers.end() ? found->second : answers.emplace(key, compute()).first->second;
}

/// A C++ symbol as source code names it, without its parameters.
std::string readable_name(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!demangled) return name;
  name = demangled.get();
  int depth = 0;
  for (auto at = name.rfind(')') + 1; at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

bool has_dwarf(const ElfFile& file) {
  return file.has_section(".debug_info") || file.has_section(".zdebug_info");
}

}  // namespace

Module::Module(std::string path, std::unique_ptr<ElfFile> elf)
    : path_(std::move(path)), elf_(std::move(elf)), owner_(owner_of_library(name())) {
  if (path_.find("/lib-dynload/") != std::string::npos) owner_ = CodeOwner::Runtime;  // Python's.
  // The run time's and MPI's own debug information is never read: it is large, and their lines
  // would only split stacks that are alike.
  if (owner_ != CodeOwner::User) return;
  const std::string debug_path = debug_file_path();
  has_source_ = !debug_path.empty();
  if (has_source_ && debug_path != path_) debug_file_ = ElfFile::open(debug_path);
  uses_system_debug_file_ = debug_file_ && debug_path.starts_with(kSystemDebugFolder);
  if (!has_source_ && is_system_path(path_) && !elf_->has_section(".interp")) {
    owner_ = CodeOwner::Runtime;
  }
}

Module::~Module() { dwarf_cfi_end(cfi_); }

std::string_view Module::name() const { return base_name(path_); }

std::string Module::debug_file_path() const {
  if (has_dwarf(*elf_)) return path_;
  const std::string id = elf_->build_id();
  std::vector<std::string> candidates;
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(elf_->handle(), &checksum)) {
    const std::string folder = std::filesystem::path(path_).parent_path();
    candidates = {fmt::format("{}/{}", folder, link), fmt::format("{}/.debug/{}", folder, link),
                  fmt::format("{}{}/{}", kSystemDebugFolder, folder, link)};
  }
  if (id.size() > 2) {
    candidates.push_back(
        fmt::format("{}/.build-id/{}/{}.debug", kSystemDebugFolder, id.substr(0, 2), id.substr(2)));
  }
  for (const auto& candidate : candidates) {
    const auto file = ElfFile::open(candidate);
    if (file && file->build_id() == id && has_dwarf(*file)) return candidate;
  }
  return {};
}

DebugInfo* Module::debug_info() {
  if (has_source_ && !debug_info_) {
    debug_info_ = std::make_unique<DebugInfo>((debug_file_ ? debug_file_ : elf_)->handle());
  }
  return debug_info_.get();
}

const Site& Module::site(Address address) {
  return remembered(sites_, address, [&] { return describe(address); });
}

Site Module::describe(Address address) {
  Site site;
  if (cfi_ == nullptr) cfi_ = dwarf_getcfi_elf(elf_->handle());
  site.rule = UnwindRule::find(cfi_, address);
  const auto* symbol = (debug_file_ ? debug_file_ : elf_)->function_at(address);
  if (symbol != nullptr) {
    site.function_start = symbol->start;
    site.function_end = symbol->start + symbol->size;
  }

  std::vector<SourceFrame> sources;
  if (DebugInfo* dwarf = debug_info()) {
    if (!site.rule) site.rule = UnwindRule::find(dwarf->call_frame_information(), address);
    sources = dwarf->frames_at(address);
    site.line = dwarf->line_at(address);
  }
  if (sources.empty()) sources.emplace_back();
  if (sources.back().function.empty() && symbol != nullptr) {
    sources.back().function = readable_name(symbol->name);
  }
  site.is_start_up = sources.back().is_start_up;
  while (sources[site.frames_not_begun].at_entry) ++site.frames_not_begun;
  for (auto& source : sources) {
    // MPI can be linked into the program itself.
    const auto owner = is_mpi_function(source.function) ? CodeOwner::Mpi : owner_;
    const Address offset = source.function.empty() ? address : 0;
    site.frames.push_back({std::move(source.function), std::move(source.file), source.line,
                           std::string(name()), offset, owner, source.inlined});
  }
  return site;
}

std::optional<Address> Module::symbol(const std::string& name) {
  return remembered(symbols_, name, [&] {
    const auto address = elf_->find_symbol(name);
    return address || !debug_file_ ? address : debug_file_->find_symbol(name);
  });
}

bool Module::imports(const std::string& name) {
  return remembered(imports_, name, [&] { return elf_->imports(name); });
}

bool Module::defines_identifier(const std::string& identifier) {
  return remembered(identifiers_, identifier, [&] { return elf_->defines_identifier(identifier); });
}

const std::vector<Address>& Module::uses_of_string(const std::string& text) {
  return remembered(string_uses_, text, [&] { return elf_->find_uses_of_string(text); });
}

std::optional<Address> Module::find_code(std::string_view bytes) {
  return remembered(code_, std::string(bytes), [&]() -> std::optional<Address> {
    const auto code = elf_->contents(".text");
    const auto at = code.text().find(bytes);
    return at != std::string_view::npos ? std::optional(code.address + at) : std::nullopt;
  });
}

Address Module::first_statement(Address entry) {
  const auto* function = (debug_file_ ? debug_file_ : elf_)->function_at(entry);
  DebugInfo* dwarf = debug_info();
  if (function == nullptr || dwarf == nullptr) return entry;
  return dwarf->first_statement(entry, entry + function->size);
}

Module* ModuleCache::open(const std::string& path, std::uint64_t inode) {
  // The kernel adds this to the name of a file that was replaced while it runs. We may have the
  // old file open from before; the new one would give wrong answers.
  constexpr std::string_view kReplaced = " (deleted)";
  const bool replaced = path.ends_with(kReplaced);
  const std::pair key(inode, path.substr(0, path.size() - (replaced ? kReplaced.size() : 0)));
  return remembered(modules_, key,
                    [&]() -> std::unique_ptr<Module> {
                      auto elf = path == "[vdso]" ? ElfFile::vdso() : ElfFile::open(path);
                      return elf ? std::make_unique<Module>(path, std::move(elf)) : nullptr;
                    })
      .get();
}

}  // namespace lockstep
