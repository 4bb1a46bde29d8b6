#include "gui/source_view.h"

#include <QPainter>
#include <QTextBlock>
#include <QToolTip>
#include <algorithm>
#include <array>
#include <utility>

#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

QColor colour_of(Token token) {
  constexpr std::array kColours{kPurple,
                                QColor(0x0b, 0x72, 0x85),
                                kAmber,
                                kGreen,
                                kDim,
                                QColor(0xa6, 0x3d, 0x6a),
                                QColor(0x1a, 0x4f, 0xa8)};
  return kColours.at(static_cast<std::size_t>(token));
}

/// The colour of the ranks that matter most among those on a line. Invalid when there are none.
QColor standing_colour(const LineMarks& marks) {
  if (!marks.crashed.empty()) return kRed;
  if (!marks.selected.empty()) return kBlue;
  if (marks.viewed) return kAmber;
  return marks.others.empty() ? QColor() : tint(kBlue, 0.55F);
}

void paint_breakpoint(QPainter& painter, const QRectF& cell, const LineMarks& marks) {
  const qreal radius = cell.height() * 0.33;
  const QColor colour = marks.only_traces ? kPurple : kRed;
  painter.setPen(QPen(marks.breakpoint_enabled ? colour : kDim, 1.4));
  painter.setBrush(marks.breakpoint_enabled ? QBrush(colour) : QBrush());
  if (marks.only_traces) {
    const qreal reach = radius * 1.15;
    painter.drawPolygon(QPolygonF(QList<QPointF>{{0, -reach}, {reach, 0}, {0, reach}, {-reach, 0}})
                            .translated(cell.center()));
  } else {
    painter.drawEllipse(cell.center(), radius, radius);
  }
  if (!marks.breakpoint_conditional) return;
  painter.setPen(QPen(marks.breakpoint_enabled ? QColor(Qt::white) : kDim, 1.2));
  for (const qreal rise : {-1.5, 1.5}) {
    painter.drawLine(cell.center() + QPointF(-radius / 2, rise),
                     cell.center() + QPointF(radius / 2, rise));
  }
}

void paint_arrow(QPainter& painter, const QRectF& cell, const QColor& colour) {
  const qreal reach = cell.height() * 0.3;
  const QPointF middle = cell.center();
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawPolygon(
      QPolygonF(QList<QPointF>{middle + QPointF(-reach, -reach), middle + QPointF(reach, 0),
                               middle + QPointF(-reach, reach)}));
}

}  // namespace

SourceView::SourceView(SourceDocument document, std::function<void(int)> on_gutter_click)
    : path_(std::move(document.path)),
      spans_(std::move(document.spans)),
      on_gutter_click_(std::move(on_gutter_click)),
      gutter_(new QWidget(this)) {
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  setLineWrapMode(NoWrap);
  setFrameShape(NoFrame);
  setFont(code_font());
  setTabStopDistance(8 * QFontMetricsF(font()).horizontalAdvance(u' '));
  setPlainText(document.text);

  const QString widest = QString::number(std::max(blockCount(), 100));
  gutter_->setObjectName("gutter");
  gutter_->setFixedWidth(fontMetrics().horizontalAdvance(widest) + (2 * fontMetrics().height()) +
                         6);
  gutter_->setCursor(Qt::PointingHandCursor);
  gutter_->installEventFilter(this);
  setViewportMargins(gutter_->width(), 0, 0, 0);
  connect(this, &QPlainTextEdit::updateRequest, gutter_, [this] { gutter_->update(); });
  connect(this, &QPlainTextEdit::cursorPositionChanged, this, [this] { viewport()->update(); });
}

void SourceView::set_marks(std::map<int, LineMarks> marks) {
  marks_ = std::move(marks);
  viewport()->update();
  gutter_->update();
}

int SourceView::cursor_line() const { return textCursor().blockNumber() + 1; }

void SourceView::go_to_line(int line) {
  constexpr int kContext = 2;
  const auto shown = visible_lines();
  const bool in_sight = !shown.empty() && line >= shown.front().number + kContext &&
                        line < shown.back().number - kContext;
  setTextCursor(QTextCursor(document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1)));
  if (!in_sight) centerCursor();
}

std::vector<SourceView::VisibleLine> SourceView::visible_lines() const {
  std::vector<VisibleLine> lines;
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const QRect area = blockBoundingGeometry(block).translated(contentOffset()).toRect();
    if (area.top() > viewport()->height()) break;
    // The last block's area takes in the document's margin.
    const int height = block.next().isValid() ? area.height() : fontMetrics().height();
    lines.push_back({block.blockNumber() + 1, QRect(0, area.top(), viewport()->width(), height)});
  }
  return lines;
}

int SourceView::line_at(int y) const {
  for (const auto& line : visible_lines()) {
    if (y >= line.area.top() && y <= line.area.bottom()) return line.number;
  }
  return 0;
}

