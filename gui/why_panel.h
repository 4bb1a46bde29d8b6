#pragma once

#include <QWidget>
#include <cstdint>

#include "gui/job.h"

class QLabel;
class QPushButton;
class QTreeWidget;
class QTreeWidgetItem;

namespace lockstep::gui {

class WaitGraph;

/// Why the job hangs: the verdict, and a row for each group of ranks. A click on a row selects
/// those ranks and shows their line.
class WhyPanel : public QWidget {
 public:
  enum Column : std::uint8_t { Ranks, Doing, Source, WaitsFor };

  /// `graph` is given each diagnosis too, and must live as long as the panel.
  WhyPanel(Job& job, WaitGraph* graph);

  /// Watches the job for a moment, unless that is under way, and shows the outcome.
  void ask();
  void show_diagnosis(const Diagnosis& diagnosis);

 private:
  void lay_out();
  void add_rows(const Diagnosis& diagnosis);
  void choose(const QTreeWidgetItem* item);
  void show_job();

  Job& job_;
  bool asking_ = false;
  QLabel* verdict_;
  QLabel* summary_;
  QLabel* notes_;
  QLabel* time_;
  QPushButton* again_;
  QTreeWidget* rows_;
  WaitGraph* graph_;
};

}  // namespace lockstep::gui
