#pragma once

#include <list>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/gdb/run_control.h"

namespace lockstep {

/// Starts a gdb with the settings that all of ours have.
[[nodiscard]] Result<> start_tuned(GdbProcess& gdb, const std::string& path);

/// A stopped rank on its way from custody to gdb.
struct Handover {
  std::shared_ptr<Debuggee> debuggee;
  std::vector<pid_t> mpi_helpers;
  /// Leaves the rank in a job-control stop, untraced. It is called when gdb is ready to attach, and
  /// is false if the rank has ended meanwhile.
  std::function<bool()> release;
};

/// One gdb with the ranks that it holds, in non-stop mode. It routes gdb's events to them.
///
/// A rank keeps the job-control stop in which it was handed over: a tracer can run its threads
/// regardless, and the kernel stops them again the moment that the tracer is gone. So when gdb
/// dies, no rank runs into the breakpoints that it leaves behind.
class Engine {
 public:
  /// One rank in this gdb. It lives as long as the engine, but is of no use after its listener has
  /// heard of an exit or of gdb's death, or after a detach or a failed attach.
  struct Seat {
    Seat(Engine& owner, std::shared_ptr<Debuggee> debuggee, InferiorListener& rank);

    Engine& engine;
    InferiorListener& listener;
    Inferior inferior;
    RunControl run;
    bool watches_ending = false;
    bool detaching = false;
  };

  /// `on_death` comes before the ranks hear of it, and must not destroy the engine at once.
  Engine(EventLoop& loop, Reaper& reaper, Clock::time_point& last_heard, Callback on_death);

  [[nodiscard]] Result<> start(const std::string& gdb_path);
  void kill() { gdb_.kill(); }

  /// After a failure, the rank is still in its job-control stop.
  Seat& attach(Handover handover, InferiorListener& listener, Then attached);
  /// The rank must be stopped, and is left in its job-control stop.
  void detach(Seat& seat, Then detached);

  /// For a rank that is gone, whether or not gdb has said so.
  void forget(Seat& seat);

  [[nodiscard]] BreakpointSet& breakpoints() { return breakpoints_; }

 private:
  struct Attaching {
    Seat* seat = nullptr;
    std::vector<pid_t> mpi_helpers;
    Then attached;
    bool accepted = false;
  };

  void begin_attach(Seat& seat, const Handover& handover, const Then& attached);
  void check_attached();
  void on_event(const mi::Record& record);
  void on_thread_event(const mi::Value& event);
  void on_exited(Seat& seat, int code, int signal);
  void on_death(const std::string& cause);
  Seat* seat_of_group(const std::string& group);

  EventLoop& loop_;
  Clock::time_point& last_heard_;
  Callback on_death_;
  GdbProcess gdb_;
  BreakpointSet breakpoints_{gdb_};
  LineExits exits_{gdb_};
  std::list<Seat> seats_;
  std::unordered_map<std::uint64_t, Seat*> by_thread_;
  std::optional<Attaching> attaching_;
  Seat* exiting_ = nullptr;  // gdb names the fatal signal in a later event, without the inferior.
};

}  // namespace lockstep
