#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/gdb/inferior.h"
#include "common/model/request.h"

namespace lockstep {

/// The breakpoints of one gdb, each for some of its inferiors.
///
/// gdb applies a breakpoint to all its inferiors, with a location in each, and the first hit
/// deletes a temporary one for all. So every breakpoint is permanent in gdb, and the locations of
/// the inferiors that it is not for are disabled: those ranks never trap.
/// A conditional breakpoint is made once for each inferior, because gdb 13 reads the condition in
/// the current one's scope only.
class BreakpointSet {
 public:
  /// The id of the breakpoint behind `until`. It is removed at the rank's next stop.
  static constexpr int kUntil = -1;
  /// The id of the breakpoint that interrupts a step when a C++ exception is caught.
  static constexpr int kCatch = -2;
  /// The id of the breakpoint on a non-zero exit, in an unattended run.
  static constexpr int kExit = -3;

  explicit BreakpointSet(GdbProcess& gdb) : gdb_(gdb) {}

  /// Gives where it landed in this inferior, or an empty frame if it waits for a library.
  void add(Inferior& inferior, const SetBreakpoint& spec, std::function<void(Result<Frame>)> done);
  /// Takes effect at the next `when_in_effect`.
  void change(const Inferior& inferior, int id, ChangeBreakpoint::Change change);
  void forget(const Inferior& inferior);
  /// Calls back, perhaps at once, when gdb's locations match what each inferior should have.
  void when_in_effect(Inferior& inferior, Callback then);

  /// What a stop at gdb's breakpoint `number` means for this inferior: our breakpoint's id, 0 for
  /// one that the user made through gdb, or nothing when the inferior should not have stopped.
  [[nodiscard]] std::optional<int> identify(const Inferior& inferior, std::uint64_t number,
                                            Address pc) const;

  struct Hit {
    std::uint64_t number = 0;
    int id = 0;  ///< 0 unless it is one of ours, and for this inferior.
  };
  /// Every breakpoint that a thread has just hit at `pc`, though gdb names only one, `number`.
  [[nodiscard]] std::vector<Hit> hits(const Inferior& inferior, std::uint64_t number, Address pc);
  [[nodiscard]] bool has_one_at(const Inferior& inferior, Address pc) const;

  void on_modified(const mi::Value& breakpoint);

 private:
  struct Location {
    std::string number;
    std::string group;
    Address address = 0;
    int line = 0;
    bool enabled = true;
  };
  struct Entry {
    SetBreakpoint spec;
    std::string valid_in;  // The only inferior in which the condition is right, if there is one.
    std::uint64_t number = 0;
    std::string log;  // Why gdb found no location at first.
    std::vector<Location> locations;
    std::map<std::string, bool> enabled_by_group;
    std::uint64_t times = 0;  // gdb counts the hits at which the condition holds.
    std::uint64_t times_seen = 0;

    [[nodiscard]] bool wants(const std::string& group) const;
    [[nodiscard]] bool wants(const Location& location) const;
    [[nodiscard]] bool is_at(const std::string& group, Address pc) const;
    [[nodiscard]] const Location* best_location(const std::string& group) const;
  };

  void insert(Inferior& inferior, const SetBreakpoint& spec,
              std::function<void(Result<Frame>)> done);
  static Result<Frame> admit(Entry& entry, Inferior& inferior, const SetBreakpoint& spec);
  static void read_locations(Entry& entry, const mi::Value& breakpoint);
  [[nodiscard]] std::vector<std::string> corrections();
  [[nodiscard]] bool in_effect() const;

  GdbProcess& gdb_;
  std::list<Entry> entries_;
  std::vector<std::uint64_t> deleted_;  // A hit on one of these may still be on its way.
  std::vector<Callback> awaiting_effect_;
};

}  // namespace lockstep
