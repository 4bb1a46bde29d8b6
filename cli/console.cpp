#include "cli/console.h"

#include <unistd.h>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "cli/standard_streams.h"
#include "cli/stream_lines.h"
#include "client/commands/invocation.h"
#include "client/commands/json_presenter.h"
#include "client/commands/script.h"
#include "client/commands/text_presenter.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;

/// Where nobody can press Ctrl-C, a hung job must not hang ddt.
constexpr auto kUnattendedWait = 30s;
/// An impatient second Ctrl-C must not cost the job when the first was about to work.
constexpr auto kLastChance = 2s;

/// Where a prompt can be drawn without getting into JSON or a redirected transcript, or null.
std::FILE* prompt_screen(bool json) {
  if (isatty(STDIN_FILENO) != 1) return nullptr;
  if (!json && isatty(STDOUT_FILENO) == 1) return stdout;
  return isatty(STDERR_FILENO) == 1 ? stderr : nullptr;
}

}  // namespace

Console::Console(Options options, std::optional<std::vector<std::string>> script)
    : options_(std::move(options)),
      script_(std::move(script)),
      sources_(options_.source_dirs),
      presenter_(make_presenter()),
      interpreter_(
          loop_, *presenter_, sources_,
          script_ || isatty(STDIN_FILENO) != 1 ? WaitLimit(kUnattendedWait) : std::nullopt),
      give_up_(loop_) {
  interpreter_.preset(options_.breakpoints);
  JobInput& input = options_.launch.input;
  if (input != JobInput::File) {
    input = script_ && !uses_input(*script_) ? JobInput::Inherit : JobInput::Typed;
  }
}

std::unique_ptr<Presenter> Console::make_presenter() {
  Writer writer = [this](OutputStream stream, std::string_view bytes) { write(stream, bytes); };
  if (options_.json) return std::make_unique<JsonPresenter>(std::move(writer));
  const char* no_colour = std::getenv("NO_COLOR");
  const bool redrawable = is_capable_terminal(STDERR_FILENO);
  const TextStyle style{.colour = redrawable && is_capable_terminal(STDOUT_FILENO) &&
                                  (no_colour == nullptr || *no_colour == '\0'),
                        .progress = redrawable,
                        .typed = !script_ && isatty(STDIN_FILENO) == 1};
  return std::make_unique<TextPresenter>(std::move(writer), sources_, style);
}

void Console::write(OutputStream stream, std::string_view bytes) {
  if (editor_) editor_->make_room();
  if (stream == OutputStream::Stderr) {
    write_fully(STDERR_FILENO, bytes);
  } else if (!write_fully(STDOUT_FILENO, bytes)) {
    leaving_ = true;
  }
}

void Console::watch_signals() {
  signals_.push_back(std::make_unique<SignalWatch>(loop_, SIGINT, [this] { on_interrupt(); }));
  for (const int signal : {SIGTERM, SIGHUP, SIGQUIT}) {
    if (signal == SIGHUP && is_ignored(signal)) continue;  // Under nohup.
    signals_.push_back(std::make_unique<SignalWatch>(loop_, signal, [this] { leaving_ = true; }));
  }
}

void Console::on_interrupt() {
  if (leaving_) return;
  // The terminal has echoed ^C, except while a line is being edited.
  if (busy_ && isatty(STDERR_FILENO) == 1) write_fully(STDERR_FILENO, "\r    \r");
  if (!ready_ || script_) {
    leaving_ = true;
    return;
  }
  if (!busy_ && editor_ && editor_->discard_line()) return;
  if (busy_ && ++interrupts_ == 2) give_up_.start(kLastChance, [this] { leaving_ = true; });
  interpreter_.interrupt();
}

int Console::run() {
  watch_signals();
  bool ok = start_job();
  if (ok && script_) {
    const RankSet missed = interpreter_.missed();
    ok = run_script() && missed.empty();
    if (!missed.empty()) {
      presenter_->fatal(
          {fmt::format("the script ran without {}, which could not be reached", missed.describe()),
           "See the warnings above, or leave them out with --subset."});
    }
  } else if (ok) {
    run_prompt();
  }
  leaving_ = true;
  bool closed = false;
  interpreter_.close([&] { closed = true; });
  loop_.run_until([&] { return closed; });
  presenter_->finish_line();
  return ok ? 0 : kExitFailure;
}

bool Console::start_job() {
  busy_ = true;
  const auto done = [this](bool ok) {
    busy_ = false;
    ready_ = ok;
  };
  const char* interruption = "interrupted while the job was starting";
  if (options_.cores) {
    presenter_->begin("Opening the cores");
    interruption = "interrupted while opening the cores";
    interpreter_.open_cores(*options_.cores, done);
  } else if (options_.attach) {
    presenter_->begin("Attaching");
    interruption = "interrupted while attaching; the job runs on";
    interpreter_.attach(*options_.attach, done);
  } else {
    presenter_->begin("Starting the job");
    interpreter_.launch(options_.launch, done);
  }
  loop_.run_until([this] { return !busy_ || leaving_; });
  if (busy_) presenter_->fatal({interruption});
  return ready_;
}

bool Console::run_script() {
  bool all_succeeded = true;
  for (const auto& line : *script_) {
    if (leaving_) return false;
    if (finished()) break;
    presenter_->echo(interpreter_.prompt(), line);
    all_succeeded = execute(line) && all_succeeded;
  }
  return all_succeeded;
}

void Console::run_prompt() {
  if (auto* screen = prompt_screen(options_.json)) {
    LineEditor::Hooks hooks{
        .before_drawing = [this] { presenter_->finish_line(); },
        .complete =
            [this](const std::string& line, const std::function<void(Completions)>& done) {
              complete(interpreter_.session(), line, done);
            }};
    editor_ = std::make_unique<LineEditor>(loop_, screen, std::move(hooks));
  }
  StreamLines stream(loop_);
  LineSource& source = editor_ ? static_cast<LineSource&>(*editor_) : stream;
  while (!finished()) {
    const auto line = source.read(interpreter_.prompt(), [this] { return leaving_; });
    if (!line) break;
    if (!is_command(*line)) continue;
    if (!editor_) presenter_->echo(interpreter_.prompt(), *line);
    execute(*line);
  }
}

bool Console::execute(const std::string& line) {
  busy_ = true;
  succeeded_ = false;
  interrupts_ = 0;
  interpreter_.execute(line, [this](bool ok) {
    busy_ = false;
    succeeded_ = ok;
    give_up_.cancel();
  });
  loop_.run_until([this] { return !busy_ || leaving_; });
  return succeeded_;
}

}  // namespace lockstep
