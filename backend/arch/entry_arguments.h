#pragma once

#include <array>
#include <string_view>

/// Where a function finds its first arguments at its entry. This is x86-64.
namespace lockstep::arch {

inline constexpr std::array<unsigned, 3> kEntryArguments{5, 4, 1};
/// As gdb names them, where they are ints.
inline constexpr std::array<std::string_view, 2> kGdbIntArguments{"$edi", "$esi"};

}  // namespace lockstep::arch
