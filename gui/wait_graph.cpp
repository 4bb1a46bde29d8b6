#include "gui/wait_graph.h"

#include <QGraphicsPathItem>
#include <QGraphicsSimpleTextItem>
#include <QMouseEvent>
#include <algorithm>
#include <utility>

#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

constexpr qreal kPadding = 7;
constexpr qreal kSmallestScale = 0.72;  // Below this the text is hard to read, so the view scrolls.
constexpr const char* kCulpritLabel = "culprit";

QFont bold(QFont font) {
  font.setBold(true);
  return font;
}

QString title_of(const WaitNode& node) {
  const QString ranks = rank_phrase(node.ranks);
  const bool counted = node.ranks.size() < 3 || ranks.endsWith(u')');
  return counted ? ranks : QString("%1 (%2)").arg(ranks).arg(node.ranks.size());
}

QPainterPath rounded(const QRectF& area, qreal radius) {
  QPainterPath path;
  path.addRoundedRect(area, radius, radius);
  return path;
}

void add_text(QGraphicsItem* parent, QPointF corner, const QString& text, const QFont& font,
              const QColor& colour) {
  auto* item = new QGraphicsSimpleTextItem(text, parent);
  item->setFont(font);
  item->setBrush(colour);
  item->setPos(corner);
}

}  // namespace

WaitGraph::WaitGraph(std::function<void(const WaitNode&)> on_chosen)
    : on_chosen_(std::move(on_chosen)) {
  setObjectName("wait_graph");
  setAccessibleName("Who waits for whom");
  setScene(new QGraphicsScene(this));
  setRenderHint(QPainter::Antialiasing);
  setFrameShape(NoFrame);
  setDragMode(ScrollHandDrag);
  scene()->addSimpleText("Why (F7) draws who waits for whom here.", font())->setBrush(kDim);
}

void WaitGraph::show_picture(WaitPicture whole) {
  picture_ = with_few_boxes(std::move(whole));
  places_ = lay_out(picture_, box_size(), fontMetrics().height());
  boxes_.clear();
  scene()->clear();
  for (const QRectF& frame : places_.cycles) draw_cycle(frame);
  for (const bool in_cycle : {false, true}) {
    for (std::size_t edge = 0; edge < picture_.edges.size(); ++edge) {
      if (picture_.edges[edge].in_cycle == in_cycle) draw_arrow(places_.arrows[edge], in_cycle);
    }
  }
  for (std::size_t node = 0; node < picture_.nodes.size(); ++node)
    draw_box(picture_.nodes[node], places_.boxes[node]);
  setSceneRect(scene()->itemsBoundingRect().adjusted(-kPadding, -kPadding, kPadding, kPadding));
  fit();
}

QSizeF WaitGraph::box_size() const {
  const QFontMetrics plain = fontMetrics();
  const QFontMetrics heavy(bold(font()));
  int width = 0;
  for (const WaitNode& node : picture_.nodes) {
    const int label = node.is_culprit ? heavy.horizontalAdvance(kCulpritLabel) + plain.height() : 0;
    width = std::max({width, heavy.horizontalAdvance(title_of(node)),
                      plain.horizontalAdvance(one_line(node.what)),
                      plain.horizontalAdvance(short_place(node.place)) + label});
  }
  return {std::clamp(width + 2, 7 * plain.height(), 16 * plain.height()) + (2 * kPadding),
          (3 * plain.height()) + (1.5 * kPadding)};
}

void WaitGraph::draw_cycle(const QRectF& frame) {
  auto* item =
      scene()->addPath(rounded(frame, 8), QPen(kRed, 1.2, Qt::DashLine), tint(kRed, 0.05F));
  add_text(item, frame.topLeft() + QPointF(kPadding + 3, 4), "Cycle", bold(font()), kRed);
}

