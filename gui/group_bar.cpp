#include "gui/group_bar.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QScrollArea>
#include <algorithm>

#include "gui/form_dialog.h"
#include "gui/launch_text.h"
#include "gui/plain_text.h"
#include "gui/rank_boxes.h"

namespace lockstep::gui {

GroupBar::GroupBar(Job& job)
    : job_(job),
      statement_(plain_label("selection_statement")),
      typed_(new QLineEdit),
      rows_(new QScrollArea) {
  QFont bold = font();
  bold.setBold(true);
  statement_->setFont(bold);
  statement_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  typed_->setObjectName("typed_selection");
  typed_->setPlaceholderText("Select ranks, such as 0-3,7");
  typed_->setFixedWidth(fontMetrics().horizontalAdvance(typed_->placeholderText()) + 24);
  connect(typed_, &QLineEdit::returnPressed, this, [this] { select_typed(); });
  auto* create = new QPushButton("New group…");
  create->setObjectName("new_group");
  connect(create, &QPushButton::clicked, this, [this] { ask_for_group(); });
  auto* add = new QPushButton("Add ranks…");
  add->setObjectName("add_ranks");
  add->setToolTip("Attach to more ranks of the job");
  connect(add, &QPushButton::clicked, this, [this] { ask_for_more_ranks(); });

  auto* boxes = new RankBoxes(job);
  rows_->setWidget(boxes);
  rows_->setWidgetResizable(true);
  rows_->setFrameShape(QFrame::NoFrame);
  rows_->setFocusPolicy(Qt::NoFocus);
  rows_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  rows_->setFixedHeight(boxes->height());
  boxes->installEventFilter(this);

  auto* heading = new QHBoxLayout;
  heading->addWidget(statement_, 1);
  heading->addWidget(typed_);
  heading->addWidget(create);
  heading->addWidget(add);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(6, 2, 6, 0);
  layout->setSpacing(4);
  layout->addLayout(heading);
  layout->addWidget(rows_);

  const auto show_job = [this, add] {
    add->setVisible(!job_.addable().empty());
    statement_->setText(statement());
    setEnabled(!job_.all().empty());
  };
  connect(&job, &Job::changed, this, show_job);
  show_job();
}

bool GroupBar::eventFilter(QObject* /*watched*/, QEvent* event) {
  // The bar grows with its rows, and scrolls rather than crowd out the source.
  if (event->type() == QEvent::Resize) {
    rows_->setFixedHeight(std::min(rows_->widget()->height(), 10 * fontMetrics().height()));
  }
  return false;
}

QString GroupBar::statement() const {
  const RankSet& selection = job_.selection();
  if (selection.empty()) return "No ranks yet";
  if (selection == job_.all() && selection.size() < job_.size()) {
    return QString("Commands act on the %1: %2 of the job's %3")
        .arg(job_.has_cores() ? "cores" : "subset", rank_phrase(selection))
        .arg(job_.size());
  }
  if (selection.size() > 1 && selection == job_.all()) {
    return QString("Commands act on all %1 ranks").arg(selection.size());
  }
  for (const auto& [name, ranks] : job_.groups()) {
    if (ranks == selection) {
      return QString("Commands act on the group %1: %2").arg(one_line(name), rank_phrase(ranks));
    }
  }
  return "Commands act on " + rank_phrase(selection) + (selection == job_.all() ? "" : " only");
}

void GroupBar::ask_for_selection() { typed_->setFocus(); }

void GroupBar::select_typed() {
  if (typed_->text().trimmed().isEmpty()) return;
  const auto listed = read_subset(typed_->text(), job_.size());
  const RankSet outside = listed.value_or(RankSet()) - job_.all();
  if (!outside.empty() && !job_.has_cores()) {
    job_.complain({"not attached to " + outside.describe(), "Click Add ranks first."});
    return;
  }
  job_.bridge().resolve_ranks(typed_->text().trimmed().toStdString(),
                              [this](const Result<RankSet>& ranks) {
                                if (!ranks) {
                                  job_.complain(ranks.error());
                                  return;
                                }
                                Q_EMIT job_.announced(Topic::Problem, {});
                                typed_->clear();
                                job_.select(*ranks);
                              });
}

void GroupBar::ask_for_group() {
  const QPointer dialog = new FormDialog(this, "group_dialog", "New group", "Create");
  QLineEdit* name = dialog->add_field("group_name", "&Name:", {}, "workers");
  QLineEdit* ranks = dialog->add_field(
      "group_ranks", "&Ranks:", QString::fromStdString(job_.selection().to_string()), "1-3,7");
  dialog->ask([this, dialog, name, ranks] {
    job_.bridge().define_group(name->text().trimmed().toStdString(),
                               ranks->text().trimmed().toStdString(),
                               [this, dialog](const Result<RankSet>& members) {
                                 if (members) job_.select(*members);
                                 if (dialog.isNull()) return;
                                 dialog->conclude(members.map([](const RankSet&) {}));
                               });
  });
}

void GroupBar::ask_for_more_ranks() {
  const QPointer dialog = new FormDialog(this, "add_ranks_dialog", "Add ranks", "Attach");
  QLineEdit* typed = dialog->add_field(
      "added_ranks", "&Ranks to add:", QString::fromStdString(job_.addable().to_string()), "1-3,7");
  typed->selectAll();
  dialog->ask([this, dialog, typed] {
    const auto ranks = RankSet::parse(typed->text().toStdString());
    if (!ranks) return dialog->conclude(fail(ranks.error()));
    dialog->set_busy();
    job_.add_ranks(*ranks, [this, dialog](const Result<>& added) {
      if (!dialog.isNull()) return dialog->conclude(added);
      if (!added) job_.complain(added.error());
    });
  });
}

}  // namespace lockstep::gui
