#include "backend/layouts/type_layouts.h"

#include <dwarf.h>

#include <utility>

#include "common/base/text.h"

namespace lockstep {
namespace {

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr(&die, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0) {
    return std::nullopt;
  }
  return type;
}

bool is_complete(Dwarf_Die type) {
  return dwarf_peel_type(&type, &type) == 0 && dwarf_hasattr(&type, DW_AT_declaration) == 0;
}

struct Found {
  std::size_t offset = 0;
  Dwarf_Die type{};
};

/// Looks inside members that have no name too, as C does.
std::optional<Found> find_member(Dwarf_Die structure, std::string_view name) {
  Dwarf_Die member;
  for (int end = dwarf_child(&structure, &member); end == 0;
       end = dwarf_siblingof(&member, &member)) {
    const auto type = type_of(member);
    if (dwarf_tag(&member) != DW_TAG_member || !type || dwarf_hasattr(&member, DW_AT_bit_size) != 0)
      continue;
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;  // A union's members have none.
    dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset);
    if (const char* own_name = dwarf_diename(&member)) {
      if (own_name == name) return Found{offset, *type};
    } else if (const auto inner = find_member(*type, name)) {
      return Found{offset + inner->offset, inner->type};
    }
  }
  return std::nullopt;
}

std::size_t size_of_type(Dwarf_Die type) {
  Dwarf_Word size = 0;
  return dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

}  // namespace

TypeLayouts::TypeLayouts(std::unique_ptr<ElfFile> file, Dwarf* dwarf)
    : file_(std::move(file)), dwarf_(dwarf) {}

TypeLayouts::~TypeLayouts() { dwarf_end(dwarf_); }

std::unique_ptr<TypeLayouts> TypeLayouts::open(const std::string& path) {
  auto file = ElfFile::open(path);
  Dwarf* dwarf = file ? dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr) : nullptr;
  if (dwarf == nullptr) return nullptr;
  return std::unique_ptr<TypeLayouts>(new TypeLayouts(std::move(file), dwarf));
}

void TypeLayouts::index(Dwarf_Die parent) {
  Dwarf_Die die;
  for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_enumeration_type) index(die);
    const bool is_type =
        tag == DW_TAG_typedef || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
    const char* name = dwarf_diename(&die);
    if (name != nullptr && (tag == DW_TAG_enumerator || (is_type && is_complete(die))))
      by_name_.try_emplace(name, die);
  }
}

std::optional<Dwarf_Die> TypeLayouts::find(const std::string& name) {
  while (!by_name_.contains(name) && !read_all_) {
    Dwarf_Die unit;
    read_all_ =
        dwarf_get_units(dwarf_, last_unit_, &last_unit_, nullptr, nullptr, &unit, nullptr) != 0;
    if (!read_all_) index(unit);
  }
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::size_t> TypeLayouts::size_of(const std::string& type) {
  const auto die = find(type);
  return die ? std::optional(size_of_type(*die)) : std::nullopt;
}

std::optional<TypeLayouts::Member> TypeLayouts::member(const std::string& type,
                                                       std::string_view path) {
  const auto die = find(type);
  Found at{0, die.value_or(Dwarf_Die{})};
  if (!die || dwarf_peel_type(&at.type, &at.type) != 0) return std::nullopt;
  for (const auto name : split(path, '.')) {
    const auto inner = find_member(at.type, name);
    if (!inner) return std::nullopt;
    at = {at.offset + inner->offset, inner->type};
  }
  return Member{at.offset, size_of_type(at.type)};
}

std::optional<std::int64_t> TypeLayouts::constant(const std::string& name) {
  auto die = find(name);
  Dwarf_Attribute attribute;
  if (!die || dwarf_attr(&*die, DW_AT_const_value, &attribute) == nullptr) return std::nullopt;
  // Compilers use the signed form for exactly the negative values.
  Dwarf_Sword negative = 0;
  Dwarf_Word positive = 0;
  const unsigned form = dwarf_whatform(&attribute);
  if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
    return dwarf_formsdata(&attribute, &negative) == 0 ? std::optional(negative) : std::nullopt;
  if (dwarf_formudata(&attribute, &positive) != 0) return std::nullopt;
  return static_cast<std::int64_t>(positive);
}

}  // namespace lockstep
