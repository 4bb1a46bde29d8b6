// The ddt command: reads the options, then hands over to the window or runs the console.

#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "cli/console.h"
#include "cli/offline.h"
#include "cli/standard_streams.h"
#include "client/commands/json_presenter.h"
#include "client/commands/script.h"
#include "client/commands/terminal_text.h"
#include "client/offline/offline_run.h"
#include "common/base/paths.h"

namespace lockstep {
namespace {

void report(const Error& error, bool json) {
  const Writer write = [](OutputStream stream, std::string_view bytes) {
    write_fully(stream == OutputStream::Stdout ? STDOUT_FILENO : STDERR_FILENO, bytes);
  };
  if (json) {
    JsonPresenter(write).fatal(error);
  } else {
    write(OutputStream::Stderr, fatal_error_text(error));
  }
}

int usage_error(const Error& error, bool json) {
  report(error, json);
  return kExitUsage;
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

/// Becomes the window's program. Returns only if it cannot, with the reason.
std::string open_window(char** argv) {
  if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")) return "there is no display";
  std::string window = libexec_path("lockstep-gui");
  argv[0] = window.data();
  execv(argv[0], argv);
  if (errno == ENOENT) return "the window was not built";
  return fmt::format("the window cannot be started ({})", errno_text(errno));
}

int run(const std::vector<std::string>& arguments, char** argv) {
  const auto options = parse_options(arguments);
  if (!options) {
    return usage_error(options.error(), std::ranges::any_of(arguments, [](const auto& word) {
                         return word == "--json" || word == "-json";
                       }));
  }
  if (options->launch_failure) {
    if (options->mode == Options::Mode::Window) open_window(argv);  // It offers another try.
    report(*options->launch_failure, options->json);
    return options->mode == Options::Mode::Offline ? kExitNotStarted : kExitFailure;
  }
  if (options->compatibility && options->compatibility->needs_launcher() &&
      !options->launch.line.empty()) {
    write_fully(STDERR_FILENO, "ddt: running " + printable(shell_line(options->launch)) + "\n");
  }
  std::optional<std::vector<std::string>> script;
  switch (options->mode) {
    case Options::Mode::Help:
      write_fully(STDOUT_FILENO, usage_text());
      return 0;
    case Options::Mode::Version:
      write_fully(STDOUT_FILENO, "ddt (Lockstep) " LOCKSTEP_VERSION "\n");
      return 0;
    case Options::Mode::ListMpis:
      write_fully(STDOUT_FILENO, mpi_list_text());
      return 0;
    case Options::Mode::Window: {
      const std::string reason = open_window(argv);
      if (!options->names_job()) return usage_error(no_program_error(), false);
      write_fully(
          STDERR_FILENO,
          fmt::format("ddt: {}, so this is the prompt. Type help for the commands.\n", reason));
      break;
    }
    case Options::Mode::Script: {
      auto commands = read_script(options->script);
      if (!commands) return usage_error(commands.error(), options->json);
      script = std::move(*commands);
      break;
    }
    case Options::Mode::Offline:
      return run_offline(*options, arguments);
    case Options::Mode::Prompt:
      break;
  }
  return Console(*options, std::move(script)).run();
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  lockstep::fill_closed_standard_streams();
  // A handler and not SIG_IGN, which the job would inherit.
  std::signal(SIGPIPE, [](int) {});
  return lockstep::run({argv + 1, argv + argc}, argv);
}
