#include "client/hangs/wait_graph.h"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

namespace lockstep {

void WaitGraph::add(Rank rank, const RankSet& awaited) {
  if (awaited.size() == 1 && awaited.first() == rank) own_waiters_.add(rank);
  const auto [set, is_new] = sets_.try_emplace(&awaited, vertices_);
  arrows_.emplace_back(rank, set->second);
  if (!is_new) return;
  for (const Rank member : awaited.to_vector()) {
    if (member < size_) arrows_.emplace_back(vertices_, member);
  }
  ++vertices_;
}

RankSet WaitGraph::cycles() const {
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_unsorted_multi_pass,
                                                   arrows_.begin(), arrows_.end(), vertices_);
  std::vector<std::size_t> component(vertices_);
  std::vector<Rank> ranks_in(boost::strong_components(
      graph,
      boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, graph))));
  for (Rank rank = 0; rank < size_; ++rank) ++ranks_in[component[rank]];
  RankSet found = own_waiters_;
  for (Rank rank = 0; rank < size_; ++rank) {
    if (ranks_in[component[rank]] > 1) found.add(rank);
  }
  return found;
}

RankSet WaitGraph::reach(const RankSet& from, bool backward) const {
  std::vector<std::vector<std::size_t>> next(vertices_);
  for (const auto& [tail, head] : arrows_)
    next[backward ? head : tail].push_back(backward ? tail : head);
  const auto starts = from.to_vector();
  std::vector<std::size_t> frontier(starts.begin(), starts.end());
  RankSet reached;
  while (!frontier.empty()) {
    const std::size_t vertex = frontier.back();
    frontier.pop_back();
    if (vertex < size_) reached.add(static_cast<Rank>(vertex));
    const auto onward = std::exchange(next[vertex], {});
    frontier.insert(frontier.end(), onward.begin(), onward.end());
  }
  return reached;
}

}  // namespace lockstep
