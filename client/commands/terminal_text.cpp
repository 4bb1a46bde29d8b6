#include "client/commands/terminal_text.h"

#include <fmt/format.h>

#include "common/base/text.h"

namespace lockstep {
namespace {

/// The length of the harmless UTF-8 character that `bytes` begins with, or 0.
std::size_t harmless_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7f) || lead == '\t' || lead == '\n' ? 1 : 0;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || bytes.size() < length) return 0;
  unsigned code = lead & (0x7fU >> length);
  for (const unsigned char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte & 0x3fU);
  }
  // Two-byte codes below 0xa0 are control characters too.
  const unsigned least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = harmless_length(bytes);
    if (length == 0) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    text += bytes.substr(0, length);
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return text;
}

std::string hanging(std::string_view bytes, std::string_view indent) {
  if (bytes.ends_with('\n')) bytes.remove_suffix(1);
  const std::string text = printable(bytes);
  return fmt::format("{}", fmt::join(split(text, '\n'), "\n" + std::string(indent)));
}

std::string fatal_error_text(const Error& error, std::string_view command) {
  const std::string indent(command.size() + 2, ' ');
  const std::string cause = fmt::format("{}: {}", command, hanging(error.message, indent));
  if (error.remedy.empty()) return cause + "\n";
  return fmt::format("{}{}\n{}{}\n", cause, cause.ends_with('.') ? "" : ".", indent,
                     hanging(error.remedy, indent));
}

std::string Palette::paint(std::string_view code, std::string_view text) const {
  return enabled ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

}  // namespace lockstep
