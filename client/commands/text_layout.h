#pragma once

#include <set>
#include <string>

#include "client/commands/outcome.h"
#include "client/commands/terminal_text.h"

namespace lockstep {

/// Lays out results as whole lines of text that is safe for a terminal.
class TextLayout {
 public:
  TextLayout(SourceFiles& sources, Palette palette) : sources_(sources), palette_(palette) {}

  [[nodiscard]] std::string operator()(const Stops& stops);
  [[nodiscard]] std::string operator()(const RunResult& run);
  [[nodiscard]] std::string operator()(const SelectedFrames& frames);
  [[nodiscard]] std::string operator()(const Values& values) const;
  [[nodiscard]] std::string operator()(const Displays& displays) const;
  [[nodiscard]] std::string operator()(const Stacks& stacks) const;
  [[nodiscard]] std::string operator()(const Locals& locals) const;
  [[nodiscard]] std::string operator()(const Queues& queues) const;
  [[nodiscard]] std::string operator()(const Diagnosis& diagnosis) const;
  [[nodiscard]] std::string operator()(const Listing& listing) const;
  [[nodiscard]] std::string operator()(const Breakpoints& breakpoints) const;
  [[nodiscard]] std::string operator()(const NewBreakpoint& added) const;
  [[nodiscard]] std::string operator()(const Focus& focus) const;
  [[nodiscard]] std::string operator()(const Groups& groups) const;
  [[nodiscard]] std::string operator()(const Message& message) const;
  [[nodiscard]] std::string operator()(std::monostate /*nothing*/) const { return {}; }

 private:
  [[nodiscard]] std::string source_line(const Frame& frame);
  [[nodiscard]] std::string tag(const RankSet& ranks) const;
  /// One row for each value or error, with the values in a column. `heading` starts the first row.
  [[nodiscard]] std::string rows(const Merged<Answer>& answers,
                                 const std::string& heading = {}) const;

  SourceFiles& sources_;
  Palette palette_;
  std::set<std::string> missing_files_;  ///< Each is mentioned once.
};

}  // namespace lockstep
