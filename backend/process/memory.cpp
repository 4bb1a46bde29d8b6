#include "backend/process/memory.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/uio.h>
#include <utility>

namespace lockstep {

Memory::Memory(pid_t pid)
    : pid_(pid), file_(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDWR | O_CLOEXEC)) {}

bool Memory::read(Address address, std::span<std::byte> into) const {
  if (dump_) return dump_(address, into);
  const iovec local{into.data(), into.size()};
  const iovec remote{reinterpret_cast<void*>(address), into.size()};
  return std::cmp_equal(process_vm_readv(pid_, &local, 1, &remote, 1, 0), into.size());
}

bool Memory::patch(Address address, arch::Instruction instruction) const {
  return pwrite(file_.get(), &instruction, sizeof instruction, static_cast<off_t>(address)) > 0;
}

}  // namespace lockstep
