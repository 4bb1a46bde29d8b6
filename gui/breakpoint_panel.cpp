#include "gui/breakpoint_panel.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>
#include <algorithm>
#include <utility>

#include "client/breakpoint_syntax.h"
#include "common/model/stack_tree.h"
#include "gui/plain_text.h"

namespace lockstep::gui {
namespace {

int id_of(const QTreeWidgetItem* item) { return item->text(BreakpointPanel::Id).toInt(); }

QString where(const Breakpoint& breakpoint) {
  const QString place = breakpoint.pending()
                            ? one_line(breakpoint.spec.location) + " (waits for a library)"
                            : one_line(describe(breakpoint.place));
  QStringList remarks;
  if (breakpoint.spec.traces) remarks << "traces";
  if (breakpoint.spec.temporary) remarks << "once";
  if (breakpoint.spec.visits != Visits{}) remarks << one_line(describe(breakpoint.spec.visits));
  return remarks.isEmpty() ? place : place + " (" + remarks.join(", ") + u')';
}

}  // namespace

BreakpointPanel::BreakpointPanel(Job& job, std::function<void(const Frame&)> on_shown)
    : job_(job),
      list_(new QTreeWidget),
      location_(new QLineEdit),
      condition_(new QLineEdit),
      temporary_(new QCheckBox("Once")),
      pending_(new QCheckBox("Pending")),
      add_(new QPushButton("Add")),
      delete_(new QPushButton("Delete")) {
  lay_out();
  auto* erase = new QAction("Delete", list_);
  erase->setShortcut(QKeySequence::Delete);
  erase->setShortcutContext(Qt::WidgetShortcut);
  list_->addAction(erase);
  list_->setContextMenuPolicy(Qt::ActionsContextMenu);

  connect(erase, &QAction::triggered, this, [this] { delete_selected(); });
  connect(delete_, &QPushButton::clicked, this, [this] { delete_selected(); });
  connect(add_, &QPushButton::clicked, this, [this] { add_typed(); });
  connect(location_, &QLineEdit::returnPressed, add_, &QPushButton::click);
  connect(condition_, &QLineEdit::returnPressed, add_, &QPushButton::click);
  connect(list_, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item) {
    using Change = ChangeBreakpoint::Change;
    job_.change_breakpoint(id_of(item),
                           item->checkState(Id) == Qt::Checked ? Change::Enable : Change::Disable);
  });
  connect(list_, &QTreeWidget::itemDoubleClicked, this,
          [this, show = std::move(on_shown)](const QTreeWidgetItem* item) {
            for (const Breakpoint& breakpoint : job_.breakpoints()) {
              if (breakpoint.id == id_of(item) && !breakpoint.pending()) show(breakpoint.place);
            }
          });
  connect(&job, &Job::breakpoints_changed, this, [this] { rebuild(); });

  const auto enable_buttons = [this] {
    add_->setEnabled(job_.live() && !location_->text().trimmed().isEmpty());
    delete_->setEnabled(!list_->selectedItems().isEmpty());
  };
  connect(&job, &Job::changed, this, enable_buttons);
  connect(&job, &Job::breakpoints_changed, this, enable_buttons);
  connect(location_, &QLineEdit::textChanged, this, enable_buttons);
  connect(list_, &QTreeWidget::itemSelectionChanged, this, enable_buttons);
  enable_buttons();
}

void BreakpointPanel::lay_out() {
  list_->setObjectName("breakpoints");
  list_->setHeaderLabels({"On", "Location", "Condition", "Ranks", "Hits"});
  list_->setRootIsDecorated(false);
  list_->setFrameShape(QFrame::NoFrame);
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  const int digit = fontMetrics().horizontalAdvance(u'0');
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(Location, QHeaderView::Stretch);
  list_->setColumnWidth(Id, 7 * digit);
  list_->setColumnWidth(Condition, 18 * digit);
  list_->setColumnWidth(Ranks, 12 * digit);
  list_->setColumnWidth(Hits, 7 * digit);
  location_->setObjectName("breakpoint_location");
  location_->setPlaceholderText("file:line or function");
  condition_->setObjectName("breakpoint_condition");
  condition_->setPlaceholderText("Condition");
  temporary_->setToolTip("Each rank stops here only once");
  pending_->setToolTip("Accept a location in a library that the program has yet to load");
  delete_->setObjectName("delete_breakpoint");

  auto* fields = new QHBoxLayout;
  fields->setContentsMargins(2, 0, 2, 2);
  fields->addWidget(location_, 4);
  fields->addWidget(condition_, 3);
  fields->addWidget(temporary_);
  fields->addWidget(pending_);
  fields->addWidget(add_);
  fields->addWidget(delete_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(3);
  layout->addWidget(list_);
  layout->addLayout(fields);
}

void BreakpointPanel::rebuild() {
  // Rows are changed in place, since a tracepoint's count changes between a press and its release.
  const QSignalBlocker not_the_user(list_);
  const auto& breakpoints = job_.breakpoints();
  for (int row = list_->topLevelItemCount(); row-- > 0;) {
    const QTreeWidgetItem* item = list_->topLevelItem(row);
    if (std::ranges::count(breakpoints, id_of(item), &Breakpoint::id) == 0) delete item;
  }
  int row = 0;
  for (const Breakpoint& breakpoint : breakpoints) {
    QTreeWidgetItem* item = list_->topLevelItem(row);
    if (item == nullptr || id_of(item) != breakpoint.id)
      list_->insertTopLevelItem(row, item = new QTreeWidgetItem({QString::number(breakpoint.id)}));
    ++row;
    item->setCheckState(Id, breakpoint.enabled ? Qt::Checked : Qt::Unchecked);
    item->setText(Location, where(breakpoint));
    item->setText(Condition, one_line(breakpoint.spec.condition));
    item->setText(Ranks, rank_list(breakpoint.ranks));
    item->setText(Hits, QString::number(breakpoint.hits));
    add_tooltips(*item);
  }
}

void BreakpointPanel::propose(const std::string& location) {
  location_->setText(QString::fromStdString(location));
  (location.empty() ? location_ : condition_)->setFocus();
}

void BreakpointPanel::add_typed() {
  job_.add_breakpoint(
      {location_->text().trimmed().toStdString(), condition_->text().trimmed().toStdString(),
       temporary_->isChecked(), pending_->isChecked()},
      [this](const Breakpoint&) {
        location_->clear();
        condition_->clear();
      });
}

void BreakpointPanel::delete_selected() {
  for (const QTreeWidgetItem* item : list_->selectedItems()) {
    job_.change_breakpoint(id_of(item), ChangeBreakpoint::Change::Delete);
  }
}

}  // namespace lockstep::gui
