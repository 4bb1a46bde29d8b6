// Starts jobs through the welcome window and the Run dialog.

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSpinBox>

#include "gui/run_settings_file.h"
#include "tests/gui/window_driver.h"

namespace lockstep::gui {
namespace {

constexpr const char* kHello = LOCKSTEP_BUILD_DIR "/examples/hello";

QString command(const WindowDriver& ui) {
  return ui.find<QPlainTextEdit>("run_command")->toPlainText();
}

void choose(WindowDriver& ui, const QString& field, const QString& key) {
  auto* box = ui.find<QComboBox>(field);
  QVERIFY(box->findData(key) >= 0);
  QTest::keyClick(box, Qt::Key_Home);
  while (box->currentData() != key) QTest::keyClick(box, Qt::Key_Down);
}

void type_over(WindowDriver& ui, const QString& field, const QString& text) {
  QTest::keyClick(ui.find<QWidget>(field), Qt::Key_A, Qt::ControlModifier);
  QTest::keyClicks(ui.find<QWidget>(field), text);
}

/// Runs a program that is sure to be there, with no launcher.
void run_alone(WindowDriver& ui) {
  ui.click("choose_run");
  choose(ui, "run_mpi", kNoMpi);
  ui.type("run_program", kHello);
  EVENTUALLY_EQUAL(ui.values("locals", "argc"), "1 [0]");
}

}  // namespace

class RunTest : public QObject {
  Q_OBJECT
  Sandbox sandbox_;

 private Q_SLOTS:
  void init() { sandbox_.reset(); }

  void runs_the_command_that_it_shows_and_remembers_it() {
    write_file(sandbox_.path("my input"), "hello\n");
    QString shown;
    {
      WindowDriver ui({});
      QCOMPARE(ui.label("start_heading"), "Lockstep");
      ui.click("choose_run");
      QVERIFY(!ui.find<QWidget>("run")->isEnabled());
      ui.type("run_folder", LOCKSTEP_BUILD_DIR "/tests/gui", false);
      ui.type("run_program", "./chatter", false);
      ui.type("run_arguments", "'two words' *", false);
      ui.type("run_input", sandbox_.path("my input"), false);
      type_over(ui, "run_processes", "2");
      type_over(ui, "run_threads", "3");
      type_over(ui, "run_environment", "GREETING=good day");
      ui.type("run_launcher_arguments", "--bind-to none", false);
      shown = command(ui);
      QVERIFY2(shown.startsWith("cd " LOCKSTEP_BUILD_DIR "/tests/gui && "), qPrintable(shown));
      for (const char* part : {"GREETING='good day' ", "OMP_NUM_THREADS=3 ", " 2 ",
                               " --bind-to none ", "chatter 'two words' '*' < '"}) {
        QVERIFY2(shown.contains(part), qPrintable(shown));
      }
      ui.click("run");
      EVENTUALLY_EQUAL(ui.values("locals", "argc"), "3 [0-1]");
      QVERIFY(shown.contains(ui.job.name()));
      ui.press(Qt::Key_F9);
      EVENTUALLY(ui.output().contains("rank 0: <b>bold</b> heard hello"));
    }
    QVERIFY(contents_of(sandbox_.path("config/lockstep/run.json")).contains("\"format\": 1"));
    QVERIFY(!QFile::permissions(run_settings_path()).testAnyFlag(QFile::ReadOther));
    WindowDriver ui({});
    ui.click("choose_run");
    QCOMPARE(ui.find<QSpinBox>("run_processes")->value(), 2);
    QCOMPARE(command(ui), shown);
  }

