// Debugs the examples through the window, as a user would.

#include <QDockWidget>
#include <QLabel>

#include "gui/theme.h"
#include "tests/gui/window_driver.h"

namespace lockstep::gui {

class DebuggingTest : public QObject {
  Q_OBJECT
  Sandbox sandbox_;

 private Q_SLOTS:
  void steps_a_job_to_its_end() {
    WindowDriver ui(mpi_line(3, "examples/hello"));
    QVERIFY(ui.find<QWidget>("start_progress")->isVisible());
    const int first = line_of("examples/hello.c", "MPI_Comm_rank");
    EVENTUALLY_EQUAL(ui.ranks_on(first), "0-2");
    QCOMPARE(ui.label("selection_statement"), "Commands act on all 3 ranks");
    EVENTUALLY_EQUAL(ui.rows("stacks"), QString("main | hello.c:%1 | 0-2 | 3").arg(first));
    EVENTUALLY_EQUAL(ui.values("locals", "size"), "0 [0-2]");
    QVERIFY(!ui.find<QAction>("pause")->isEnabled());

    ui.press(Qt::Key_F8);
    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0]; 1 [1]; 2 [2]");
    ui.press(Qt::Key_F5);  // There is nothing of the user's to step into.
    EVENTUALLY_EQUAL(ui.values("locals", "size"), "3 [0-2]");
    QCOMPARE(ui.viewed_line(), first + 2);

    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.banner("ending"), "The job has ended with exit status 0.");
    QVERIFY(ui.output().contains("rank 0: the squares add up to 5"));
    QVERIFY(!ui.find<QAction>("continue")->isEnabled());
    EVENTUALLY_EQUAL(ui.rows("stacks"), "exited with code 0 |  | 0-2 | 3");

