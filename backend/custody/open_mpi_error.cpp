#include "backend/custody/open_mpi_error.h"

#include "backend/arch/entry_arguments.h"

namespace lockstep {
namespace {

std::string read_text(const Memory& memory, Address address) {
  constexpr std::size_t kLongest = 256;
  std::string text;
  while (text.size() < kLongest) {
    const char next = memory.read<char>(address + text.size()).value_or(0);
    if (next == 0) break;
    text += next;
  }
  return text;
}

/// `table` is an array object whose layout depends on the build, so each of its words is tried as
/// the pointer to its items. An item is an object header, the code, its class and its text.
std::string look_up(const Memory& memory, Address table, int code) {
  constexpr Address kTableSize = 192;
  constexpr Address kCodeOffset = 16;
  constexpr Address kTextOffset = 24;
  for (Address word = table; word < table + kTableSize; word += sizeof(Address)) {
    const Address items = memory.read<Address>(word).value_or(0);
    const Address item = memory.read<Address>(items + (code * sizeof(Address))).value_or(0);
    if (memory.read<int>(item + kCodeOffset) != code) continue;
    std::string text = read_text(memory, item + kTextOffset);
    if (text.starts_with("MPI_")) return text;
  }
  return {};
}

}  // namespace

std::string open_mpi_error(Debuggee& debuggee, const arch::Registers& registers) {
  // The handler takes the object, a pointer to the error code, and the call's name.
  const Memory& memory = debuggee.memory;
  const auto code = memory.read<int>(registers.get(arch::kEntryArguments[1]).value_or(0));
  const LoadedModule* library = debuggee.space.module_at(registers.pc());
  const auto table =
      library != nullptr ? library->module->symbol("ompi_mpi_errcodes") : std::nullopt;
  if (!code || !table) return {};
  const std::string text = look_up(memory, library->bias + *table, *code);
  const std::string call = read_text(memory, registers.get(arch::kEntryArguments[2]).value_or(0));
  return call.starts_with("MPI_") && !text.empty() ? call + ": " + text : text;
}

}  // namespace lockstep
