// Opens a real job's core files in the window.

#include <QAction>
#include <QLabel>
#include <QPlainTextEdit>

#include "tests/gui/window_driver.h"
#include "tests/support/dumped_job.h"

namespace lockstep::gui {
namespace {

constexpr const char* kSource = "tests/programs/dumps_core.c";

QString program() { return QString::fromStdString(testing::program("dumps_core")); }

}  // namespace

class CoresTest : public QObject {
  Q_OBJECT
  Sandbox sandbox_;
  std::optional<testing::DumpedJob> dumped_;

 private Q_SLOTS:
  void initTestCase() {
    if (!testing::kernel_writes_cores_here()) QSKIP("core_pattern or ulimit -c keeps cores away");
    dumped_.emplace(testing::Mpi::OpenMpi, 4);
  }

  void opens_a_folder_from_the_welcome_window() {
    WindowDriver ui({});
    ui.click("choose_cores");
    QVERIFY(!ui.find<QWidget>("open_cores")->isEnabled());
    auto* paths = ui.find<QPlainTextEdit>("cores_paths");
    QTest::keyClicks(paths, "/no/such");
    QCOMPARE(ui.label("cores_remark"), "There is no /no/such.");
    paths->setPlainText(QString::fromStdString(dumped_->path()) + " \n\n");
    ui.type("cores_program", program());
    EVENTUALLY(ui.banner("crash").contains("Rank 1 crashed: stopped by SIGSEGV in crash"));
    EVENTUALLY_EQUAL(ui.viewed_line(), line_of(kSource, "@aborts"));
    EVENTUALLY(ui.rows("stacks").contains("worker | dumps_core.c:"));
    ui.click_row("stacks", "call_back");
    EVENTUALLY_EQUAL(ui.values("locals", "doubled"), "0 [0]; 2 [1]; 6 [3]");
    ui.click_box("1");
    ui.press(Qt::Key_D, Qt::ControlModifier);
    EVENTUALLY_EQUAL(ui.values("locals", "share"), "0.5 [1]");
    QCOMPARE(ui.viewed_line(), line_of(kSource, "@faults"));

    for (const char* name : {"continue", "pause", "step_over", "run_to_line", "toggle_breakpoint",
                             "add_tracepoint", "kill", "why", "release_ranks", "attach_ranks"}) {
      QVERIFY2(!ui.find<QAction>(name)->isEnabled(), name);
    }
    QVERIFY(!ui.find<QWidget>("output")->isVisible());
    ui.type("new_expression", "share = 3");
    EVENTUALLY(ui.banner("problem").contains("a core file cannot be changed"));
    ui.window.close();
    EVENTUALLY_EQUAL(ui.job.phase(), Job::Phase::Closed);
  }

  void shows_the_good_cores_and_names_the_bad() {
    write_file(sandbox_.path("core.7"), "<b>no core</b>");
    auto ui = WindowDriver::with_options(
        {"--core", sandbox_.path("core.7"), QString::fromStdString(dumped_->core(2)), program()});
    EVENTUALLY_EQUAL(ui.values("locals", "nowhere"), "0x0 [2]");
    QVERIFY(ui.banner("warning").contains("core.7 is not a core file"));
    QVERIFY(ui.banner("warning").contains("no core of ranks 0-1,3"));
    QCOMPARE(ui.label("selection_statement"), "Commands act on the cores: rank 2 of the job's 4");
  }

  void offers_another_try_when_there_is_nothing_to_open() {
    write_file(sandbox_.path("empty/notes"), "");
    auto ui = WindowDriver::with_options({"--core", sandbox_.path("empty"), program()});
    EVENTUALLY_EQUAL(ui.label("start_heading"), "Could not open the cores");
    QVERIFY(ui.label("start_detail").contains("no core file in"));
    ui.click("choose_cores");
    ui.find<QPlainTextEdit>("cores_paths")->setPlainText(QString::fromStdString(dumped_->core(1)));
    ui.type("cores_program", "");
    EVENTUALLY_EQUAL(ui.values("locals", "share"), "0.5 [1]");
  }
};

}  // namespace lockstep::gui

QTEST_MAIN(lockstep::gui::CoresTest)
#include "cores_test.moc"
