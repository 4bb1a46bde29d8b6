#pragma once

#include <functional>
#include <string>

#include "common/base/paths.h"
#include "tests/e2e/debug_run.h"

namespace lockstep::testing {

/// `ddt --offline` on one job, in its own sandbox, with the report in JSON.
class OfflineJob : public Sandbox {
 public:
  explicit OfflineJob(const Words& arguments, const Environment& extra = {})
      : Sandbox(extra),
        ddt(Words{ddt_path(), "--offline", "-o", folder / "report.json"} + arguments,
            environment()) {}

  /// Waits for ddt's exit, checks that nothing is left, and gives the report.
  Record finish() {
    status = ddt.wait();
    check_nothing_left(*this);
    const Record last = report();
    UNSCOPED_INFO(ddt.errors() << last.json.substr(0, 6000));
    return last;
  }

  /// As it is now. It has no fields before it is first written.
  [[nodiscard]] Record report() const {
    return Record::parse(read_file(folder / "report.json").value_or("{}"));
  }

  /// Waits until the report has an event with this `reason`, and gives the first.
  [[nodiscard]] Record await_event(const std::string& reason) const {
    Record found;
    REQUIRE(eventually([&] {
      for (const auto& event : report().list("events")) {
        if (event["reason"] == reason && found.fields.empty()) found = event;
      }
      return !found.fields.empty();
    }));
    return found;
  }

  /// Waits until `ranks` ranks have printed `word`.
  void await_output(int ranks, const std::string& word) {
    for (int rank = 0; rank < ranks; ++rank) REQUIRE(ddt.read_through(word));
    note_shared_memory();
  }

  TemporaryFolder folder;
  ChildProcess ddt;
  int status = -1;
};

/// The ranks that have `place` on a stack of `event`.
inline std::string ranks_at(const Record& event, const std::string& place) {
  RankSet ranks;
  for (const auto& stack : event.list("stacks")) {
    for (const auto& frame : stack.list("frames")) {
      if (frame["at"] == place) ranks |= RankSet::parse(stack["ranks"]).value();
    }
  }
  return ranks.to_string();
}

/// One variable of an event's `locals` or `values`, folded.
inline std::string values_of(const Record& event, const std::string& name,
                             const std::string& key = "locals") {
  return event.list(key).at(0).fold("value error", name);
}

}  // namespace lockstep::testing
