#include "gui/value_tree.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLineEdit>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

constexpr std::size_t kMostChildren = 200;
constexpr qsizetype kLongestCell = 400;
constexpr int kFadeMilliseconds = 150;
constexpr QSize kPlotSize(40, 12);

struct Row : QTreeWidgetItem {
  Row(QTreeWidgetItem* parent, std::string name, RankSet members)
      : QTreeWidgetItem(parent), expression(std::move(name)), ranks(std::move(members)) {
    setText(ValueTree::Ranks, rank_list(ranks));
    setToolTip(ValueTree::Ranks, plain_tooltip(QString::fromStdString(ranks.describe())));
    setForeground(ValueTree::Ranks, kDim);
    setFont(ValueTree::Value, code_font());
  }

  std::string expression;
  RankSet ranks;
  QString value;  ///< Whole, and empty where ranks disagree.
};

const Row& as_row(const QTreeWidgetItem* item) { return dynamic_cast<const Row&>(*item); }

void show_answer(Row& row, const Answer& answer) {
  row.value = answer_text(answer);
  row.setText(ValueTree::Value, row.value.left(kLongestCell));
  row.setToolTip(ValueTree::Value, plain_tooltip(row.value));
  if (std::holds_alternative<Text>(answer)) {
    row.setFlags(row.flags() | Qt::ItemIsEditable);
  } else {
    row.setForeground(ValueTree::Value, kDim);
  }
}

/// The ranks that have a value in both, and not the same one.
RankSet changed_ranks(const Merged<Answer>& before, const Merged<Answer>& now) {
  const auto is_value = [](const Answer& answer) { return std::holds_alternative<Text>(answer); };
  RankSet changed = before.ranks_where(is_value) & now.ranks_where(is_value);
  for (const auto& [answer, ranks] : now.by_value()) {
    const auto same = before.by_value().find(answer);
    if (same != before.by_value().end()) changed -= ranks & same->second;
  }
  return changed;
}

/// Numbers against rank, so that the odd one out can be seen. Null unless some numbers differ.
QIcon plot(const Merged<Answer>& values, qreal pixel_ratio) {
  std::vector<Entry<double>> numbers;
  for (const auto& [answer, ranks] : values.by_value()) {
    bool is_number = false;
    const double number = answer_text(answer).toDouble(&is_number);
    if (is_number && std::isfinite(number)) numbers.push_back({ranks, number});
  }
  if (numbers.size() < 2) return {};
  const auto [lowest, highest] = std::ranges::minmax(numbers, {}, &Entry<double>::value);
  const double range = highest.value - lowest.value;
  if (!std::isnormal(range)) return {};
  const RankSet all = values.ranks();
  const double step = kPlotSize.width() / (all.last() - all.first() + 1.0);
  QPixmap pixmap(kPlotSize * pixel_ratio);
  pixmap.setDevicePixelRatio(pixel_ratio);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  for (const auto& [ranks, number] : numbers) {
    const double height = 2 + ((number - lowest.value) / range * (kPlotSize.height() - 3));
    for (const Rank rank : ranks.to_vector()) {
      painter.fillRect(QRectF((rank - all.first()) * step, kPlotSize.height() - height,
                              std::max(1.0, step - 1), height),
                       tint(kBlue, 0.7F));
    }
  }
  painter.end();
  return pixmap;
}

}  // namespace

/// Turns an edit into an assignment. The row changes only when the ranks are read again.
class ValueTree::Editor : public QStyledItemDelegate {
 public:
  explicit Editor(ValueTree& tree) : QStyledItemDelegate(&tree), tree_(tree) {}

  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                        const QModelIndex& index) const override {
    return index.column() == Value && tree_.job_.live() ? new QLineEdit(parent) : nullptr;
  }

  void setEditorData(QWidget* editor, const QModelIndex& index) const override {
    auto* field = qobject_cast<QLineEdit*>(editor);
    field->setText(row(index).value);
    field->selectAll();
  }

  void setModelData(QWidget* editor, QAbstractItemModel* /*model*/,
                    const QModelIndex& index) const override {
    auto* field = qobject_cast<QLineEdit*>(editor);
    const std::string typed = field->text().trimmed().toStdString();
    if (!field->isModified() || typed.empty()) return;
    field->setModified(false);
    tree_.job_.assign(row(index).ranks, row(index).expression + " = " + typed);
  }

 private:
  [[nodiscard]] const Row& row(const QModelIndex& index) const {
    return as_row(tree_.itemFromIndex(index));
  }

  ValueTree& tree_;
};

