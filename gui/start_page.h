#pragma once

#include <QWidget>
#include <optional>

#include "gui/job.h"
#include "gui/run_fields.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace lockstep::gui {

/// Stands where the source will be. It welcomes the user with Run, Attach and Open cores, shows the
/// progress of a start, and offers them again under the reason why one failed.
class StartPage : public QWidget {
 public:
  explicit StartPage(Job& job);

  /// What ddt's command line has said, for the dialogs to start from.
  void propose(const Options& options);

 private:
  void add_choice(const QString& name, const QString& title, const QString& explanation,
                  const QIcon& picture, std::function<void()> on_click);
  void ask_for_launch();
  void ask_for_attach();
  void ask_for_cores();
  void show_job();

  Job& job_;
  Options options_;
  AttachSpec attach_;
  CoreSpec cores_;
  std::optional<RunFields> last_run_;  ///< The settings file may not have taken them.
  QLabel* heading_;
  QLabel* line_;
  QProgressBar* bar_;
  QLabel* detail_;
  QWidget* choices_;
  QPushButton* leave_;
};

}  // namespace lockstep::gui
