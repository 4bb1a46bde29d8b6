#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/custody/debuggee.h"

namespace lockstep::mpi {

/// The call by which a thread entered MPI, read from the instructions that made it.
struct CallArguments {
  std::string name;  ///< The standard's C name.
  bool is_fortran = false;
  /// Empty for a call that `kSignatures` lacks. In Fortran, each is the argument's address.
  std::vector<std::optional<Address>> values;
  const Memory* memory = nullptr;
  bool is_alone = false;
  Address frame_start = 0;
  Address frame_end = 0;
  AddressSpace* space = nullptr;

  /// Nothing unless the caller is seen to have called an MPI function directly. `is_alone` says
  /// that no other thread can have changed a variable since. Otherwise only the caller's own frame
  /// and constants are trusted.
  [[nodiscard]] static std::optional<CallArguments> read(Debuggee& debuggee, const Backtrace& trace,
                                                         bool is_alone);

  [[nodiscard]] std::optional<Address> raw(int position) const;
  [[nodiscard]] std::optional<int> integer(int position) const;
  [[nodiscard]] std::optional<Address> steady_memory(Address address, std::size_t size) const;
};

}  // namespace lockstep::mpi
