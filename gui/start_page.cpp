#include "gui/start_page.h"

#include <QBoxLayout>
#include <QCommandLinkButton>
#include <QLabel>
#include <QProgressBar>
#include <array>
#include <utility>

#include "gui/attach_dialog.h"
#include "gui/cores_dialog.h"
#include "gui/plain_text.h"
#include "gui/run_dialog.h"
#include "gui/run_settings_file.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

QString progress_text(const Job& job) {
  const auto [size, started, arrived] = job.progress();
  if (job.has_cores()) return "Reading their stacks";
  if (size == 0) return job.attached() ? "Looking for its ranks" : "Waiting for the first rank";
  if (job.attached()) return QString("%1 of %2 ranks reached").arg(arrived).arg(size);
  return QString("%1 of %2 ranks started, %3 at their first stop")
      .arg(started)
      .arg(size)
      .arg(arrived);
}

QString heading_for(const Job& job) {
  struct Headings {
    const char *starting, *failed, *closing;
  };
  constexpr std::array kByOrigin{
      Headings{"Starting the job", "The job could not be started", "Ending the job"},
      Headings{"Attaching", "Could not attach to the job", "Detaching"},
      Headings{"Opening the cores", "Could not open the cores", "Closing the cores"}};
  const Headings& headings = kByOrigin.at(static_cast<std::size_t>(job.origin()));
  if (job.start_failure()) return headings.failed;
  if (job.name().isEmpty()) return "Lockstep";
  return job.phase() >= Job::Phase::Closing ? headings.closing : headings.starting;
}

QString detail_for(const Job& job) {
  if (const auto& failure = job.start_failure()) {
    return (sentence(failure->message) + "\n\n" + sentence(failure->remedy)).trimmed();
  }
  if (job.name().isEmpty()) return "A parallel debugger for MPI jobs";
  return job.phase() == Job::Phase::Starting ? progress_text(job) : "";
}

}  // namespace

StartPage::StartPage(Job& job)
    : job_(job),
      heading_(plain_label("start_heading")),
      line_(plain_label("start_line")),
      bar_(new QProgressBar),
      detail_(plain_label("start_detail")),
      choices_(new QWidget),
      leave_(new QPushButton) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  QFont large = font();
  large.setPointSizeF(large.pointSizeF() * 1.6);
  heading_->setFont(large);
  line_->setFont(code_font());
  bar_->setObjectName("start_progress");
  bar_->setTextVisible(false);
  bar_->setFixedHeight(8);
  bar_->setStyleSheet(QString("QProgressBar { border: none; background: %1; }"
                              "QProgressBar::chunk { background: %2; }")
                          .arg(kRule.name(), kBlue.name()));
  leave_->setObjectName("leave");
  (new QVBoxLayout(choices_))->setContentsMargins(0, 8, 0, 8);
  add_choice("choose_run", "&Run a program…", "Start it under the debugger, with or without MPI.",
             icon(Symbol::Continue), [this] { ask_for_launch(); });
  add_choice("choose_attach", "&Attach to a running job…",
             "Pause all of its ranks, or a few. It runs on when you leave.", icon(Symbol::Attach),
             [this] { ask_for_attach(); });
  add_choice("choose_cores", "Open &cores…",
             "See the stacks and values of a job that has crashed, from its core files.",
             icon(Symbol::Cores), [this] { ask_for_cores(); });

  auto* column = new QVBoxLayout;
  column->setSpacing(12);
  column->addStretch();
  for (QLabel* label : {heading_, line_, detail_}) {
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    if (label == detail_) column->addWidget(bar_);
    column->addWidget(label);
  }
  column->addWidget(choices_);
  column->addWidget(leave_, 0, Qt::AlignLeft);
  column->addStretch();
  auto* layout = new QHBoxLayout(this);
  layout->addStretch(1);
  layout->addLayout(column, 2);
  layout->addStretch(1);

  connect(leave_, &QPushButton::clicked, this, [this] { job_.close(); });
  connect(&job, &Job::changed, this, [this] { show_job(); });
  show_job();
}

void StartPage::add_choice(const QString& name, const QString& title, const QString& explanation,
                           const QIcon& picture, std::function<void()> on_click) {
  auto* button = new QCommandLinkButton(title, explanation);
  button->setObjectName(name);
  button->setIcon(picture);
  button->setIconSize({28, 28});
  button->setAutoDefault(true);  // So that Enter presses it.
  button->setStyleSheet(
      QString("QCommandLinkButton { border: 1px solid %1; border-radius: 4px; background: %2; }"
              "QCommandLinkButton:hover, QCommandLinkButton:focus { border-color: %3; }")
          .arg(kRule.name(), kPanel.name(), kBlue.name()));
  connect(button, &QPushButton::clicked, this, std::move(on_click));
  choices_->layout()->addWidget(button);
}

void StartPage::propose(const Options& options) {
  options_ = options;
  const LaunchSpec& launch = options.launch;
  attach_ = options.attach.value_or(
      AttachSpec{.subset = launch.subset, .gdb = launch.gdb, .log_file = launch.log_file});
  cores_ = options.cores.value_or(CoreSpec{.gdb = launch.gdb, .log_file = launch.log_file});
}

void StartPage::show_job() {
  const Job::Phase phase = job_.phase();
  const StartProgress& progress = job_.progress();
  heading_->setText(heading_for(job_));
  heading_->setStyleSheet("color: " + (job_.start_failure() ? kRed : kInk).name());
  line_->setText(job_.name());
  line_->setVisible(!job_.name().isEmpty());
  bar_->setVisible(phase == Job::Phase::Starting);
  bar_->setRange(0, static_cast<int>(2 * progress.size));
  bar_->setValue(static_cast<int>(progress.started + progress.arrived));
  detail_->setText(detail_for(job_));
  choices_->setVisible(phase == Job::Phase::Idle || phase == Job::Phase::Failed);
  leave_->setText(phase == Job::Phase::Starting ? "Cancel" : "Quit");
  leave_->setEnabled(phase < Job::Phase::Closing);
}

void StartPage::ask_for_launch() {
  const auto remembered = load_run_fields();
  const RunFields fields =
      last_run_.value_or(overridden_by(remembered.value_or(RunFields()), options_));
  const auto run = [this](const RunFields& chosen, const LaunchSpec& spec) {
    last_run_ = chosen;
    save_run_fields(chosen);
    job_.launch(spec);
  };
  const QString note = remembered ? QString() : sentences(remembered.error());
  (new RunDialog(this, fields, options_.launch, note, run))->open();
}

void StartPage::ask_for_attach() {
  const auto attach = [this](const AttachSpec& spec) {
    attach_ = spec;
    job_.attach(spec);
  };
  (new AttachDialog(this, attach_, attach))->open();
}

void StartPage::ask_for_cores() {
  const auto open = [this](const CoreSpec& spec) {
    cores_ = spec;
    job_.open_cores(spec);
  };
  (new CoresDialog(this, cores_, open))->open();
}

}  // namespace lockstep::gui
