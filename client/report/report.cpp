#include "client/report/report.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace lockstep {

const ReportEvent* Report::main_event() const {
  using Kind = ReportEvent::Kind;
  const auto explains = [this](const ReportEvent& event) {
    if (outcome == Outcome::Hang) return event.kind == Kind::Hang;
    if (outcome == Outcome::Interrupted) return event.kind == Kind::Termination;
    return event.kind == Kind::Failure;
  };
  const auto found = std::ranges::find_if(events, explains);
  return found != events.end() ? &*found : nullptr;
}

void Report::note(std::string sentence) {
  constexpr std::size_t kMostNotes = 50;
  if (notes.size() > kMostNotes || std::ranges::count(notes, sentence) > 0) return;
  notes.push_back(notes.size() < kMostNotes ? std::move(sentence) : "Later notes are left out.");
}

std::string_view to_string(Report::Outcome outcome) {
  constexpr std::array kNames{"ok", "failed", "crash", "hang", "interrupted"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

std::string describe_duration(double seconds) {
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const auto whole = static_cast<long>(seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::string as_sentence(std::string clause) {
  if (clause.empty()) return clause;
  clause.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(clause.front())));
  return clause.ends_with('.') ? clause : clause + ".";
}

}  // namespace lockstep
