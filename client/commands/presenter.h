#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/commands/outcome.h"
#include "client/trace_log.h"
#include "common/model/events.h"

namespace lockstep {

/// Takes a presenter's bytes for one of our own standard streams.
using Writer = std::function<void(OutputStream, std::string_view)>;

/// Gives a form to everything that the interpreter has to say, in the order of the calls.
class Presenter {
 public:
  virtual ~Presenter() = default;

  /// What `progress` is about, such as `Attaching`.
  virtual void begin(const std::string& /*activity*/) {}
  virtual void progress(Rank /*size*/, Rank /*started*/, Rank /*arrived*/) {}
  virtual void ready(Rank size, const Merged<RankState>& states) = 0;
  /// An error that belongs to no command, and that ends the run.
  virtual void fatal(const Error& error) = 0;

  /// A command that the user did not just type, as from a script, is about to run.
  virtual void echo(const std::string& /*prompt*/, const std::string& /*command*/) {}
  virtual void answer(const Outcome& outcome) = 0;

  virtual void output(const Output& output) = 0;
  /// Ranks have stopped, exited or been lost.
  virtual void stopped(const Stops& stops) = 0;
  /// The tracepoint's rows in `hits`, which are those since the last call.
  virtual void traced(const Breakpoint& tracepoint, const TraceLog& hits) = 0;
  /// Displays, for ranks that stopped while no command waited.
  virtual void displayed(const Displays& displays) = 0;
  /// `ranks` is empty when the warning is about the whole job.
  virtual void warning(const RankSet& ranks, const Notice& notice) = 0;
  virtual void hint(const std::string& text) = 0;
  virtual void job_ended(int status) = 0;

  /// Ends any unfinished line, so that something else can be written.
  virtual void finish_line() {}
};

}  // namespace lockstep
