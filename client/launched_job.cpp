#include "client/launched_job.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <cerrno>
#include <csignal>
#include <utility>

#include "common/io/spawn.h"

namespace lockstep {
namespace {

// A launcher removes its temporary files on SIGTERM, which takes Open MPI's over two seconds. It
// can also deadlock on its way out, when ranks die inside MPI_Init.
constexpr std::chrono::seconds kTimeToCleanUp{4};

}  // namespace

LaunchedJob::LaunchedJob(EventLoop& loop, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      child_watch_(loop, SIGCHLD, [this] { reap(); }),
      escalation_(loop),
      nudge_(loop) {}

LaunchedJob::~LaunchedJob() {
  if (pid_ != 0 && !unattended_) kill(pid_, SIGTERM);
}

Result<> LaunchedJob::start(const LaunchSpec& spec, const LaunchPlan& plan, const Ticket& ticket) {
  lone_process_ = plan.launcher_name.empty();
  reports_status_ = plan.reports_status;
  clean_up_after_crash_ = plan.clean_up_after_crash;
  name_ = lone_process_ ? plan.program : plan.launcher_name;
  unattended_ = spec.unattended;
  const auto in = open_input(spec);
  const auto out = capture(OutputStream::Stdout, stdout_);
  const auto err = capture(OutputStream::Stderr, stderr_);
  for (const auto* stream : {&in, &out, &err}) {
    if (!*stream) return fail(stream->error());
  }
  SpawnOptions options{.command = plan.command,
                       .environment = current_environment(),
                       .cwd = spec.cwd,
                       .streams = {in->get(), out->get(), err->get()},
                       .signal_on_parent_death = SIGTERM};
  if (unattended_) {
    options.streams = {in->get(), spec.output[0], spec.output[1]};
    options.signal_on_parent_death = 0;
    // PBS finds a job's processes by their session. But a terminal stops a background reader.
    options.own_session = isatty(STDIN_FILENO) == 1;
  }
  for (const auto& [name, value] : spec.environment) options.environment[name] = value;
  options.environment[Ticket::kVariable] = ticket.encode();
  const auto pid = spawn(options);
  if (!pid) {
    return fail(fmt::format("cannot start {}: {}", name_, pid.error().message),
                "Check that the same line runs without ddt.");
  }
  pid_ = *pid;
  return {};
}

void LaunchedJob::end_after(std::chrono::milliseconds patience) {
  if (pid_ == 0) return;
  escalation_.start(patience, [this] {
    kill(pid_, SIGTERM);
    kill(pid_, SIGCONT);
    // The launcher leads a process group, which holds its local helpers.
    escalation_.start(kTimeToCleanUp, [this] { kill(-pid_, SIGKILL); });
  });
}

void LaunchedJob::hurry() {
  nudge_.start(std::chrono::milliseconds(10), [this] {
    if (pid_ == 0) return;
    kill(pid_, SIGCHLD);
    hurry();
  });
}

Result<PipeWriter*> LaunchedJob::input() {
  if (!input_) {
    return fail("the job reads its input from a file or from ddt's own standard input",
                "To type its input, start ddt with --cli and without --stdin.");
  }
  if (pid_ == 0 || !input_->is_open()) return fail("the job's input is closed");
  return &*input_;
}

Result<UniqueFd> LaunchedJob::open_input(const LaunchSpec& spec) {
  if (spec.input == JobInput::Inherit) return UniqueFd();
  if (spec.input == JobInput::File) {
    UniqueFd file(open(spec.input_file.c_str(), O_RDONLY | O_CLOEXEC));
    if (file) return file;
    return fail(fmt::format("cannot read {}: {}", spec.input_file, errno_text(errno)),
                "Give --stdin a readable file.");
  }
  auto pipe = Pipe::create();
  if (!pipe) return fail(pipe.error());
  input_.emplace(loop_, std::move(pipe->write));
  return std::move(pipe->read);
}

Result<UniqueFd> LaunchedJob::capture(OutputStream stream, std::optional<PipeReader>& reader) {
  if (unattended_) return UniqueFd();
  auto pipe = Pipe::create();
  if (!pipe) return fail(pipe.error());
  reader.emplace(
      loop_, std::move(pipe->read),
      [this, stream](std::string_view text) {
        handlers_.on_output({{}, stream, std::string(text)});
      },
      [] {});
  return std::move(pipe->write);
}

void LaunchedJob::reap() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) != pid_) return;
  if (WIFSIGNALED(status) && clean_up_after_crash_) clean_up_after_crash_(pid_);
  pid_ = 0;
  escalation_.cancel();
  for (auto* reader : {&stdout_, &stderr_}) {
    if (*reader) (*reader)->drain();
  }
  handlers_.on_exit(shell_status(status));
}

}  // namespace lockstep
