#pragma once

#include <QTimer>
#include <QWidget>
#include <cstdint>
#include <map>

#include "client/trace_log.h"
#include "gui/job.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace lockstep::gui {

/// What one tracepoint has recorded, with a row for each visit and a column for each expression,
/// above the fields that add a tracepoint for the selected ranks. Records outlast their tracepoint.
class TracePanel : public QWidget {
 public:
  enum Column : std::uint8_t { Visit, Ranks, FirstValue };

  explicit TracePanel(Job& job);

  /// Fills in `location` and `expression`, and puts the keyboard in the first empty field.
  void propose(const std::string& location, const QString& expression);

 private:
  void lay_out();
  void add_typed();
  void list_tracepoints();
  void show_rows();
  void enable_buttons();
  [[nodiscard]] int shown_id() const;

  Job& job_;
  TraceLog log_;
  std::map<int, Breakpoint> known_;
  int rows_are_of_ = 0;
  QTimer pace_;
  QComboBox* choice_;
  QLabel* count_;
  QPushButton* remove_;
  QTreeWidget* rows_;
  QLineEdit* location_;
  QLineEdit* expressions_;
  QLineEdit* condition_;
  QLineEdit* visits_;
  QPushButton* add_;
};

}  // namespace lockstep::gui
