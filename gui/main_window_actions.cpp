// The window's menus, toolbar and shortcuts. Its layout is in main_window.cpp.

#include <QDockWidget>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QToolBar>
#include <QToolButton>
#include <algorithm>
#include <utility>

#include "gui/breakpoint_panel.h"
#include "gui/find_bar.h"
#include "gui/group_bar.h"
#include "gui/main_window.h"
#include "gui/plain_text.h"
#include "gui/source_tabs.h"
#include "gui/theme.h"
#include "gui/trace_panel.h"
#include "gui/value_panels.h"
#include "gui/why_panel.h"

namespace lockstep::gui {
namespace {

void bring_up(QDockWidget* dock) {
  dock->show();
  dock->raise();
}

}  // namespace

QAction* MainWindow::add_action(QMenu* menu, const QString& name, const QString& text,
                                const QString& keys, Condition usable, std::function<void()> act) {
  QAction* action = menu->addAction(text);
  action->setObjectName(name);
  action->setShortcut(QKeySequence(keys));
  if (!keys.isEmpty()) action->setToolTip(QString("%1 (%2)").arg(action->toolTip(), keys));
  connect(action, &QAction::triggered, this, std::move(act));
  if (usable) conditions_.emplace_back(action, std::move(usable));
  return action;
}

void MainWindow::enable_actions() {
  for (const auto& [action, usable] : conditions_) action->setEnabled(usable());
}

bool MainWindow::selection_has(Status status) const {
  return job_.phase() == Job::Phase::Ready &&
         job_.selection().intersects(job_.ranks_that_are(status));
}

void MainWindow::build_file_menu() {
  QMenu* menu = menuBar()->addMenu("&File");
  add_action(
      menu, "open", "&Open…", "Ctrl+O", [this] { return !job_.all().empty(); },
      [this] { ask_for_file(); });
  add_action(
      menu, "close_file", "&Close", "Ctrl+W", [this] { return sources_->count() > 0; },
      [this] { sources_->close_tab(sources_->currentIndex()); });
  menu->addSeparator();
  const auto has_file = [this] { return sources_->current_view() != nullptr; };
  add_action(menu, "find_text", "&Find…", "Ctrl+F", has_file, [this] { find_bar_->open({}); });
  add_action(menu, "find_next", "Find &next", "F3", has_file,
             [this] { find_bar_->find_next(false); });
  add_action(menu, "go_to_line", "&Go to line…", "Ctrl+L", has_file,
             [this] { find_bar_->open(":"); });
  menu->addSeparator();
  quit_ = add_action(menu, "quit", "&Quit", "Ctrl+Q", {}, [this] { close(); });
  addAction(quit_);  // The welcome window has no menus.
}

void MainWindow::build_control_menu() {
  QMenu* menu = menuBar()->addMenu("&Control");
  toolbar_ = addToolBar("Control");
  toolbar_->setMovable(false);
  toolbar_->setIconSize({20, 20});
  toolbar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  const auto button = [this](QAction* action, Symbol symbol) {
    action->setIcon(icon(symbol));
    toolbar_->addAction(action);
    return action;
  };
  const auto separate = [&] { toolbar_->addAction(menu->addSeparator()); };
  const auto ready = [this] { return job_.phase() == Job::Phase::Ready; };
  const auto live = [this] { return job_.live(); };
  const auto stopped = [this] { return selection_has(Status::Stopped) || job_.stepping(); };
  const auto resumable = [=] { return live() && stopped(); };
  const auto on_line = [this] { return sources_->current_view() != nullptr; };
  const auto resuming = [&](const char* name, const char* text, const char* keys, ResumeMode mode) {
    return add_action(menu, name, text, keys, resumable, [this, mode] { job_.resume({mode}); });
  };

  button(resuming("continue", "&Continue", "F9", ResumeMode::Continue), Symbol::Continue);
  button(add_action(
             menu, "pause", "&Pause", "F10",
             [this] { return selection_has(Status::Running) || job_.evaluation_stuck(); },
             [this] { job_.pause(job_.selection()); }),
         Symbol::Pause);
  separate();
  button(resuming("step_into", "Step &into", "F5", ResumeMode::Step), Symbol::StepInto);
  button(resuming("step_over", "Step &over", "F8", ResumeMode::Next), Symbol::StepOver);
  button(resuming("step_out", "Step o&ut", "F6", ResumeMode::Finish), Symbol::StepOut);
  line_actions_ << button(
      add_action(
          menu, "run_to_line", "&Run to line", "F4", [=] { return resumable() && on_line(); },
          [this] { job_.resume({ResumeMode::Until, sources_->cursor_location()}); }),
      Symbol::RunToLine);
  separate();

  const auto moving = [&](const char* name, const char* text, const char* keys, int distance) {
    return add_action(menu, name, text, keys, stopped, [this, distance] {
      job_.select_frame(job_.selection(), {SelectFrame::Origin::Selected, distance});
    });
  };
  button(moving("frame_up", "Ca&ller", "Ctrl+U", 1), Symbol::FrameUp);
  button(moving("frame_down", "Call&ee", "Ctrl+D", -1), Symbol::FrameDown);
  separate();

  QAction* toggle = add_action(
      menu, "toggle_breakpoint", "&Toggle breakpoint", "Ctrl+B",
      [=] { return live() && on_line(); },
      [this] {
        const SourceView& view = *sources_->current_view();
        sources_->toggle_breakpoint(view, view.cursor_line());
      });
  toggle->setIcon(icon(Symbol::Breakpoint));
  line_actions_ << toggle;
  line_actions_ << add_action(menu, "add_breakpoint", "Add &breakpoint with a condition…",
                              "Ctrl+Shift+B", live, [this] {
                                bring_up(breakpoint_dock_);
                                breakpoints_->propose(sources_->cursor_location());
                              });
  line_actions_ << add_action(menu, "add_tracepoint", "Add tr&acepoint…", "Ctrl+T", live, [this] {
    bring_up(trace_dock_);
    traces_->propose(sources_->cursor_location(), text_at_cursor());
  });
  line_actions_.back()->setIcon(icon(Symbol::Tracepoint));
  line_actions_ << add_action(menu, "evaluate", "E&valuate", "Ctrl+E", ready,
                              [this] { evaluate_at_cursor(); });
  menu->addSeparator();
  detach_ = button(add_action(menu, "detach", "&Detach and quit", {}, {}, [this] { close(); }),
                   Symbol::Detach);
  detach_->setToolTip("Close the window and leave the job running");
  button(add_action(
             menu, "kill", "&Kill job", {}, [=, this] { return live() && !job_.held().empty(); },
             [this] { confirm_kill(); }),
         Symbol::Kill);
}

void MainWindow::build_hangs_menu() {
  QMenu* menu = menuBar()->addMenu("&Hangs");
  const auto live = [this] { return job_.live(); };
  QAction* why =
      add_action(menu, "why", "&Why does the job hang?", "F7", live, [this] { ask_why(); });
  why->setIcon(icon(Symbol::Why));
  why->setIconText("Why");
  toolbar_->insertAction(detach_, why);
  toolbar_->insertSeparator(detach_);
  add_action(
      menu, "show_queues", "Message &queues", "Shift+F7",
      [this] { return job_.phase() == Job::Phase::Ready; }, [this] { bring_up(queue_dock_); });
}

void MainWindow::ask_why() {
  const bool was_in_sight = !why_->visibleRegion().isEmpty();
  bring_up(why_dock_);
  bring_up(waits_dock_);
  // The picture needs more height than the panels that it covers.
  if (!was_in_sight)
    resizeDocks({why_dock_}, {std::max(stack_dock_->height(), height() * 34 / 100)}, Qt::Vertical);
  why_->ask();
}

void MainWindow::build_view_menu() {
  QMenu* ranks = menuBar()->addMenu("&Ranks");
  const auto has_ranks = [this] { return !job_.all().empty(); };
  add_action(ranks, "select_all", "Select &all", "Ctrl+Shift+A", has_ranks,
             [this] { job_.select(job_.all()); });
  add_action(ranks, "select_ranks", "&Select…", "Ctrl+R", has_ranks,
             [this] { groups_->ask_for_selection(); });
  add_action(ranks, "create_group", "New &group…", "Ctrl+G", has_ranks,
             [this] { groups_->ask_for_group(); });
  ranks->addSeparator();
  add_action(
      ranks, "attach_ranks", "A&dd ranks…", "Ctrl+Shift+R",
      [this] { return !job_.addable().empty(); }, [this] { groups_->ask_for_more_ranks(); });
  add_action(
      ranks, "release_ranks", "&Release the selected ranks", "Ctrl+Shift+D",
      [this] {
        return job_.live() && (selection_has(Status::Stopped) || selection_has(Status::Running));
      },
      [this] { job_.release(); });
  menuBar()->addMenu("&View")->addActions(dock_toggles_);
}

void MainWindow::ask_for_file() {
  const SourceView* view = sources_->current_view();
  auto* dialog = new QFileDialog(this, "Open a source file",
                                 view != nullptr ? QFileInfo(view->path()).path() : QString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->setNameFilters(
      {"Source files (*.c *.C *.cc *.cpp *.cxx *.cu *.h *.hh *.hpp *.f *.F *.f?? *.F?? *.inc)",
       "All files (*)"});
  connect(dialog, &QFileDialog::fileSelected, this,
          [this](const QString& path) { sources_->open_file(path.toStdString()); });
  dialog->open();
}

void MainWindow::confirm_kill() {
  QString text = job_.addable().empty()
                     ? "Kill every rank of the job?"
                     : QString("Kill %1? The launcher usually ends the other ranks too.")
                           .arg(rank_phrase(job_.held()));
  if (job_.attached()) text += "\n\nTo leave the job running, use Detach and quit instead.";
  auto* question =
      new QMessageBox(QMessageBox::Question, "Kill the job", text, QMessageBox::Cancel, this);
  question->setAttribute(Qt::WA_DeleteOnClose);
  QPushButton* kill = question->addButton("Kill", QMessageBox::AcceptRole);
  kill->setObjectName("confirm_kill");
  connect(kill, &QPushButton::clicked, this, [this] { job_.kill(); });
  question->open();
}

QString MainWindow::text_at_cursor() const {
  const SourceView* view = sources_->current_view();
  QTextCursor cursor = view != nullptr ? view->textCursor() : QTextCursor();
  if (!cursor.hasSelection() && !cursor.atBlockStart()) cursor.select(QTextCursor::WordUnderCursor);
  return cursor.selectedText().simplified();
}

void MainWindow::evaluate_at_cursor() {
  bring_up(expression_dock_);
  if (const QString text = text_at_cursor(); !text.isEmpty()) {
    expressions_->add(text);
  } else {
    expression_dock_->widget()->setFocus();
  }
}

}  // namespace lockstep::gui
