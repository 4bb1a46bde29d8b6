#include "gui/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QDockWidget>
#include <QLabel>
#include <QMenuBar>
#include <QPushButton>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <utility>

#include "common/model/stack_tree.h"
#include "gui/banner.h"
#include "gui/breakpoint_panel.h"
#include "gui/find_bar.h"
#include "gui/group_bar.h"
#include "gui/output_panel.h"
#include "gui/plain_text.h"
#include "gui/queue_panel.h"
#include "gui/source_tabs.h"
#include "gui/stack_panel.h"
#include "gui/start_page.h"
#include "gui/theme.h"
#include "gui/trace_panel.h"
#include "gui/value_panels.h"
#include "gui/wait_graph.h"
#include "gui/why_panel.h"

namespace lockstep::gui {
namespace {

/// Counts by state, which are also the key to the colours. It holds none of the user's text.
QString census_of(const Merged<RankState>& states) {
  QString html;
  for (const auto& [ranks, look] : by_look(states)) {
    html += QString("<span style='color:%1'>■</span> %2 %3 &nbsp; ")
                .arg(look.colour.name(), QString::number(ranks.size()), look.word);
  }
  return html;
}

/// Dragging it still moves the dock.
QWidget* title_bar(QDockWidget* dock) {
  auto* title = new QLabel(dock->windowTitle());
  QFont bold = title->font();
  bold.setBold(true);
  title->setFont(bold);
  auto* bar = new QWidget;
  auto* layout = new QHBoxLayout(bar);
  layout->setContentsMargins(6, 1, 2, 2);
  layout->addWidget(title, 1);
  layout->addWidget(close_button(dock, [dock] { dock->close(); }));
  return bar;
}

QString place_of(const Job& job) {
  if (job.phase() >= Job::Phase::Closing) {
    if (job.has_cores()) return "Closing the cores…";
    return job.attached() ? "Detaching. The job runs on…" : "Ending the job…";
  }
  if (job.evaluation_stuck()) {
    return "Waiting for values. Pause (F10) abandons a function that an expression has called.";
  }
  const auto shown = job.states().restricted_to(job.selection()).entries();
  QStringList parts;
  for (const auto& [ranks, state] : shown) {
    if (parts.size() == 4) break;
    parts << rank_phrase(ranks) + ": " + one_line(describe(state));
  }
  return parts.join("   ·   ") + (std::cmp_less(parts.size(), shown.size()) ? "   ·   …" : "");
}

}  // namespace

MainWindow::MainWindow(Job& job, std::vector<std::string> source_dirs)
    : job_(job),
      groups_(new GroupBar(job)),
      start_page_(new StartPage(job)),
      sources_(new SourceTabs(job, std::move(source_dirs))),
      find_bar_(new FindBar(*sources_)),
      pages_(new QStackedWidget),
      locals_(new LocalsTree(job)),
      expressions_(new ExpressionTree(job)),
      breakpoints_(
          new BreakpointPanel(job, [this](const Frame& place) { sources_->show_frame(place); })),
      traces_(new TracePanel(job)),
      waits_(new WaitGraph([&job](const WaitNode& node) { job.point_at(node.ranks, node.place); })),
      why_(new WhyPanel(job, waits_)),
      place_(plain_label("place")),
      census_(new QLabel),
      attachment_(plain_label("attachment")) {
  const int line = fontMetrics().height();
  resize(QSize(92 * line, 62 * line).boundedTo(screen()->availableSize()));
  build_centre();
  build_docks();
  build_file_menu();
  build_control_menu();
  build_hangs_menu();
  build_view_menu();
  sources_->set_line_actions(line_actions_);
  place_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  place_->setIndent(4);
  statusBar()->setSizeGripEnabled(false);
  census_->setTextFormat(Qt::RichText);
  statusBar()->addWidget(place_, 1);
  statusBar()->addPermanentWidget(census_);
  attachment_->setStyleSheet("color: " + kPurple.name());
  attachment_->setContentsMargins(0, 0, 6, 0);
  statusBar()->addPermanentWidget(attachment_);

  connect(&job, &Job::changed, this, [this] { show_job(); });
  connect(&job, &Job::output_arrived, this, [this] { start_had_output_ = true; });
  connect(&job, &Job::interrupted, this, [this] { job_.close(); });
  connect(sources_, &QTabWidget::currentChanged, this, [this] { enable_actions(); });
  show_job();
}

void MainWindow::start(const Options& options) {
  start_page_->propose(options);
  job_.set_first_breakpoints(options.breakpoints);
  if (options.cores) {
    job_.open_cores(*options.cores);
  } else if (options.attach) {
    job_.attach(*options.attach);
  } else if (options.launch_failure) {
    job_.refuse_launch(options.compatibility->program, *options.launch_failure);
  } else if (!options.launch.line.empty()) {
    job_.launch(options.launch);
  }
}

Banner* MainWindow::add_banner(Topic topic, const QString& name, const QColor& colour) {
  auto* banner = new Banner(name, colour, topic == Topic::Crash);
  centralWidget()->layout()->addWidget(banner);
  connect(&job_, &Job::announced, banner, [banner, topic](Topic about, const QString& text) {
    if (about == topic) banner->set_message(text);
  });
  return banner;
}

void MainWindow::build_centre() {
  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(1);
  pages_->addWidget(start_page_);
  pages_->addWidget(sources_);

  // Banners that come and go while the user works are below, so that the source does not move.
  Banner* crash = add_banner(Topic::Crash, "crash_banner", kRed);
  Banner* lost = add_banner(Topic::Lost, "lost_banner", kInk);
  add_banner(Topic::Warning, "warning_banner", kAmber);
  add_banner(Topic::Ending, "ending_banner", kDim);
  layout->addWidget(pages_, 1);
  layout->addWidget(find_bar_);
  add_banner(Topic::Problem, "problem_banner", kRed);
  add_banner(Topic::Returned, "returned_banner", kGreen);
  Banner* waiting = add_banner(Topic::Waiting, "waiting_banner", kBlue);

  lost->add_button("attach_lost", "Attach again", [this] {
    job_.add_ranks(job_.ranks_that_are(Status::Lost), [this](const Result<>& added) {
      if (!added) job_.complain(added.error());
    });
  });
  const auto pause_all = [this] { job_.pause(job_.all()); };
  waiting->add_button("pause_waiting", "Pause", pause_all);
  QPushButton* others = crash->add_button("pause_others", "Pause the others", pause_all);
  connect(&job_, &Job::changed, others,
          [this, others] { others->setVisible(!job_.ranks_that_are(Status::Running).empty()); });
}

QDockWidget* MainWindow::add_dock(const QString& title, QWidget* content, Qt::DockWidgetArea area) {
  auto* dock = new QDockWidget(title, this);
  dock->setObjectName(title.toLower() + "_dock");
  dock->setWidget(content);
  dock->setTitleBarWidget(title_bar(dock));
  dock->setFeatures(QDockWidget::DockWidgetClosable | QDockWidget::DockWidgetMovable);
  addDockWidget(area, dock);
  dock_toggles_ << dock->toggleViewAction();
  return dock;
}

void MainWindow::build_docks() {
  auto* top = new QDockWidget(this);
  top->setTitleBarWidget(new QWidget);
  top->setFeatures(QDockWidget::NoDockWidgetFeatures);
  top->setWidget(groups_);
  groups_->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  addDockWidget(Qt::TopDockWidgetArea, top);
  setContextMenuPolicy(Qt::NoContextMenu);  // Qt's own menu would offer to hide the group bar.

  local_dock_ = add_dock("Locals", locals_, Qt::RightDockWidgetArea);
  expression_dock_ = add_dock("Evaluate", with_entry_field(expressions_), Qt::RightDockWidgetArea);
  connect(local_dock_, &QDockWidget::visibilityChanged, locals_, &ValueTree::set_in_sight);
  connect(expression_dock_, &QDockWidget::visibilityChanged, expressions_,
          &ValueTree::set_in_sight);

  const auto evaluate = [this](const QString& expression) {
    expression_dock_->show();
    expressions_->add(expression);
  };
  locals_->offer_evaluation(evaluate);
  expressions_->offer_evaluation(evaluate);

  stack_dock_ = add_dock("Stacks", new StackPanel(job_), Qt::BottomDockWidgetArea);
  output_dock_ = add_dock("Output", new OutputPanel(job_), Qt::BottomDockWidgetArea);
  breakpoint_dock_ = add_dock("Breakpoints", breakpoints_, Qt::BottomDockWidgetArea);
  trace_dock_ = add_dock("Tracepoints", traces_, Qt::BottomDockWidgetArea);
  auto* queues = new QueuePanel(job_);
  queue_dock_ = add_dock("Queues", queues, Qt::BottomDockWidgetArea);
  connect(queue_dock_, &QDockWidget::visibilityChanged, queues, &QueuePanel::set_in_sight);
  waits_dock_ = add_dock("Who waits", waits_, Qt::BottomDockWidgetArea);
  for (QDockWidget* dock : {breakpoint_dock_, trace_dock_, queue_dock_, waits_dock_})
    tabifyDockWidget(output_dock_, dock);
  why_dock_ = add_dock("Why", why_, Qt::BottomDockWidgetArea);
  tabifyDockWidget(stack_dock_, why_dock_);
}

void MainWindow::arrange_for_phase() {
  const Job::Phase phase = job_.phase();
  if (phase >= Job::Phase::Ready || std::exchange(arranged_for_, phase) == phase) return;
  const bool welcome = phase != Job::Phase::Starting;
  for (QDockWidget* dock : findChildren<QDockWidget*>()) dock->setVisible(!welcome);
  for (QWidget* bar : std::initializer_list<QWidget*>{menuBar(), toolbar_, statusBar()}) {
    bar->setVisible(!welcome);
  }
  if (welcome) {
    // The launcher's messages may be all that explains a failure.
    output_dock_->setVisible(std::exchange(start_had_output_, false));
    return;
  }
  for (QDockWidget* dock : {output_dock_, breakpoint_dock_, trace_dock_, why_dock_, waits_dock_}) {
    dock->setVisible(!job_.has_cores());
    dock->toggleViewAction()->setEnabled(!job_.has_cores());
  }
  queue_dock_->setVisible(!job_.has_cores());  // Until it is asked for.
  stack_dock_->raise();
  attachment_->setText(job_.has_cores() ? "Core files: nothing can be run or changed"
                                        : "Attached: closing detaches, and the job runs on");
  attachment_->setVisible(job_.origin() != Job::Origin::Launched);
  detach_->setVisible(job_.attached());
  quit_->setText(job_.attached() ? "Detach and &quit" : "&Quit");
  (job_.attached() ? breakpoint_dock_ : output_dock_)->raise();
  resizeDocks({local_dock_}, {width() * 35 / 100}, Qt::Horizontal);
  resizeDocks({stack_dock_, output_dock_}, {width() / 2, width() / 2}, Qt::Horizontal);
  resizeDocks({local_dock_, expression_dock_, stack_dock_},
              {height() * 33 / 100, height() * 20 / 100, height() * 28 / 100}, Qt::Vertical);
}

void MainWindow::show_job() {
  if (job_.phase() == Job::Phase::Closed) {
    close();
    return;
  }
  // Qt takes `[*]` in a title for its own placeholder, unless it is doubled.
  QString name = QString(job_.name()).replace("[*]", "[*][*]");
  if (job_.attached() && !job_.all().empty()) name.prepend("Attached to ");
  if (job_.has_cores() && !job_.all().empty()) name.prepend("Cores: ");
  setWindowTitle(name.isEmpty() ? "Lockstep" : name + " — Lockstep");
  arrange_for_phase();
  if (!job_.all().empty() && pages_->currentWidget() != sources_) {
    pages_->setCurrentWidget(sources_);
    sources_->setFocus();
  }
  place_->setText(place_of(job_));
  census_->setText(census_of(job_.states()));
  enable_actions();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(job_.phase() == Job::Phase::Closed);
  job_.close();
}

}  // namespace lockstep::gui
