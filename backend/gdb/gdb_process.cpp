#include "backend/gdb/gdb_process.h"

#include <sys/wait.h>
#include <algorithm>
#include <csignal>
#include <utility>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/io/spawn.h"

namespace lockstep {

GdbProcess::GdbProcess(EventLoop& loop, Reaper& reaper, Handlers handlers)
    : loop_(loop), reaper_(reaper), handlers_(std::move(handlers)) {}

GdbProcess::~GdbProcess() {
  kill();
  reaper_.forget(pid_);
}

Result<> GdbProcess::start(const std::string& path) {
  auto in = Pipe::create();
  auto out = Pipe::create();
  if (!in || !out) return fail(in ? out.error() : in.error());
  SpawnOptions options{
      .command = {path, "-nx", "-q", "-i=mi3"},
      .environment = current_environment(),
      .streams = {in->read.get(), out->write.get(), out->write.get()},
      // A frozen gdb must wake to see that its input has ended.
      .signal_on_parent_death = SIGCONT,
      // A scheduler sends these to all of a job's processes. gdb goes when we do.
      .blocked_signals = {SIGTERM, SIGUSR1, SIGUSR2},
      // Linux shares the cores out by session, so a session each would starve the job.
      .own_session = false};
  // These are meant for the user's program, and can break gdb's own Python. The last one makes
  // gdb write its output a few bytes at a time.
  for (const char* name : {"LD_PRELOAD", "PYTHONHOME", "PYTHONPATH", "PYTHONUNBUFFERED"})
    options.environment.erase(name);
  const auto pid = spawn(options);
  if (!pid) {
    return fail(fmt::format("cannot run {}: {}", path, pid.error().message),
                "Name a gdb that this node has with --gdb=PATH.");
  }
  pid_ = *pid;
  input_.emplace(loop_, std::move(in->write));
  output_.emplace(
      loop_, std::move(out->read), [this](std::string_view bytes) { on_data(bytes); }, [] {});
  reaper_.watch(pid_, [this](int status) { on_reaped(status); });
  return {};
}

void GdbProcess::kill() const {
  if (pid_ != 0) ::kill(pid_, SIGKILL);
}

void GdbProcess::send(std::string command, OnReply on_reply) {
  waiting_.emplace_back(Command{std::move(command), std::move(on_reply)});
  advance();
}

void GdbProcess::begin_exclusive(Callback section) {
  waiting_.emplace_back(std::move(section));
  advance();
}

void GdbProcess::send_exclusive(const std::string& command, OnReply on_reply) {
  log::debug("gdb {} < {}{}", pid_, last_token_ + 1, command);
  if (unwritten_.empty()) {
    loop_.post([this, alive = std::weak_ptr(alive_)] {
      if (!alive.expired()) input_->write(std::exchange(unwritten_, {}));
    });
  }
  unwritten_ += fmt::format("{}{}\n", ++last_token_, command);
  sent_.push_back({last_token_, std::move(on_reply)});
}

void GdbProcess::end_exclusive() {
  exclusive_ = false;
  advance();
}

std::shared_ptr<void> GdbProcess::freeze() {
  if (auto token = frozen_.lock()) return token;
  const auto signal = [this, alive = std::weak_ptr(alive_)](int number) {
    if (!alive.expired() && pid_ != 0) ::kill(pid_, number);
  };
  signal(SIGSTOP);
  std::shared_ptr<void> token(this, [signal](void*) { signal(SIGCONT); });
  frozen_ = token;
  return token;
}

bool GdbProcess::first_time(const std::string& name) {
  if (std::ranges::count(done_once_, name) > 0) return false;
  done_once_.push_back(name);
  return true;
}

void GdbProcess::advance() {
  while (pid_ != 0 && !exclusive_ && !waiting_.empty()) {
    const bool is_section = std::holds_alternative<Callback>(waiting_.front());
    if (is_section && !sent_.empty()) return;
    auto next = std::move(waiting_.front());
    waiting_.pop_front();
    if (auto* command = std::get_if<Command>(&next)) {
      send_exclusive(command->text, std::move(command->on_reply));
    } else {
      exclusive_ = true;
      std::get<Callback>(next)();
    }
  }
}

void GdbProcess::on_data(std::string_view bytes) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    partial_line_ += bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    on_line(partial_line_);
    partial_line_.clear();
  }
  partial_line_ += bytes;
}

void GdbProcess::on_line(std::string_view line) {
  if (line.starts_with("(gdb)")) return;
  log::debug("gdb {} > {}", pid_, line);
  auto record = mi::parse(line);
  if (!record) {
    if (!trim(line).empty()) last_complaint_ = line;
    return;
  }
  using Kind = mi::Record::Kind;
  if (record->kind == Kind::Console) {
    reply_.console += record->body.text;
  } else if (record->kind == Kind::Log) {
    reply_.log += record->body.text;
  } else if (record->kind == Kind::Result && !sent_.empty() &&
             record->token == sent_.front().token) {
    GdbReply reply = std::exchange(reply_, {});
    reply.ok = record->body.name != "error";
    reply.results = std::move(record->body);
    const OnReply on_reply = std::move(sent_.front().on_reply);
    sent_.pop_front();
    if (on_reply) on_reply(reply);
    advance();
  } else {
    // What came before an event describes that event, and is no command's output.
    if (record->kind == Kind::Exec || record->body.name.starts_with("thread-")) reply_ = {};
    handlers_.on_event(*record);
  }
}

void GdbProcess::on_reaped(int status) {
  pid_ = 0;
  output_->drain();
  output_->set_paused(true);
  std::string cause = WIFSIGNALED(status)
                          ? "gdb was ended by " + signal_name(WTERMSIG(status))
                          : fmt::format("gdb exited with status {}", WEXITSTATUS(status));
  if (!last_complaint_.empty()) cause += fmt::format(" ({})", last_complaint_);
  handlers_.on_death(cause);
}

std::string console_command(std::string_view context, std::string_view command) {
  return fmt::format("-interpreter-exec {} console {}", context, mi::quote(command));
}

}  // namespace lockstep
