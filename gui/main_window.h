#pragma once

#include <QMainWindow>
#include <functional>
#include <string>
#include <vector>

#include "client/options.h"
#include "gui/job.h"

class QLabel;
class QStackedWidget;

namespace lockstep::gui {

class Banner;
class BreakpointPanel;
class ExpressionTree;
class FindBar;
class GroupBar;
class LocalsTree;
class SourceTabs;
class StartPage;
class TracePanel;
class WaitGraph;
class WhyPanel;

/// Arranges the panels around one job. Without one it is the welcome window. Closing it first ends
/// a launched job or detaches from an attached one, and it closes itself when that is done. Its
/// menus and toolbar are in main_window_actions.cpp.
class MainWindow : public QMainWindow {
 public:
  /// `job` must outlive the window.
  MainWindow(Job& job, std::vector<std::string> source_dirs);

  /// Attaches, launches or opens cores. Options that name no job only fill in the dialogs.
  void start(const Options& options);

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  /// When an action can be used.
  using Condition = std::function<bool()>;

  void build_centre();
  void build_docks();
  QDockWidget* add_dock(const QString& title, QWidget* content, Qt::DockWidgetArea area);
  Banner* add_banner(Topic topic, const QString& name, const QColor& colour);
  void show_job();
  /// Shows the panels that the job's phase has a use for.
  void arrange_for_phase();

  void build_file_menu();
  void build_control_menu();
  void build_hangs_menu();
  void build_view_menu();
  QAction* add_action(QMenu* menu, const QString& name, const QString& text, const QString& keys,
                      Condition usable, std::function<void()> act);
  void enable_actions();
  [[nodiscard]] bool selection_has(Status status) const;
  void ask_for_file();
  void confirm_kill();
  [[nodiscard]] QString text_at_cursor() const;
  void evaluate_at_cursor();
  void ask_why();

  Job& job_;
  GroupBar* groups_;
  StartPage* start_page_;
  SourceTabs* sources_;
  FindBar* find_bar_;
  QStackedWidget* pages_;
  LocalsTree* locals_;  ///< Made first, so that it asks before an expression that may not return.
  ExpressionTree* expressions_;
  BreakpointPanel* breakpoints_;
  TracePanel* traces_;
  WaitGraph* waits_;
  WhyPanel* why_;
  QLabel* place_;
  QLabel* census_;
  QLabel* attachment_;
  QToolBar* toolbar_ = nullptr;
  QAction* quit_ = nullptr;
  QAction* detach_ = nullptr;
  QDockWidget* local_dock_ = nullptr;
  QDockWidget* stack_dock_ = nullptr;
  QDockWidget* output_dock_ = nullptr;
  QDockWidget* expression_dock_ = nullptr;
  QDockWidget* breakpoint_dock_ = nullptr;
  QDockWidget* trace_dock_ = nullptr;
  QDockWidget* queue_dock_ = nullptr;
  QDockWidget* why_dock_ = nullptr;
  QDockWidget* waits_dock_ = nullptr;
  std::optional<Job::Phase> arranged_for_;
  bool start_had_output_ = false;
  QList<QAction*> dock_toggles_;
  QList<QAction*> line_actions_;
  std::vector<std::pair<QAction*, Condition>> conditions_;
};

}  // namespace lockstep::gui
