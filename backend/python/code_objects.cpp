#include "backend/python/code_objects.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace lockstep::python {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t kLongestName = 4096;
constexpr std::size_t kLongestLineTable = std::size_t{16} << 20;
constexpr std::int64_t kInstructionSize = 2;

std::optional<Bytes> read_bytes(const Memory& memory, Address address, std::size_t size) {
  Bytes bytes(size);
  if (size > 0 && !memory.read(address, std::as_writable_bytes(std::span(bytes)))) return {};
  return bytes;
}

void append_utf8(std::string& text, std::uint32_t point) {
  // Python keeps a file name's bytes that are not UTF-8 as these.
  if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
    text += static_cast<char>(point);
    return;
  }
  const unsigned more = 1 + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xff80U >> more) | (point >> (6 * more)));
  for (unsigned left = more; left-- > 0;)
    text += static_cast<char>(0x80 | ((point >> (6 * left)) & 0x3f));
}

/// Only the compact form, which every name has.
std::optional<std::string> read_string(const Memory& memory, const Layout& layout, Address object) {
  const auto length = memory.read<std::size_t>(object + layout.string_length);
  const unsigned state = memory.read<std::uint8_t>(object + layout.string_state).value_or(0);
  const unsigned width = (state >> 2) & 7;
  const bool compact = (state & 0x20) != 0;
  const bool ascii = (state & 0x40) != 0;
  if (!length || *length > kLongestName || !compact || (width != 1 && width != 2 && width != 4))
    return std::nullopt;
  const auto data =
      read_bytes(memory, object + (ascii ? layout.ascii_data : layout.wide_data), *length * width);
  if (!data) return std::nullopt;
  std::string text;
  for (std::size_t at = 0; at < data->size(); at += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &(*data)[at], width);
    append_utf8(text, point);
  }
  return text;
}

// Each of these gives the distance from a function's first line to that of the instruction at
// `offset`, in bytes. CPython describes the tables in Objects/lnotab_notes.txt and locations.md.

int line_offset_in_3_9(const Bytes& table, std::int64_t offset) {
  int line = 0;
  for (std::size_t at = 0; at + 1 < table.size() && (offset -= table[at]) >= 0; at += 2)
    line += static_cast<std::int8_t>(table[at + 1]);
  return line;
}

int line_offset_in_3_10(const Bytes& table, std::int64_t offset) {
  constexpr std::uint8_t kNoLine = 0x80;
  int line = 0;
  for (std::size_t at = 0; at + 1 < table.size() && offset >= 0; at += 2) {
    if (table[at + 1] != kNoLine) line += static_cast<std::int8_t>(table[at + 1]);
    offset -= table[at];
  }
  return line;
}

/// Six bits in each byte, and the sign in the lowest.
int signed_number(const Bytes& table, std::size_t at) {
  unsigned number = 0;
  for (unsigned shift = 0; at < table.size() && shift < 24; shift += 6, ++at) {
    number |= (table[at] & 63U) << shift;
    if ((table[at] & 64) == 0) break;
  }
  return static_cast<int>(number >> 1) * ((number & 1) != 0 ? -1 : 1);
}

/// Only an entry's first byte has its top bit set. It holds the entry's form and length.
int line_offset_since_3_11(const Bytes& table, std::int64_t offset) {
  constexpr int kFirstOneLineForm = 10;
  constexpr int kFormWithoutColumns = 13;
  constexpr int kLongForm = 14;
  int line = 0;
  for (std::size_t at = 0; at < table.size() && offset >= 0; ++at) {
    if ((table[at] & 0x80) == 0) continue;
    const int form = (table[at] >> 3) & 15;
    if (form == kFormWithoutColumns || form == kLongForm) line += signed_number(table, at + 1);
    if (form >= kFirstOneLineForm && form < kFormWithoutColumns) line += form - kFirstOneLineForm;
    offset -= ((table[at] & 7) + 1) * kInstructionSize;
  }
  return line;
}

std::optional<int> read_line(const Memory& memory, const Layout& layout, Address frame,
                             Address code) {
  const auto first = memory.read<int>(code + layout.code_first_line);
  const Address lines = memory.read<Address>(code + layout.code_lines).value_or(0);
  const auto size = memory.read<std::size_t>(lines + layout.bytes_size);
  const auto position = memory.read<Address>(frame + layout.frame_position);
  if (!first || !position || !size || *size > kLongestLineTable) return std::nullopt;
  const auto table = read_bytes(memory, lines + layout.bytes_data, *size);
  if (!table) return std::nullopt;
  const auto index = static_cast<std::int32_t>(*position);
  if (layout.minor == 9) return *first + line_offset_in_3_9(*table, index);
  if (layout.minor == 10) return *first + line_offset_in_3_10(*table, index * kInstructionSize);
  const auto offset = static_cast<std::int64_t>(*position - (code + layout.code_instructions));
  return *first + line_offset_since_3_11(*table, offset);
}

/// The standard library and mpi4py are to a Python program what libc and MPI are to one in C.
bool is_library_file(std::string_view file) {
  const auto has = [file](std::string_view part) { return file.find(part) != std::string::npos; };
  if (file.starts_with("<frozen ") || has("/mpi4py/")) return true;
  return (has("/lib/python3") || has("/lib64/python3")) && !has("-packages/");
}

}  // namespace

std::optional<Frame> read_frame(const Memory& memory, const Layout& layout, Address address) {
  const auto pointer = [&memory](Address at) { return memory.read<Address>(at).value_or(0); };
  // From 3.14 the lowest bit says how the reference is counted.
  const Address code = pointer(address + layout.frame_code) & ~Address{1};
  const Address type_name = pointer(pointer(code + layout.object_type) + layout.type_name);
  if (memory.read<std::array<char, 5>>(type_name) != std::to_array("code")) return std::nullopt;
  auto name = read_string(memory, layout, pointer(code + layout.code_name));
  auto file = read_string(memory, layout, pointer(code + layout.code_file));
  const auto line = read_line(memory, layout, address, code);
  if (!name || !file || !line) return std::nullopt;
  const CodeOwner owner = is_library_file(*file) ? CodeOwner::Runtime : CodeOwner::User;
  return Frame{.function = std::move(*name),
               .file = std::move(*file),
               .line = std::max(*line, 0),
               .module = Frame::kPythonModule,
               .owner = owner};
}

}  // namespace lockstep::python
