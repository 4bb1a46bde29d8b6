#include "gui/cores_dialog.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <utility>

#include "common/base/paths.h"
#include "gui/form_rows.h"
#include "gui/plain_text.h"
#include "gui/run_fields.h"
#include "gui/theme.h"

namespace lockstep::gui {

CoresDialog::CoresDialog(QWidget* parent, CoreSpec spec,
                         std::function<void(const CoreSpec&)> on_open)
    : QDialog(parent),
      spec_(std::move(spec)),
      paths_(new QPlainTextEdit),
      program_(new QLineEdit(QString::fromStdString(spec_.program))),
      remark_(coloured_label("cores_remark", kDim)) {
  setObjectName("cores_dialog");
  setWindowTitle("Open core files");
  setAttribute(Qt::WA_DeleteOnClose);
  set_up_text_box(paths_, "cores_paths", 5);
  paths_->setLineWrapMode(QPlainTextEdit::NoWrap);
  paths_->setPlaceholderText("A folder or a core file on each line");
  for (const auto& path : spec_.paths) paths_->appendPlainText(QString::fromStdString(path));
  program_->setObjectName("cores_program");
  program_->setPlaceholderText("the one that the cores name");
  QWidget* browse =
      browse_button("cores_program_browse", "Browse…",
                    {"Choose the program", QFileDialog::ExistingFile, QDir::currentPath,
                     [this](const QStringList& chosen) { program_->setText(chosen.front()); }});
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  open_ = buttons->button(QDialogButtonBox::Ok);
  open_->setObjectName("open_cores");
  open_->setText("Open");

  auto* form = new QFormLayout;
  form->addRow("&Cores:", side_by_side(paths_, {{{}, path_buttons()}}));
  form->addRow("&Program:", side_by_side(program_, {{{}, browse}}));
  form->addRow(" ", remark_);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(form);
  layout->addStretch();
  layout->addWidget(buttons);

  connect(paths_, &QPlainTextEdit::textChanged, this, [this] { read_fields(); });
  connect(program_, &QLineEdit::textChanged, this, [this] { read_fields(); });
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(buttons, &QDialogButtonBox::accepted, this, [this, then = std::move(on_open)] {
    if (!read_fields()) return;
    accept();
    then(spec_);
  });
  read_fields();
  paths_->setFocus();
  resize(44 * fontMetrics().height(), sizeHint().height());
}

QWidget* CoresDialog::path_buttons() {
  const auto add = [this](const QStringList& chosen) {
    paths_->appendPlainText(chosen.join(u'\n'));
  };
  auto* column = new QWidget;
  auto* layout = new QVBoxLayout(column);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->addWidget(browse_button(
      "cores_folder_browse", "&Folder…",
      {"Choose the folder of cores", QFileDialog::Directory, QDir::currentPath, add}));
  layout->addWidget(
      browse_button("cores_files_browse", "F&iles…",
                    {"Choose core files", QFileDialog::ExistingFiles, QDir::currentPath, add}));
  layout->addStretch();
  return column;
}

bool CoresDialog::read_fields() {
  QString missing;
  spec_.paths.clear();
  for (const QString& line : paths_->toPlainText().split(u'\n')) {
    if (line.trimmed().isEmpty()) continue;
    // Warnings name the files, which read best as they were typed.
    const QString path = line.trimmed().startsWith(u'~') ? typed_path(line) : line.trimmed();
    if (missing.isEmpty() && !QFileInfo::exists(path)) missing = path;
    spec_.paths.push_back(path.toStdString());
  }
  const QString program = program_->text().trimmed();
  spec_.program = (program.startsWith(u'~') ? typed_path(program) : program).toStdString();
  if (missing.isEmpty() && !program.isEmpty() && !QFileInfo::exists(typed_path(program)) &&
      !find_executable(spec_.program)) {
    missing = program;
  }
  remark_->setText(missing.isEmpty() ? "The cores open as one job, each with its own rank."
                                     : "There is no " + missing + u'.');
  remark_->setStyleSheet("color: " + (missing.isEmpty() ? kDim : kRed).name());
  open_->setEnabled(missing.isEmpty() && !spec_.paths.empty());
  return open_->isEnabled();
}

}  // namespace lockstep::gui
