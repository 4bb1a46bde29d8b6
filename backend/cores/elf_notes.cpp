#include "backend/cores/elf_notes.h"

#include <elf.h>

namespace lockstep {

std::vector<ElfNote> split_notes(std::string_view segment, std::uint64_t alignment) {
  const std::uint64_t unit = alignment == 8 ? 8 : 4;
  const auto aligned = [unit](std::uint64_t offset) { return (offset + unit - 1) / unit * unit; };
  std::vector<ElfNote> notes;
  std::uint64_t at = 0;
  while (const auto header = struct_at<Elf64_Nhdr>(segment, at)) {
    const std::uint64_t name = at + sizeof *header;
    const std::uint64_t data = aligned(name + header->n_namesz);
    if (data + header->n_descsz > segment.size()) break;
    const auto owner = segment.substr(name, header->n_namesz);
    notes.push_back({owner.substr(0, owner.find('\0')), header->n_type,
                     segment.substr(data, header->n_descsz)});
    at = aligned(data + header->n_descsz);
  }
  return notes;
}

}  // namespace lockstep
