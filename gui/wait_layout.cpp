#include "gui/wait_layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

namespace lockstep::gui {
namespace {

using Index = std::size_t;

/// What takes up room in a column: nodes that wait for each other, or an arrow on its way through.
struct Slot {
  std::vector<Index> members;  // From the top down.
  int column = 0;              // Counted from the right.
  bool is_cycle = false;
  bool has_arcs = false;  // Some arrow between its members does not join neighbours.
  qreal top = 0;
  qreal height = 0;
  std::vector<Index> left;  // The slots that it has arrows from, and to.
  std::vector<Index> right;

  [[nodiscard]] qreal middle() const { return top + (height / 2); }
};

class Arranger {
 public:
  Arranger(const WaitPicture& picture, QSizeF box, qreal unit)
      : nodes_(picture.nodes.size()), edges_(picture.edges), box_(box), unit_(unit) {}

  WaitLayout arrange() {
    gather_slots();
    choose_columns();
    route();
    for (const bool leftward : {true, false, true}) {
      for (int step = 0; step < columns_; ++step)
        stack(leftward ? step : columns_ - 1 - step, leftward ? &Slot::right : &Slot::left);
    }
    place_boxes();
    for (Index edge = 0; edge < edges_.size(); ++edge) layout_.arrows.push_back(arrow(edge));
    return std::move(layout_);
  }

 private:
  [[nodiscard]] qreal gap_in_stack() const { return 1.9 * unit_; }
  [[nodiscard]] qreal gap_between() const { return 4.4 * unit_; }
  [[nodiscard]] qreal frame_top() const { return 1.5 * unit_; }
  [[nodiscard]] qreal frame_margin() const { return 0.6 * unit_; }
  [[nodiscard]] qreal arc_room() const { return 2.2 * unit_; }
  [[nodiscard]] qreal left_of(int column) const {
    qreal x = 0;
    for (int between = 1; between <= column; ++between) {
      const bool arcs = std::ranges::any_of(
          slots_, [between](const Slot& slot) { return slot.column == between && slot.has_arcs; });
      x -= box_.width() + gap_between() + (arcs ? arc_room() : 0);
    }
    return x;
  }

  /// Nodes that reach each other share a slot.
  void gather_slots() {
    std::vector reaches(nodes_, std::vector(nodes_, false));
    for (const auto& edge : edges_) reaches[edge.from][edge.to] = true;
    for (Index via = 0; via < nodes_; ++via) {
      for (auto& from : reaches) {
        for (Index to = 0; from[via] && to < nodes_; ++to) from[to] = from[to] || reaches[via][to];
      }
    }
    slot_of_.assign(nodes_, nodes_);
    for (Index first = 0; first < nodes_; ++first) {
      if (slot_of_[first] != nodes_) continue;
      slots_.emplace_back();
      take(first, [&](Index node) { return reaches[first][node] && reaches[node][first]; });
    }
    for (const auto& edge : edges_) {
      if (slot_of_[edge.from] != slot_of_[edge.to]) continue;
      Slot& slot = slots_[slot_of_[edge.from]];
      slot.is_cycle = slot.is_cycle || edge.in_cycle;
      slot.has_arcs = slot.has_arcs || std::abs(rows_apart(edge)) != 1;
    }
    for (Slot& slot : slots_) {
      const auto count = static_cast<qreal>(slot.members.size());
      slot.height = (count * box_.height()) + ((count - 1) * gap_in_stack()) +
                    (slot.is_cycle ? frame_top() + frame_margin() : 0);
    }
  }

  /// Follows the arrows, so that most join neighbours.
  template <typename Belongs>
  void take(Index node, const Belongs& belongs) {
    slot_of_[node] = slots_.size() - 1;
    slots_.back().members.push_back(node);
    for (const auto& edge : edges_) {
      if (edge.from == node && slot_of_[edge.to] == nodes_ && belongs(edge.to))
        take(edge.to, belongs);
    }
  }

  [[nodiscard]] std::ptrdiff_t rows_apart(const WaitEdge& edge) const {
    const auto& members = slots_[slot_of_[edge.from]].members;
    return std::ranges::find(members, edge.to) - std::ranges::find(members, edge.from);
  }

