#include "gui/plain_text.h"

#include <QLabel>
#include <QRegularExpression>
#include <QTreeWidgetItem>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep::gui {

QString one_line(std::string_view bytes) {
  constexpr char16_t kControlPictures = 0x2400;
  QString text = QString::fromUtf8(bytes.data(), static_cast<qsizetype>(bytes.size()));
  if (text.contains(u'\x1b')) {
    static const QRegularExpression escape(R"(\e\[[0-?]*[ -/]*[@-~]|\e\][^\a\e]*(\a|\e\\))");
    text.remove(escape);
  }
  for (QChar& character : text) {
    const char16_t code = character.unicode();
    if (code == u'\t') continue;
    if (code < u' ') {
      character = QChar(kControlPictures + code);
    } else if (character.category() == QChar::Other_Control || character.isNonCharacter() ||
               character == QChar::LineSeparator || character == QChar::ParagraphSeparator) {
      character = QChar::ReplacementCharacter;  // A text document would begin a new line here.
    }
  }
  return text;
}

QString plain_tooltip(const QString& text) {
  constexpr qsizetype kLongest = 3000;
  constexpr qsizetype kWrapAbove = 100;
  const QString shown = text.size() > kLongest ? text.left(kLongest) + u'…' : text;
  const bool wrap = shown.size() > kWrapAbove * (shown.count(u'\n') + 1);
  return QString("<p style='white-space:%1'>%2</p>")
      .arg(wrap ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

QLabel* plain_label(const QString& name, const QString& text) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  return label;
}

QLabel* coloured_label(const QString& name, const QColor& colour) {
  QLabel* label = plain_label(name);
  label->setStyleSheet("color: " + colour.name());
  label->setWordWrap(true);
  label->setMinimumWidth(1);  // A long word must not widen the window.
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QString sentence(std::string_view text) {
  QStringList lines;
  for (const auto line : split(trim(text), '\n')) lines << one_line(line);
  QString result = lines.join(u'\n');
  if (result.isEmpty()) return result;
  // A first word such as `mpiexec` or `a.out` is a name, whose spelling matters.
  static const QRegularExpression plain_word(R"(^(?!gdb|mpi|srun|ddt|orte|prte)[a-z]+ )");
  if (plain_word.match(result).hasMatch()) result[0] = result[0].toUpper();
  if (!QStringView(u".!?").contains(result.back())) result += u'.';
  return result;
}

QString sentences(const Error& error) {
  return (sentence(error.message) + u' ' + sentence(error.remedy)).trimmed();
}

QString rank_list(const RankSet& ranks) {
  constexpr qsizetype kLongest = 32;
  QString text = QString::fromStdString(ranks.to_string());
  if (text.size() <= kLongest) return text;
  return QString("%1,… (%2 in all)")
      .arg(text.left(text.lastIndexOf(u',', kLongest / 2 + 4)))
      .arg(ranks.size());
}

QString rank_phrase(const RankSet& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + rank_list(ranks);
}

QString answer_text(const Answer& answer) {
  if (const auto* text = std::get_if<Text>(&answer)) return one_line(text->text);
  const auto* failure = std::get_if<Failure>(&answer);
  return failure != nullptr ? u'<' + one_line(failure->message) + u'>' : QString();
}

QString short_place(const Frame& frame) {
  return one_line(frame.has_source() ? fmt::format("{}:{}", base_name(frame.file), frame.line)
                                     : frame.module);
}

void add_tooltips(QTreeWidgetItem& row) {
  for (int column = 0; column < row.columnCount(); ++column) {
    if (!row.text(column).isEmpty()) row.setToolTip(column, plain_tooltip(row.text(column)));
  }
}

}  // namespace lockstep::gui
