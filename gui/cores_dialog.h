#pragma once

#include <QDialog>
#include <functional>

#include "client/core_spec.h"

class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace lockstep::gui {

/// Asks for core files and their program. It runs no event loop of its own, and deletes itself when
/// it closes.
class CoresDialog : public QDialog {
 public:
  /// `spec` fills in the fields, and supplies what has none.
  CoresDialog(QWidget* parent, CoreSpec spec, std::function<void(const CoreSpec&)> on_open);

 private:
  QWidget* path_buttons();
  /// False while the fields name something that is not there.
  bool read_fields();

  CoreSpec spec_;
  QPlainTextEdit* paths_;
  QLineEdit* program_;
  QLabel* remark_;
  QPushButton* open_ = nullptr;
};

}  // namespace lockstep::gui
