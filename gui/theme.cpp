#include "gui/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPainter>
#include <QPainterPath>
#include <QPalette>
#include <QProxyStyle>
#include <QToolButton>
#include <QTreeWidget>
#include <array>
#include <utility>

namespace lockstep::gui {
namespace {

enum LookIndex : std::uint8_t { Crashed, Stopped, Running, Exited, Failed, Detached, Lost };

constexpr std::array kLooks{Look{kRed, "crashed"},   Look{kBlue, "stopped"},
                            Look{kGreen, "running"}, Look{kDim, "exited"},
                            Look{kAmber, "failed"},  Look{kPurple, "detached"},
                            Look{kInk, "lost"}};

LookIndex look_index(const RankState& state) {
  switch (state.status) {
    case Status::Stopped:
      return state.crashed() ? Crashed : Stopped;
    case Status::Exited:
      return state.code == 0 ? Exited : Failed;
    case Status::Detached:
      return Detached;
    case Status::Lost:
      return Lost;
    default:
      return Running;
  }
}

/// Fusion, with room between the rows of lists and plain dialog buttons.
class RoomyStyle : public QProxyStyle {
 public:
  RoomyStyle() : QProxyStyle("Fusion") {}

  QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                         const QWidget* widget) const override {
    const QSize plain = QProxyStyle::sizeFromContents(type, option, size, widget);
    return type == CT_ItemViewItem ? plain + QSize(0, 4) : plain;
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons) return 0;
    return QProxyStyle::styleHint(hint, option, widget, data);
  }
};

void stroke(QPainter& painter, const QColor& colour, const QList<QPointF>& points) {
  painter.setPen(QPen(colour, 2.2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(QPolygonF(points));
  painter.setPen(Qt::NoPen);
}

void block(QPainter& painter, const QColor& colour, const QRectF& box, qreal radius) {
  painter.setBrush(colour);
  painter.drawRoundedRect(box, radius, radius);
}

/// Draws on a grid of 24 by 24.
void draw(QPainter& painter, Symbol symbol) {
  const QRectF statement(9, 17, 6, 6);
  switch (symbol) {
    case Symbol::Application:
      block(painter, kBlue, {2, 2, 9, 9}, 2);
      block(painter, kBlue, {13, 2, 9, 9}, 2);
      block(painter, kGreen, {2, 13, 9, 9}, 2);
      block(painter, kRed, {13, 13, 9, 9}, 2);
      break;
    case Symbol::Continue:
      painter.setBrush(kGreen);
      painter.drawPolygon(QPolygonF(QList<QPointF>{{5, 3}, {21, 12}, {5, 21}}));
      break;
    case Symbol::Pause:
      block(painter, kBlue, {5, 4, 5, 16}, 1);
      block(painter, kBlue, {14, 4, 5, 16}, 1);
      break;
    case Symbol::StepInto:
      stroke(painter, kBlue, {{12, 2}, {12, 13}});
      stroke(painter, kBlue, {{7, 8.5}, {12, 13.5}, {17, 8.5}});
      block(painter, kInk, statement, 3);
      break;
    case Symbol::StepOver: {
      QPainterPath arc({3, 14});
      arc.cubicTo({5, 3}, {17, 3}, {20.5, 13});
      painter.strokePath(arc, QPen(kBlue, 2.2, Qt::SolidLine, Qt::RoundCap));
      stroke(painter, kBlue, {{15, 12}, {20.5, 13.5}, {22, 7.5}});
      block(painter, kInk, statement.translated(0, -2), 3);
      break;
    }
    case Symbol::StepOut:
      stroke(painter, kBlue, {{12, 3}, {12, 13.5}});
      stroke(painter, kBlue, {{7, 7}, {12, 2}, {17, 7}});
      block(painter, kInk, statement, 3);
      break;
    case Symbol::RunToLine:
      stroke(painter, kGreen, {{2, 12}, {15, 12}});
      stroke(painter, kGreen, {{10.5, 7}, {15.5, 12}, {10.5, 17}});
      stroke(painter, kInk, {{20.5, 4}, {20.5, 20}});
      break;
    case Symbol::Breakpoint:
      block(painter, kRed, {5, 5, 14, 14}, 7);
      break;
    case Symbol::Crash:
      block(painter, kRed, {2, 2, 20, 20}, 10);
      stroke(painter, Qt::white, {{12, 7}, {12, 13}});
      block(painter, Qt::white, {10.5, 15.5, 3, 3}, 1.5);
      break;
    case Symbol::FrameUp:
      stroke(painter, kInk, {{6, 15}, {12, 9}, {18, 15}});
      break;
    case Symbol::FrameDown:
      stroke(painter, kInk, {{6, 9}, {12, 15}, {18, 9}});
      break;
    case Symbol::Kill:
      block(painter, kRed, {4.5, 4.5, 15, 15}, 2);
      break;
    case Symbol::Attach:
      stroke(painter, kBlue, {{2, 12}, {12, 12}});
      stroke(painter, kBlue, {{8, 7.5}, {12.5, 12}, {8, 16.5}});
      block(painter, kGreen, {15.5, 4, 7, 7}, 1.5);
      block(painter, kGreen, {15.5, 13, 7, 7}, 1.5);
      break;
    case Symbol::Detach:
      painter.setBrush(kPurple);
      painter.drawPolygon(QPolygonF(QList<QPointF>{{3, 14}, {12, 3}, {21, 14}}));
      block(painter, kPurple, {3, 17, 18, 3.5}, 1);
      break;
    case Symbol::Why: {
      block(painter, kAmber, {2, 2, 20, 20}, 10);
      QPainterPath hook({8.6, 9.4});
      hook.cubicTo({8.6, 5.2}, {15.4, 5.2}, {15.4, 9.4});
      hook.cubicTo({15.4, 11.6}, {12, 11.4}, {12, 13.8});
      painter.strokePath(hook, QPen(Qt::white, 2.2, Qt::SolidLine, Qt::RoundCap));
      block(painter, Qt::white, {10.6, 16.2, 2.8, 2.8}, 1.4);
      break;
    }
    case Symbol::Cores:
      block(painter, tint(kDim, 0.55F), {8, 2, 13, 16}, 1.5);
      block(painter, kRed, {3, 6, 13, 16}, 1.5);
      stroke(painter, Qt::white, {{6.5, 11}, {12.5, 17}});
      stroke(painter, Qt::white, {{12.5, 11}, {6.5, 17}});
      break;
    case Symbol::Tracepoint:
      painter.setBrush(kPurple);
      painter.drawPolygon(QPolygonF(QList<QPointF>{{12, 3}, {21, 12}, {12, 21}, {3, 12}}));
      break;
    case Symbol::Close:
      stroke(painter, kDim, {{7, 7}, {17, 17}});
      stroke(painter, kDim, {{17, 7}, {7, 17}});
      break;
  }
}

}  // namespace

void apply_theme() {
  QApplication::setStyle(new RoomyStyle);
  QPalette palette(kPanel, kPanel);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, kInk);
    palette.setColor(QPalette::Disabled, role, tint(kDim, 0.75F));
  }
  palette.setColor(QPalette::Base, Qt::white);
  palette.setColor(QPalette::AlternateBase, tint(kPanel, 0.7F));
  palette.setColor(QPalette::PlaceholderText, kDim);
  palette.setColor(QPalette::Highlight, tint(kBlue, 0.28F));
  palette.setColor(QPalette::HighlightedText, kInk);
  QApplication::setPalette(palette);
  QApplication::setWindowIcon(icon(Symbol::Application));
}

