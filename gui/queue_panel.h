#pragma once

#include <QWidget>
#include <cstdint>

#include "gui/job.h"

class QLabel;
class QPushButton;
class QTreeWidget;

namespace lockstep::gui {

/// The pending sends and receives and the unexpected messages of the selected ranks. Reading them
/// pauses a running rank for a moment, so that is done only while the panel can be seen.
class QueuePanel : public QWidget {
 public:
  enum Column : std::uint8_t { Ranks, Message };

  explicit QueuePanel(Job& job);

  /// As for `ValueTree::set_in_sight`.
  void set_in_sight(bool in_sight);
  /// Each answer is a `MessageQueues` or a `Failure`.
  void show_queues(const Merged<Answer>& answers);

 private:
  void read();

  Job& job_;
  bool in_sight_ = false;
  bool reading_ = false;
  bool due_ = false;  ///< Something changed while it was reading.
  QLabel* scope_;
  QPushButton* refresh_;
  QTreeWidget* rows_;
};

}  // namespace lockstep::gui
