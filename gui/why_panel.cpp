#include "gui/why_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTime>
#include <QTreeWidget>
#include <algorithm>
#include <utility>

#include "gui/plain_text.h"
#include "gui/theme.h"
#include "gui/wait_graph.h"

namespace lockstep::gui {
namespace {

constexpr int kMostChildren = 200;

struct Row : QTreeWidgetItem {
  Row(QTreeWidgetItem* parent, WaitNode shown)
      : QTreeWidgetItem(parent, {rank_list(shown.ranks), one_line(shown.what),
                                 short_place(shown.place), rank_list(shown.waits_for)}),
        node(std::move(shown)) {
    add_tooltips(*this);
    QPixmap blank(12, 12);  // Keeps the ranks in line.
    blank.fill(Qt::transparent);
    setIcon(WhyPanel::Ranks, blank);
    if (!node.is_culprit) return;
    setIcon(WhyPanel::Ranks, gui::icon(Symbol::Crash));
    setData(WhyPanel::Ranks, Qt::AccessibleDescriptionRole, "culprit");
  }

  WaitNode node;
};

QColor colour_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::Deadlock:
    case Verdict::Mismatch:
      return kRed;
    case Verdict::Straggler:
      return kAmber;
    case Verdict::Progressing:
      return kGreen;
    default:
      return kDim;
  }
}

}  // namespace

WhyPanel::WhyPanel(Job& job, WaitGraph* graph)
    : job_(job),
      verdict_(plain_label("why_verdict")),
      summary_(coloured_label("why_summary", kInk)),
      notes_(coloured_label("why_notes", kInk)),
      time_(plain_label("why_time")),
      again_(new QPushButton("Ask why")),
      rows_(plain_table("why_groups", {"Ranks", "Doing", "Source", "Waits for"})),
      graph_(graph) {
  lay_out();
  summary_->setText("Watches the job for a moment, and says what holds it up.");
  connect(again_, &QPushButton::clicked, this, [this] { ask(); });
  connect(rows_, &QTreeWidget::itemClicked, this, [this](auto* item) { choose(item); });
  connect(rows_, &QTreeWidget::itemSelectionChanged, this,
          [this] { choose(rows_->selectedItems().value(0)); });
  connect(&job, &Job::changed, this, [this] { show_job(); });
  show_job();
}

void WhyPanel::lay_out() {
  QFont bold = font();
  bold.setBold(true);
  summary_->setFont(bold);
  verdict_->setFont(bold);
  verdict_->hide();
  notes_->hide();
  time_->setStyleSheet("color: " + kDim.name());
  again_->setObjectName("why_again");
  rows_->setIconSize({12, 12});
  rows_->setIndentation(14);
  rows_->header()->setStretchLastSection(false);
  rows_->header()->setSectionResizeMode(Doing, QHeaderView::Stretch);

  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(6, 0, 2, 0);
  heading->setSpacing(8);
  heading->addWidget(verdict_, 0, Qt::AlignVCenter);
  heading->addWidget(summary_, 1);
  heading->addWidget(time_);
  heading->addWidget(again_);
  notes_->setContentsMargins(6, 0, 6, 2);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(3);
  layout->addLayout(heading);
  layout->addWidget(notes_);
  layout->addWidget(rows_, 1);
}

void WhyPanel::ask() {
  if (!job_.live() || std::exchange(asking_, true)) return;
  time_->setText("Watching the job…");
  job_.bridge().diagnose([this](const Diagnosis& diagnosis) {
    asking_ = false;
    show_diagnosis(diagnosis);
  });
  show_job();
}

void WhyPanel::show_diagnosis(const Diagnosis& diagnosis) {
  verdict_->setText(one_line(to_string(diagnosis.verdict)));
  verdict_->setStyleSheet("color: white; border-radius: 3px; padding: 2px 8px; background: " +
                          colour_of(diagnosis.verdict).name());
  verdict_->show();
  summary_->setText(one_line(diagnosis.summary));
  QStringList notes;
  if (const RankSet& culprits = diagnosis.culprits; !culprits.empty())
    notes << (culprits.size() == 1 ? "Culprit: " : "Culprits: ") + rank_phrase(culprits) + u'.';
  for (const auto& note : diagnosis.notes) notes << one_line(note);
  notes_->setText(notes.join(u' '));
  notes_->setVisible(!notes.isEmpty());
  time_->setText("At " + QTime::currentTime().toString("HH:mm:ss"));
  again_->setText("Ask again");
  add_rows(diagnosis);
  graph_->show_picture({diagnosis.nodes, diagnosis.edges});
  show_job();
}

void WhyPanel::add_rows(const Diagnosis& diagnosis) {
  rows_->clear();
  bool unfolds = false;
  for (const WaitNode& node : diagnosis.nodes) {
    auto* row = new Row(rows_->invisibleRootItem(), node);
    // A node folds groups that differ in their peers.
    RankSet rest = node.ranks;
    for (auto group = diagnosis.groups.begin();
         group != diagnosis.groups.end() && row->childCount() < kMostChildren; ++group) {
      if (group->ranks == node.ranks) break;
      const RankSet members = group->ranks & node.ranks;
      if (members.empty()) continue;
      new Row(row, {members, group->place, group->call.empty() ? group->doing : group->call,
                    group->waits_for});
      rest -= members;
    }
    if (row->childCount() == 0) continue;
    unfolds = true;
    if (!rest.empty()) new Row(row, {rest, node.place, "the rest"});
  }
  rows_->setRootIsDecorated(unfolds);
  for (const Column column : {Ranks, Source, WaitsFor}) {
    rows_->resizeColumnToContents(column);
    rows_->setColumnWidth(column, std::min(rows_->columnWidth(column) + 12, width() / 4));
  }
}

void WhyPanel::choose(const QTreeWidgetItem* item) {
  if (const auto* row = dynamic_cast<const Row*>(item))
    job_.point_at(row->node.ranks, row->node.place);
}

void WhyPanel::show_job() {
  again_->setEnabled(job_.live() && !asking_);
  graph_->mark(job_.selection());
  const auto* chosen = dynamic_cast<const Row*>(rows_->selectedItems().value(0));
  if (chosen != nullptr && chosen->node.ranks != job_.selection()) rows_->clearSelection();
}

}  // namespace lockstep::gui
