#include "cli/offline.h"

#include <unistd.h>
#include <csignal>
#include <list>
#include <utility>

#include "cli/standard_streams.h"
#include "client/commands/terminal_text.h"
#include "client/offline/offline_run.h"

namespace lockstep {
namespace {

void say(const std::string& lines) { write_fully(STDERR_FILENO, lines); }

int refuse(const Error& error) {
  say(fatal_error_text(error));
  return kExitNotStarted;
}

}  // namespace

int run_offline(Options options, std::vector<std::string> arguments) {
  // A file size limit is then one more way for a save to fail. SIG_IGN would be inherited.
  if (!is_ignored(SIGXFSZ)) std::signal(SIGXFSZ, [](int) {});
  auto file = ReportFile::create(options.offline.output, OfflineRun::program_name(options));
  if (!file) return refuse(file.error());
  std::optional<OutputRelay> relay;
  if (!options.attach && !options.cores) {
    auto started = OutputRelay::start();
    if (!started) return refuse(started.error());
    relay = std::move(*started);
  }

  EventLoop loop;
  std::optional<int> status;
  OfflineRun run(loop, std::move(options), std::move(*file), std::move(relay),
                 {.say = say, .on_end = [&status](int ended) { status = ended; }});
  std::list<SignalWatch> signals;
  signals.emplace_back(loop, SIGUSR1, [&run] { run.take_snapshot(); });
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR2}) {
    // Under nohup, or in a script's background.
    if (signal != SIGTERM && is_ignored(signal)) continue;
    signals.emplace_back(loop, signal, [&run, signal] { run.terminate(signal); });
  }
  arguments.insert(arguments.begin(), "ddt");
  run.start(shell_line(arguments));
  loop.run_until([&status] { return status.has_value(); });
  return status.value_or(kExitNotStarted);
}

}  // namespace lockstep
