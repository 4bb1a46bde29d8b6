#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "backend/arch/arch.h"

namespace lockstep::arch {

/// Reads up to 8 bytes of the process, or gives nothing for memory that may have changed.
using SteadyReader = std::function<std::optional<Address>(Address address, std::size_t size)>;

/// A call that has not returned, and the one run of instructions that can have led to it.
///
/// The registers that held its arguments are long since reused. But the instructions that loaded
/// them can be run again, on the caller's frame and the registers that calls preserve. That needs
/// no debug information, and works at any optimisation. What they do not settle stays unknown.
class CallSite {
 public:
  /// `function` is the caller's whole code, loaded at `start`. Where it has a jump table, which can
  /// enter anywhere, only the instructions from `line_start` on are relied on.
  [[nodiscard]] static std::optional<CallSite> find(std::span<const std::uint8_t> function,
                                                    Address start, Address return_address,
                                                    Address line_start);

  [[nodiscard]] Address target() const { return target_; }     ///< 0 for an indirect call.
  [[nodiscard]] Address target_slot() const { return slot_; }  ///< Where that has its target, or 0.

  /// The first `count` integer or pointer arguments. `caller` are the registers as they will be on
  /// return, and `bias` is what must be added to the addresses that `find` was given.
  [[nodiscard]] std::vector<std::optional<Address>> arguments(std::size_t count, Address bias,
                                                              const Registers& caller,
                                                              const SteadyReader& read) const;

 private:
  struct Step {
    Address address = 0;
    std::span<const std::uint8_t> code;
  };

  std::vector<Step> steps_;  // In the order in which they ran, without the call.
  Address target_ = 0;
  Address slot_ = 0;
};

}  // namespace lockstep::arch
