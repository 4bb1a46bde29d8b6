#include "tests/gui/window_driver.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QFile>
#include <QLabel>
#include <QTextBlock>
#include <utility>

#include "gui/banner.h"
#include "gui/output_log.h"
#include "gui/source_tabs.h"
#include "gui/theme.h"
#include "gui/value_tree.h"

namespace lockstep::gui {
namespace {

void append_rows(const QTreeWidgetItem* parent, const QString& indent, QStringList& lines) {
  for (int index = 0; index < parent->childCount(); ++index) {
    const QTreeWidgetItem* item = parent->child(index);
    QStringList cells;
    for (int column = 0; column < item->columnCount(); ++column) cells << item->text(column);
    lines << indent + cells.join(" | ");
    if (item->isExpanded()) append_rows(item, indent + "  ", lines);
  }
}

}  // namespace

std::vector<std::string> mpi_line(int ranks, const std::string& program) {
  return {LOCKSTEP_MPIEXEC, "-n", std::to_string(ranks), LOCKSTEP_BUILD_DIR "/" + program};
}

int line_of(const QString& file, const QString& text) {
  QFile source(LOCKSTEP_SOURCE_DIR "/" + file);
  if (source.open(QIODevice::ReadOnly)) {
    for (int line = 1; !source.atEnd(); ++line) {
      if (source.readLine().contains(text.toUtf8())) return line;
    }
  }
  throw std::runtime_error((file + " has no line with " + text).toStdString());
}

WindowDriver::WindowDriver(std::vector<std::string> line, std::vector<std::string> source_dirs)
    : WindowDriver(
          Options{.source_dirs = std::move(source_dirs), .launch = {.line = std::move(line)}},
          JobInput::Typed) {}

WindowDriver WindowDriver::with_options(const QStringList& arguments) {
  std::vector<std::string> words;
  for (const QString& argument : arguments) words.push_back(argument.toStdString());
  return {parse_options(words).value(), JobInput::Typed};
}

WindowDriver::WindowDriver(Options options, JobInput input) : window(job, options.source_dirs) {
  options.launch.input = input;
  apply_theme();
  // The other panels use Qt's own tree model, which does not pass this tester.
  QAbstractItemModel* log = find<QAbstractItemView>("output")->model();
  new QAbstractItemModelTester(log, log);
  window.show();
  window.activateWindow();  // On a display with no window manager, nothing else does.
  if (!QTest::qWaitForWindowActive(&window)) throw std::runtime_error("the window did not open");
  window.start(options);
}

void WindowDriver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  window.activateWindow();  // There is no window manager to do that after a dialog.
  QVERIFY(QTest::qWaitForWindowActive(&window));
  QTest::keyClick(window.windowHandle(), key, modifiers);
}

void WindowDriver::click(const QString& button) {
  auto* widget = find<QAbstractButton>(button);
  QVERIFY(widget->isVisible());
  QTest::mouseClick(widget, Qt::LeftButton, {}, {8, widget->height() / 2});  // Also on a tick box.
}

void WindowDriver::type(const QString& field, const QString& text, bool enter) {
  auto* widget = find<QLineEdit>(field);
  QVERIFY(widget->isVisible() && widget->isEnabled());
  QTest::keyClick(widget, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(widget, Qt::Key_Backspace);
  QTest::keyClicks(widget, text);
  if (enter) QTest::keyClick(widget, Qt::Key_Return);
}

void WindowDriver::click_box(const QString& label, Qt::KeyboardModifiers modifiers) {
  auto* boxes = find<RankBoxes>("rank_boxes");
  const auto box = std::ranges::find(boxes->boxes(), label, &RankBoxes::Box::label);
  if (box == boxes->boxes().end()) throw std::runtime_error("no box " + label.toStdString());
  QTest::mouseClick(boxes, Qt::LeftButton, modifiers, box->area.center());
}

void WindowDriver::click_gutter(int line) {
  SourceView* view = source();
  view->go_to_line(line);
  QTest::mouseClick(view->findChild<QWidget*>("gutter"), Qt::LeftButton, {},
                    {5, view->cursorRect().center().y()});
}

QTreeWidgetItem* WindowDriver::row(const QString& tree, const QString& text) const {
  const auto flags = Qt::MatchExactly | Qt::MatchRecursive;
  return find<QTreeWidget>(tree)->findItems(text, flags).value(0);
}

void WindowDriver::click_row(const QString& tree, const QString& text) {
  QTreeWidgetItem* item = row(tree, text);
  if (item == nullptr) throw std::runtime_error("no row " + text.toStdString());
  QTreeWidget* widget = item->treeWidget();
  widget->scrollToItem(item);
  QTest::mouseClick(widget->viewport(), Qt::LeftButton, {}, widget->visualItemRect(item).center());
}

void WindowDriver::click_tab(const QString& title) {
  for (QTabBar* bar : window.findChildren<QTabBar*>()) {
    for (int tab = 0; bar->isVisible() && tab < bar->count(); ++tab) {
      if (bar->tabText(tab) != title) continue;
      QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
      return;
    }
  }
  throw std::runtime_error("no tab " + title.toStdString());
}

void WindowDriver::edit_value(const QString& tree, const QString& name, const QString& value) {
  click_row(tree, name);
  auto* widget = find<QTreeWidget>(tree);
  QTest::mouseDClick(widget->viewport(), Qt::LeftButton, {},
                     widget->visualRect(widget->currentIndex()).center());
  auto* editor = widget->findChild<QLineEdit*>();
  QVERIFY(editor != nullptr);
  QTest::keyClicks(editor, value);
  QTest::keyClick(editor, Qt::Key_Return);
}

QString WindowDriver::label(const QString& name) const { return find<QLabel>(name)->text(); }

QString WindowDriver::banner(const QString& name) const {
  return find<Banner>(name + "_banner")->message();
}

SourceView* WindowDriver::source() const { return find<SourceTabs>("source_tabs")->current_view(); }

QString WindowDriver::ranks_on(int line) const {
  const SourceView* view = source();
  if (view == nullptr || !view->marks().contains(line)) return {};
  const LineMarks& marks = view->marks().at(line);
  return QString::fromStdString((marks.selected | marks.others | marks.crashed).to_string());
}

int WindowDriver::viewed_line() const {
  const SourceView* view = source();
  if (view == nullptr) return 0;
  const auto marks = view->marks().find(view->cursor_line());
  return marks != view->marks().end() && marks->second.viewed ? marks->first : 0;
}

QString WindowDriver::values(const QString& tree, const QString& name) const {
  const QTreeWidgetItem* top = row(tree, name);
  if (top == nullptr) return {};
  const auto describe = [](const QTreeWidgetItem* item) {
    return item->text(ValueTree::Value) + " [" + item->text(ValueTree::Ranks) + "]";
  };
  QStringList parts;
  for (int index = 0; index < top->childCount(); ++index) parts << describe(top->child(index));
  return parts.isEmpty() ? describe(top) : parts.join("; ");
}

QString WindowDriver::rows(const QString& tree) const {
  QStringList lines;
  append_rows(find<QTreeWidget>(tree)->invisibleRootItem(), {}, lines);
  return lines.join(u'\n');
}

QStringList WindowDriver::output() const {
  const QAbstractItemModel* model = find<QAbstractItemView>("output")->model();
  QStringList lines;
  for (int index = 0; index < model->rowCount(); ++index) {
    lines << model->index(index, OutputLog::Ranks).data().toString() + ": " +
                 model->index(index, OutputLog::Line).data().toString();
  }
  return lines;
}

}  // namespace lockstep::gui
