#include "backend/gdb/stopped_rank.h"

#include <algorithm>
#include <utility>

#include "backend/gdb/fortran_names.h"
#include "backend/gdb/inspection.h"

namespace lockstep {
namespace {

Result<std::size_t> level_for(const SelectFrame& request, std::ptrdiff_t current,
                              std::ptrdiff_t outermost) {
  std::ptrdiff_t level = request.distance;
  if (request.origin == SelectFrame::Origin::Outermost) level = outermost - request.distance;
  if (request.origin == SelectFrame::Origin::Selected) {
    // As in gdb, a long move goes as far as it can.
    level = std::clamp<std::ptrdiff_t>(current + request.distance, 0, outermost);
    if (level == current && request.distance != 0) {
      return fail(request.distance > 0 ? "already at the outermost frame"
                                       : "already at the innermost frame");
    }
  }
  if (level < 0 || level > outermost) {
    return fail(fmt::format("there is no frame {}", request.distance),
                fmt::format("The frames go from 0 to {}.", outermost));
  }
  return level;
}

std::map<std::string, Variable> variables_of(Rank rank, std::vector<Local> locals) {
  std::map<std::string, Variable> variables;
  for (auto& [name, value, is_argument] : locals) {
    Variable variable{.position = static_cast<int>(variables.size()), .is_argument = is_argument};
    variable.values.add(RankSet::of(rank), std::move(value));
    variables.emplace(name, std::move(variable));
  }
  return variables;
}

Failure no_python_values() {
  return Failure::rejected(Error{"this is a Python frame, and its values cannot be read",
                                 "Select a native frame with up or down."}
                               .text());
}

}  // namespace

void StoppedRank::perform(const SelectFrame& request) const {
  const auto chosen =
      level_for(request, static_cast<std::ptrdiff_t>(level), std::ssize(stop.trace.frames) - 1);
  if (!chosen) return finish(Failure::rejected(chosen.error().text()), {});
  level = *chosen;
  finish(Place{stop.trace.frames[level].frame, static_cast<int>(level)}, {});
}

void StoppedRank::perform(const Evaluate& request) const {
  if (stop.trace.frames[level].frame.is_python() && request.kind != Evaluate::Kind::GdbCommand)
    return finish(no_python_values(), {});
  const Evaluate for_gdb = is_fortran_file(stop.trace.frames[level].frame.file)
                               ? protect_fortran_names(request)
                               : request;
  with_gdb([self = *this, for_gdb](Inferior& inferior) {
    evaluate(inferior, self.stop, self.level, for_gdb,
             [self](Answer answer) { self.finish(std::move(answer), {}); });
  });
}

void StoppedRank::perform(const GetLocals& /*request*/) const {
  if (stop.trace.frames[level].frame.is_python()) return finish(no_python_values(), {});
  if (!stop.trace.frames[level].frame.has_source()) {
    const Error none{"this frame has no debug information", "Select another, or compile with -g."};
    return finish(Failure::rejected(none.text()), {});
  }
  with_gdb([self = *this](Inferior& inferior) {
    read_locals(inferior, self.stop, self.level, [self](Result<std::vector<Local>> locals) {
      if (!locals) return self.finish(Failure::rejected(locals.error().text()), {});
      self.finish(Done{}, variables_of(self.rank, std::move(*locals)));
    });
  });
}

}  // namespace lockstep
