#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/breakpoint.h"
#include "client/hangs/diagnosis.h"
#include "client/report/comparison.h"
#include "client/trace_log.h"

/// What an unattended run found. These hold facts and no layout, and each part has a bounded size.
namespace lockstep {

/// One function's variables, over the ranks that have it on their stacks.
struct FrameLocals {
  Frame frame;  ///< With the line of the first of them.
  RankSet ranks;
  std::vector<Comparison> variables;
  std::size_t left_out = 0;
};

/// Ranks that an event is about, and that had the same thing happen in the same place.
struct Subject {
  RankSet ranks;
  RankState state;
  Stack stack;  ///< Of the first of them. It has no frames if it could not be read.
};

struct ReportEvent {
  enum class Kind : std::uint8_t {
    Failure,
    Breakpoint,
    Periodic,     ///< This and the rest are snapshots.
    Requested,    ///< By SIGUSR1, or by opening cores of which none has crashed.
    Termination,  ///< A signal is ending the job.
    Straggler,
    Hang,
  };
  Kind kind = Kind::Periodic;
  double seconds = 0;  ///< Since the run began.
  std::string title;
  std::vector<Subject> subjects;     ///< The first to be heard of comes first.
  std::string message;               ///< What MPI or a run-time library printed about a failure.
  RankSet ranks;                     ///< All that were looked at.
  std::vector<Entry<Stack>> stacks;  ///< A rank has one for each of its threads that is shown.
  Merged<std::string> unseen;        ///< Why ranks have none.
  std::vector<FrameLocals> locals;
  std::vector<Comparison> values;  ///< Of `--evaluate`.
  std::optional<Diagnosis> diagnosis;
  std::vector<std::string> notes;  ///< Sentences on what is missing.
};

struct Report {
  enum class Outcome : std::uint8_t { Ok, Failed, Crash, Hang, Interrupted };

  /// What is true if the file is never written again.
  Outcome outcome = Outcome::Interrupted;
  bool finished = false;
  std::string summary;  ///< One sentence on what went wrong.
  std::string program;
  std::string command;
  std::string host;
  std::string started;  ///< ISO 8601, with the time zone.
  double seconds = 0;
  Rank size = 0;
  std::optional<int> exit_status;
  std::list<ReportEvent> events;  ///< In order of time.
  std::vector<Breakpoint> breakpoints;
  TraceLog traces;
  std::string last_output;         ///< The job's last lines of error output, unless it ended well.
  std::vector<std::string> notes;  ///< Sentences: warnings, and what was left out.

  /// The event that explains the outcome, or null.
  [[nodiscard]] const ReportEvent* main_event() const;
  /// Adds a note unless it is there already, or there are too many.
  void note(std::string sentence);
};

/// The names that users see and parse, such as `crash`.
[[nodiscard]] std::string_view to_string(Report::Outcome outcome);

/// `0.4 s`, `3 min 20 s` or `5 h 2 min`.
[[nodiscard]] std::string describe_duration(double seconds);

/// With a capital letter and a full stop.
[[nodiscard]] std::string as_sentence(std::string clause);

}  // namespace lockstep
