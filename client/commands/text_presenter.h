#pragma once

#include <optional>
#include <string>

#include "client/commands/presenter.h"
#include "client/commands/text_layout.h"

namespace lockstep {

struct TextStyle {
  bool colour = false;
  bool progress = false;  ///< Standard error is a terminal on which a line can be redrawn.
  bool typed = false;     ///< Someone is at the keyboard.
};

/// Writes for people. Errors, warnings and the job's own standard error go to standard error.
class TextPresenter final : public Presenter {
 public:
  TextPresenter(Writer write, SourceFiles& sources, TextStyle style);

  void begin(const std::string& activity) override;
  void progress(Rank size, Rank started, Rank arrived) override;
  void ready(Rank size, const Merged<RankState>& states) override;
  void fatal(const Error& error) override;
  void echo(const std::string& prompt, const std::string& command) override;
  void answer(const Outcome& outcome) override;
  void output(const Output& output) override;
  void stopped(const Stops& stops) override;
  void traced(const Breakpoint& tracepoint, const TraceLog& hits) override;
  void displayed(const Displays& displays) override;
  void warning(const RankSet& ranks, const Notice& notice) override;
  void hint(const std::string& text) override;
  void job_ended(int status) override;
  void finish_line() override;

 private:
  void say(const std::string& lines, OutputStream stream = OutputStream::Stdout);
  void say_hint(const std::string& text, std::string_view advice);

  Writer write_;
  TextStyle style_;
  Palette palette_;
  TextLayout layout_;
  std::string activity_;
  Rank size_ = 0;
  bool progress_shown_ = false;
  std::optional<Output> open_line_;  ///< Whose output the last line is, while it has no end.
  std::string hint_given_;           ///< During this command.
};

}  // namespace lockstep
