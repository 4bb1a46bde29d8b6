#include "gui/stack_panel.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>
#include <algorithm>
#include <utility>

#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

constexpr int kIndentation = 14;

struct Row : QTreeWidgetItem {
  Row(QTreeWidgetItem* parent, RankSet members, const QString& title)
      : QTreeWidgetItem(parent), ranks(std::move(members)) {
    setText(StackPanel::Function, title);
    setText(StackPanel::Ranks, rank_list(ranks));
    setText(StackPanel::Count, QString::number(ranks.size()));
    setToolTip(StackPanel::Ranks, plain_tooltip(QString::fromStdString(ranks.describe())));
  }

  void colour(const QColor& ink) {
    for (int column = 0; column <= StackPanel::Count; ++column) setForeground(column, ink);
  }

  RankSet ranks;
  Frame frame;
  int depth = -1;  ///< From the outermost frame. Negative in a row that is not a frame.
};

/// The frame rows of `rank`, outermost first.
std::vector<Row*> path_of(QTreeWidgetItem* root, Rank rank) {
  std::vector<Row*> path;
  QTreeWidgetItem* parent = root;
  for (int index = 0; index < parent->childCount(); ++index) {
    auto* row = dynamic_cast<Row*>(parent->child(index));
    if (row->depth < 0 || !row->ranks.contains(rank)) continue;
    path.push_back(row);
    parent = row;
    index = -1;
  }
  return path;
}

/// The most frames of the user's code in one stack, and at least 1.
int deepest(const Merged<Answer>& stacks) {
  std::ptrdiff_t most = 1;
  for (const auto& [answer, ranks] : stacks.by_value()) {
    if (const auto* stack = std::get_if<Stack>(&answer)) {
      most = std::max(most, std::ranges::count(stack->frames, CodeOwner::User, &Frame::owner));
    }
  }
  return static_cast<int>(most);
}

Row* innermost_at(const std::vector<Row*>& path, const Frame& place) {
  const auto row = std::find_if(path.rbegin(), path.rend(), [&](const Row* each) {
    return each->frame.function == place.function && each->frame.line == place.line;
  });
  return row == path.rend() ? nullptr : *row;
}

}  // namespace

StackPanel::StackPanel(Job& job) : job_(job) {
  setObjectName("stacks");
  setHeaderLabels({"Function", "Source", "Ranks", "Count"});
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setExpandsOnDoubleClick(false);
  setFrameShape(NoFrame);
  setIconSize({12, 12});
  const int digit = fontMetrics().horizontalAdvance(u'0');
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(Function, QHeaderView::Stretch);
  setColumnWidth(Source, 20 * digit);
  setColumnWidth(Ranks, 14 * digit);
  setColumnWidth(Count, 7 * digit);
  connect(&job, &Job::stacks_changed, this, [this] { rebuild(); });
  connect(&job, &Job::viewpoint_changed, this, [this] { point_at_viewpoint(); });
  connect(this, &QTreeWidget::itemClicked, this, [this](QTreeWidgetItem* item) { choose(item); });
}

void StackPanel::rebuild() {
  const int scrolled = verticalScrollBar()->value();
  clear();
  for (const StackTree& outermost : StackTree::of(job_.stacks()).children) {
    add_frames(invisibleRootItem(), outermost, 0);
  }
  for (const auto& [ranks, answer] : job_.stacks().entries()) {
    if (const auto* failure = std::get_if<Failure>(&answer)) {
      (new Row(invisibleRootItem(), ranks, "no stack: " + one_line(failure->message)))
          ->colour(kDim);
    }
  }
  for (const auto& [ranks, state] : job_.states().entries()) {
    if (state.status == Status::Stopped) continue;
    (new Row(invisibleRootItem(), ranks, one_line(describe(state))))->colour(look_of(state).colour);
  }
  mark_crashes_and_cuts();
  // Deep recursion must not push the names out of their column.
  setIndentation(
      std::clamp(columnWidth(Function) * 2 / 3 / deepest(job_.stacks()), 0, kIndentation));
  executeDelayedItemsLayout();
  verticalScrollBar()->setValue(scrolled);
  point_at_viewpoint();
}

void StackPanel::mark_crashes_and_cuts() {
  for (const auto& [answer, ranks] : job_.stacks().by_value()) {
    const auto* stack = std::get_if<Stack>(&answer);
    if (stack == nullptr || stack->frames.empty()) continue;
    const auto path = path_of(invisibleRootItem(), ranks.first());
    if (stack->truncated) {
      path.front()->setText(
          Function, one_line(frame_name(path.front()->frame)) + " (its callers are not shown)");
    }
    const Merged<RankState> states = job_.states().restricted_to(ranks);
    for (const auto& [state, members] : states.by_value()) {
      Row* row = state.crashed() ? innermost_at(path, state.place) : nullptr;
      if (row == nullptr) continue;
      row->colour(kRed);
      row->setIcon(Function, icon(Symbol::Crash));
    }
  }
}

bool StackPanel::add_frames(QTreeWidgetItem* parent, const StackTree& node, int depth) {
  const Frame& frame = node.frame;
  auto* row = new Row(parent, node.ranks,
                      one_line(frame_name(frame)) + (frame.inlined ? " (inlined)" : ""));
  row->frame = frame;
  row->depth = depth;
  row->setText(Source, short_place(frame));
  row->setToolTip(Function, plain_tooltip(one_line(describe(frame))));
  row->setToolTip(Source, plain_tooltip(one_line(frame.has_source() ? frame.file : frame.module)));
  bool leads_to_user = frame.owner == CodeOwner::User;
  if (!leads_to_user) row->colour(kDim);
  for (const StackTree& callee : node.children) leads_to_user |= add_frames(row, callee, depth + 1);
  // A library's entry point says what a rank is doing. How it does that stays folded.
  row->setExpanded(leads_to_user);
  return leads_to_user;
}

void StackPanel::point_at_viewpoint() {
  Row* viewed = nullptr;
  if (const auto& viewpoint = job_.viewpoint()) {
    const auto path = path_of(invisibleRootItem(), viewpoint->rank);
    if (!viewpoint->level) {
      viewed = innermost_at(path, viewpoint->frame);
    } else if (std::cmp_less(*viewpoint->level, path.size())) {
      viewed = path.rbegin()[*viewpoint->level];
    }
  }
  setCurrentItem(viewed);
}

void StackPanel::choose(QTreeWidgetItem* item) {
  const auto* row = dynamic_cast<Row*>(item);
  if (row == nullptr) return;
  if (row->depth < 0) {
    job_.select(row->ranks);
  } else {
    job_.select_frame(row->ranks, {SelectFrame::Origin::Outermost, row->depth});
  }
}

void StackPanel::keyPressEvent(QKeyEvent* event) {
  const QTreeWidgetItem* before = currentItem();
  QTreeWidget::keyPressEvent(event);
  if (currentItem() != before || event->key() == Qt::Key_Return) choose(currentItem());
}

}  // namespace lockstep::gui
