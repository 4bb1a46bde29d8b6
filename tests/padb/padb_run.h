#pragma once

#include <catch2/catch.hpp>

#include <list>
#include <string>

#include "tests/support/programs.h"
#include "tests/support/record.h"
#include "tests/support/sandbox.h"

namespace lockstep::testing {

using Catch::Contains;

struct PadbResult {
  int status = 0;
  std::string output;
  std::string errors;
};

/// A machine as padb sees it in one test: a PATH with gdb, the compiler and stand-ins, so that no
/// real scheduler or ssh can be reached, and the jobs that the test has started.
class PadbSite : public Sandbox {
 public:
  PadbSite();

  /// Returns once `ranks` ranks have printed `word`, with the command's pid.
  std::string start(const Words& command, int ranks, const std::string& word = "stuck",
                    const Environment& extra = {});
  /// The job that was started last.
  [[nodiscard]] ChildProcess& last_job() { return jobs_.back(); }

  [[nodiscard]] Words command(const Words& arguments) const;
  [[nodiscard]] Environment padb_environment(const Environment& extra = {}) const;
  /// Checks that padb leaves no daemon or gdb behind.
  PadbResult run(const Words& arguments,
                 const Environment& extra = {}) const;  // NOLINT(*-nodiscard)
  /// The output of a run that must succeed without a word of complaint.
  [[nodiscard]] std::string output(const Words& arguments, const Environment& extra = {}) const;
  /// Ranks announce themselves just before they block, so this asks again until they have.
  [[nodiscard]] std::string settled(const Words& arguments, const std::string& expected) const;
  [[nodiscard]] bool tools_are_gone() const;

  /// On padb's PATH. It is also the stand-ins' state.
  [[nodiscard]] const TemporaryFolder& folder() const { return folder_; }
  /// Puts a folder of `stand-ins/` on the PATH.
  void install(const std::string& stand_ins);

 private:
  TemporaryFolder folder_;
  std::string path_;
  std::list<ChildProcess> jobs_;
};

/// `function() at file:line`, for the line of `file` that has `marker`.
[[nodiscard]] std::string frame_at(const std::string& function, const std::string& file,
                                   const std::string& marker);

}  // namespace lockstep::testing
