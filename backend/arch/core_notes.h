#pragma once

#include <elf.h>
#include <sys/procfs.h>

#include "backend/arch/arch.h"

namespace lockstep::arch {

inline constexpr unsigned kElfMachine = EM_X86_64;

/// A thread's registers, from its note in a core file.
[[nodiscard]] Registers registers_in(const elf_prstatus& status);

}  // namespace lockstep::arch
