#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "backend/cores/core_image.h"
#include "backend/gdb/inferior.h"

namespace lockstep {

/// One gdb with some cores as its inferiors, which share its symbols. It starts with the first of
/// them, and is of no use once it has died.
class CoreGdb {
 public:
  struct Guest {
    const CoreImage& image;
    std::shared_ptr<Debuggee> debuggee;
    /// gdb has died. `by_this_core` if it was loading this one, and `by_another` likewise.
    std::function<void(const std::string& cause, bool by_this_core, bool by_another)> on_lost;
  };

  CoreGdb(EventLoop& loop, Reaper& reaper, std::function<void()> on_death);

  [[nodiscard]] Result<> start(const std::string& gdb_path);
  void kill() { gdb_.kill(); }
  /// The inferior lives as long as this object. `loaded` is not called if gdb dies first.
  void load(Guest guest, std::function<void(Result<Inferior*>)> loaded);

 private:
  struct Seat {
    Guest guest;
    Inferior inferior;
  };

  void begin_load(Seat& seat, std::size_t number,
                  const std::function<void(Result<Inferior*>)>& loaded);
  void on_event(const mi::Value& event);
  void on_death(const std::string& cause);

  std::function<void()> on_death_;
  GdbProcess gdb_;
  std::list<Seat> seats_;
  Seat* loading_ = nullptr;
};

}  // namespace lockstep
