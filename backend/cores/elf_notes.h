#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace lockstep {

/// One entry of a `PT_NOTE` segment. It points into the segment's bytes.
struct ElfNote {
  std::string_view owner;  ///< Such as `CORE` or `GNU`.
  std::uint32_t type = 0;
  std::string_view data;
};

/// The notes that are whole. Damage ends the list.
[[nodiscard]] std::vector<ElfNote> split_notes(std::string_view segment, std::uint64_t alignment);

/// Nothing unless the whole of a `T` lies at `offset`.
template <typename T>
[[nodiscard]] std::optional<T> struct_at(std::string_view bytes, std::uint64_t offset = 0) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) return std::nullopt;
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace lockstep
