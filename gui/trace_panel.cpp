#include "gui/trace_panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QTreeWidget>
#include <algorithm>
#include <utility>

#include "client/breakpoint_syntax.h"
#include "common/model/stack_tree.h"
#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

constexpr int kPaceMilliseconds = 100;

QLineEdit* field(const QString& name, const QString& example, const QString& meaning) {
  auto* edit = new QLineEdit;
  edit->setObjectName(name);
  edit->setPlaceholderText(example);
  edit->setToolTip(meaning);
  return edit;
}

/// The one value, or the first few with their ranks.
QStringList values_of(const Merged<Answer>& values) {
  constexpr qsizetype kMostValues = 16;
  constexpr qsizetype kLongestValue = 200;
  QStringList parts;
  for (const auto& [ranks, answer] : values.entries()) {
    if (parts.size() == kMostValues) {
      parts << QString("… %1 values in all").arg(values.size());
      break;
    }
    const QString value = answer_text(answer).left(kLongestValue);
    parts << (values.size() == 1 ? value : QString("[%1] %2").arg(rank_list(ranks), value));
  }
  return parts;
}

void fill(QTreeWidgetItem& row, const TraceHit& hit) {
  row.setFirstColumnSpanned(false);
  row.setText(TracePanel::Visit, QString::number(hit.visit));
  row.setText(TracePanel::Ranks, rank_list(hit.ranks));
  int column = TracePanel::FirstValue;
  for (const auto& values : hit.values) {
    const QStringList parts = values_of(values);
    row.setText(column, parts.join("   "));
    row.setToolTip(column++, plain_tooltip(parts.join(u'\n')));
  }
}

}  // namespace

TracePanel::TracePanel(Job& job)
    : job_(job),
      choice_(new QComboBox),
      count_(plain_label("trace_count")),
      remove_(new QPushButton("Stop tracing")),
      rows_(plain_table("traces", {"Visit", "Ranks"})),
      location_(field("trace_location", "file:line or function", "Where to record")),
      expressions_(field("trace_expressions", "i, x[i]", "What to record, with commas between")),
      condition_(field("trace_condition", "Condition", "Record only where this holds")),
      visits_(field("trace_visits", "N:M:P", "From visit N, every M visits, P times at most")),
      add_(new QPushButton("Add")) {
  lay_out();
  pace_.setSingleShot(true);
  pace_.setInterval(kPaceMilliseconds);
  pace_.callOnTimeout(this, [this] { show_rows(); });
  connect(&job, &Job::traced, this, [this](const std::vector<TraceHit>& hits) {
    for (const TraceHit& hit : hits) log_.add(hit);
    if (!pace_.isActive()) pace_.start();
  });
  connect(&job, &Job::breakpoints_changed, this, [this] { list_tracepoints(); });
  connect(&job, &Job::changed, this, [this] { enable_buttons(); });
  connect(choice_, &QComboBox::currentIndexChanged, this, [this] { show_rows(); });
  connect(location_, &QLineEdit::textChanged, this, [this] { enable_buttons(); });
  for (QLineEdit* edit : {location_, expressions_, condition_, visits_})
    connect(edit, &QLineEdit::returnPressed, add_, &QPushButton::click);
  connect(add_, &QPushButton::clicked, this, [this] { add_typed(); });
  connect(remove_, &QPushButton::clicked, this,
          [this] { job_.change_breakpoint(shown_id(), ChangeBreakpoint::Change::Delete); });
  show_rows();
}