    ui.type("output_filter", "2");
    EVENTUALLY_EQUAL(ui.output(), QStringList{"rank 2: hello from rank 2 of 3"});
    ui.type("output_filter", "9");
    EVENTUALLY(ui.label("output_remark").contains("has no rank 9"));
    ui.click_box("1");
    ui.find<QWidget>("output_selected_only")->setFocus();
    ui.press(Qt::Key_Space);
    QCOMPARE(ui.output(), QStringList{"rank 1: hello from rank 1 of 3"});
  }

  void traces_values_and_runs_on() {
    const char* program = LOCKSTEP_BUILD_DIR "/examples/wave_c";
    const char* source = "examples/wave_c.c";
    const QString at_start = QString("wave_c.c:%1").arg(line_of(source, "double start ="));
    auto ui = WindowDriver::with_options(
        {"--trace-at=" + at_start + ",rank,size", LOCKSTEP_MPIEXEC, "-n", "2", program, "600"});
    EVENTUALLY(ui.rows("breakpoints").contains(at_start + " (traces)"));
    EVENTUALLY(ui.viewed_line() > 0);
    const int counting = line_of(source, "steps++");
    ui.source()->go_to_line(counting);
    ui.press(Qt::Key_T, Qt::ControlModifier);
    QVERIFY(ui.find<QLineEdit>("trace_location")->text().endsWith(QString(":%1").arg(counting)));
    ui.type("trace_expressions", "steps, nothing", false);
    ui.type("trace_visits", "2:x");
    QVERIFY(ui.banner("problem").contains("not a count of visits"));
    ui.type("trace_visits", "2:2");
    EVENTUALLY(ui.source()->marks().contains(counting));
    QVERIFY(ui.source()->marks().at(counting).only_traces);

    ui.press(Qt::Key_F9);
    EVENTUALLY(ui.rows("traces").contains("hits are left out here"));
    QVERIFY2(ui.rows("traces").startsWith("2 | 0-1 | 1 | <No symbol"),
             qPrintable(ui.rows("traces")));
    QVERIFY(ui.rows("traces").contains("\n4 | 0-1 | 3 | "));
    QCOMPARE(ui.job.ranks_that_are(Status::Running).size(), 2U);
    ui.click("stop_tracing");
    EVENTUALLY_EQUAL(ui.job.breakpoints().size(), 1U);
    QVERIFY(ui.rows("traces").startsWith("2 | 0-1 | 1 | "));
    QTest::keyClick(ui.find<QWidget>("tracepoints"), Qt::Key_Up);
    QCOMPARE(ui.rows("traces"), "1 | 0-1 | [0] 0   [1] 1 | 2");
  }

  void quick_presses_keep_the_ranks_together() {
    WindowDriver ui(mpi_line(3, "examples/hello"));
    const int first = line_of("examples/hello.c", "MPI_Comm_rank");
    EVENTUALLY_EQUAL(ui.values("locals", "size"), "0 [0-2]");
    for (int press = 0; press < 3; ++press) QTest::keyClick(&ui.window, Qt::Key_F8);
    EVENTUALLY(!ui.job.stepping() && ui.job.states().size() == 1 && ui.viewed_line() > first);
    QVERIFY(ui.viewed_line() <= first + 2);  // One press at most waits for the step before it.
    QCOMPARE(ui.ranks_on(ui.viewed_line()), "0-2");
  }

  void selects_ranks_and_makes_groups() {
    WindowDriver ui(mpi_line(4, "examples/hello"));
    const int first = line_of("examples/hello.c", "MPI_Comm_rank");
    EVENTUALLY_EQUAL(ui.ranks_on(first), "0-3");
    ui.click_box("1");
    ui.click_box("3", Qt::ShiftModifier);
    ui.click_box("2", Qt::ControlModifier);
    QCOMPARE(ui.label("selection_statement"), "Commands act on ranks 1,3 only");

    ui.click("new_group");
    ui.type("group_name", "two words");
    EVENTUALLY(ui.label("form_error").contains("cannot name a group"));
    ui.type("group_name", "odd");
    EVENTUALLY_EQUAL(ui.label("selection_statement"), "Commands act on the group odd: ranks 1,3");
    EVENTUALLY(ui.window.findChild<QWidget*>("group_dialog") == nullptr);

    ui.press(Qt::Key_F8);
    EVENTUALLY_EQUAL(ui.ranks_on(first + 1), "1,3");
    QCOMPARE(ui.ranks_on(first), "0,2");
    const auto* boxes = ui.find<RankBoxes>("rank_boxes");
    QCOMPARE(boxes->tooltip_for(boxes->boxes().at(2)),
             QString("rank 1: stopped in main at hello.c:%1").arg(first + 1));

    ui.click_box("All");
    QCOMPARE(ui.viewed_line(), first);
    ui.type("typed_selection", "3-1x");
    EVENTUALLY(ui.banner("problem").contains("3-1x"));
    ui.type("typed_selection", "odd");
    EVENTUALLY_EQUAL(ui.viewed_line(), first + 1);
    QCOMPARE(ui.banner("problem"), "");
    ui.click_box("×");
    EVENTUALLY_EQUAL(ui.label("selection_statement"), "Commands act on ranks 1,3 only");
  }

  void counts_the_ranks_of_a_large_group() {
    WindowDriver ui(mpi_line(3, "examples/deadlock"));
    RankBoxes counts(ui.job, 2);
    EVENTUALLY_EQUAL(counts.boxes().back().label, "3 stopped");
    ui.click_box("1");
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(counts.boxes().back().label, "1 running");
    QCOMPARE(counts.boxes().at(1).label, "2 stopped");
    QTest::mouseClick(&counts, Qt::LeftButton, {}, counts.boxes().at(1).area.center());
    QCOMPARE(ui.label("selection_statement"), "Commands act on ranks 0,2 only");
  }

  void keeps_breakpoints() {
    WindowDriver ui(mpi_line(2, "examples/wave_c"));
    const int loop = line_of("examples/wave_c.c", "steps++");
    EVENTUALLY(ui.viewed_line() > 0);
    ui.click_gutter(loop);
    const QString row = QString("1 | main at wave_c.c:%1 |  | 0-1 | ").arg(loop);
    EVENTUALLY_EQUAL(ui.rows("breakpoints"), row + "0");
    QVERIFY(ui.source()->marks().at(loop).breakpoint_enabled);
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.rows("breakpoints"), row + "2");
    EVENTUALLY_EQUAL(ui.ranks_on(loop), "0-1");
    ui.type("new_expression", "seconds = 1000");  // However slow the test is, the loop goes on.
    EVENTUALLY_EQUAL(ui.values("locals", "seconds"), "1000 [0-1]");
    QCOMPARE(ui.rows("expressions"), "");

    ui.click_tab("Breakpoints");
    ui.click_row("breakpoints", "1");
    auto* list = ui.find<QTreeWidget>("breakpoints");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                      {8, list->visualItemRect(list->topLevelItem(0)).center().y()});
    EVENTUALLY(!ui.source()->marks().at(loop).breakpoint_enabled);

    ui.type("breakpoint_location", "nosuch.c:3");
    EVENTUALLY(ui.banner("problem").contains("nosuch.c"));
    ui.type("breakpoint_location", QString("wave_c.c:%1").arg(loop - 1), false);
    ui.type("breakpoint_condition", "steps == 5");
    EVENTUALLY(ui.rows("breakpoints").contains("| steps == 5 | 0-1 | 0"));
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.values("locals", "steps"), "5 [0-1]");
    QCOMPARE(ui.ranks_on(loop - 1), "0-1");

    ui.click_gutter(loop - 1);
    EVENTUALLY_EQUAL(ui.rows("breakpoints"), row + "2");
    ui.click_row("breakpoints", "1");
    ui.click("delete_breakpoint");
    EVENTUALLY_EQUAL(ui.rows("breakpoints"), "");
  }

  void runs_to_a_line_and_steps_in_and_out() {
    WindowDriver ui(mpi_line(2, "examples/crash"));
    const int call = line_of("examples/crash.c", "= total_mass(");
    EVENTUALLY(ui.viewed_line() > 0);
    ui.click_box("0");
    ui.press(Qt::Key_L, Qt::ControlModifier);
    ui.type("find", QString(":%1").arg(call));
    ui.press(Qt::Key_F4);
    EVENTUALLY_EQUAL(ui.values("locals", "owned"), "4 [0]");
    QCOMPARE(ui.ranks_on(call), "0");
    ui.press(Qt::Key_F5);
    EVENTUALLY_EQUAL(ui.values("locals", "count"), "4 [0]");
    ui.click_row("locals", "first");
    ui.find<QWidget>("locals")->actions().last()->trigger();  // Dereference
    EVENTUALLY_EQUAL(ui.values("expressions", "mass"), "0.5 [0]");
    ui.edit_value("expressions", "mass", "2.5");
    EVENTUALLY_EQUAL(ui.values("expressions", "mass"), "2.5 [0]");
    ui.press(Qt::Key_F6);
    EVENTUALLY_EQUAL(ui.banner("returned"), "Rank 0 returned 7");
  }

  void evaluates_and_assigns() {
    WindowDriver ui(mpi_line(3, "examples/hello"));
    EVENTUALLY(ui.viewed_line() > 0);
    ui.type("new_expression", "rank > 0");
    ui.type("new_expression", "nosuch");
    EVENTUALLY_EQUAL(ui.values("expressions", "rank > 0"), "0 [0-2]");
    EVENTUALLY(ui.values("expressions", "nosuch").contains("No symbol"));
    ui.click_row("expressions", "nosuch");
    ui.press(Qt::Key_Delete);
    QCOMPARE(ui.values("expressions", "nosuch"), "");
    ui.press(Qt::Key_F8);
    EVENTUALLY_EQUAL(ui.values("expressions", "rank > 0"), "0 [0]; 1 [1-2]");

    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0]; 1 [1]; 2 [2]");
    ui.edit_value("locals", "size", "rank / 2 + 40");
    EVENTUALLY_EQUAL(ui.values("locals", "size"), "40 [0-1]; 41 [2]");
    ui.edit_value("locals", "size", "1 +");
    EVENTUALLY(ui.banner("problem").startsWith("Cannot set size = 1 + on ranks 0-2: "));
  }

  void abandons_a_call_that_does_not_return() {
    WindowDriver ui(mpi_line(2, "examples/hello"));
    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0-1]");
    ui.type("new_expression", "(int)sleep(1000)");
    EVENTUALLY(ui.label("place").startsWith("Waiting for values"));
    ui.press(Qt::Key_F10);
    EVENTUALLY(ui.values("expressions", "(int)sleep(1000)").contains("did not return"));
    ui.press(Qt::Key_F8);
    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0]; 1 [1]");
  }

  void reads_only_values_that_are_in_sight() {
    WindowDriver ui(mpi_line(2, "examples/hello"));
    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0-1]");
    ui.type("new_expression", "rank");
    ui.find<QDockWidget>("locals_dock")->close();
    ui.press(Qt::Key_F8);
    // Locals are asked for before expressions, and ranks answer in order.
    EVENTUALLY_EQUAL(ui.values("expressions", "rank"), "0 [0]; 1 [1]");
    QCOMPARE(ui.values("locals", "rank"), "0 [0-1]");
    ui.find<QDockWidget>("locals_dock")->toggleViewAction()->trigger();
    EVENTUALLY_EQUAL(ui.values("locals", "rank"), "0 [0]; 1 [1]");
  }

  void shows_where_a_deadlock_is() {
    WindowDriver ui(mpi_line(4, "examples/deadlock"));
    const int receive = line_of("examples/deadlock.c", "MPI_Recv");
    const int call = line_of("examples/deadlock.c", "token = swap_with");
    const int barrier = line_of("examples/deadlock.c", "MPI_Barrier");
    EVENTUALLY(ui.viewed_line() > 0);
    // The hints tell when each rank has reached its MPI call.
    ui.type("typed_selection", "0,2-3");
    EVENTUALLY(ui.label("selection_statement").contains("0,2-3"));
    ui.press(Qt::Key_F9);
    EVENTUALLY(ui.banner("waiting").startsWith("Ranks 0,2-3 seem to be waiting"));
    ui.click("pause_waiting");
    EVENTUALLY_EQUAL(ui.ranks_on(barrier), "2-3");
    EVENTUALLY_EQUAL(ui.ranks_on(receive), "0");
    QCOMPARE(ui.banner("waiting"), "");
    ui.click_box("1");
    ui.press(Qt::Key_F9);
    EVENTUALLY(ui.banner("waiting").startsWith("Rank 1 seems to be waiting in MPI_Recv"));
    ui.press(Qt::Key_F10);

    const QString tree = QString(
                             "main | deadlock.c:%1 | 0-1 | 2\n"
                             "  swap_with | deadlock.c:%2 | 0-1 | 2\n"
                             "    MPI_Recv | libmpi | 0-1 | 2\n"
                             "main | deadlock.c:%3 | 2-3 | 2\n"
                             "  MPI_Barrier | libmpi | 2-3 | 2")
                             .arg(call)
                             .arg(receive)
                             .arg(barrier);
    const QRegularExpression version(R"(\.so[.\d]*)");
    EVENTUALLY_EQUAL(ui.rows("stacks").remove(version).replace("PMPI", "MPI"), tree);
    const QTreeWidgetItem* in_mpi = ui.find<QTreeWidget>("stacks")->topLevelItem(1)->child(0);
    QCOMPARE(in_mpi->foreground(0).color(), kDim);

    ui.click_row("stacks", "swap_with");
    QCOMPARE(ui.label("selection_statement"), "Commands act on ranks 0-1 only");
    EVENTUALLY_EQUAL(ui.values("locals", "partner"), "1 [0]; 0 [1]");
    QCOMPARE(ui.values("locals", "tag"), "7 [0-1]");
    ui.click_row("stacks", "main");
    EVENTUALLY_EQUAL(ui.values("locals", "token"), "100 [0]; 101 [1]");
    QCOMPARE(ui.viewed_line(), call);
    ui.press(Qt::Key_D, Qt::ControlModifier);
    EVENTUALLY_EQUAL(ui.viewed_line(), receive);

    ui.find<QAction>("kill")->trigger();
    ui.click("confirm_kill");
    EVENTUALLY(ui.banner("ending").startsWith("The job has ended"));
  }

  void jumps_to_a_crash() {
    WindowDriver ui(mpi_line(3, "examples/crash"));
    const int fault = line_of("examples/crash.c", "total += cell->mass");
    EVENTUALLY(ui.viewed_line() > 0);
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(
        ui.banner("crash"),
        QString("Rank 2 crashed: stopped by SIGSEGV in total_mass at crash.c:%1").arg(fault));
    QVERIFY(QApplication::activeModalWidget() == nullptr);
    QCOMPARE(ui.viewed_line(), fault);
    QCOMPARE(ui.label("selection_statement"), "Commands act on rank 2 only");
    EVENTUALLY_EQUAL(ui.values("locals", "cell"), "0x0 [2]");
    ui.click_box("All");
    EVENTUALLY_EQUAL(ui.values("locals", "(not read)"), "<running> [0-1]");
    ui.click_box("2");
    ui.click("pause_others");
    EVENTUALLY_EQUAL(ui.job.ranks_that_are(Status::Stopped).size(), 3U);
    QCOMPARE(ui.viewed_line(), fault);
    ui.press(Qt::Key_U, Qt::ControlModifier);
    EVENTUALLY_EQUAL(ui.values("locals", "owned"), "3 [2]");
  }

  void debugs_fortran() {
    if (!QFile::exists(LOCKSTEP_BUILD_DIR "/examples/wave_f")) QSKIP("no Fortran compiler");
    WindowDriver ui(mpi_line(2, "examples/wave_f"));
    const int line = line_of("examples/wave_f.f90", "before = now");
    EVENTUALLY(ui.viewed_line() > 0);
    ui.click_gutter(line);
    EVENTUALLY(!ui.rows("breakpoints").isEmpty());
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.ranks_on(line), "0-1");
    EVENTUALLY_EQUAL(ui.values("locals", "ranks"), "2 [0-1]");
    ui.type("new_expression", "ubound(now)");
    EVENTUALLY_EQUAL(ui.values("expressions", "ubound(now)"), "(1001) [0-1]");
  }
};

}  // namespace lockstep::gui

QTEST_MAIN(lockstep::gui::DebuggingTest)
#include "debugging_test.moc"
