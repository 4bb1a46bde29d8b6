#include "gui/run_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <algorithm>
#include <utility>

#include "client/compatibility_launch.h"
#include "gui/form_rows.h"
#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
RunDialog::RunDialog(QWidget* parent, RunFields fields, LaunchSpec given, const QString& note,
                     OnRun on_run)
    : QDialog(parent),
      fields_(std::move(fields)),
      given_(std::move(given)),
      form_(new QFormLayout),
      command_(new QPlainTextEdit) {
  setObjectName("run_dialog");
  setWindowTitle("Run a program");
  setAttribute(Qt::WA_DeleteOnClose);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(form_);
  add_program_rows();
  add_launcher_rows();
  add_debugging_rows();

  set_up_text_box(command_, "run_command", 4);
  command_->setMaximumHeight(QWIDGETSIZE_MAX);
  command_->setReadOnly(true);
  command_->setFocusPolicy(Qt::ClickFocus);
  command_->setAccessibleName("Command");
  QLabel* remark = coloured_label("run_note", kAmber);
  remark->setText(note);
  remark->setVisible(!note.isEmpty());
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  run_ = buttons->button(QDialogButtonBox::Ok);
  run_->setObjectName("run");
  run_->setText("Run");
  layout->addSpacing(8);
  layout->addWidget(new QLabel("Command:"));
  layout->addWidget(command_, 1);
  layout->addWidget(remark);
  layout->addWidget(buttons);

  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(buttons, &QDialogButtonBox::accepted, this, [this, then = std::move(on_run)] {
    const auto spec = launch_for(fields_, given_);
    if (!spec) return show_command();  // A file has gone since the last keystroke.
    accept();
    then(fields_, *spec);
  });
  show_command();
  (fields_.mpi == kOwnLine ? line_row_ : built_line_rows_.front())->setFocus();
  resize(46 * fontMetrics().height(), minimumSizeHint().height());
}

void RunDialog::add_program_rows() {
  line_row_ = text_field("run_line", fields_.line, "mpiexec -n 2 ./ocean : -n 6 ./air");
  QWidget* program = with_browse_button(text_field("run_program", fields_.program, "./a.out"),
                                        "Choose the program", QFileDialog::ExistingFile);
  QWidget* arguments = text_field("run_arguments", fields_.arguments, {});
  built_line_rows_ = {program, arguments};
  form_->addRow("Launch l&ine:", line_row_);
  form_->addRow("&Program:", program);
  form_->addRow("&Arguments:", arguments);
  form_->addRow("&Working folder:",
                with_browse_button(text_field("run_folder", fields_.folder, QDir::currentPath()),
                                   "Choose the working folder", QFileDialog::Directory));
  const char* no_file =
      given_.input == JobInput::Inherit ? "ddt's standard input" : "typed in the window";
  form_->addRow("Standard inpu&t:",
                with_browse_button(text_field("run_input", fields_.input_file, no_file),
                                   "Choose the job's input", QFileDialog::ExistingFile));
}

void RunDialog::add_launcher_rows() {
  std::vector<std::pair<QString, QString>> mpis{{"", "Detect from the program"}};
  for (const auto& [name, description] : known_mpis()) {
    mpis.emplace_back(QString::fromStdString(name),
                      QString::fromStdString(fmt::format("{}: {}", name, description)));
  }
  mpis.emplace_back(kNoMpi, "None: one process, with no launcher");
  mpis.emplace_back(kOwnLine, "Type the whole launch line");
  form_->addRow("&MPI:", choice_field("run_mpi", fields_.mpi, mpis));

  QWidget* counts =
      side_by_side(number_field("run_processes", fields_.processes),
                   {{"&Nodes:", number_field("run_nodes", fields_.nodes)},
                    {"Per no&de:", number_field("run_per_node", fields_.processes_per_node)}});
  QWidget* launcher = text_field("run_launcher", fields_.launcher, "the MPI's own");
  QWidget* arguments = text_field("run_launcher_arguments", fields_.launcher_arguments, {});
  QWidget* threads = number_field("run_threads", fields_.openmp_threads);
  threads->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  form_->addRow("Pro&cesses:", counts);
  form_->addRow("Launc&her:", launcher);
  form_->addRow("&Launcher arguments:", arguments);
  form_->addRow("&OpenMP threads:", threads);
  mpi_fields_ = {counts, launcher, arguments};
  built_line_rows_.insert(built_line_rows_.end(), {counts, launcher, arguments});

  auto* environment = new QPlainTextEdit(fields_.environment);
  set_up_text_box(environment, "run_environment", 3);
  environment->setPlaceholderText("NAME=VALUE, one on each line");
  connect(environment, &QPlainTextEdit::textChanged, this, [this, environment] {
    fields_.environment = environment->toPlainText();
    show_command();
  });
  form_->addRow("&Environment:", environment);
}