  void tracks_mpi_and_keeps_what_an_older_file_holds() {
    write_file(
        run_settings_path(),
        R"({"format": 1, "processes": 2, "arguments": "old", "program": ")" LOCKSTEP_BUILD_DIR
        R"(/examples/hello"})");
    {
      WindowDriver ui({});
      ui.click("choose_run");
      QVERIFY(!ui.find<QCheckBox>("run_track_mpi")->isChecked());
      ui.click("run_track_mpi");
      ui.click("run");
      EVENTUALLY_EQUAL(ui.values("locals", "argc"), "2 [0-1]");
      QVERIFY(ui.job.spec().track_mpi);
    }
    WindowDriver ui({});
    ui.click("choose_run");
    QVERIFY(ui.find<QCheckBox>("run_track_mpi")->isChecked());
    QVERIFY(command(ui).endsWith("hello old"));
  }

  void runs_a_subset_from_main_and_adds_to_it() {
    WindowDriver ui({});
    ui.click("choose_run");
    ui.type("run_program", kHello, false);
    type_over(ui, "run_processes", "3");
    choose(ui, "run_first_stop", "main");
    ui.type("run_subset", "1");
    EVENTUALLY_EQUAL(ui.label("selection_statement"),
                     "Commands act on the subset: rank 1 of the job's 3");
    EVENTUALLY(ui.viewed_line() > 0);
    QVERIFY(ui.viewed_line() <= line_of("examples/hello.c", "MPI_Init"));
    ui.click("add_ranks");
    ui.type("added_ranks", "2");
    EVENTUALLY_EQUAL(ui.label("selection_statement"),
                     "Commands act on the subset: ranks 1-2 of the job's 3");
    EVENTUALLY(ui.window.findChild<QWidget*>("add_ranks_dialog") == nullptr);
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.banner("ending"), "The job has ended with exit status 0.");
  }

  void says_what_is_wrong_in_place_of_the_command_data() {
    QTest::addColumn<QString>("field");
    QTest::addColumn<QString>("typed");
    QTest::addColumn<QString>("complaint");
    QTest::newRow("folder") << "run_folder" << "/no/such" << "no folder /no/such";
    QTest::newRow("input") << "run_input" << "/no/such" << "Cannot read /no/such";
    QTest::newRow("quote") << "run_arguments" << "it's" << "quote";
    QTest::newRow("command") << "run_arguments" << "$(true)" << "other commands";
    QTest::newRow("variable") << "run_environment" << "A B" << "NAME=VALUE";
    QTest::newRow("subset") << "run_subset" << "4" << "0-3";
  }
  void says_what_is_wrong_in_place_of_the_command() {
    const QFETCH(QString, field);
    const QFETCH(QString, typed);
    const QFETCH(QString, complaint);
    WindowDriver ui({});
    ui.click("choose_run");
    ui.type("run_program", kHello, false);
    QVERIFY2(ui.find<QWidget>("run")->isEnabled(), qPrintable(command(ui)));
    type_over(ui, field, typed);
    QVERIFY2(command(ui).contains(complaint), qPrintable(command(ui)));
    QVERIFY(!ui.find<QWidget>("run")->isEnabled());
  }

  void a_failed_line_can_be_mended() {
    auto line = mpi_line(2, "examples/hello");
    line.insert(line.begin() + 1, "--no-such-option=1");
    WindowDriver ui(line);
    EVENTUALLY_EQUAL(ui.label("start_heading"), "The job could not be started");
    QVERIFY(ui.find<QWidget>("output")->isVisible());
    QVERIFY(ui.output().join(' ').contains("no-such-option"));
    QVERIFY(!ui.find<QWidget>("stacks")->isVisible());

    ui.click("choose_run");
    QCOMPARE(ui.find<QLineEdit>("run_line")->text(), ui.job.name());
    ui.type("run_line", "./no-such-program");
    EVENTUALLY(ui.label("start_detail").contains("no-such-program"));
    EVENTUALLY(ui.window.findChild<QWidget*>("run_dialog") == nullptr);
    ui.click("choose_run");
    QCOMPARE(ui.find<QLineEdit>("run_line")->text(), "./no-such-program");
    ui.type("run_folder", LOCKSTEP_BUILD_DIR "/examples", false);
    ui.type("run_line", "'" LOCKSTEP_MPIEXEC "' -n 2 ./hello 'two words'");
    EVENTUALLY_EQUAL(ui.values("locals", "argc"), "2 [0-1]");
    QVERIFY(!ui.job.start_failure());
  }

  void starts_from_the_options_of_a_launch_that_failed() {
    save_run_fields({.arguments = "old", .subset = "3"});
    WindowDriver ui = WindowDriver::with_options(
        {"--np=2", "--env=A=b", "--mpiexec=/no/such/mpiexec", kHello, "a b", "c"});
    EVENTUALLY(ui.label("start_detail").contains("/no/such/mpiexec"));
    ui.click("choose_run");
    ui.type("run_launcher", "", false);
    QVERIFY2(command(ui).contains("A=b") && command(ui).endsWith("hello 'a b' c"),
             qPrintable(command(ui)));
    ui.click("run");
    EVENTUALLY_EQUAL(ui.values("locals", "argc"), "3 [0-1]");
  }

  void leaves_alone_a_file_that_it_cannot_use_data() {
    QTest::addColumn<QByteArray>("contents");
    QTest::addColumn<QString>("note");
    QTest::newRow("damaged") << QByteArray("{\"format\": 1, \"program\": \"old") << "damaged";
    QTest::newRow("newer") << QByteArray("{\"format\": 2, \"arguments\": \"old\"}") << "newer";
  }
  void leaves_alone_a_file_that_it_cannot_use() {
    const QFETCH(QByteArray, contents);
    const QFETCH(QString, note);
    write_file(run_settings_path(), contents);
    QVERIFY(QString::fromStdString(load_run_fields().error().message).contains(note));
    WindowDriver ui({});
    run_alone(ui);
    QCOMPARE(contents_of(run_settings_path()), contents);
  }

  void reads_a_file_from_another_editor_and_keeps_its_other_keys() {
    write_file(run_settings_path(),
               "\xef\xbb\xbf{\r\n\"format\": 1, \"nodes\": 2, \"program\": 7, \"later\": 1}");
    QVERIFY(load_run_fields() == RunFields{.nodes = 2});
    save_run_fields({});
    QVERIFY(contents_of(run_settings_path()).contains("later"));
  }

  void needs_no_writable_home() {
    write_file(sandbox_.path("a file"), {});  // Not even root can make a folder in that.
    qputenv("XDG_CONFIG_HOME", sandbox_.path("a file/config").toUtf8());
    WindowDriver ui({});
    run_alone(ui);
    QCOMPARE(ui.banner("problem") + ui.banner("warning"), "");
  }

  void debugs_under_mpich() {
    const QString program = LOCKSTEP_BUILD_DIR "/examples/mpich/hello";
    if (!QFile::exists(program)) QSKIP("MPICH is not installed");
    WindowDriver ui({});
    ui.click("choose_run");
    type_over(ui, "run_processes", "2");
    ui.type("run_program", program);
    const int first = line_of("examples/hello.c", "MPI_Comm_rank");
    EVENTUALLY_EQUAL(ui.ranks_on(first), "0-1");
    ui.press(Qt::Key_F8);
    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0]; 1 [1]");
    const int reduction = line_of("examples/hello.c", "MPI_Reduce");
    ui.click_gutter(reduction);
    EVENTUALLY(!ui.job.breakpoints().empty());
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.ranks_on(reduction), "0-1");
    EVENTUALLY_EQUAL(ui.values("locals", "size"), "2 [0-1]");
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.banner("ending"), "The job has ended with exit status 0.");
    QVERIFY(ui.output().contains("rank 0: the squares add up to 1"));
  }
};

}  // namespace lockstep::gui

QTEST_MAIN(lockstep::gui::RunTest)
#include "run_test.moc"
