#include "backend/mpi/return_watch.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace lockstep::mpi {

ReturnWatch::ReturnWatch(pid_t tid, Address address) {
  perf_event_attr event{};
  event.type = PERF_TYPE_BREAKPOINT;
  event.size = sizeof event;
  event.bp_type = HW_BREAKPOINT_X;
  event.bp_addr = address;
  event.bp_len = sizeof(long);
  event.sample_period = 1;
  event.disabled = 1;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  event_ = UniqueFd(
      static_cast<int>(syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  // It turns itself off after one hit.
  if (ioctl(event_.get(), PERF_EVENT_IOC_REFRESH, 1) != 0) event_.reset();
}

std::optional<bool> ReturnWatch::was_reached() const {
  std::uint64_t hits = 0;
  if (read(event_.get(), &hits, sizeof hits) != sizeof hits) return std::nullopt;
  return hits > 0;
}

}  // namespace lockstep::mpi
