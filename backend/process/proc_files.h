#pragma once

#include <sys/types.h>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/arch/arch.h"

/// What /proc says about a process. Each answer is empty once the process is gone.
namespace lockstep::proc {

struct Mapping {
  Address start = 0;
  Address end = 0;
  Address file_offset = 0;
  std::uint64_t inode = 0;
  std::string path;  ///< Or a name such as `[vdso]`.
};

/// The executable mappings, in ascending order.
[[nodiscard]] std::vector<Mapping> code_mappings(pid_t pid);

/// The files in /dev/shm that are mapped.
[[nodiscard]] std::vector<std::string> shared_memory_files(pid_t pid);

/// The executable mapping at one address, for a hundredth of the cost of listing them all. Nothing
/// if there is none, and always before Linux 6.11.
[[nodiscard]] std::optional<Mapping> code_mapping_at(pid_t pid, Address address);

/// In order of creation, so the main thread comes first.
[[nodiscard]] std::vector<pid_t> threads(pid_t pid);

[[nodiscard]] std::vector<pid_t> children(pid_t pid);

[[nodiscard]] std::string working_folder(pid_t pid);

/// An entry of the auxiliary vector, such as `AT_BASE`, or 0.
[[nodiscard]] Address auxiliary_value(pid_t pid, Address type);

[[nodiscard]] bool has_signal_handler(pid_t pid, int signal);

[[nodiscard]] bool is_dead(pid_t tid);

/// Stopped by its tracer or by job control.
[[nodiscard]] bool is_stopped(pid_t tid);

/// The process that traces `pid`, or 0.
[[nodiscard]] pid_t tracer(pid_t pid);

/// The stack pointer and program counter of a thread that is blocked or stopped, whoever traces it.
/// Nothing while it runs.
[[nodiscard]] std::optional<arch::Registers> resting_registers(pid_t pid, pid_t tid);

/// The pages of `mapping` that have been written to, and so no longer come from its file.
[[nodiscard]] std::vector<Address> written_pages(pid_t pid, const Mapping& mapping);

}  // namespace lockstep::proc
