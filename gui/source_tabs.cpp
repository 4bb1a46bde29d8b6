#include "gui/source_tabs.h"

#include <QDir>
#include <QLabel>
#include <QMenu>
#include <QTabBar>
#include <utility>

#include "common/base/paths.h"
#include "common/model/stack_tree.h"
#include "gui/plain_text.h"
#include "gui/theme.h"

namespace lockstep::gui {
namespace {

Result<SourceDocument> prepare(SourceFiles& files, const std::string& file) {
  return files.read(file).map([&file](const std::shared_ptr<const SourceText>& source) {
    QStringList lines;
    for (const std::string& line : source->lines) lines << one_line(line);
    const QString path = QString::fromStdString(source->path);
    return SourceDocument{QFileInfo(path).canonicalFilePath(), lines.join(u'\n'),
                          find_tokens(lines, language_of(path)), source->path != file};
  });
}

QString why_no_source(const Frame& frame) {
  const QString where = one_line(describe(frame));
  if (frame.owner != CodeOwner::User) {
    return where + " is library code without debug information.\n\n" +
           "Click one of your own functions in Stacks to see its source.";
  }
  return where + " has no debug information, so its source and variables cannot be shown.\n\n" +
         "Compile and link it with -g, and start it again.";
}

void mark_standing(LineMarks& marks, const RankState& state, const RankSet& ranks,
                   const RankSet& selection) {
  if (state.crashed()) {
    marks.crashed |= ranks;
  } else {
    marks.selected |= ranks & selection;
    marks.others |= ranks - selection;
  }
  marks.tooltip << rank_phrase(ranks) + ": " + one_line(describe(state));
}

void mark_breakpoint(LineMarks& marks, const Breakpoint& breakpoint) {
  const std::string& condition = breakpoint.spec.condition;
  marks.only_traces = breakpoint.spec.traces && (marks.only_traces || !marks.breakpoint);
  marks.breakpoint = true;
  marks.breakpoint_enabled |= breakpoint.enabled;
  marks.breakpoint_conditional |= !condition.empty();
  marks.tooltip << QString("%1 %2 on %3%4%5")
                       .arg(breakpoint.spec.traces ? "Tracepoint" : "Breakpoint",
                            QString::number(breakpoint.id), rank_phrase(breakpoint.ranks),
                            condition.empty() ? QString() : " if " + one_line(condition),
                            breakpoint.enabled ? "" : " (disabled)");
}

}  // namespace

SourceTabs::SourceTabs(Job& job, std::vector<std::string> source_dirs)
    : job_(job), absence_(plain_label("no_source")), files_(std::move(source_dirs)) {
  setObjectName("source_tabs");
  setDocumentMode(true);
  setMovable(true);
  tabBar()->setExpanding(false);
  reader_.setMaxThreadCount(1);
  absence_->setParent(this);
  absence_->hide();
  absence_->setAlignment(Qt::AlignCenter);
  absence_->setWordWrap(true);
  absence_->setMargin(24);
  absence_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  absence_->setBackgroundRole(QPalette::Base);
  absence_->setAutoFillBackground(true);

  connect(&job, &Job::changed, this, [this] { update_marks(); });
  connect(&job, &Job::stacks_changed, this, [this] { update_marks(); });
  connect(&job, &Job::breakpoints_changed, this, [this] { update_marks(); });
  connect(this, &QTabWidget::currentChanged, this, [this] { update_marks(); });
  connect(&job, &Job::viewpoint_changed, this, [this] {
    if (const auto& viewpoint = job_.viewpoint()) show_frame(viewpoint->frame);
    update_marks();
  });
}

SourceView* SourceTabs::current_view() const { return dynamic_cast<SourceView*>(currentWidget()); }

QList<SourceView*> SourceTabs::views() const {
  QList<SourceView*> open;
  for (int index = 0; index < count(); ++index) {
    if (auto* view = dynamic_cast<SourceView*>(widget(index))) open << view;
  }
  return open;
}

void SourceTabs::read(const std::string& file, std::function<void(Result<SourceDocument>)> done) {
  reader_.start([this, file, then = std::move(done), ticket = ++last_shown_] {
    auto deliver = [this, then, ticket, document = prepare(files_, file)]() mutable {
      if (ticket == last_shown_) then(std::move(document));
    };
    QMetaObject::invokeMethod(this, std::move(deliver), Qt::QueuedConnection);
  });
}

void SourceTabs::show_frame(const Frame& frame) {
  ++last_shown_;
  if (!frame.has_source()) {
    show_absence("No source", why_no_source(frame));
  } else if (const auto open = by_recorded_name_.find(frame.file);
             open != by_recorded_name_.end()) {
    show_line(open->second, frame.line);
  } else {
    read(frame.file, [this, frame](Result<SourceDocument> document) {
      show_read_frame(frame, std::move(document));
    });
  }
}

void SourceTabs::show_read_frame(const Frame& frame, Result<SourceDocument> document) {
  source_moved_ |= frame.owner == CodeOwner::User && (!document || document->moved);
  SourceView* view = document ? view_for(std::move(*document)) : nullptr;
  for (SourceView* open : views()) {
    if (view == nullptr && shows(*open, frame.file)) view = open;
  }
  if (view != nullptr) {
    by_recorded_name_[frame.file] = view;
    show_line(view, frame.line);
    return;
  }
  show_absence(one_line(base_name(frame.file)) + " (missing)",
               sentence(document.error().message) + "\n\n" + sentence(document.error().remedy) +
                   " Or choose the file now with File > Open.");
}

void SourceTabs::open_file(const std::string& path) {
  read(path, [this](Result<SourceDocument> document) {
    if (!document) {
      job_.complain(document.error());
      return;
    }
    SourceView* view = view_for(std::move(*document));
    const auto& viewpoint = job_.viewpoint();
    show_line(view, viewpoint && shows(*view, viewpoint->frame.file) ? viewpoint->frame.line : 0);
  });
}

SourceView* SourceTabs::view_for(SourceDocument document) {
  for (SourceView* open : views()) {
    if (open->path() == document.path) return open;
  }
  auto* view = new SourceView(std::move(document), [this](int line) {
    if (const SourceView* clicked = current_view()) toggle_breakpoint(*clicked, line);
  });
  view->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(view, &QWidget::customContextMenuRequested, this,
          [this, view](QPoint position) { show_menu(*view, position); });
  const int index = addTab(view, QFileInfo(view->path()).fileName().replace("&", "&&"));
  setTabToolTip(index, plain_tooltip(view->path()));
  tabBar()->setTabButton(index, QTabBar::RightSide,
                         close_button(view, [this, view] { close_tab(indexOf(view)); }));
  return view;
}

void SourceTabs::show_line(SourceView* view, int line) {
  setCurrentWidget(view);
  removeTab(indexOf(absence_));
  if (line > 0) view->go_to_line(line);
  update_marks();
}

void SourceTabs::show_absence(const QString& title, const QString& text) {
  absence_->setText(text);
  if (indexOf(absence_) < 0) addTab(absence_, {});
  setTabText(indexOf(absence_), QString(title).replace("&", "&&"));
  setCurrentWidget(absence_);
}

void SourceTabs::close_tab(int index) {
  QWidget* page = widget(index);
  std::erase_if(by_recorded_name_, [page](const auto& entry) { return entry.second == page; });
  removeTab(index);
  if (page != nullptr && page != absence_) page->deleteLater();
}

void SourceTabs::show_menu(SourceView& view, QPoint position) {
  const QTextCursor clicked = view.cursorForPosition(position);
  const QTextCursor old = view.textCursor();
  if (clicked.position() < old.selectionStart() || clicked.position() > old.selectionEnd()) {
    view.setTextCursor(clicked);
  }
  auto* menu = new QMenu(&view);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addActions(line_actions_);
  menu->addSeparator();
  menu->addAction("Copy", &view, &QPlainTextEdit::copy)
      ->setEnabled(view.textCursor().hasSelection());
  menu->popup(view.viewport()->mapToGlobal(position));
}

std::string SourceTabs::recorded_name(const SourceView& view) const {
  for (const auto& [name, open] : by_recorded_name_) {
    if (open == &view) return name;
  }
  return {};
}

bool SourceTabs::shows(const SourceView& view, const std::string& file) const {
  const auto open = by_recorded_name_.find(file);
  if (open != by_recorded_name_.end()) return open->second == &view;
  if (source_moved_ && recorded_name(view).empty()) {
    return base_name(file) == base_name(view.path().toStdString());
  }
  return QDir::cleanPath(QString::fromStdString(file)) == view.path();
}

std::string SourceTabs::location(const SourceView& view, int line) const {
  std::string file = recorded_name(view);
  if (file.empty()) {
    const std::string path = view.path().toStdString();
    file = source_moved_ ? base_name(path) : path;
  }
  return fmt::format("{}:{}", file, line);
}

std::string SourceTabs::cursor_location() const {
  const SourceView* view = current_view();
  return view != nullptr ? location(*view, view->cursor_line()) : std::string();
}

void SourceTabs::toggle_breakpoint(const SourceView& view, int line) {
  if (!job_.live()) return;
  const std::string here = location(view, line);
  bool removed = false;
  for (const Breakpoint& breakpoint : job_.breakpoints()) {
    const bool landed_here = breakpoint.place.line == line && shows(view, breakpoint.place.file);
    // One that only other ranks have stays, and the selected ranks get their own.
    if ((landed_here || breakpoint.spec.location == here) &&
        breakpoint.ranks.intersects(job_.selection())) {
      job_.change_breakpoint(breakpoint.id, ChangeBreakpoint::Change::Delete);
      removed = true;
    }
  }
  if (!removed) job_.add_breakpoint({here});
}

std::map<int, LineMarks> SourceTabs::marks_for(const SourceView& view) const {
  std::map<int, LineMarks> marks;
  const auto here = [&](const Frame& frame) {
    return frame.has_source() && shows(view, frame.file);
  };
  for (const auto& [state, ranks] : job_.states().by_value()) {
    if (state.status == Status::Stopped && here(state.place)) {
      mark_standing(marks[state.place.line], state, ranks, job_.selection());
    }
  }
  for (const auto& [answer, ranks] : job_.stacks().by_value()) {
    const auto* stack = std::get_if<Stack>(&answer);
    if (stack == nullptr) continue;
    for (const Frame& frame : stack->frames) {
      if (!here(frame)) continue;
      LineMarks& line = marks[frame.line];
      line.calling |= ranks - line.selected - line.others - line.crashed;
    }
  }
  for (const Breakpoint& breakpoint : job_.breakpoints()) {
    if (here(breakpoint.place)) mark_breakpoint(marks[breakpoint.place.line], breakpoint);
  }
  if (const auto& viewpoint = job_.viewpoint(); viewpoint && here(viewpoint->frame)) {
    marks[viewpoint->frame.line].viewed = true;
  }
  return marks;
}

void SourceTabs::update_marks() {
  if (SourceView* view = current_view()) view->set_marks(marks_for(*view));
}

}  // namespace lockstep::gui
