#include "backend/cores/core_image.h"

#include <unistd.h>
#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "backend/cores/elf_notes.h"
#include "common/base/paths.h"

namespace lockstep {
namespace {

constexpr std::size_t kLargestVdso = std::size_t{1} << 20;

Address page_start(Address address) { return address & ~Address(getpagesize() - 1); }

/// What must be added to the file's addresses, given where its first page is mapped.
Address bias_of(const proc::Mapping& first, const ElfHead& head) {
  const auto lowest = std::ranges::find(head.segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  return first.start - (lowest != head.segments.end() ? page_start(lowest->p_vaddr) : 0);
}

std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::optional<ElfHead> ElfHead::read(std::string_view bytes) {
  const auto header = struct_at<Elf64_Ehdr>(bytes);
  if (!header || !bytes.starts_with(ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
      (header->e_type != ET_EXEC && header->e_type != ET_DYN)) {
    return std::nullopt;
  }
  ElfHead head{.entry = header->e_entry};
  for (std::size_t i = 0; i < header->e_phnum; ++i) {
    const auto segment = struct_at<Elf64_Phdr>(bytes, header->e_phoff + (i * sizeof(Elf64_Phdr)));
    if (!segment) return std::nullopt;
    head.segments.push_back(*segment);
    if (segment->p_type != PT_NOTE || segment->p_offset >= bytes.size()) continue;
    for (const auto& note :
         split_notes(bytes.substr(segment->p_offset, segment->p_filesz), segment->p_align)) {
      if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) head.build_id = note.data;
    }
  }
  return head;
}

bool ElfHead::same_build(const ElfHead& other) const {
  if (!build_id.empty()) return build_id == other.build_id;
  return entry == other.entry &&
         std::ranges::equal(segments, other.segments, [](const auto& a, const auto& b) {
           return a.p_vaddr == b.p_vaddr && a.p_memsz == b.p_memsz;
         });
}

const CoreModules::File* CoreModules::open(const std::string& path) {
  const auto [found, is_new] = files_.try_emplace(path);
  File& file = found->second;
  // A core also names devices, which must not be opened.
  if (std::error_code ignored; is_new && std::filesystem::is_regular_file(path, ignored)) {
    Module* module = cache_.open(path, 0);
    auto head = module != nullptr ? ElfHead::read(as_text(module->elf().bytes())) : std::nullopt;
    if (head) file = {module, std::move(*head)};
  }
  return file.module != nullptr ? &file : nullptr;
}

Module* CoreModules::stand_in(const std::string& path) {
  auto& module = stand_ins_[path];
  if (!module) {
    const Elf64_Ehdr bare{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT}};
    module = std::make_unique<Module>(
        path, ElfFile::from_image({reinterpret_cast<const char*>(&bare), sizeof bare}));
  }
  return module.get();
}

Module* CoreModules::vdso(const std::string& image) {
  auto& module = vdsos_[image];
  if (!module) {
    if (auto elf = ElfFile::from_image(image))
      module = std::make_unique<Module>("[vdso]", std::move(elf));
  }
  return module.get();
}

CoreImage::CoreImage(std::unique_ptr<CoreFile> core, const std::string& program, CoreModules& files)
    : core_(std::move(core)) {
  const Address headers = core_->auxiliary_value(AT_PHDR);
  for (const auto& mapping : core_->files()) {
    if (mapping.start > headers || headers >= mapping.end) continue;
    program_start_ = &mapping;
    program_path_ = mapping.path;
  }
  for (const auto& mapping : core_->files()) {
    if (mapping.file_offset == 0) add_file(mapping, program, files);
  }
  add_vdso(files);
  std::ranges::sort(modules_, {}, [](const LoadedModule& loaded) { return loaded.mapping.end; });
}

std::string CoreImage::library_folders() const {
  std::set<std::string> folders{std::filesystem::path(program_path_).parent_path()};
  for (const auto& loaded : modules_) {
    if (loaded.module->has_source())
      folders.insert(std::filesystem::path(loaded.module->path()).parent_path());
  }
  std::string list;
  for (const auto& folder : folders) {
    if (folder.find_first_of(":\n\r") == std::string::npos)
      list += (list.empty() ? "" : ":") + folder;
  }
  return list;
}

bool CoreImage::is_stand_in(const Module& module) {
  return module.elf().bytes().size() == sizeof(Elf64_Ehdr);
}

void CoreImage::add_file(const proc::Mapping& first, const std::string& program,
                         CoreModules& files) {
  // The first page is dumped for the sake of its build id, unless coredump_filter says otherwise.
  const std::string page = core_->read_up_to(first.start, getpagesize());
  const auto dumped = ElfHead::read(page);
  if (!dumped && std::cmp_equal(page.size(), getpagesize())) return;

  const bool is_program = &first == program_start_;
  const std::string beside = std::filesystem::path(program).replace_filename(base_name(first.path));
  const CoreModules::File* file = nullptr;
  for (const auto& path : {is_program ? program : first.path, is_program ? first.path : beside}) {
    const auto* candidate = files.open(path);
    if (candidate == nullptr || (dumped && !dumped->same_build(candidate->head))) continue;
    if (mappings_of(first, candidate->head, PF_X).empty()) continue;
    if (is_program && !dumped && !fits_as_program(first, candidate->head)) continue;
    file = candidate;
    break;
  }
  if (is_program && file != nullptr) {
    program_path_ = file->module->path();
    // Without a build id, a small change to the code can leave the headers as they were.
    const bool sure = dumped && (!dumped->build_id.empty() || !core_->is_older_than(program_path_));
    program_ = sure ? Program::Given : Program::Unchecked;
    if (!program.empty() && program_path_ != program) program_ = Program::Another;
  }
  if (file == nullptr && !dumped) {
    // With no headers from either side, any of the file's mappings may be code.
    for (const auto* mapping = &first; mapping <= &core_->files().back(); ++mapping) {
      if (mapping->path != first.path || (mapping != &first && mapping->file_offset == 0)) break;
      modules_.push_back({files.stand_in(first.path), first.start, *mapping});
    }
    return;
  }
  const ElfHead& head = file != nullptr ? file->head : *dumped;
  Module* module = file != nullptr ? file->module : files.stand_in(first.path);
  for (const auto* mapping : mappings_of(first, head, PF_X))
    modules_.push_back({module, bias_of(first, head), *mapping});
  if (file == nullptr) return;
  for (const auto* mapping : mappings_of(first, head, PF_R)) backed_.push_back({mapping, module});
}

/// The mappings that the loader made for the unwritable segments that have `flags`. gcore leaves
/// out the permissions of what it does not dump, and a file can also be mapped as mere data.
std::vector<const proc::Mapping*> CoreImage::mappings_of(const proc::Mapping& first,
                                                         const ElfHead& head,
                                                         unsigned flags) const {
  std::vector<const proc::Mapping*> found;
  const auto& all = core_->files();
  for (const auto& segment : head.segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & flags) == 0) continue;
    if (flags == PF_R && (segment.p_flags & PF_W) != 0) continue;
    const Address start = bias_of(first, head) + segment.p_vaddr;
    const Address end = page_start(start + segment.p_memsz + getpagesize() - 1);
    for (auto mapping = std::ranges::lower_bound(all, page_start(start), {}, &proc::Mapping::start);
         mapping != all.end() && mapping->end <= end; ++mapping) {
      if (mapping->path == first.path &&
          mapping->start - mapping->file_offset == start - segment.p_offset) {
        found.push_back(&*mapping);
      }
    }
  }
  return found;
}

