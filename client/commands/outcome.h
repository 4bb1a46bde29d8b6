#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "client/breakpoint.h"
#include "client/hangs/diagnosis.h"
#include "client/source_files.h"
#include "common/base/result.h"
#include "common/model/answer.h"
#include "common/model/request.h"

/// What commands yield. These hold facts and no layout: a `Presenter` gives them a form.
namespace lockstep {

/// Stands for the values beyond the number that one answer lists.
struct ValueSummary {
  RankSet ranks;
  std::size_t distinct = 0;
  std::string min;  ///< By number when all are numbers, and otherwise by text.
  std::string max;
};

struct Values {
  Evaluate question;
  Merged<Answer> answers;
  std::optional<ValueSummary> rest;
  int display = 0;  ///< The display's number, or 0 for a single question.
};

struct Displays {
  std::vector<Values> values;
};

struct Stops {
  Merged<RankState> states;
  Merged<std::string> returned;  ///< What functions returned, after `finish`.
};

/// Where ranks stand when a command has finished with them.
struct RunResult {
  Stops stops;
  Merged<Answer> refusals;  ///< Ranks that rejected the command. They are not in `stops`.
  RankSet announced;        ///< Their state went out as an event while the command ran.
  Displays displays;
  bool wait_ran_out = false;
  std::string hint;  ///< Why ranks seem to be running still.
};

struct Stacks {
  Merged<Answer> answers;
  bool library_frames = false;  ///< The user asked to see inside MPI and the run-time libraries.
};

struct SelectedFrames {
  Merged<Answer> answers;
};

struct Locals {
  Reply reply;
};

struct Queues {
  Merged<Answer> answers;
};

struct Listing {
  std::shared_ptr<const SourceText> source;
  int first = 1;  ///< Both lie within the file.
  int last = 1;
  std::map<int, RankSet> ranks_at;  ///< By line.
  std::vector<int> breakpoint_lines;
};

struct Breakpoints {
  std::vector<Breakpoint> list;
};

struct NewBreakpoint {
  Breakpoint breakpoint;
  RankSet missed;  ///< Ranks in focus that did not take it.
};

struct Focus {
  RankSet ranks;
};

struct Groups {
  std::map<std::string, RankSet> by_name;
};

/// Our own words, such as help.
struct Message {
  std::string text;
};

using Body =
    std::variant<std::monostate, RunResult, Values, Displays, Stacks, SelectedFrames, Locals,
                 Queues, Diagnosis, Listing, Breakpoints, NewBreakpoint, Focus, Groups, Message>;

/// The one answer to a command. A failed command may still have a body, with each rank's error.
struct Outcome {
  Body body;
  std::optional<Error> error;
  std::string command;  ///< As typed.
  double elapsed_ms = 0;
};

[[nodiscard]] Outcome failed(std::string message, std::string remedy = {});
[[nodiscard]] Outcome failed(Error error);

/// Nothing when at least one rank carried the request out; otherwise why none did.
[[nodiscard]] std::optional<Error> overall_error(const Merged<Answer>& answers);

/// Whether a rank's error says that an expression has a name that is not in scope.
[[nodiscard]] bool names_unknown_symbol(std::string_view message);

/// Moves the values after the first `limit` into `values.rest`. Errors are always kept.
void summarise(Values& values, std::size_t limit);

}  // namespace lockstep
