#pragma once

#include <QObject>
#include <QTimer>
#include <cstdint>
#include <optional>
#include <utility>

#include "gui/session_bridge.h"

namespace lockstep::gui {

/// Each topic has one banner, so a message replaces the last on its topic.
enum class Topic : std::uint8_t { Crash, Problem, Lost, Warning, Ending, Waiting, Returned };

/// The frame that the source view and the stack tree point at.
struct Viewpoint {
  Rank rank = 0;
  Frame frame;
  std::optional<int> level;  ///< From the innermost frame. Known once the user has chosen a frame.
};

/// The window's picture of the job, and what the user has selected in it. Panels draw from it and
/// act through it, and know nothing of each other. It lives on the window's thread and must outlive
/// the window.
///
/// Stacks and values are asked for again shortly after they go out of date, so a burst of stops
/// costs one round of requests. A reply to a question from before the last change is dropped.
class Job : public QObject {
  Q_OBJECT

 public:
  enum class Phase : std::uint8_t { Idle, Starting, Failed, Ready, Ended, Closing, Closed };
  enum class Origin : std::uint8_t { Launched, Attached, Cores };

  Job();

  void launch(const LaunchSpec& spec);
  /// Shows a launch that failed before it had a whole line.
  void refuse_launch(const std::vector<std::string>& line, const Error& why);
  void attach(const AttachSpec& spec);
  void open_cores(const CoreSpec& spec);
  /// To be set on any live job as soon as it is ready.
  void set_first_breakpoints(std::vector<BreakpointSpec> specs) {
    first_breakpoints_ = std::move(specs);
  }
  /// Ends a launched job, or detaches from an attached one. The phase then becomes `Closed`.
  void close();

  [[nodiscard]] Phase phase() const { return phase_; }
  /// Of the last start.
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] bool attached() const { return origin_ == Origin::Attached; }
  [[nodiscard]] bool has_cores() const { return origin_ == Origin::Cores; }
  /// There are processes that can be run and changed.
  [[nodiscard]] bool live() const { return phase_ == Phase::Ready && !has_cores(); }
  /// The launch line, what was attached to, or the cores. Empty before the first start.
  [[nodiscard]] const QString& name() const { return name_; }
  /// Of the last launch.
  [[nodiscard]] const LaunchSpec& spec() const { return spec_; }
  [[nodiscard]] const StartProgress& progress() const { return progress_; }
  /// Why the last start failed. It outlasts `close`.
  [[nodiscard]] const std::optional<Error>& start_failure() const { return start_failure_; }
  /// Of the whole job.
  [[nodiscard]] Rank size() const { return size_; }
  /// The ranks that have a state, which may be a sparse subset of the job.
  [[nodiscard]] const RankSet& all() const { return all_; }
  /// The ranks under the debugger's control.
  [[nodiscard]] RankSet held() const;
  /// The ranks outside the subset, detached or lost. Empty unless the job is running.
  [[nodiscard]] RankSet addable() const;
  /// The last warning about each rank.
  [[nodiscard]] const Merged<std::string>& rank_warnings() const { return rank_warnings_; }
  [[nodiscard]] const Merged<RankState>& states() const { return states_; }
  [[nodiscard]] RankSet ranks_that_are(Status status) const;
  [[nodiscard]] const Groups& groups() const { return groups_; }
  [[nodiscard]] const std::vector<Breakpoint>& breakpoints() const { return breakpoints_; }
  /// The stacks of stopped ranks, as last read.
  [[nodiscard]] const Merged<Answer>& stacks() const { return stacks_; }
  [[nodiscard]] const std::optional<Viewpoint>& viewpoint() const { return viewpoint_; }
  /// The ranks that commands act on.
  [[nodiscard]] const RankSet& selection() const { return selection_; }
  /// A step has just been asked for, and its ranks are expected to stop in a moment.
  [[nodiscard]] bool stepping() const { return step_grace_.isActive(); }
  /// Some value has been awaited for long, probably because an expression called a function.
  [[nodiscard]] bool evaluation_stuck() const { return reads_ > 0 && !read_patience_.isActive(); }

