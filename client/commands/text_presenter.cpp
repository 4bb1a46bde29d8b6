#include "client/commands/text_presenter.h"

#include <utility>

#include "client/commands/trace_text.h"
#include "common/base/overloaded.h"

namespace lockstep {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

/// A failed command's rows say more than its error only where ranks were rejected differently.
bool rows_add_to_error(const Body& body) {
  const auto differ = [](const Merged<Answer>& answers) {
    return answers.size() > 1 && !answers
                                      .ranks_where([](const Answer& answer) {
                                        const auto* failure = std::get_if<Failure>(&answer);
                                        return failure != nullptr &&
                                               failure->kind == Failure::Kind::Rejected;
                                      })
                                      .empty();
  };
  return std::visit(Overloaded{[&](const Values& values) { return differ(values.answers); },
                               [&](const SelectedFrames& frames) { return differ(frames.answers); },
                               [&](const Stacks& stacks) { return differ(stacks.answers); },
                               [&](const Locals& locals) { return differ(locals.reply.answers); },
                               [&](const RunResult& run) { return differ(run.refusals); },
                               [](const auto&) { return false; }},
                    body);
}

}  // namespace

TextPresenter::TextPresenter(Writer write, SourceFiles& sources, TextStyle style)
    : write_(std::move(write)), style_(style), palette_{style.colour}, layout_(sources, palette_) {}

void TextPresenter::finish_line() {
  if (std::exchange(progress_shown_, false)) write_(OutputStream::Stderr, kEraseLine);
  if (open_line_) write_(open_line_->stream, "\n");
  open_line_.reset();
}

void TextPresenter::say(const std::string& lines, OutputStream stream) {
  if (lines.empty()) return;
  finish_line();
  write_(stream, lines);
}

void TextPresenter::begin(const std::string& activity) {
  activity_ = activity;
  progress(0, 0, 0);
}

void TextPresenter::progress(Rank size, Rank started, Rank arrived) {
  size_ = size;
  if (!style_.progress) return;
  say(size == 0
          ? activity_ + "..."
          : fmt::format("{}: {} of {} ranks found, {} stopped", activity_, started, size, arrived),
      OutputStream::Stderr);
  progress_shown_ = true;
}

void TextPresenter::ready(Rank size, const Merged<RankState>& states) {
  size_ = size;
  say(layout_(Stops{states}));
}

void TextPresenter::fatal(const Error& error) {
  say(fatal_error_text(error), OutputStream::Stderr);
}

void TextPresenter::echo(const std::string& prompt, const std::string& command) {
  say(prompt + printable(command) + "\n");
}

void TextPresenter::answer(const Outcome& outcome) {
  if (!outcome.error || rows_add_to_error(outcome.body)) {
    say(std::visit(layout_, outcome.body));
  } else {
    say(fmt::format("{} {}\n", palette_.alarm("error:"), hanging(outcome.error->text(), "       ")),
        OutputStream::Stderr);
  }
  if (const auto* run = std::get_if<RunResult>(&outcome.body);
      run != nullptr && run->wait_ran_out) {
    if (!run->hint.empty()) say_hint(run->hint, "");
    say(palette_.faint("The wait ran out. Use pause to stop the ranks, or wait to go on waiting.") +
        "\n");
  }
  hint_given_.clear();
}

void TextPresenter::output(const Output& output) {
  const bool continues =
      open_line_ && open_line_->ranks == output.ranks && open_line_->stream == output.stream;
  if (!continues) finish_line();
  const std::string label = output.ranks.empty() || size_ == 1
                                ? ""
                                : palette_.faint(output.ranks.to_string() + "|") + " ";

  // A carriage return would overwrite the label, so it ends the line.
  std::string text;
  bool open = continues;
  for (std::string_view rest = output.text; !rest.empty();) {
    const auto line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    if (rest.starts_with("\r\n")) rest.remove_prefix(1);
    if (open || !line.empty() || !rest.starts_with('\r')) {
      text += (open ? "" : label) + printable(line) + (rest.empty() ? "" : "\n");
    }
    open = rest.empty();
    if (!open) rest.remove_prefix(1);
  }
  write_(output.stream, text);
  open_line_ = open ? std::optional(Output{output.ranks, output.stream}) : std::nullopt;
}

void TextPresenter::stopped(const Stops& stops) { say(layout_(stops)); }

void TextPresenter::traced(const Breakpoint& tracepoint, const TraceLog& hits) {
  say(trace_text(tracepoint, hits, fmt::format("trace {}, ", tracepoint.id), palette_));
}

void TextPresenter::displayed(const Displays& displays) { say(layout_(displays)); }

void TextPresenter::warning(const RankSet& ranks, const Notice& notice) {
  const bool whole_job = ranks.empty() || ranks.size() == size_;
  say(fmt::format("{} {}{}\n", palette_.caution("warning:"),
                  whole_job ? "" : ranks.describe() + ": ",
                  hanging(Error{notice.text, notice.remedy}.text(), "         ")),
      OutputStream::Stderr);
}

void TextPresenter::hint(const std::string& text) {
  say_hint(text, style_.typed ? " Ctrl-C pauses." : "");
}

void TextPresenter::say_hint(const std::string& text, std::string_view advice) {
  if (std::exchange(hint_given_, text) == text) return;
  say(palette_.caution(printable(text).append(advice)) + "\n");
}

void TextPresenter::job_ended(int status) {
  say(fmt::format("The job has ended with exit status {}.\n", status));
}

}  // namespace lockstep
