#include "backend/process/thread_usage.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <sstream>

#include "backend/arch/arch.h"
#include "common/base/paths.h"

namespace lockstep::proc {
namespace {

using Wait = ThreadUsage::Wait;

Wait wait_in(long call, Address fourth_argument) {
  const auto is_among = [call](std::initializer_list<long> calls) {
    return std::ranges::count(calls, call) > 0;
  };
  if (call == SYS_futex) return fourth_argument == 0 ? Wait::Lock : Wait::Time;
  if (is_among({SYS_flock, SYS_fcntl, SYS_semop})) return Wait::Lock;
  if (is_among({SYS_wait4, SYS_waitid})) return Wait::Child;
  if (is_among({SYS_process_vm_readv, SYS_process_vm_writev})) return Wait::Copying;
  if (is_among({SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_rt_sigsuspend,
                SYS_rt_sigtimedwait, SYS_semtimedop}) ||
      arch::is_old_sleeping_call(call)) {
    return Wait::Time;
  }
  const bool is_quick = is_among({SYS_sched_yield, SYS_clock_gettime, SYS_getpid, SYS_mmap,
                                  SYS_munmap, SYS_brk, SYS_madvise, SYS_mprotect, SYS_getrusage});
  return call < 0 || is_quick ? Wait::None : Wait::Io;
}

}  // namespace

ThreadUsage thread_usage(pid_t pid, pid_t tid) {
  const auto open = [&](std::string_view name) {
    return std::istringstream(
        read_file(fmt::format("/proc/{}/task/{}/{}", pid, tid, name)).value_or(""));
  };
  ThreadUsage usage;
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  open("schedstat") >> running >> waiting >> usage.turns;
  usage.running = std::chrono::nanoseconds(running);
  usage.waiting_for_core = std::chrono::nanoseconds(waiting);

  std::string label;
  std::uint64_t written = 0;
  open("io") >> label >> usage.io_bytes >> label >> written;
  usage.io_bytes += written;

  long call = -1;
  Address argument = 0;
  auto line = open("syscall");
  usage.in_system_call = line >> call && call >= 0;
  line >> std::hex >> argument >> argument >> argument >> argument;
  if (usage.in_system_call) usage.wait = wait_in(call, argument);
  return usage;
}

}  // namespace lockstep::proc
