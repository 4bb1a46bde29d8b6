#pragma once

#include <QPlainTextEdit>
#include <functional>
#include <map>
#include <vector>

#include "common/model/rank_set.h"
#include "gui/syntax.h"

namespace lockstep::gui {

/// A file made ready for showing, away from the window's thread.
struct SourceDocument {
  QString path;  ///< Where it was found, with links resolved.
  QString text;
  std::vector<std::vector<Span>> spans;
  bool moved = false;  ///< It was not at the path that was asked for.
};

/// What is drawn on and beside one line.
struct LineMarks {
  RankSet selected;  ///< Ranks that stand here, of those that commands act on.
  RankSet others;    ///< The other ranks that stand here.
  RankSet crashed;
  RankSet calling;      ///< Ranks that are inside a call made from here.
  bool viewed = false;  ///< The line of the frame being looked at.
  bool breakpoint = false;
  bool only_traces = false;  ///< No rank stops here.
  bool breakpoint_enabled = false;
  bool breakpoint_conditional = false;
  QStringList tooltip;
};

/// One source file, read-only, with a gutter. It knows nothing of the job. Lines count from 1.
class SourceView : public QPlainTextEdit {
 public:
  SourceView(SourceDocument document, std::function<void(int line)> on_gutter_click);

  [[nodiscard]] const QString& path() const { return path_; }
  [[nodiscard]] const std::map<int, LineMarks>& marks() const { return marks_; }
  void set_marks(std::map<int, LineMarks> marks);

  [[nodiscard]] int cursor_line() const;
  /// Puts the cursor on `line`, and scrolls only if the line is out of sight or at an edge.
  void go_to_line(int line);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  /// Paints the gutter and takes its clicks.
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct VisibleLine {
    int number;
    QRect area;  ///< The viewport's whole width.
  };

  [[nodiscard]] std::vector<VisibleLine> visible_lines() const;
  /// The line at height `y`, or 0.
  [[nodiscard]] int line_at(int y) const;
  void colour_visible_lines();
  void paint_gutter();
  void paint_rank_tags(QPainter& painter, const VisibleLine& line, const LineMarks& marks) const;

  QString path_;
  std::vector<std::vector<Span>> spans_;  ///< A line's are emptied once they are applied.
  std::function<void(int)> on_gutter_click_;
  QWidget* gutter_;
  std::map<int, LineMarks> marks_;
};

}  // namespace lockstep::gui
