#pragma once

#include <string>
#include <vector>

#include "client/commands/terminal_text.h"
#include "client/queues/queue_rows.h"

namespace lockstep {

/// The rows under their communicators, then what is empty and what is not known. Safe for a
/// terminal.
[[nodiscard]] std::string queues_text(const QueueSummary& summary, Palette palette);

/// One rank's queues, as lines that each stand alone.
[[nodiscard]] std::vector<std::string> queue_lines(const MessageQueues& queues);

}  // namespace lockstep