  void select(const RankSet& ranks);
  /// Selects `ranks`, and shows a line that they were seen on, even if they are running.
  void point_at(const RankSet& ranks, const Frame& place);
  /// Selects `wanted`, and a frame in each of them.
  void select_frame(const RankSet& wanted, SelectFrame choice);
  void resume(const Resume& how);
  void pause(const RankSet& ranks);
  void kill();
  void add_ranks(const RankSet& ranks, std::function<void(const Result<>&)> done);
  /// Detaches from the selected ranks, and selects those that are left.
  void release();
  void add_breakpoint(BreakpointSpec spec, std::function<void(const Breakpoint&)> added = {});
  void change_breakpoint(int id, ChangeBreakpoint::Change change);
  /// Asks the selected ranks. `done` is not called if `values_outdated` comes first.
  void read_values(Action action, std::function<void(const Reply&)> done);
  /// Evaluates once, for the side effect, and has the values read again.
  void assign(const RankSet& ranks, const std::string& assignment);

  /// For questions that change nothing in this picture but through news.
  [[nodiscard]] SessionBridge& bridge() { return bridge_; }
  void complain(const Error& error);

 Q_SIGNALS:
  /// The phase, progress, states, groups or selection.
  void changed();
  void breakpoints_changed();
  void stacks_changed();
  void viewpoint_changed();
  /// Values on show may be wrong now. `values_readable` follows when it is worth asking again.
  void values_outdated();
  void values_readable();
  void output_arrived(const std::deque<lockstep::Output>& output, std::size_t dropped);
  void traced(const std::vector<lockstep::TraceHit>& hits);
  /// An empty `text` takes the topic's message back.
  void announced(lockstep::gui::Topic topic, const QString& text);
  void failed_to_start(const lockstep::Error& error);
  void interrupted();

 private:
  void begin_start(Origin origin, const QString& name);
  void on_news(News news);
  void on_started(const Result<Rank>& size);
  void on_notices(const std::vector<Entry<Notice>>& notices);
  void on_states(const Merged<RankState>& changed);
  void announce_absences();
  void follow_stops(const Merged<RankState>& changed);
  void set_selection(const RankSet& ranks);
  void look_at(const RankSet& candidates);
  void end_step();
  void outdate_values();
  void refresh();
  void check_waiting();
  void command(const RankSet& ranks, Action action, const QString& what,
               std::function<void(const Reply&)> done = {});

  Phase phase_ = Phase::Idle;
  Origin origin_ = Origin::Launched;
  QString name_;
  LaunchSpec spec_;
  StartProgress progress_;
  std::optional<Error> start_failure_;
  Rank size_ = 0;
  RankSet all_;
  Merged<RankState> states_;
  Groups groups_;
  std::vector<Breakpoint> breakpoints_;
  std::vector<BreakpointSpec> first_breakpoints_;
  Merged<Answer> stacks_;
  QStringList warnings_;
  Merged<std::string> rank_warnings_;
  Merged<std::string> returned_;

  RankSet selection_;
  Merged<Place> chosen_frames_;  ///< Of ranks whose frame was changed since they stopped.
  std::optional<Viewpoint> viewpoint_;
  RankSet fresh_stops_;  ///< Selected ranks that have stopped since the user last did something.

  RankSet step_ranks_;
  bool step_acknowledged_ = false;
  std::optional<Resume> next_step_;
  QTimer step_grace_;

  unsigned states_version_ = 0;
  unsigned values_version_ = 0;
  bool stacks_wanted_ = false;
  bool values_wanted_ = false;
  int reads_ = 0;
  QTimer refresh_delay_;
  QTimer read_patience_;
  QTimer waiting_check_;

  SessionBridge bridge_;  // Last, so that its thread ends first.
};

}  // namespace lockstep::gui
