#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "backend/arch/arch.h"

namespace lockstep::arch {

inline constexpr std::size_t kLongestInstruction = 16;

/// What matters about one machine instruction's effect on the flow of control.
struct Decoded {
  enum class Kind : std::uint8_t { Onward, Call, Jump, Branch, Stop };
  Kind kind = Kind::Onward;  ///< `Stop` is a return, or an instruction that traps.
  std::size_t length = 0;
  Address target = 0;       ///< Of a direct call, jump or branch.
  Address pc_relative = 0;  ///< The memory that it addresses relative to itself.
};

/// The first instruction of `code`, which is loaded at `address`.
[[nodiscard]] std::optional<Decoded> decode(std::span<const std::uint8_t> code, Address address);

}  // namespace lockstep::arch