  void choose_columns() {
    for (Index pass = 0; pass < slots_.size(); ++pass) {
      for (const auto& edge : edges_) {
        Slot& from = slots_[slot_of_[edge.from]];
        const Slot& to = slots_[slot_of_[edge.to]];
        if (&from != &to) from.column = std::max(from.column, to.column + 1);
      }
    }
    for (const Slot& slot : slots_) columns_ = std::max(columns_, slot.column + 1);
  }

  /// Gives an arrow a lane in each column that it crosses. Those from one node share theirs.
  void route() {
    std::map<std::pair<Index, int>, Index> lanes;
    for (const auto& edge : edges_) {
      auto& way = ways_.emplace_back();
      Index at = slot_of_[edge.from];
      const Index end = slot_of_[edge.to];
      while (at != end) {
        const int column = slots_[at].column - 1;
        Index next = end;
        if (column > slots_[end].column) {
          const auto [lane, is_new] = lanes.try_emplace({edge.from, column}, slots_.size());
          if (is_new) slots_.push_back({.column = column});
          way.push_back(next = lane->second);
        }
        slots_[at].right.push_back(next);
        slots_[next].left.push_back(at);
        at = next;
      }
    }
  }

  /// Puts a column's slots as near as they fit to the middle of their neighbours on one side.
  void stack(int column, std::vector<Index> Slot::* side) {
    std::vector<std::pair<qreal, Index>> wishes;
    for (Index index = 0; index < slots_.size(); ++index) {
      const Slot& slot = slots_[index];
      if (slot.column != column) continue;
      qreal sum = 0;
      for (const Index neighbour : slot.*side) sum += slots_[neighbour].middle();
      const auto count = static_cast<qreal>((slot.*side).size());
      wishes.emplace_back(count > 0 ? sum / count : (stacked_ ? slot.middle() : 0), index);
    }
    std::ranges::sort(wishes);
    qreal free = std::numeric_limits<qreal>::lowest();
    qreal pushed = 0;
    for (const auto& [middle, index] : wishes) {
      Slot& slot = slots_[index];
      slot.top = std::max(free, middle - (slot.height / 2));
      free = slot.top + slot.height + unit_;
      pushed += slot.middle() - middle;
    }
    for (const auto& wish : wishes)
      slots_[wish.second].top -= pushed / static_cast<qreal>(wishes.size());
    stacked_ = stacked_ || column == columns_ - 1;
  }

  void place_boxes() {
    layout_.boxes.resize(nodes_);
    for (const Slot& slot : slots_) {
      QPointF corner(left_of(slot.column), slot.top + (slot.is_cycle ? frame_top() : 0));
      for (const Index node : slot.members) {
        layout_.boxes[node] = {corner, box_};
        corner.ry() += box_.height() + gap_in_stack();
      }
      if (!slot.is_cycle) continue;
      layout_.cycles.emplace_back(
          corner.x() - frame_margin(), slot.top,
          box_.width() + (2 * frame_margin()) + (slot.has_arcs ? arc_room() : 0), slot.height);
    }
  }

  /// Arrows that end at one box are spread along its side, in the order in which they arrive.
  [[nodiscard]] qreal arrival(Index edge) const {
    const auto source = [this](Index one) {
      return std::pair(ways_[one].empty() ? layout_.boxes[edges_[one].from].center().y()
                                          : slots_[ways_[one].back()].top,
                       one);
    };
    qreal before = 0;
    qreal count = 0;
    for (Index other = 0; other < edges_.size(); ++other) {
      const auto& [from, to, in_cycle] = edges_[other];
      if (to != edges_[edge].to || slot_of_[from] == slot_of_[to]) continue;
      ++count;
      if (source(other) < source(edge)) ++before;
    }
    return layout_.boxes[edges_[edge].to].top() + (box_.height() * (before + 1) / (count + 1));
  }

