#pragma once

#include <QGraphicsView>
#include <functional>
#include <vector>

#include "gui/wait_layout.h"

namespace lockstep::gui {

/// The picture of who waits for whom. A cycle has thick arrows inside a dashed, captioned frame,
/// and a culprit's box has a thick border and a label, so neither depends on colour.
class WaitGraph : public QGraphicsView {
 public:
  explicit WaitGraph(std::function<void(const WaitNode&)> on_chosen);

  void show_picture(WaitPicture whole);
  /// Fills the boxes that hold just these ranks.
  void mark(const RankSet& selection);

  [[nodiscard]] const WaitPicture& picture() const { return picture_; }
  [[nodiscard]] const WaitLayout& places() const { return places_; }

 protected:
  void mousePressEvent(QMouseEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  [[nodiscard]] QSizeF box_size() const;
  void draw_cycle(const QRectF& frame);
  void draw_arrow(const QPainterPath& path, bool in_cycle);
  void draw_box(const WaitNode& node, const QRectF& area);
  void fit();

  std::function<void(const WaitNode&)> on_chosen_;
  WaitPicture picture_;
  WaitLayout places_;
  std::vector<QGraphicsPathItem*> boxes_;
};

}  // namespace lockstep::gui
