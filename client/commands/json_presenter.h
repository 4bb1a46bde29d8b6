#pragma once

#include <utility>

#include "client/commands/presenter.h"

namespace lockstep {

/// Writes JSON Lines on standard output. Bytes that are not UTF-8 become U+FFFD.
class JsonPresenter final : public Presenter {
 public:
  explicit JsonPresenter(Writer write) : write_(std::move(write)) {}

  void ready(Rank size, const Merged<RankState>& states) override;
  /// Also writes the error as text on standard error.
  void fatal(const Error& error) override;
  void answer(const Outcome& outcome) override;
  void output(const Output& output) override;
  void stopped(const Stops& stops) override;
  void traced(const Breakpoint& tracepoint, const TraceLog& hits) override;
  void displayed(const Displays& displays) override;
  void warning(const RankSet& ranks, const Notice& notice) override;
  void hint(const std::string& text) override;
  void job_ended(int status) override;

 private:
  Writer write_;
};

}  // namespace lockstep
