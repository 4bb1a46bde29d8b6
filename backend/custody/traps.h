#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "backend/process/memory.h"

namespace lockstep {

enum class TrapKind : std::uint8_t {
  Loader,     ///< The dynamic loader has changed the list of libraries.
  StartMain,  ///< `__libc_start_main`, whose first argument is a stripped program's main.
  Main,
  MpiInit,
  MpiInitReturn,
  MpiAbort,
  MpiError,
  Exit,  ///< The C library's `exit`, in an unattended run.
};

/// The daemon's own breakpoints in one process. None is ever stepped over: each is removed when it
/// is hit, except the loader's, whose function is empty and can simply be left.
///
/// They are written through /proc, so they also work while gdb holds the rank and reports a hit as
/// SIGTRAP. That needs no MPI symbols in gdb, and no breakpoint that gdb would copy to other ranks.
class Traps {
 public:
  explicit Traps(const Memory& memory) : memory_(memory) {}

  /// Does nothing where there is a trap already, ours or gdb's.
  void plant(Address address, TrapKind kind);
  void remove(TrapKind kind);
  void remove_all();
  /// Takes on the traps that a forked child has inherited with its parent's memory.
  void inherit(const Traps& parent) { by_address_ = parent.by_address_; }

  [[nodiscard]] bool has(TrapKind kind) const;
  [[nodiscard]] std::optional<TrapKind> at(Address address) const;
  /// Also true for a removed trap, which another thread may have hit just before.
  [[nodiscard]] bool was_ever_at(Address address) const { return by_address_.contains(address); }

 private:
  struct Trap {
    TrapKind kind = TrapKind::Loader;
    arch::Instruction original = 0;
    bool planted = false;
  };

  const Memory& memory_;
  std::map<Address, Trap> by_address_;
};

}  // namespace lockstep
