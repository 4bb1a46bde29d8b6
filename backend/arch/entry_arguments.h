#pragma once

#include <array>
#include <string_view>

/// Where a function finds its first two arguments at its entry, if they are ints. This is x86-64.
namespace lockstep::arch {

inline constexpr std::array<unsigned, 2> kIntArguments{5, 4};
inline constexpr std::array<std::string_view, 2> kGdbIntArguments{"$edi", "$esi"};

}  // namespace lockstep::arch
