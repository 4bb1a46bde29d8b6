#include "common/model/events.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lockstep {

bool Events::can_merge(const Events& later) const {
  // That a rank ran may be lost behind its stop; a stop may not be lost or overtaken.
  const RankSet stopped = states.ranks_where([](const RankState& state) {
    return state.status != Status::Running && state.status != Status::Starting;
  });
  const auto overtakes = [&](const auto& news) { return news.ranks.intersects(stopped); };
  return !stopped.intersects(later.states.ranks()) &&
         std::ranges::none_of(later.output, overtakes) &&
         std::ranges::none_of(later.hits, overtakes) &&
         !notices.ranks().intersects(later.notices.ranks());
}

void Events::merge(Events later) {
  job_size = std::max(job_size, later.job_size);
  std::ranges::move(later.output, std::back_inserter(output));
  notices.merge(std::move(later.notices));
  states.overwrite(std::move(later.states));
  for (auto& hit : later.hits) {
    const auto same = std::ranges::find_if(
        hits, [&hit](const TraceHit& earlier) { return earlier.is_same_visit(hit); });
    same != hits.end() ? same->merge(std::move(hit)) : hits.push_back(std::move(hit));
  }
  last_stacks.overwrite(std::move(later.last_stacks));
}

bool Events::empty() const {
  return job_size == 0 && output.empty() && notices.empty() && states.empty() && hits.empty() &&
         last_stacks.empty();
}

}  // namespace lockstep
