#include "backend/stacks/elf_file.h"

#include <fmt/core.h>

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <algorithm>
#include <tuple>
#include <utility>

namespace lockstep {
namespace {

bool is_defined(const GElf_Sym& symbol) { return symbol.st_shndx != SHN_UNDEF; }

/// Orders aliases: `poll` before `__poll`, and `MPI_Recv` before `PMPI_Recv`.
auto plainness(std::string_view name) {
  return std::tuple(name.find_first_not_of('_'), name.size(), name);
}

}  // namespace

ElfFile::ElfFile(Elf* elf, UniqueFd fd, std::vector<char> image)
    : elf_(elf), fd_(std::move(fd)), image_(std::move(image)) {}

ElfFile::~ElfFile() { elf_end(elf_); }

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  elf_version(EV_CURRENT);
  UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Elf* elf = elf_begin(fd.get(), ELF_C_READ_MMAP, nullptr);
  std::unique_ptr<ElfFile> file(new ElfFile(elf, std::move(fd), {}));
  return elf_kind(elf) == ELF_K_ELF ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::from_image(std::string_view bytes) {
  elf_version(EV_CURRENT);
  std::vector<char> image(bytes.begin(), bytes.end());
  Elf* elf = elf_memory(image.data(), image.size());
  std::unique_ptr<ElfFile> file(new ElfFile(elf, {}, std::move(image)));
  return elf_kind(elf) == ELF_K_ELF ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::vdso() {
  const auto* start = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (start == nullptr) return nullptr;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(start);
  return from_image({start, header->e_shoff + (header->e_shnum * sizeof(Elf64_Shdr))});
}

std::span<const std::uint8_t> ElfFile::bytes() const {
  std::size_t size = 0;
  const char* start = elf_rawfile(elf_, &size);
  return {reinterpret_cast<const std::uint8_t*>(start), size};
}

Elf_Scn* ElfFile::section(std::string_view name, GElf_Shdr& header) const {
  std::size_t names = 0;
  elf_getshdrstrndx(elf_, &names);
  for (Elf_Scn* scn = elf_nextscn(elf_, nullptr); scn != nullptr; scn = elf_nextscn(elf_, scn)) {
    if (gelf_getshdr(scn, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    const char* found = elf_strptr(elf_, names, header.sh_name);
    if (found != nullptr && found == name) return scn;
  }
  return nullptr;
}

bool ElfFile::has_section(std::string_view name) const {
  GElf_Shdr header;
  return section(name, header) != nullptr;
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const auto size = dwelf_elf_gnu_build_id(elf_, &bytes);
  std::string hex;
  for (ssize_t i = 0; i < size; ++i) {
    hex += fmt::format("{:02x}", static_cast<const std::uint8_t*>(bytes)[i]);
  }
  return hex;
}

ElfFile::Section ElfFile::contents(std::string_view name) const {
  GElf_Shdr header;
  const Elf_Data* data = elf_getdata(section(name, header), nullptr);
  if (data == nullptr) return {};
  return {header.sh_addr, {static_cast<const std::uint8_t*>(data->d_buf), data->d_size}};
}

std::optional<Address> ElfFile::code_address_of(Address file_offset) const {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf_, i, &segment) != nullptr; ++i) {
    // A mapping begins on a page boundary, which may lie before its segment.
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
        file_offset + getpagesize() > segment.p_offset &&
        file_offset < segment.p_offset + segment.p_filesz) {
      return segment.p_vaddr - segment.p_offset + file_offset;
    }
  }
  return std::nullopt;
}

template <typename Visit>
bool ElfFile::any_symbol(Visit visit) const {
  for (const char* table : {".dynsym", ".symtab"}) {
    GElf_Shdr header;
    Elf_Data* symbols = elf_getdata(section(table, header), nullptr);
    if (symbols == nullptr) continue;
    const Elf_Data* names = elf_getdata(elf_getscn(elf_, header.sh_link), nullptr);
    GElf_Sym symbol;
    for (int i = 0; names != nullptr && gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
      if (symbol.st_name >= names->d_size) continue;
      const std::string_view name(static_cast<const char*>(names->d_buf) + symbol.st_name);
      if (visit(name.substr(0, name.find('@')), symbol)) return true;
    }
  }
  return false;
}

std::optional<Address> ElfFile::find_symbol(std::string_view name) const {
  std::optional<Address> address;
  any_symbol([&](std::string_view candidate, const GElf_Sym& symbol) {
    if (is_defined(symbol) && candidate == name) address = symbol.st_value;
    return address.has_value();
  });
  return address;
}

bool ElfFile::imports(std::string_view name) const {
  return any_symbol([name](std::string_view candidate, const GElf_Sym& symbol) {
    return !is_defined(symbol) && candidate == name;
  });
}

bool ElfFile::defines_identifier(std::string_view identifier) const {
  const std::string in_cpp = fmt::format("{}{}", identifier.size(), identifier);
  const std::string in_module = fmt::format("_MOD_{}", identifier);
  const std::string external = fmt::format("{}_", identifier);
  return any_symbol([&](std::string_view name, const GElf_Sym& symbol) {
    return is_defined(symbol) &&
           (name == identifier || name == external || name.ends_with(in_module) ||
            (name.starts_with("_Z") && name.find(in_cpp) != std::string_view::npos));
  });
}

const ElfFile::Function* ElfFile::function_at(Address address) {
  if (!functions_) {
    auto& all = functions_.emplace();
    any_symbol([&all](std::string_view name, const GElf_Sym& symbol) {
      if (is_defined(symbol) && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
        all.push_back({symbol.st_value, symbol.st_size, name});
      }
      return false;
    });
    // The plainest alias goes last, where the search below lands.
    std::ranges::sort(all, [](const Function& a, const Function& b) {
      return a.start != b.start ? a.start < b.start : plainness(b.name) < plainness(a.name);
    });
  }
  const auto after = std::ranges::upper_bound(*functions_, address, {}, &Function::start);
  if (after == functions_->begin()) return nullptr;
  const Function& function = *std::prev(after);
  return address - function.start < function.size ? &function : nullptr;
}

std::vector<Address> ElfFile::find_uses_of_string(std::string_view text) const {
  const Section strings = contents(".rodata");
  const Section code = contents(".text");
  std::vector<Address> uses;
  const std::string_view all = strings.text();
  for (auto at = all.find(text); at != std::string_view::npos; at = all.find(text, at + 1)) {
    const auto found = arch::find_references(code.bytes, code.address, strings.address + at);
    uses.insert(uses.end(), found.begin(), found.end());
  }
  return uses;
}

}  // namespace lockstep