bool CoreImage::fits_as_program(const proc::Mapping& first, const ElfHead& head) const {
  return core_->auxiliary_value(AT_ENTRY) == bias_of(first, head) + head.entry &&
         core_->auxiliary_value(AT_PHNUM) == head.segments.size();
}

void CoreImage::add_vdso(CoreModules& files) {
  const Address start = core_->auxiliary_value(AT_SYSINFO_EHDR);
  const auto header = struct_at<Elf64_Ehdr>(core_->read_up_to(start, sizeof(Elf64_Ehdr)));
  if (!header || header->e_shoff > kLargestVdso) return;
  const std::size_t size = header->e_shoff + (header->e_shnum * sizeof(Elf64_Shdr));
  if (Module* module = files.vdso(core_->read_up_to(start, size))) {
    modules_.push_back({module,
                        start - module->elf().code_address_of(0).value_or(0),
                        {.start = start, .end = start + size, .path = module->path()}});
  }
}

bool CoreImage::read(Address address, std::span<std::byte> into) const {
  while (!into.empty()) {
    std::size_t got = core_->read_some(address, into);
    if (got == 0) {
      const auto backed = std::ranges::find_if(backed_, [address](const Backed& one) {
        return one.mapping->start <= address && address < one.mapping->end;
      });
      if (backed == backed_.end()) return false;
      const auto file = std::as_bytes(backed->module->elf().bytes());
      const Address offset = backed->mapping->file_offset + (address - backed->mapping->start);
      if (offset >= file.size()) return false;
      got = std::min({into.size(), backed->mapping->end - address, file.size() - offset});
      std::ranges::copy(file.subspan(offset, got), into.begin());
    }
    address += got;
    into = into.subspan(got);
  }
  return true;
}

}  // namespace lockstep
