#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "common/model/answer.h"
#include "common/model/rank_state.h"

namespace lockstep {

/// Who waits for whom, and which waits can never end.
///
/// Every doubt is settled in the job's favour. A rank that we cannot see, or that did anything at
/// all, may yet act, and so may any rank that waits only for such ranks. Those left over are stuck.
class Waits {
 public:
  enum class Standing : std::uint8_t {
    Unseen,
    Dead,
    Outside,     ///< Of MPI, with at least one thread that could call it.
    Moving,      ///< Its calls complete, or it copies a message.
    Unsure,      ///< In a call that may have returned since the last look.
    Blocked,     ///< In a call that certainly has not.
    Finalizing,  ///< The same for MPI_Finalize, or past it. It will never send again.
  };

  /// The arguments must outlive this object.
  Waits(Rank job_size, const Merged<Answer>& looks, const Merged<RankState>& states);

  [[nodiscard]] Rank size() const { return static_cast<Rank>(ranks_.size()); }
  [[nodiscard]] RankSet that_are(Standing standing) const;
  [[nodiscard]] Standing standing(Rank rank) const { return ranks_[rank].standing; }
  /// Null for a rank that did not answer.
  [[nodiscard]] const Activity* activity(Rank rank) const { return ranks_[rank].activity; }
  [[nodiscard]] const RankSet& stuck() const { return stuck_; }

  /// The ranks that hold up one of a rank's operations: null where that is not known. Equal sets
  /// mostly have one address, so that a barrier costs no more than its members.
  [[nodiscard]] const RankSet* awaited_ranks(const MpiCall& call, const Operation& operation) const;
  /// The other end of a send or a receive, if that is one known rank.
  [[nodiscard]] std::optional<Rank> peer_of(const Operation& operation) const;
  [[nodiscard]] const RankSet& unfinalized() const { return unfinalized_; }
  /// Whether the operation may complete, as things stand.
  [[nodiscard]] bool may_complete(Rank rank, const MpiCall& call, const Operation& operation) const;

  /// The members of a communicator that wait in a collective on it, by what they called.
  struct Collective {
    std::string call;
    std::optional<int> root;
    RankSet ranks;
    RankSet absent;  ///< The other members.
  };
  struct Meeting {
    Communicator communicator;
    std::vector<Collective> collectives;
    // How many collectives the `counted` members that have a recorder have begun on it.
    int least_started = INT32_MAX;
    int most_started = 0;
    Rank counted = 0;
    bool has_live_member = false;
    std::vector<Rank> dependants;
  };
  [[nodiscard]] const std::deque<Meeting>& meetings() const { return meetings_; }

 private:
  struct Offer {
    Rank rank = 0;
    const Operation* operation = nullptr;
    bool is_certain = false;  ///< Otherwise it may have completed unseen.
  };
  struct Member {
    Standing standing = Standing::Unseen;
    const Activity* activity = nullptr;
    bool is_live = true;
    std::vector<Offer> offers;  ///< Other ranks' sends to it and receives from it.
    std::vector<Rank> dependants;
  };

  void add_operations(const RankSet& ranks, const Activity& activity);
  void add_collective(const RankSet& ranks, const MpiCall& call, const Operation& operation);
  void add_offer(const RankSet& ranks, const Operation& operation, bool is_certain);
  Meeting& meeting_for(const Operation& operation);
  void release();
  [[nodiscard]] bool may_act(Rank rank) const;
  [[nodiscard]] bool is_in_transfer(Rank rank, const Operation& operation) const;
  [[nodiscard]] bool collective_may_complete(Rank rank, const MpiCall& call,
                                             const Operation& operation) const;

  std::vector<Member> ranks_;
  std::deque<Meeting> meetings_;  // The first stands in for communicators that are not known.
  std::map<std::pair<std::uint64_t, RankSet>, Meeting*> by_communicator_;
  std::map<const Operation*, Meeting*> by_operation_;
  std::vector<Offer> open_offers_;  // To or from any rank. One stands for all that are alike.
  mutable std::map<Rank, RankSet> single_ranks_;
  RankSet unfinalized_;
  RankSet stuck_;
};

/// Equal, or not both known.
template <typename T>
[[nodiscard]] bool may_be_equal(const std::optional<T>& one, const std::optional<T>& other) {
  return !one || !other || *one == *other;
}

[[nodiscard]] bool may_share_communicator(const Operation& one, const Operation& other);
[[nodiscard]] bool tags_may_match(const Operation& one, const Operation& other);

}  // namespace lockstep