ValueTree::ValueTree(Job& job, const QString& name, const QString& heading) : job_(job) {
  setObjectName(name);
  setHeaderLabels({heading, "Value", "Ranks"});
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setExpandsOnDoubleClick(false);
  setFrameShape(NoFrame);
  setIndentation(14);
  setIconSize(kPlotSize);
  setItemDelegate(new Editor(*this));
  setEditTriggers(DoubleClicked | EditKeyPressed);
  const int digit = fontMetrics().horizontalAdvance(u'0');
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(Value, QHeaderView::Stretch);
  setColumnWidth(Name, 16 * digit);
  setColumnWidth(Ranks, 9 * digit);

  setContextMenuPolicy(Qt::ActionsContextMenu);
  add_row_action("Copy value", [](const std::string&, const QString& value) {
    QGuiApplication::clipboard()->setText(value);
  });

  fade_delay_.setSingleShot(true);
  fade_delay_.setInterval(kFadeMilliseconds);
  fade_delay_.callOnTimeout([this] { set_faded(true); });
  connect(&job, &Job::values_outdated, this, [this] {
    if (!fade_delay_.isActive()) fade_delay_.start();
  });
  connect(&job, &Job::values_readable, this, [this] {
    due_ = true;
    read_if_due();
  });
  connect(this, &QTreeWidget::itemExpanded, this,
          [this](const QTreeWidgetItem* item) { expanded_.insert(as_row(item).expression); });
  connect(this, &QTreeWidget::itemCollapsed, this,
          [this](const QTreeWidgetItem* item) { expanded_.erase(as_row(item).expression); });
  connect(this, &QTreeWidget::itemDoubleClicked, this, [](QTreeWidgetItem* item, int column) {
    if (column != Value) item->setExpanded(!item->isExpanded());
  });
}

void ValueTree::add_row_action(const QString& text,
                               std::function<void(const std::string&, const QString&)> act) {
  auto* action = new QAction(text, this);
  connect(action, &QAction::triggered, this, [this, then = std::move(act)] {
    if (currentItem() == nullptr) return;
    const Row& row = as_row(currentItem());
    then(row.expression, row.value.isEmpty() ? row.text(Value) : row.value);
  });
  addAction(action);
}

void ValueTree::offer_evaluation(const std::function<void(const QString&)>& evaluate) {
  add_row_action("Add to Evaluate", [evaluate](const std::string& expression, const QString&) {
    evaluate(QString::fromStdString(expression));
  });
  add_row_action("Dereference", [evaluate](const std::string& expression, const QString&) {
    evaluate(QString::fromStdString('*' + as_operand(expression)));
  });
}

void ValueTree::set_in_sight(bool in_sight) {
  in_sight_ = in_sight;
  read_if_due();
}

void ValueTree::read_if_due() {
  if (!in_sight_ || !std::exchange(due_, false)) return;
  previous_ = shown_;
  read();
}

void ValueTree::set_faded(bool faded) {
  fade_delay_.stop();
  QPalette colours = palette();
  colours.setColor(QPalette::Text, faded ? tint(kDim, 0.7F) : kInk);
  setPalette(colours);
}

void ValueTree::show_values(const std::vector<NamedValues>& rows, const QString& remark) {
  const int scrolled = verticalScrollBar()->value();
  set_faded(false);
  remark_ = remark;
  clear();
  if (!rows.empty()) shown_.clear();
  for (const NamedValues& row : rows) add_row(invisibleRootItem(), row);
  executeDelayedItemsLayout();
  verticalScrollBar()->setValue(scrolled);
  viewport()->update();
}

void ValueTree::add_row(QTreeWidgetItem* parent, const NamedValues& named) {
  const RankSet changed = changed_ranks(previous_[named.expression], named.values);
  auto* row = new Row(parent, named.expression, named.values.ranks());
  row->setText(Name, one_line(named.name));
  row->setToolTip(Name, plain_tooltip(row->text(Name)));
  if (!changed.empty()) row->setForeground(Value, kAmber);
  if (named.values.size() == 1) show_answer(*row, named.values.by_value().begin()->first);

  const auto fields = fields_of(named);
  for (const NamedValues& field : fields) add_row(row, field);
  if (named.values.size() > 1 && fields.empty()) {
    add_rank_rows(row, named, changed);
  } else if (named.values.size() > 1) {
    row->setText(Value, QString("{…} %1 different").arg(named.values.size()));
  }
  row->setExpanded(expanded_.contains(named.expression));
  shown_[named.expression] = named.values;
}

void ValueTree::add_rank_rows(QTreeWidgetItem* top, const NamedValues& named,
                              const RankSet& changed) {
  QStringList preview;
  RankSet rest = named.values.ranks();
  for (const auto& [ranks, answer] : named.values.entries()) {
    if (std::cmp_equal(top->childCount(), kMostChildren)) break;
    auto* child = new Row(top, named.expression, ranks);
    child->setText(Name, rank_phrase(ranks));
    child->setForeground(Name, kDim);
    show_answer(*child, answer);
    if (ranks.intersects(changed)) child->setForeground(Value, kAmber);
    top->setFlags(top->flags() | child->flags());  // Editable if any rank has a value.
    preview << child->text(Value);
    rest -= ranks;
  }
  if (!rest.empty()) {
    const auto more =
        QString("%1 more: select fewer ranks").arg(named.values.size() - kMostChildren);
    (new Row(top, named.expression, rest))->setText(Value, more);
  }
  top->setText(Value, preview.join(" | ").left(kLongestCell));
  top->setToolTip(Value, QString("%1 different values").arg(named.values.size()));
  top->setIcon(Value, plot(named.values, devicePixelRatioF()));
}

void ValueTree::paintEvent(QPaintEvent* event) {
  QTreeWidget::paintEvent(event);
  if (topLevelItemCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(kDim);
  painter.drawText(viewport()->rect().adjusted(12, 12, -12, -12),
                   static_cast<int>(Qt::AlignCenter) | Qt::TextWordWrap, remark_);
}

}  // namespace lockstep::gui