QColor tint(const QColor& colour, float strength) {
  const auto thin = [strength](float part) { return 1 - ((1 - part) * strength); };
  return QColor::fromRgbF(thin(colour.redF()), thin(colour.greenF()), thin(colour.blueF()));
}

QFont code_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setStyleHint(QFont::Monospace);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

Look look_of(const RankState& state) { return kLooks.at(look_index(state)); }

std::vector<Entry<Look>> by_look(const Merged<RankState>& states) {
  std::map<LookIndex, RankSet> sorted;
  for (const auto& [state, ranks] : states.by_value()) sorted[look_index(state)] |= ranks;
  std::vector<Entry<Look>> looks;
  looks.reserve(sorted.size());
  for (const auto& [index, ranks] : sorted) looks.push_back({ranks, kLooks.at(index)});
  return looks;
}

QIcon icon(Symbol symbol) {
  QIcon result;
  for (const int side : {16, 20, 32, 40, 64}) {
    QPixmap pixmap(side, side);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.scale(side / 24.0, side / 24.0);
    draw(painter, symbol);
    painter.end();
    result.addPixmap(pixmap);
  }
  return result;
}

QTreeWidget* plain_table(const QString& name, const QStringList& headings) {
  auto* table = new QTreeWidget;
  table->setObjectName(name);
  table->setHeaderLabels(headings);
  table->setRootIsDecorated(false);
  table->setUniformRowHeights(true);
  table->setAllColumnsShowFocus(true);
  table->setFrameShape(QFrame::NoFrame);
  return table;
}

QTreeWidget* flat_table(const QString& name, const QStringList& headings) {
  QTreeWidget* table = plain_table(name, headings);
  table->setFrameShape(QFrame::StyledPanel);
  table->setSortingEnabled(true);
  return table;
}

QWidget* close_button(const QObject* context, std::function<void()> on_click) {
  auto* button = new QToolButton;
  button->setIcon(icon(Symbol::Close));
  button->setAutoRaise(true);
  button->setFixedSize(18, 18);
  button->setFocusPolicy(Qt::NoFocus);
  button->setToolTip("Close");
  QObject::connect(button, &QToolButton::clicked, context, std::move(on_click));
  return button;
}

}  // namespace lockstep::gui
