#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "backend/stacks/elf_file.h"

namespace lockstep {

/// How a library lays out its C structures, from DWARF. Types go by their tag or typedef name.
class TypeLayouts {
 public:
  struct Member {
    std::size_t offset = 0;
    std::size_t size = 0;  ///< 0 for a flexible array.
  };

  /// Null when the file is missing or has no DWARF.
  [[nodiscard]] static std::unique_ptr<TypeLayouts> open(const std::string& path);
  ~TypeLayouts();
  TypeLayouts(const TypeLayouts&) = delete;
  TypeLayouts& operator=(const TypeLayouts&) = delete;

  [[nodiscard]] std::optional<std::size_t> size_of(const std::string& type);
  /// `path` may lead through nested structures, as in `req_base.req_tag`. Not for bit fields.
  [[nodiscard]] std::optional<Member> member(const std::string& type, std::string_view path);
  /// The value of an enumerator.
  [[nodiscard]] std::optional<std::int64_t> constant(const std::string& name);

 private:
  TypeLayouts(std::unique_ptr<ElfFile> file, Dwarf* dwarf);
  /// Reads compilation units only until the name turns up.
  std::optional<Dwarf_Die> find(const std::string& name);
  void index(Dwarf_Die parent);

  std::unique_ptr<ElfFile> file_;
  Dwarf* dwarf_;
  Dwarf_CU* last_unit_ = nullptr;
  bool read_all_ = false;
  std::unordered_map<std::string, Dwarf_Die> by_name_;
};

}  // namespace lockstep
