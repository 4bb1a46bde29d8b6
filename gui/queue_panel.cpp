#include "gui/queue_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QTime>
#include <QTreeWidget>
#include <utility>

#include "client/queues/queue_rows.h"
#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

constexpr std::size_t kMostRows = 500;

/// A reason why the queues cannot be read is long, and its remedy comes last. A tree wraps text
/// only for a delegate that knows the column's width.
class Wrapping : public QStyledItemDelegate {
 public:
  explicit Wrapping(QTreeWidget* tree) : QStyledItemDelegate(tree), tree_(tree) {
    tree->setUniformRowHeights(false);
    tree->setWordWrap(true);
    connect(tree->header(), &QHeaderView::sectionResized, tree, &QTreeWidget::doItemsLayout,
            Qt::QueuedConnection);
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& index) const override {
    QStyleOptionViewItem bounded = option;
    bounded.rect = {0, 0, tree_->columnWidth(index.column()), 1};
    return QStyledItemDelegate::sizeHint(bounded, index);
  }

 private:
  QTreeWidget* tree_;
};

struct Row : QTreeWidgetItem {
  Row(QTreeWidgetItem* parent, RankSet members, std::string_view text)
      : QTreeWidgetItem(parent, {rank_list(members), one_line(text)}), ranks(std::move(members)) {
    add_tooltips(*this);
  }
  RankSet ranks;
};

QTreeWidgetItem* add_heading(QTreeWidget* tree, std::string_view text) {
  auto* heading = new QTreeWidgetItem(tree, {one_line(text)});
  QFont bold = tree->font();
  bold.setBold(true);
  heading->setFont(0, bold);
  heading->setFirstColumnSpanned(true);
  heading->setExpanded(true);
  return heading;
}

void add_pending(QTreeWidget* tree, const std::vector<QueueRow>& rows) {
  QTreeWidgetItem* heading = nullptr;
  RankSet left_out;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i >= kMostRows) {
      left_out |= rows[i].ranks;
      continue;
    }
    const auto& communicator = rows[i].operation.communicator;
    if (i == 0 || communicator != rows[i - 1].operation.communicator)
      heading = add_heading(tree, describe_communicator(communicator));
    new Row(heading, rows[i].ranks, describe(rows[i]));
  }
  if (left_out.empty()) return;
  new Row(add_heading(tree, "Not shown"), left_out,
          fmt::format("{} more rows: select fewer ranks", rows.size() - kMostRows));
}

void add_remarks(QTreeWidget* tree, std::string_view title, const Merged<std::string>& remarks,
                 const QColor& ink) {
  if (remarks.empty()) return;
  QTreeWidgetItem* heading = add_heading(tree, title);
  heading->setForeground(0, ink);
  for (const auto& [ranks, text] : remarks.entries())
    (new Row(heading, ranks, text))->setForeground(QueuePanel::Message, ink);
}

}  // namespace

QueuePanel::QueuePanel(Job& job)
    : job_(job),
      scope_(plain_label("queue_scope")),
      refresh_(new QPushButton("Refresh")),
      rows_(plain_table("queues", {"Ranks", "Message"})) {
  scope_->setStyleSheet("color: " + kDim.name());
  scope_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  refresh_->setObjectName("refresh_queues");
  rows_->setRootIsDecorated(true);
  rows_->setIndentation(14);
  rows_->setItemDelegateForColumn(Message, new Wrapping(rows_));
  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(6, 0, 2, 0);
  heading->addWidget(scope_, 1);
  heading->addWidget(refresh_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(3);
  layout->addLayout(heading);
  layout->addWidget(rows_, 1);

  connect(refresh_, &QPushButton::clicked, this, [this] { read(); });
  connect(&job, &Job::values_readable, this, [this] { read(); });
  connect(&job, &Job::changed, this, [this] { refresh_->setEnabled(job_.live()); });
  connect(rows_, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
    if (const auto* row = dynamic_cast<const Row*>(item)) job_.select(RankSet(row->ranks));
  });
}

void QueuePanel::set_in_sight(bool in_sight) {
  if (std::exchange(in_sight_, in_sight) != in_sight) read();
}

void QueuePanel::read() {
  if (!in_sight_ || job_.phase() < Job::Phase::Ready || job_.phase() > Job::Phase::Ended) return;
  if ((due_ = std::exchange(reading_, true))) return;
  scope_->setText("Reading the queues…");
  job_.bridge().request(job_.selection(), GetQueues{}, [this](const Reply& reply) {
    reading_ = false;
    show_queues(reply.answers);
    if (due_) read();
  });
}

void QueuePanel::show_queues(const Merged<Answer>& answers) {
  scope_->setText(
      QString("The queues of %1 at %2")
          .arg(rank_phrase(answers.ranks()), QTime::currentTime().toString("HH:mm:ss")));
  rows_->clear();
  QueueSummary summary = fold_queues(answers);
  for (const auto& [answer, ranks] : answers.by_value()) {
    if (const auto* failure = std::get_if<Failure>(&answer))
      summary.unknown.add(ranks, failure->message);
  }
  add_pending(rows_, summary.rows);
  add_remarks(rows_, "None pending", summary.empty, kDim);
  add_remarks(rows_, "Cannot tell", summary.unknown, kAmber);
  rows_->resizeColumnToContents(Ranks);
  rows_->setColumnWidth(Ranks, rows_->columnWidth(Ranks) + 12);
}

}  // namespace lockstep::gui
