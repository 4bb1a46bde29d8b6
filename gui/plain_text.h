#pragma once

#include <QString>
#include <string_view>

#include "common/base/result.h"
#include "common/model/answer.h"

class QColor;
class QLabel;
class QTreeWidgetItem;

/// Text from the user's program reaches widgets only through these, so that it stays text.
namespace lockstep::gui {

/// UTF-8 as one line: terminal escape sequences are dropped and control characters made visible.
[[nodiscard]] QString one_line(std::string_view bytes);

/// A tooltip that shows `text` literally. Qt would otherwise guess whether it is HTML.
[[nodiscard]] QString plain_tooltip(const QString& text);

/// A label that never interprets its text. The caller gives it a parent.
[[nodiscard]] QLabel* plain_label(const QString& name, const QString& text = {});

/// A `plain_label` that wraps, and whose text can be copied.
[[nodiscard]] QLabel* coloured_label(const QString& name, const QColor& colour);

/// `text` with a capital and a full stop.
[[nodiscard]] QString sentence(std::string_view text);

/// The cause and the remedy as sentences.
[[nodiscard]] QString sentences(const Error& error);

/// `0-3,7`, cut short with a count when it is too long to read.
[[nodiscard]] QString rank_list(const RankSet& ranks);

/// `rank 2` or `ranks 0-3,7`, cut short likewise.
[[nodiscard]] QString rank_phrase(const RankSet& ranks);

/// A `Text`, or a `Failure` in angle brackets.
[[nodiscard]] QString answer_text(const Answer& answer);

/// `wave.c:21`, or the module where there is no source.
[[nodiscard]] QString short_place(const Frame& frame);

/// Gives each cell its own text as a tooltip, for when its column is too narrow.
void add_tooltips(QTreeWidgetItem& row);

}  // namespace lockstep::gui