void RunDialog::add_debugging_rows() {
  form_->addRow("&Subset:", text_field("run_subset", fields_.subset,
                                       "every rank, or a list such as 0,100-112"));
  form_->addRow("&First stop:", choice_field("run_first_stop", fields_.first_stop,
                                             {{"init", "After MPI_Init"}, {"main", "At main"}}));
  auto* track = new QCheckBox("Trac&k MPI calls, so that Why is exact on any MPI");
  track->setObjectName("run_track_mpi");
  track->setToolTip("As --track-mpi: preloads a small recorder of each rank's pending calls");
  track->setChecked(fields_.track_mpi);
  connect(track, &QCheckBox::toggled, this, [this](bool on) {
    fields_.track_mpi = on;
    show_command();
  });
  form_->addRow("Hangs:", track);
  mpi_fields_.push_back(track);
}

QLineEdit* RunDialog::text_field(const QString& name, QString& value, const QString& example) {
  auto* field = new QLineEdit(value);
  field->setObjectName(name);
  field->setPlaceholderText(example);
  connect(field, &QLineEdit::textChanged, this, [this, &value](const QString& text) {
    value = text;
    show_command();
  });
  return field;
}

QWidget* RunDialog::number_field(const QString& name, int& value) {
  auto* field = new QSpinBox;
  field->setObjectName(name);
  field->setRange(0, static_cast<int>(kRankLimit));
  field->setSpecialValueText("default");
  field->setValue(value);
  value = field->value();
  connect(field, &QSpinBox::valueChanged, this, [this, &value](int number) {
    value = number;
    show_command();
  });
  return field;
}

QComboBox* RunDialog::choice_field(const QString& name, QString& value,
                                   const std::vector<std::pair<QString, QString>>& choices) {
  auto* field = new QComboBox;
  field->setObjectName(name);
  field->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  for (const auto& [key, text] : choices) field->addItem(text, key);
  field->setCurrentIndex(std::max(0, field->findData(value)));
  value = field->currentData().toString();
  connect(field, &QComboBox::currentIndexChanged, this, [this, field, &value] {
    value = field->currentData().toString();
    show_command();
  });
  return field;
}

QWidget* RunDialog::with_browse_button(QLineEdit* field, const QString& title,
                                       QFileDialog::FileMode mode) {
  QWidget* button =
      browse_button(field->objectName() + "_browse", "Browse…",
                    {title, mode, [this] { return typed_path(fields_.folder); },
                     [field](const QStringList& chosen) { field->setText(chosen.front()); }});
  return side_by_side(field, {{{}, button}});
}

void RunDialog::show_command() {
  const bool own_line = fields_.mpi == kOwnLine;
  form_->setRowVisible(line_row_, own_line);
  for (QWidget* row : built_line_rows_) form_->setRowVisible(row, !own_line);
  for (QWidget* field : mpi_fields_) field->setEnabled(fields_.mpi != kNoMpi);

  const auto spec = launch_for(fields_, given_);
  const bool blank = (own_line ? fields_.line : fields_.program).trimmed().isEmpty();
  const QColor complaint = blank ? kDim : kRed;
  command_->setPlainText(spec ? one_line(shell_line(*spec)) : sentences(spec.error()));
  command_->setStyleSheet(QString("QPlainTextEdit { color: %1; background: %2; "
                                  "border: 1px solid %3; }")
                              .arg((spec ? kInk : complaint).name(), kPanel.name(), kRule.name()));
  run_->setEnabled(spec.has_value());
}

}  // namespace lockstep::gui
