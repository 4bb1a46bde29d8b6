#pragma once

#include <QPainterPath>
#include <QRectF>
#include <vector>

#include "client/hangs/diagnosis.h"

/// Where the picture of who waits for whom puts things. Waiting ranks are to the left of those that
/// they wait for, and ranks that wait for each other are stacked in the order of their cycle.
namespace lockstep::gui {

struct WaitPicture {
  std::vector<WaitNode> nodes;
  std::vector<WaitEdge> edges;
};

inline constexpr std::size_t kMostWaitBoxes = 16;

/// Keeps the culprits and the largest groups. The rest share one box, or two if some are culprits.
[[nodiscard]] WaitPicture with_few_boxes(WaitPicture whole);

struct WaitLayout {
  std::vector<QRectF> boxes;         ///< One for each node.
  std::vector<QPainterPath> arrows;  ///< One for each edge. None runs through a box.
  std::vector<QRectF> cycles;        ///< A frame around each, with room for a caption at its top.
};

/// `unit` is the height of a line of text.
[[nodiscard]] WaitLayout lay_out(const WaitPicture& picture, QSizeF box, qreal unit);

}  // namespace lockstep::gui
