#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <cstdint>
#include <functional>
#include <vector>

#include "common/model/merged.h"
#include "common/model/rank_state.h"

class QTreeWidget;
class QWidget;

/// Every colour, font and icon of the window.
namespace lockstep::gui {

inline constexpr QColor kInk{0x1f, 0x26, 0x30};
inline constexpr QColor kDim{0x76, 0x7f, 0x8b};
inline constexpr QColor kRule{0xd3, 0xd8, 0xdf};
inline constexpr QColor kPanel{0xf2, 0xf4, 0xf7};
inline constexpr QColor kBlue{0x24, 0x66, 0xc8};
inline constexpr QColor kGreen{0x1e, 0x86, 0x44};
inline constexpr QColor kRed{0xcc, 0x2b, 0x2b};
inline constexpr QColor kAmber{0xb0, 0x68, 0x00};
inline constexpr QColor kPurple{0x80, 0x3e, 0xb8};

/// Sets the application's style and palette, which the colours above are chosen against.
void apply_theme();

/// `colour` thinned with white. A `strength` of 1 leaves it as it is.
[[nodiscard]] QColor tint(const QColor& colour, float strength);

[[nodiscard]] QFont code_font();

/// The colour and the word under which a rank's state is shown.
struct Look {
  QColor colour;
  const char* word = "";
};
[[nodiscard]] Look look_of(const RankState& state);

/// The ranks of each look that occurs, in a fixed order.
[[nodiscard]] std::vector<Entry<Look>> by_look(const Merged<RankState>& states);

enum class Symbol : std::uint8_t {
  Application,
  Continue,
  Pause,
  StepInto,
  StepOver,
  StepOut,
  RunToLine,
  Breakpoint,
  Crash,
  FrameUp,
  FrameDown,
  Kill,
  Attach,
  Detach,
  Close,
  Why,
  Cores,
  Tracepoint,
};
[[nodiscard]] QIcon icon(Symbol symbol);

/// A list with these columns and no frame, for a panel.
[[nodiscard]] QTreeWidget* plain_table(const QString& name, const QStringList& headings);

/// A list with these columns, which a click on a heading sorts.
[[nodiscard]] QTreeWidget* flat_table(const QString& name, const QStringList& headings);

/// A small cross that calls `on_click` for as long as `context` lives.
[[nodiscard]] QWidget* close_button(const QObject* context, std::function<void()> on_click);

}  // namespace lockstep::gui
