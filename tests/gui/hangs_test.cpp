// Why, the picture of who waits for whom, and the message queues.

#include <QAction>
#include <QLabel>
#include <algorithm>
#include <random>

#include "gui/queue_panel.h"
#include "gui/wait_graph.h"
#include "tests/gui/window_driver.h"

namespace lockstep::gui {
namespace {

constexpr const char* kSource = "examples/deadlock.c";

/// Nothing announces that the ranks have blocked, so it asks until they have.
bool asks_until(WindowDriver& ui, const QString& verdict) {
  ui.press(Qt::Key_F7);
  return QTest::qWaitFor(
      [&] {
        if (!ui.find<QWidget>("why_again")->isEnabled()) return false;
        if (ui.label("why_verdict") == verdict) return true;
        ui.click("why_again");
        return false;
      },
      20000);
}

void click_node(WindowDriver& ui, Rank rank) {
  auto* graph = ui.find<WaitGraph>("wait_graph");
  const auto& nodes = graph->picture().nodes;
  const auto node =
      std::ranges::find_if(nodes, [rank](const WaitNode& one) { return one.ranks.contains(rank); });
  const QPointF middle = graph->places().boxes.at(node - nodes.begin()).center();
  QTest::mouseClick(graph->viewport(), Qt::LeftButton, {}, graph->mapFromScene(middle));
}

WaitPicture random_picture(std::mt19937& random, Rank nodes) {
  WaitPicture picture;
  for (Rank node = 0; node < nodes; ++node) {
    picture.nodes.push_back({.ranks = RankSet::of(node), .is_culprit = node % 7 == 0});
    for (auto count = random() % 3; count > 0; --count)
      picture.edges.push_back({node, random() % nodes, node % 7 == 0});
  }
  return picture;
}

}  // namespace

class HangsTest : public QObject {
  Q_OBJECT
  Sandbox sandbox_;

 private Q_SLOTS:
  void explains_a_deadlock_and_leads_to_its_lines() {
    WindowDriver ui(mpi_line(4, "examples/deadlock"));
    EVENTUALLY(ui.viewed_line() > 0);
    ui.press(Qt::Key_F9);
    EVENTUALLY_EQUAL(ui.job.ranks_that_are(Status::Running).size(), 4U);
    QVERIFY(asks_until(ui, "deadlock"));
    QVERIFY(ui.label("why_summary").startsWith("Deadlock"));
    QVERIFY(ui.label("why_notes").startsWith("Culprits: ranks 0-1."));
    const int barrier = line_of(kSource, "MPI_Barrier(");
    QVERIFY2(ui.rows("why_groups").contains(QString("deadlock.c:%1 | 0-1").arg(barrier)),
             qPrintable(ui.rows("why_groups")));
    QCOMPARE(ui.find<WaitGraph>("wait_graph")->places().cycles.size(), 1U);

    ui.click_row("why_groups", "2-3");
    QCOMPARE(ui.label("selection_statement"), "Commands act on ranks 2-3 only");
    EVENTUALLY_EQUAL(ui.viewed_line(), barrier);
    click_node(ui, 1);
    QVERIFY(ui.job.selection().contains(1) && !ui.job.selection().contains(2));
    EVENTUALLY_EQUAL(ui.viewed_line(), line_of(kSource, "MPI_Recv("));
    QCOMPARE(ui.job.ranks_that_are(Status::Running).size(), 4U);

    ui.press(Qt::Key_A, Qt::ControlModifier | Qt::ShiftModifier);
    ui.press(Qt::Key_F7, Qt::ShiftModifier);
    EVENTUALLY(ui.rows("queues").contains("  0 | receive from 1, tag"));
    QVERIFY(ui.rows("queues").startsWith("MPI_COMM_WORLD"));
    QVERIFY(ui.rows("queues").contains("no pending sends"));
    ui.click_box("1");
    EVENTUALLY(!ui.rows("queues").contains("  0 | receive"));

    // Paused ranks get the same answer, and are paused again.
    ui.press(Qt::Key_A, Qt::ControlModifier | Qt::ShiftModifier);
    ui.press(Qt::Key_F10);
    EVENTUALLY_EQUAL(ui.job.ranks_that_are(Status::Stopped).size(), 4U);
    QVERIFY(asks_until(ui, "deadlock"));
    EVENTUALLY_EQUAL(ui.job.ranks_that_are(Status::Stopped).size(), 4U);
    ui.press(Qt::Key_F7);
    ui.window.close();  // While it watches.
    EVENTUALLY_EQUAL(ui.job.phase(), Job::Phase::Closed);
  }

  void tells_an_empty_queue_from_one_that_cannot_be_read() {
    Job job;
    QueuePanel panel(job);
    const std::vector<Operation> none;
    Merged<Answer> answers;
    answers.add(RankSet::range(0, 4095), MessageQueues{none, none, none});
    answers.add(RankSet::of(4096), MessageQueues{.limitation = "<b>no library</b>"});
    answers.add(RankSet::of(4097), Failure::unavailable(Status::Lost));
    panel.show_queues(answers);
    const auto* rows = panel.findChild<QTreeWidget*>("queues");
    QCOMPARE(rows->topLevelItemCount(), 2);
    QCOMPARE(rows->topLevelItem(0)->text(0), "None pending");
    QCOMPARE(rows->topLevelItem(0)->child(0)->text(QueuePanel::Ranks), "0-4095");
    QCOMPARE(rows->topLevelItem(1)->text(0), "Cannot tell");
    QVERIFY(
        rows->topLevelItem(1)->child(0)->text(QueuePanel::Message).endsWith("<b>no library</b>"));
    QCOMPARE(rows->topLevelItem(1)->child(1)->text(QueuePanel::Message), "lost");
  }

  void any_picture_has_few_boxes_that_nothing_overlaps() {
    std::mt19937 random(1);  // NOLINT(cert-*): the same pictures every time.
    for (Rank nodes = 1; nodes < 5000; nodes += 1 + (nodes / 12)) {
      const WaitPicture picture = with_few_boxes(random_picture(random, nodes));
      QVERIFY(picture.nodes.size() <= kMostWaitBoxes);
      RankSet shown;
      for (const WaitNode& node : picture.nodes) shown |= node.ranks;
      QCOMPARE(shown.size(), nodes);

      const WaitLayout layout = lay_out(picture, {160, 60}, 16);
      for (const QRectF& box : layout.boxes) {
        const QRectF inside = box.adjusted(1, 1, -1, -1);
        const auto overlaps = [&inside](const QRectF& other) { return other.intersects(inside); };
        QCOMPARE(std::ranges::count_if(layout.boxes, overlaps), 1);
        for (const QPainterPath& arrow : layout.arrows)
          QVERIFY(!QPainterPathStroker().createStroke(arrow).intersects(inside));
      }
    }
  }
};

}  // namespace lockstep::gui

QTEST_MAIN(lockstep::gui::HangsTest)
#include "hangs_test.moc"
