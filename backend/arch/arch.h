#pragma once

#include <sys/types.h>
#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

using Address = std::uint64_t;

/// All that depends on the processor. This is x86-64.
namespace arch {

// Registers go by their DWARF numbers. The return address column serves as the program counter.
inline constexpr unsigned kRegisterCount = 17;
inline constexpr unsigned kFirstArgument = 5;
inline constexpr unsigned kFramePointer = 6;
inline constexpr unsigned kStackPointer = 7;
inline constexpr unsigned kProgramCounter = 16;

/// gdb's number for each DWARF register.
inline constexpr std::array<unsigned, kRegisterCount> kGdbNumbers{0, 3,  2,  1,  4,  5,  6,  7, 8,
                                                                  9, 10, 11, 12, 13, 14, 15, 16};

/// The trap instruction, and how far past it a thread stands once it has run it.
using Instruction = std::uint8_t;
inline constexpr Instruction kTrap = 0xcc;
inline constexpr Address kTrapAdvance = 1;

/// A thread's registers, of which some may be unknown.
class Registers {
 public:
  [[nodiscard]] std::optional<Address> get(unsigned number) const {
    return number < kRegisterCount && known_[number] ? std::optional(values_[number])
                                                     : std::nullopt;
  }
  void set(unsigned number, Address value) {
    values_.at(number) = value;
    known_[number] = true;
  }
  [[nodiscard]] Address pc() const { return values_[kProgramCounter]; }
  [[nodiscard]] Address sp() const { return values_[kStackPointer]; }

 private:
  std::array<Address, kRegisterCount> values_{};
  std::bitset<kRegisterCount> known_;
};

[[nodiscard]] bool is_preserved_across_calls(unsigned number);

/// How far above the stack pointer a function's caller's stack begins at its first instruction.
/// The return address lies at the stack pointer.
inline constexpr Address kCallFrameSize = 8;

// These act on a thread that this process traces and has stopped. They do nothing once it is dead.
[[nodiscard]] std::optional<Registers> read_registers(pid_t tid);
void set_pc(pid_t tid, Address pc);
/// Returns from a function in which the thread has run nothing but a trap.
void return_from_function(pid_t tid);
/// Makes a system call that our interrupt failed with EINTR run again, unseen by the program.
void restart_interrupted_call(pid_t tid);

/// For a system call that newer processors lack, and that waits for nothing but a signal.
[[nodiscard]] bool is_old_sleeping_call(long number);

/// A C expression with which gdb does what `restart_interrupted_call` does.
[[nodiscard]] std::string gdb_restart_expression();

/// The instructions in `code`, which is loaded at `base`, that take the address `target`.
[[nodiscard]] std::vector<Address> find_references(std::span<const std::uint8_t> code, Address base,
                                                   Address target);

struct ControlFlow {
  enum class Kind : std::uint8_t { Onward, Call, Jump, Branch, Unknown };
  Kind kind = Kind::Unknown;  ///< `Unknown` covers returns and indirect jumps.
  Address target = 0;         ///< Of a `Jump`, or of a `Branch` when it is taken.
};

/// Where an instruction, as gdb prints it, sends control.
[[nodiscard]] ControlFlow control_flow_of(std::string_view instruction);

}  // namespace arch
}  // namespace lockstep