  [[nodiscard]] QPainterPath arrow(Index index) const {
    const WaitEdge& edge = edges_[index];
    const QRectF& from = layout_.boxes[edge.from];
    const QRectF& to = layout_.boxes[edge.to];
    if (slot_of_[edge.from] == slot_of_[edge.to]) return arrow_in_stack(edge, from, to);
    // Below the arcs, which begin and end on the same side.
    const qreal drop = slots_[slot_of_[edge.from]].has_arcs ? box_.height() * 0.4 : 0;
    QPainterPath path({from.right(), from.center().y() + drop});
    const auto curve_to = [&](QPointF end) {
      // Level at both ends, and bending only in the gap between two columns.
      path.lineTo(end.x() - gap_between(), path.currentPosition().y());
      const QPointF pull(gap_between() * 0.45, 0);
      const QPointF near_end = end - QPointF(0.6 * unit_, 0);
      path.cubicTo(path.currentPosition() + pull, near_end - pull, near_end);
      path.lineTo(end);
    };
    for (const Index lane : ways_[index])
      curve_to({left_of(slots_[lane].column), slots_[lane].top});
    curve_to({to.left(), arrival(index)});
    return path;
  }

  [[nodiscard]] QPainterPath arrow_in_stack(const WaitEdge& edge, const QRectF& from,
                                            const QRectF& to) const {
    const auto rows = rows_apart(edge);
    if (std::abs(rows) == 1) {
      const bool mutual = std::ranges::any_of(edges_, [&edge](const WaitEdge& back) {
        return back.from == edge.to && back.to == edge.from;
      });
      const qreal x = from.center().x() - (mutual ? static_cast<qreal>(rows) * 1.5 * unit_ : 0);
      QPainterPath path({x, rows > 0 ? from.bottom() : from.top()});
      path.lineTo(x, rows > 0 ? to.top() : to.bottom());
      return path;
    }
    const QPointF start(from.right(), from.center().y() + (box_.height() / 4));
    const QPointF end(to.right(), to.center().y() - (box_.height() / 4));
    const qreal out = from.right() + (arc_room() * (rows == 0 ? 0.65 : 0.95));
    const qreal corner = std::copysign(0.6 * unit_, end.y() - start.y());
    QPainterPath path(start);
    path.lineTo(out - std::abs(corner), start.y());
    path.quadTo(out, start.y(), out, start.y() + corner);
    path.lineTo(out, end.y() - corner);
    path.quadTo(out, end.y(), out - std::abs(corner), end.y());
    path.lineTo(end);
    return path;
  }

  Index nodes_;
  const std::vector<WaitEdge>& edges_;
  QSizeF box_;
  qreal unit_;
  std::vector<Slot> slots_;
  std::vector<Index> slot_of_;
  std::vector<std::vector<Index>> ways_;  // For each edge, its lanes.
  int columns_ = 0;
  bool stacked_ = false;
  WaitLayout layout_;
};

}  // namespace

WaitPicture with_few_boxes(WaitPicture whole) {
  const auto& nodes = whole.nodes;
  if (nodes.size() <= kMostWaitBoxes) return whole;
  std::vector<Index> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&nodes](Index node) {
    return std::pair(nodes[node].is_culprit, nodes[node].ranks.size());
  });
  WaitPicture few;
  std::vector<Index> box_of(nodes.size());
  std::map<bool, std::pair<Index, int>> shared;  // For culprits and for others: box and count.
  for (const Index node : order) {
    if (few.nodes.size() + 2 < kMostWaitBoxes) {
      box_of[node] = few.nodes.size();
      few.nodes.push_back(nodes[node]);
      continue;
    }
    const auto [found, is_new] = shared.try_emplace(nodes[node].is_culprit, few.nodes.size(), 0);
    if (is_new) few.nodes.push_back({.is_culprit = nodes[node].is_culprit});
    auto& [box, count] = found->second;
    box_of[node] = box;
    few.nodes[box].ranks |= nodes[node].ranks;
    few.nodes[box].waits_for |= nodes[node].waits_for;
    few.nodes[box].what = fmt::format("{} more of the list's rows", ++count);
  }
  std::map<std::pair<Index, Index>, bool> edges;
  for (const auto& edge : whole.edges) edges[{box_of[edge.from], box_of[edge.to]}] |= edge.in_cycle;
  for (const auto& [ends, in_cycle] : edges)
    few.edges.push_back({ends.first, ends.second, in_cycle});
  return few;
}

WaitLayout lay_out(const WaitPicture& picture, QSizeF box, qreal unit) {
  return Arranger(picture, box, unit).arrange();
}

}  // namespace lockstep::gui
