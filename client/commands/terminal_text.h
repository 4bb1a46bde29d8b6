#pragma once

#include <string>
#include <string_view>

#include "common/base/result.h"

namespace lockstep {

/// `bytes` with nothing left that a terminal would obey: control characters other than tab and line
/// feed, and bytes that are not UTF-8, are written as `\x1b`.
[[nodiscard]] std::string printable(std::string_view bytes);

/// `printable`, with `indent` after each line break. A final line break is dropped.
[[nodiscard]] std::string hanging(std::string_view bytes, std::string_view indent);

/// The command's name and the cause, then the remedy on a line of its own.
[[nodiscard]] std::string fatal_error_text(const Error& error, std::string_view command = "ddt");

/// Adds colour to our own text, or leaves it plain.
struct Palette {
  bool enabled = false;

  [[nodiscard]] std::string ranks(std::string_view text) const { return paint("36", text); }
  [[nodiscard]] std::string alarm(std::string_view text) const { return paint("1;31", text); }
  [[nodiscard]] std::string caution(std::string_view text) const { return paint("33", text); }
  [[nodiscard]] std::string faint(std::string_view text) const { return paint("2", text); }

 private:
  [[nodiscard]] std::string paint(std::string_view code, std::string_view text) const;
};

}  // namespace lockstep
