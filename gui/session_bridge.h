#pragma once

#include <QTimer>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "client/attach_spec.h"
#include "client/breakpoint.h"
#include "client/core_spec.h"
#include "client/hangs/diagnosis.h"
#include "client/launch_spec.h"
#include "common/base/result.h"
#include "common/model/answer.h"
#include "common/model/events.h"
#include "common/model/request.h"

namespace lockstep::gui {

/// The window keeps this many lines of the program's output, and drops the oldest.
inline constexpr std::size_t kOutputLines = 20000;

struct StartProgress {
  Rank size = 0;
  Rank started = 0;
  Rank arrived = 0;
};

using Groups = std::map<std::string, RankSet>;

/// All that the session has said since the window last looked. A later state replaces an earlier.
struct News {
  std::optional<StartProgress> progress;
  std::optional<Result<Rank>> started;  ///< The job's size, or why there is no job.
  Merged<RankState> states;
  std::deque<Output> output;
  std::size_t dropped_output = 0;  ///< Lines that came before `output` and did not fit.
  std::vector<Entry<Notice>> notices;
  std::optional<std::vector<Breakpoint>> breakpoints;
  std::vector<TraceHit> hits;
  std::optional<Groups> groups;
  std::optional<int> exit_status;
  bool interrupted = false;  ///< SIGINT, SIGTERM or SIGHUP has arrived.
};

/// The only link between the window's thread and the thread that owns the `Session`.
///
/// Methods return at once, and callbacks run later on the window's thread, never after the bridge
/// is destroyed. News is gathered in a mailbox and handed over at most once per screen refresh or
/// so, however fast the job talks, and always before a reply that came after it.
class SessionBridge {
 public:
  template <typename T>
  using Then = std::function<void(T)>;

  explicit SessionBridge(Then<News> on_news);
  /// Waits for the job to be gone, which takes no time once `close` has called back.
  ~SessionBridge();
  SessionBridge(const SessionBridge&) = delete;
  SessionBridge& operator=(const SessionBridge&) = delete;

  /// The outcome comes as `News::started`. Any may be called again after a failure.
  void launch(LaunchSpec spec);
  void attach(AttachSpec spec);
  void open_cores(CoreSpec spec);
  void close(std::function<void()> closed);

  // These do what the `Session` methods of the same names do.
  void request(RankSet ranks, Action action, Then<Reply> done);
  void add_ranks(RankSet ranks, Then<Result<>> done);
  void explain_waiting(RankSet ranks, Then<std::string> done);
  void add_breakpoint(RankSet ranks, BreakpointSpec spec, Then<Result<Breakpoint>> done);
  void change_breakpoint(int id, ChangeBreakpoint::Change change, Then<Result<>> done);
  void resolve_ranks(std::string text, Then<Result<RankSet>> done);
  void define_group(std::string name, std::string ranks, Then<Result<RankSet>> done);
  void remove_group(std::string name, Then<Result<>> done);
  void send_input(std::string text, Then<Result<>> done);
  void end_input(Then<Result<>> done);

  /// As `HangFinder::diagnose`, so one call at a time.
  void diagnose(Then<Diagnosis> done);

 private:
  class Worker;

  /// A callback for the session's thread that passes its value to `done` on the window's.
  template <typename T>
  Then<T> returning(Then<T> done);
  void on_window_thread(std::function<void()> task);
  void deliver_news();

  Then<News> on_news_;
  QTimer pace_;  ///< Also the context of queued calls, which die with it.
  std::unique_ptr<Worker> worker_;
  std::thread thread_;
};

}  // namespace lockstep::gui
