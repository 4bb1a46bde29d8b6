#pragma once

#include <sys/types.h>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "backend/arch/arch.h"
#include "common/base/unique_fd.h"

namespace lockstep {

/// A process's memory, which can be used whoever traces it and whether or not it runs.
class Memory {
 public:
  using Reader = std::function<bool(Address, std::span<std::byte>)>;

  explicit Memory(pid_t pid);
  /// Of a process that is gone. It cannot be written.
  explicit Memory(Reader dump) : dump_(std::move(dump)) {}

  [[nodiscard]] bool read(Address address, std::span<std::byte> into) const;

  template <typename T>
  [[nodiscard]] std::optional<T> read(Address address) const {
    T value{};
    if (!read(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }

  /// Writes even to read-only code. Fails after an exec, so it can never patch the wrong program.
  bool patch(Address address, arch::Instruction instruction) const;  // NOLINT(*-nodiscard)

 private:
  pid_t pid_ = 0;
  UniqueFd file_;
  Reader dump_;
};

}  // namespace lockstep
