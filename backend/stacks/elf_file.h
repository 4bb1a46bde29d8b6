#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/arch/arch.h"
#include "common/base/unique_fd.h"

namespace lockstep {

/// One ELF file, mapped into memory. Addresses are the file's own, before any load bias.
class ElfFile {
 public:
  /// Null when the file cannot be read or is not ELF.
  [[nodiscard]] static std::unique_ptr<ElfFile> open(const std::string& path);
  /// From a copy of these bytes. Null when they are not ELF.
  [[nodiscard]] static std::unique_ptr<ElfFile> from_image(std::string_view bytes);
  /// The kernel's vDSO, which is the same in every process of a node.
  [[nodiscard]] static std::unique_ptr<ElfFile> vdso();

  ~ElfFile();
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] std::span<const std::uint8_t> bytes() const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  /// In hexadecimal. Empty if it has none.
  [[nodiscard]] std::string build_id() const;
  struct Section {
    Address address = 0;
    std::span<const std::uint8_t> bytes;

    [[nodiscard]] std::string_view text() const {
      return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }
  };
  /// Empty if there is none.
  [[nodiscard]] Section contents(std::string_view name) const;

  /// The address at which the executable segment maps this file offset.
  [[nodiscard]] std::optional<Address> code_address_of(Address file_offset) const;

  [[nodiscard]] std::optional<Address> find_symbol(std::string_view name) const;
  [[nodiscard]] bool imports(std::string_view name) const;
  /// Whether a symbol is defined for this identifier in C, C++ or Fortran, in any scope.
  [[nodiscard]] bool defines_identifier(std::string_view identifier) const;

  struct Function {
    Address start = 0;
    Address size = 0;
    std::string_view name;  ///< As the linker knows it. Lives as long as the file.
  };
  /// Of several names for the same code, the plainest.
  [[nodiscard]] const Function* function_at(Address address);

  /// The instructions that take the address of a string that begins with `text`.
  [[nodiscard]] std::vector<Address> find_uses_of_string(std::string_view text) const;

 private:
  ElfFile(Elf* elf, UniqueFd fd, std::vector<char> image);
  [[nodiscard]] Elf_Scn* section(std::string_view name, GElf_Shdr& header) const;
  /// Visits symbols until `visit` returns true, and says whether it did.
  template <typename Visit>
  bool any_symbol(Visit visit) const;

  Elf* elf_;
  UniqueFd fd_;
  std::vector<char> image_;  // Only from `from_image`.
  std::optional<std::vector<Function>> functions_;
};

}  // namespace lockstep