void WaitGraph::draw_arrow(const QPainterPath& path, bool in_cycle) {
  const QColor colour = in_cycle ? kRed : kDim;
  const qreal length = in_cycle ? 12 : 8;
  // The last piece of every arrow is straight. The shaft ends inside the head.
  const int last = path.elementCount() - 1;
  const QPointF tip = path.elementAt(last);
  const QLineF backward = QLineF(tip, path.elementAt(last - 1)).unitVector();
  const QPointF along(backward.dx() * length, backward.dy() * length);
  const QPointF across(-along.y() / 2, along.x() / 2);
  QPainterPath shaft = path;
  shaft.setElementPositionAt(last, tip.x() + (along.x() * 0.8), tip.y() + (along.y() * 0.8));
  scene()->addPath(shaft, QPen(colour, in_cycle ? 3.5 : 1.3, Qt::SolidLine, Qt::FlatCap));
  scene()->addPolygon(QPolygonF(QList<QPointF>{tip, tip + along + across, tip + along - across}),
                      Qt::NoPen, colour);
}

void WaitGraph::draw_box(const WaitNode& node, const QRectF& area) {
  const QPen border = node.is_culprit ? QPen(kRed, 2.2) : QPen(kDim, 1);
  auto* box = boxes_.emplace_back(scene()->addPath(rounded(area, 4), border, QColor(Qt::white)));
  box->setCursor(Qt::PointingHandCursor);
  QStringList tip{title_of(node), one_line(node.what), one_line(node.place.file)};
  if (!node.waits_for.empty()) tip << "waiting for " + rank_phrase(node.waits_for);
  tip.removeAll(QString());
  box->setToolTip(plain_tooltip(tip.join(u'\n')));

  const QFont heavy = bold(font());
  const int label = node.is_culprit ? QFontMetrics(heavy).horizontalAdvance(kCulpritLabel) : 0;
  QPointF corner = area.topLeft() + QPointF(kPadding, kPadding * 0.75);
  const auto add_line = [&](const QString& text, const QFont& face, const QColor& ink, int less) {
    const int room = static_cast<int>(area.width() - (2 * kPadding)) - less;
    add_text(box, corner, QFontMetrics(face).elidedText(text, Qt::ElideRight, room), face, ink);
    corner.ry() += fontMetrics().height();
  };
  add_line(title_of(node), heavy, kInk, 0);
  add_line(one_line(node.what), font(), kInk, 0);
  if (node.is_culprit)
    add_text(box, {area.right() - kPadding - label, corner.y()}, kCulpritLabel, heavy, kRed);
  add_line(short_place(node.place), font(), kDim, label);
}

void WaitGraph::mark(const RankSet& selection) {
  for (std::size_t node = 0; node < boxes_.size(); ++node) {
    const bool chosen = !selection.empty() && (selection - picture_.nodes[node].ranks).empty();
    boxes_[node]->setBrush(chosen ? palette().highlight() : palette().base());
  }
}

void WaitGraph::fit() {
  const QSizeF room = maximumViewportSize() - QSize(2, 2);
  const QSizeF needed = sceneRect().size();
  if (needed.isEmpty()) return;
  const qreal scale =
      std::clamp(std::min(room.width() / needed.width(), room.height() / needed.height()),
                 kSmallestScale, 1.0);
  setTransform(QTransform::fromScale(scale, scale));
  const auto culprit = std::ranges::find(picture_.nodes, true, &WaitNode::is_culprit);
  if (culprit != picture_.nodes.end()) centerOn(boxes_[culprit - picture_.nodes.begin()]);
}

void WaitGraph::mousePressEvent(QMouseEvent* event) {
  const QPointF point = mapToScene(event->pos());
  for (std::size_t node = 0; node < places_.boxes.size(); ++node) {
    if (places_.boxes[node].contains(point)) return on_chosen_(picture_.nodes[node]);
  }
  QGraphicsView::mousePressEvent(event);
}

void WaitGraph::resizeEvent(QResizeEvent* event) {
  QGraphicsView::resizeEvent(event);
  fit();
}

}  // namespace lockstep::gui
