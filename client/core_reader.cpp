#include "client/core_reader.h"

#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <utility>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/io/spawn.h"

namespace lockstep {
namespace {

/// A file here need not be executable, since it is only read.
Result<std::string> find_program(const std::string& name) {
  std::error_code error;
  if (name.empty()) return name;
  const auto path =
      std::filesystem::exists(name, error) ? name : find_executable(name).value_or("");
  const auto real = std::filesystem::canonical(path, error);
  if (!error) return real.string();
  return fail(fmt::format("cannot find the program {}", name),
              "Name the executable that dumped the cores, after them.");
}

}  // namespace

CoreReader::CoreReader(EventLoop& loop, std::function<void(Error)> on_failure)
    : loop_(loop), on_failure_(std::move(on_failure)) {}

CoreReader::~CoreReader() {
  if (pid_ != 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

Result<> CoreReader::start(const CoreSpec& spec, const Ticket& ticket) {
  const auto program = find_program(spec.program);
  if (!program) return fail(program.error());
  auto in = Pipe::create();
  auto out = Pipe::create();
  if (!in || !out) return fail(in ? out.error() : in.error());
  SpawnOptions options{.command = {libexec_path("lockstep-daemon"), "--cores", *program},
                       .environment = current_environment(),
                       .streams = {in->read.get(), out->write.get(), out->write.get()}};
  options.command.insert(options.command.end(), spec.paths.begin(), spec.paths.end());
  const auto pid = spawn(options);
  if (!pid) {
    return fail(fmt::format("cannot run {}: {}", options.command.front(), pid.error().message));
  }
  pid_ = *pid;
  // An empty pipe takes this much without blocking.
  PipeWriter(loop_, std::move(in->write)).write(ticket.encode() + '\n');
  output_.emplace(
      loop_, std::move(out->read), [this](std::string_view text) { messages_ += text; },
      [this] { on_end(); });
  return {};
}

void CoreReader::close(Callback closed) {
  if (pid_ == 0) return closed();
  closed_ = std::move(closed);
  // It has left the tree, or never joined it and so has no gdb.
  kill(pid_, SIGKILL);
}

void CoreReader::on_end() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  if (closed_) return std::exchange(closed_, nullptr)();
  if (trim(messages_).empty()) {
    return on_failure_({fmt::format("the daemon that reads the cores ended with status {}",
                                    shell_status(status))});
  }
  // The last line is the remedy, and may be empty.
  const auto remedy = messages_.rfind('\n', messages_.size() - 2);
  on_failure_({std::string(trim(messages_.substr(0, remedy))),
               remedy == std::string::npos ? "" : std::string(trim(messages_.substr(remedy)))});
}

}  // namespace lockstep