// Colouring a line when it first comes into sight keeps a very long file quick to open.
void SourceView::colour_visible_lines() {
  for (const auto& line : visible_lines()) {
    const auto index = static_cast<std::size_t>(line.number - 1);
    if (index >= spans_.size() || spans_[index].empty()) continue;
    QList<QTextLayout::FormatRange> formats;
    for (const Span& span : std::exchange(spans_[index], {})) {
      QTextCharFormat format;
      format.setForeground(colour_of(span.token));
      formats.append({span.start, span.length, format});
    }
    const QTextBlock block = document()->findBlockByNumber(line.number - 1);
    block.layout()->setFormats(formats);
    document()->markContentsDirty(block.position(), block.length());
  }
}

void SourceView::paintEvent(QPaintEvent* event) {
  colour_visible_lines();
  const auto lines = visible_lines();
  QPainter painter(viewport());
  for (const auto& line : lines) {
    const auto marks = marks_.find(line.number);
    const QColor colour = marks == marks_.end() ? QColor() : standing_colour(marks->second);
    if (colour.isValid()) {
      painter.fillRect(line.area, tint(colour, marks->second.viewed ? 0.22F : 0.13F));
    } else if (line.number == cursor_line()) {
      painter.fillRect(line.area, kPanel);
    }
  }
  painter.end();
  QPlainTextEdit::paintEvent(event);
  painter.begin(viewport());
  painter.setRenderHint(QPainter::Antialiasing);
  for (const auto& line : lines) {
    if (const auto marks = marks_.find(line.number); marks != marks_.end()) {
      paint_rank_tags(painter, line, marks->second);
    }
  }
}

void SourceView::paint_rank_tags(QPainter& painter, const VisibleLine& line,
                                 const LineMarks& marks) const {
  constexpr int kPadding = 7;
  QFont small = font();
  small.setPointSizeF(small.pointSizeF() * 0.9);
  painter.setFont(small);
  int right = line.area.right() - kPadding;
  const auto tag = [&](const RankSet& ranks, const QColor& colour, bool filled, const char* doing) {
    if (ranks.empty()) return;
    const QString text = rank_phrase(ranks) + doing;
    const int tag_width = painter.fontMetrics().horizontalAdvance(text) + (2 * kPadding);
    const QRectF area(right - tag_width + 0.5, line.area.top() + 0.5, tag_width,
                      line.area.height() - 1);
    painter.setPen(filled ? colour : tint(colour, 0.6F));
    painter.setBrush(filled ? colour : QColor(Qt::white));
    painter.drawRoundedRect(area, 4, 4);
    painter.setPen(filled ? QColor(Qt::white) : colour);
    painter.drawText(area, Qt::AlignCenter, text);
    right -= tag_width + 4;
  };
  tag(marks.crashed, kRed, true, " crashed");
  tag(marks.selected, kBlue, true, "");
  tag(marks.others, kBlue, false, "");
  tag(marks.calling, kDim, false, " in this call");
}

void SourceView::paint_gutter() {
  QPainter painter(gutter_);
  painter.fillRect(gutter_->rect(), kPanel);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(font());
  for (const auto& [number, area] : visible_lines()) {
    const int side = area.height();
    const QRect arrow(gutter_->width() - side, area.top(), side, side);
    painter.setPen(number == cursor_line() ? kInk : kDim);
    painter.drawText(QRect(0, area.top(), arrow.left(), side), Qt::AlignRight | Qt::AlignVCenter,
                     QString::number(number));
    const auto marks = marks_.find(number);
    if (marks == marks_.end()) continue;
    if (marks->second.breakpoint) {
      paint_breakpoint(painter, QRect(2, area.top(), side, side), marks->second);
    }
    if (const QColor colour = standing_colour(marks->second); colour.isValid()) {
      paint_arrow(painter, arrow, colour);
    }
  }
}

void SourceView::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  gutter_->setGeometry(0, 0, gutter_->width(), viewport()->height());
  // A banner that takes some of the height must not cover the line that it speaks of.
  const int cursor = cursorRect().bottom();
  if (cursor > event->size().height() && cursor <= event->oldSize().height()) centerCursor();
}

bool SourceView::eventFilter(QObject* watched, QEvent* event) {
  if (watched != gutter_) return QPlainTextEdit::eventFilter(watched, event);
  if (event->type() == QEvent::Paint) {
    paint_gutter();
  } else if (const auto* click = dynamic_cast<QMouseEvent*>(event)) {
    const int line = line_at(click->position().toPoint().y());
    if (click->type() == QEvent::MouseButtonPress && click->button() == Qt::LeftButton &&
        line > 0) {
      on_gutter_click_(line);
    }
  } else if (const auto* help = dynamic_cast<QHelpEvent*>(event)) {
    const auto marks = marks_.find(line_at(help->pos().y()));
    const QString text = marks == marks_.end() ? QString() : marks->second.tooltip.join(u'\n');
    QToolTip::showText(help->globalPos(),
                       plain_tooltip(text.isEmpty() ? "Click to set a breakpoint" : text), gutter_);
  } else if (event->type() == QEvent::Wheel) {
    viewportEvent(event);
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::gui
