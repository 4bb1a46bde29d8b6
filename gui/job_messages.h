#pragma once

#include <QString>
#include <string>

#include "common/model/answer.h"
#include "common/model/events.h"

/// The words of the banners. Each has a line for each group of ranks, up to what a banner has room
/// for, and is empty when there is nothing to say.
namespace lockstep::gui {

[[nodiscard]] RankSet crashed_in(const Merged<RankState>& states);

[[nodiscard]] QString crash_message(const Merged<RankState>& states);
[[nodiscard]] QString returned_message(const Merged<std::string>& values);
/// The ranks that rejected a request. `what` follows the word "Cannot".
[[nodiscard]] QString refusal_message(const QString& what, const Reply& reply);
[[nodiscard]] QString lost_message(const RankSet& lost);
/// One line, which names `ranks` unless that is empty.
[[nodiscard]] QString warning_message(const RankSet& ranks, const Notice& notice);

}  // namespace lockstep::gui
