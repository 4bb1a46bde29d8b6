#pragma once

#include <QFileDialog>
#include <QString>
#include <functional>
#include <utility>
#include <vector>

class QPlainTextEdit;

/// Parts that the dialogs' forms share.
namespace lockstep::gui {

void set_up_text_box(QPlainTextEdit* box, const QString& name, int lines);

/// Fields side by side in one row of a form. The row's own label belongs to the first.
[[nodiscard]] QWidget* side_by_side(QWidget* first,
                                    const std::vector<std::pair<QString, QWidget*>>& others);

struct FileChoice {
  QString title;
  QFileDialog::FileMode mode = QFileDialog::ExistingFile;
  std::function<QString()> folder;  ///< Where to begin.
  std::function<void(const QStringList&)> on_chosen;
};

/// A button that opens a file dialog. The caller gives it a parent.
[[nodiscard]] QWidget* browse_button(const QString& name, const QString& text, FileChoice choice);

}  // namespace lockstep::gui
