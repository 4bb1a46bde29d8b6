#pragma once

#include <sys/types.h>
#include <functional>
#include <optional>
#include <string>

#include "client/launch_spec.h"
#include "common/io/pipe.h"
#include "common/model/events.h"
#include "common/model/ticket.h"
#include "launchers/launcher.h"

namespace lockstep {

/// The launcher's process, or the lone program's: its input, its own output and its exit.
/// If this object or its thread goes away first, the process is sent SIGTERM, unless it is
/// unattended.
class LaunchedJob {
 public:
  struct Handlers {
    std::function<void(const Output&)> on_output;
    std::function<void(int status)> on_exit;  ///< After the last output.
  };

  LaunchedJob(EventLoop& loop, Handlers handlers);
  ~LaunchedJob();
  LaunchedJob(const LaunchedJob&) = delete;
  LaunchedJob& operator=(const LaunchedJob&) = delete;

  [[nodiscard]] Result<> start(const LaunchSpec& spec, const LaunchPlan& plan,
                               const Ticket& ticket);
  /// Sends SIGTERM unless the process exits within `patience`, and SIGKILL if that is not enough.
  void end_after(std::chrono::milliseconds patience);
  /// For when every rank is dead. Open MPI's launcher still gives them two seconds to end, but any
  /// signal cuts that short.
  void hurry();
  [[nodiscard]] Result<PipeWriter*> input();
  /// 0 once it has exited.
  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool is_lone_process() const { return lone_process_; }
  [[nodiscard]] bool is_unattended() const { return unattended_; }
  [[nodiscard]] bool reports_status() const { return reports_status_; }
  /// The launcher's name, or the lone program's.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[nodiscard]] Result<UniqueFd> open_input(const LaunchSpec& spec);
  [[nodiscard]] Result<UniqueFd> capture(OutputStream stream, std::optional<PipeReader>& reader);
  void reap();

  EventLoop& loop_;
  Handlers handlers_;
  std::string name_;
  std::function<void(pid_t)> clean_up_after_crash_;
  bool reports_status_ = true;
  bool lone_process_ = false;
  bool unattended_ = false;
  pid_t pid_ = 0;  // 0 once reaped, so that a reused pid is never signalled.
  std::optional<PipeWriter> input_;
  std::optional<PipeReader> stdout_;
  std::optional<PipeReader> stderr_;
  SignalWatch child_watch_;
  Timer escalation_;
  Timer nudge_;
};

}  // namespace lockstep
