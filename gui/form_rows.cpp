#include "gui/form_rows.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>

#include "gui/theme.h"

namespace lockstep::gui {

void set_up_text_box(QPlainTextEdit* box, const QString& name, int lines) {
  box->setObjectName(name);
  box->setFont(code_font());
  box->setTabChangesFocus(true);
  box->setFixedHeight((lines * box->fontMetrics().lineSpacing()) + 12);
}

QWidget* side_by_side(QWidget* first, const std::vector<std::pair<QString, QWidget*>>& others) {
  auto* row = new QWidget;
  auto* layout = new QHBoxLayout(row);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->addWidget(first, 1);
  row->setFocusProxy(first);
  for (const auto& [text, field] : others) {
    if (!text.isEmpty()) {
      auto* label = new QLabel(text);
      label->setBuddy(field);
      layout->addSpacing(8);
      layout->addWidget(label);
    }
    layout->addWidget(field, text.isEmpty() ? 0 : 1);
  }
  return row;
}

QWidget* browse_button(const QString& name, const QString& text, FileChoice choice) {
  auto* button = new QPushButton(text);
  button->setObjectName(name);
  button->setAutoDefault(false);
  QObject::connect(button, &QPushButton::clicked, button, [button, choice = std::move(choice)] {
    auto* chooser = new QFileDialog(button->window(), choice.title, choice.folder());
    chooser->setAttribute(Qt::WA_DeleteOnClose);
    chooser->setFileMode(choice.mode);
    QObject::connect(chooser, &QFileDialog::filesSelected, button, choice.on_chosen);
    chooser->open();
  });
  return button;
}

}  // namespace lockstep::gui