void TracePanel::lay_out() {
  choice_->setObjectName("tracepoints");
  choice_->setPlaceholderText("No tracepoint yet");
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  count_->setStyleSheet("color: " + kDim.name());
  remove_->setObjectName("stop_tracing");
  add_->setObjectName("add_trace");
  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(2, 0, 2, 0);
  heading->addWidget(choice_, 1);
  heading->addWidget(count_);
  heading->addWidget(remove_);
  auto* fields = new QHBoxLayout;
  fields->setContentsMargins(2, 0, 2, 2);
  fields->addWidget(location_, 4);
  fields->addWidget(expressions_, 4);
  fields->addWidget(condition_, 3);
  fields->addWidget(visits_, 2);
  fields->addWidget(add_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(3);
  layout->addLayout(heading);
  layout->addWidget(rows_);
  layout->addLayout(fields);
}

void TracePanel::propose(const std::string& location, const QString& expression) {
  location_->setText(QString::fromStdString(location));
  expressions_->setText(expression);
  (location.empty() ? location_ : expressions_)->setFocus();
}

void TracePanel::add_typed() {
  const auto typed = [](const QLineEdit* edit) { return edit->text().trimmed().toStdString(); };
  const auto visits = parse_visits(typed(visits_));
  if (!visits) return job_.complain(visits.error());
  BreakpointSpec spec{.location = typed(location_),
                      .condition = typed(condition_),
                      .visits = *visits,
                      .traces = true,
                      .expressions = split_expressions(typed(expressions_), ',')};
  std::erase(spec.expressions, "");
  job_.add_breakpoint(std::move(spec), [this](const Breakpoint&) {
    for (QLineEdit* edit : {location_, expressions_, condition_, visits_}) edit->clear();
  });
}

void TracePanel::list_tracepoints() {
  for (const Breakpoint& point : job_.breakpoints()) {
    if (!point.spec.traces) continue;
    const bool is_new = known_.insert_or_assign(point.id, point).second;
    if (!is_new) continue;
    std::string title = point.pending() ? point.spec.location : describe(point.place);
    if (!point.spec.condition.empty()) title += " if " + point.spec.condition;
    if (point.spec.visits != Visits{}) title += ", " + describe(point.spec.visits);
    choice_->addItem(one_line(fmt::format("{}: {}", point.id, title)), point.id);
    choice_->setCurrentIndex(choice_->count() - 1);
  }
  enable_buttons();
}

int TracePanel::shown_id() const { return choice_->currentData().toInt(); }

void TracePanel::show_rows() {
  enable_buttons();
  const int id = shown_id();
  if (id == 0) return;
  if (std::exchange(rows_are_of_, id) != id) {
    QStringList headings{"Visit", "Ranks"};
    for (const auto& expression : known_.at(id).spec.expressions) headings << one_line(expression);
    rows_->clear();
    rows_->setColumnCount(static_cast<int>(headings.size()));
    rows_->setHeaderLabels(headings);
  }
  const QScrollBar* bar = rows_->verticalScrollBar();
  const bool follows = bar->value() == bar->maximum();
  // Rows only ever grow in number. They are changed in place, so that the user can read and scroll.
  int used = 0;
  const auto next_row = [&] {
    QTreeWidgetItem* row = rows_->topLevelItem(used++);
    return row != nullptr ? row : new QTreeWidgetItem(rows_);
  };
  for (const TraceHit& hit : log_.rows(id)) {
    if (std::cmp_equal(used, TraceLog::kRowsAtEachEnd) && log_.left_out(id) > 0) {
      QTreeWidgetItem* gap = next_row();
      gap->setFirstColumnSpanned(true);
      gap->setText(Visit, QString("… %L1 hits are left out here").arg(log_.left_out(id)));
    }
    fill(*next_row(), hit);
  }
  const int widest = 24 * fontMetrics().height();
  for (int column = 0; column + 1 < rows_->columnCount(); ++column) {
    rows_->resizeColumnToContents(column);
    rows_->setColumnWidth(column, std::min(rows_->columnWidth(column) + 12, widest));
  }
  if (follows) rows_->scrollToBottom();
  count_->setText(log_.hits(id) == 1 ? "1 hit" : QString("%L1 hits").arg(log_.hits(id)));
}

void TracePanel::enable_buttons() {
  const auto& set = job_.breakpoints();
  add_->setEnabled(job_.live() && !location_->text().trimmed().isEmpty());
  remove_->setEnabled(job_.live() && std::ranges::count(set, shown_id(), &Breakpoint::id) > 0);
}

}  // namespace lockstep::gui
