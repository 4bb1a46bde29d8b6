#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backend/stacks/debug_info.h"
#include "backend/stacks/elf_file.h"
#include "backend/stacks/unwind_rule.h"
#include "common/model/frame.h"

namespace lockstep {

/// What is known about one code address.
struct Site {
  std::optional<UnwindRule> rule;
  std::vector<Frame> frames;  ///< Never empty: inlined calls, innermost first, then the function.
  std::size_t frames_not_begun = 0;  ///< How many of the inlined calls start at this very address.
  Address function_start = 0;        ///< 0 when no symbol covers the address.
  Address function_end = 0;
  LineSpan line;
  bool is_start_up = false;  ///< A compiler's `main`, which only calls the user's program.
};

/// An executable or library, shared by every rank of the node that maps it. It answers each
/// question once and remembers the answer. Addresses are the file's own, before any load bias.
class Module {
 public:
  Module(std::string path, std::unique_ptr<ElfFile> elf);
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] ElfFile& elf() const { return *elf_; }
  [[nodiscard]] CodeOwner owner() const { return owner_; }
  /// The user's code with debug information, in the file or in a separate one.
  [[nodiscard]] bool has_source() const { return has_source_; }
  /// The debug information is under `kSystemDebugFolder`, where gdb must be told to look.
  [[nodiscard]] bool uses_system_debug_file() const { return uses_system_debug_file_; }

  /// The reference is valid as long as the module.
  [[nodiscard]] const Site& site(Address address);
  [[nodiscard]] std::optional<Address> symbol(const std::string& name);
  [[nodiscard]] bool imports(const std::string& name);
  [[nodiscard]] bool defines_identifier(const std::string& identifier);
  [[nodiscard]] const std::vector<Address>& uses_of_string(const std::string& text);
  /// Where these bytes first occur in the code.
  [[nodiscard]] std::optional<Address> find_code(std::string_view bytes);
  /// Where the first statement of the function at `entry` begins, or `entry` if that is unknown.
  [[nodiscard]] Address first_statement(Address entry);

  /// The file that has its DWARF, whoever owns the code: itself, a separate one, or none.
  [[nodiscard]] std::string debug_file_path() const;

  static constexpr const char* kSystemDebugFolder = "/usr/lib/debug";

 private:
  DebugInfo* debug_info();
  Site describe(Address address);

  std::string path_;
  std::unique_ptr<ElfFile> elf_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<DebugInfo> debug_info_;
  Dwarf_CFI* cfi_ = nullptr;
  CodeOwner owner_;
  bool has_source_ = false;
  bool uses_system_debug_file_ = false;
  std::unordered_map<Address, Site> sites_;
  std::map<std::string, std::optional<Address>> symbols_;
  std::map<std::string, std::optional<Address>> code_;
  std::map<std::string, bool> imports_;
  std::map<std::string, bool> identifiers_;
  std::map<std::string, std::vector<Address>> string_uses_;
};

/// Opens each file once for the whole node.
class ModuleCache {
 public:
  /// Null when the file cannot be read as ELF. `inode` tells a rebuilt file from the one that runs.
  [[nodiscard]] Module* open(const std::string& path, std::uint64_t inode);

 private:
  std::map<std::pair<std::uint64_t, std::string>, std::unique_ptr<Module>> modules_;
};

}  // namespace lockstep
