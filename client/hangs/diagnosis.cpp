#include "client/hangs/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/hangs/likely_causes.h"
#include "client/hangs/wait_graph.h"
#include "client/hangs/wait_groups.h"

namespace lockstep {
namespace {

using Standing = Waits::Standing;

/// `rank 3`, `ranks 0 and 1`, `ranks 0-7`, or a count where the list would fill the line.
std::string named(const RankSet& ranks) {
  constexpr std::size_t kLongestList = 60;
  if (ranks.size() == 2) return fmt::format("ranks {} and {}", ranks.first(), ranks.last());
  std::string list = ranks.describe();
  return list.size() <= kLongestList ? list : fmt::format("{} ranks", ranks.size());
}

std::string subject(const RankSet& ranks, std::string_view singular, std::string_view plural) {
  return fmt::format("{} {}", named(ranks), ranks.size() == 1 ? singular : plural);
}

std::string capitalised(std::string sentence) {
  sentence.front() = static_cast<char>(std::toupper(sentence.front()));
  return sentence;
}

/// Whether it waits for only some of the peers that are listed, we do not know which.
bool is_in_doubt(const MpiCall& call) {
  return !call.needs_all && call.name != "MPI_Waitany" && call.name != "MPI_Waitsome" &&
         std::ranges::adjacent_find(call.awaited, std::not_equal_to(), &Operation::peer) !=
             call.awaited.end();
}

/// Reaches a verdict. Each step is taken only where the evidence allows no other reading.
class Judge {
 public:
  Judge(const Waits& waits, Diagnosis& diagnosis) : waits_(waits), diagnosis_(diagnosis) {}

  void decide() {
    if (!waits_.stuck().empty()) {
      if (!find_mismatch()) find_deadlock();
      return;
    }
    const RankSet moving = waits_.that_are(Standing::Moving);
    const RankSet dead = waits_.that_are(Standing::Dead);
    const RankSet stragglers =
        find_stragglers(moving.empty() ? waits_.that_are(Standing::Outside) | dead : dead);
    if (!stragglers.empty()) {
      return conclude(
          Verdict::Straggler, stragglers,
          fmt::format("Straggler: the job waits for {}, which {} {}.", named(stragglers),
                      stragglers.size() == 1 ? "is" : "are", what_they_do(stragglers)));
    }
    if (moving.empty()) return conclude(Verdict::Unknown, {}, "Unknown: " + what_was_seen());
    const bool completes = std::ranges::any_of(moving.to_vector(), [this](Rank rank) {
      return waits_.activity(rank)->progress == Activity::Progress::Completing;
    });
    conclude(Verdict::Progressing, {},
             fmt::format("Progressing: {} on {}.",
                         completes ? "MPI calls are completing" : "a long call is moving data",
                         moving.size() == waits_.size() ? "every rank" : named(moving)));
  }

 private:
  void conclude(Verdict verdict, RankSet culprits, std::string summary) {
    diagnosis_.verdict = verdict;
    diagnosis_.culprits = std::move(culprits);
    diagnosis_.summary = std::move(summary);
  }

  template <typename Visit>
  void each_awaited(const RankSet& ranks, Visit visit) const {
    for (const Rank rank : ranks.to_vector()) {
      for (const MpiCall& call : waits_.activity(rank)->calls) {
        for (const Operation& operation : call.awaited) visit(rank, call, operation);
      }
    }
  }

  bool find_mismatch() {
    for (const auto& meeting : waits_.meetings()) {
      auto collectives = meeting.collectives;
      RankSet present;
      for (const auto& collective : collectives) present |= collective.ranks;
      if (collectives.size() < 2 || !(present - waits_.stuck()).empty()) continue;
      // A member that is elsewhere may be what holds up the earlier of two collectives.
      const bool is_same_one = meeting.counted > 0 && meeting.least_started == meeting.most_started;
      if (present != meeting.communicator.members && !is_same_one) continue;

      std::ranges::sort(collectives, [](const auto& a, const auto& b) {
        return std::pair(b.ranks.size(), a.ranks.first()) <
               std::pair(a.ranks.size(), b.ranks.first());
      });
      const auto& most = collectives[0];
      const auto& next = collectives[1];
      const auto call_of = [&](const Waits::Collective& collective) {
        return most.call == next.call
                   ? fmt::format("{} with root {}", collective.call, collective.root.value_or(0))
                   : collective.call;
      };
      conclude(
          Verdict::Mismatch, present - most.ranks,
          fmt::format("Mismatch: {} {} but {} {}, on {}.{}", subject(next.ranks, "is in", "are in"),
                      call_of(next), subject(most.ranks, "is in", "are in"), call_of(most),
                      describe(meeting.communicator),
                      collectives.size() > 2 ? " Others differ too." : ""));
      return true;
    }
    return false;
  }

  void find_deadlock() {
    WaitGraph graph(waits_.size());
    const RankSet finalizing = waits_.that_are(Standing::Finalizing);
    RankSet abandoned;
    RankSet gone;
    bool knows_peers = true;
    each_awaited(waits_.stuck(), [&](Rank rank, const MpiCall& call, const Operation& operation) {
      if (waits_.may_complete(rank, call, operation)) return;
      const RankSet* awaited = is_in_doubt(call) ? nullptr : waits_.awaited_ranks(call, operation);
      knows_peers = knows_peers && awaited != nullptr;
      if (awaited == nullptr) return;
      graph.add(rank, *awaited);
      if (!awaited->intersects(finalizing)) return;
      abandoned.add(rank);
      gone |= *awaited & finalizing;
    });
    const RankSet cycles = graph.cycles();
    if (!cycles.empty()) {
      const char* how = cycles.size() == 2 ? "wait for each other" : "wait for one another";
      conclude(Verdict::Deadlock, cycles,
               fmt::format("Deadlock: {}.", subject(cycles, "waits for itself", how)));
    } else if (!gone.empty()) {
      conclude(Verdict::Deadlock, abandoned | gone,
               fmt::format("Deadlock: {} for {}, which {} already in MPI_Finalize.",
                           subject(abandoned, "waits", "wait"), named(gone),
                           gone.size() == 1 ? "is" : "are"));
    } else {
      conclude(Verdict::Deadlock, {},
               fmt::format("Deadlock: {} for messages that no rank can send any more.{}",
                           subject(waits_.stuck(), "waits", "wait"),
                           knows_peers ? "" : " Which ranks they wait for is not known."));
    }
    diagnosis_.notes = likely_causes(waits_, diagnosis_.culprits);
  }

  /// Ranks whose peers are not known can still be said to wait for the rest, if they cannot be
  /// waiting for each other.
  [[nodiscard]] bool must_wait_for_others(const RankSet& vague, const RankSet& waiters) const {
    if (vague.empty() || vague != waiters) return false;
    const MpiCall& first = waits_.activity(vague.first())->calls.front();
    const bool is_collective =
        !first.awaited.empty() && first.awaited.front().kind == Operation::Kind::Collective;
    return vague.size() == 1 ||
           (is_collective && std::ranges::all_of(vague.to_vector(), [&](Rank rank) {
              const MpiCall& call = waits_.activity(rank)->calls.front();
              return call.name == first.name && call.place == first.place;
            }));
  }

  /// Those of `candidates` that are waited for, provided that every waiting rank waits for one.
  [[nodiscard]] RankSet find_stragglers(RankSet candidates) const {
    const RankSet blocked = waits_.that_are(Standing::Blocked);
    const RankSet finalizing = waits_.that_are(Standing::Finalizing);
    WaitGraph graph(waits_.size());
    RankSet vague = blocked;
    each_awaited(blocked, [&](Rank rank, const MpiCall& call, const Operation& operation) {
      if (const RankSet* awaited = waits_.awaited_ranks(call, operation)) {
        graph.add(rank, *awaited);
        vague -= RankSet::of(rank);
      }
    });
    for (const Rank rank :
         (must_wait_for_others(vague, blocked) ? finalizing | vague : finalizing).to_vector())
      graph.add(rank, waits_.unfinalized());
    // A rank that polls is waiting too, most likely for its receives.
    RankSet pollers;
    for (const Rank rank : (candidates - waits_.that_are(Standing::Dead)).to_vector()) {
      const Activity& activity = *waits_.activity(rank);
      if (!activity.polls || activity.outside == Activity::Outside::Suspended) continue;
      pollers.add(rank);
      for (const Operation& operation : activity.pending) {
        const RankSet* awaited =
            waits_.peer_of(operation) ? waits_.awaited_ranks({}, operation) : nullptr;
        if (awaited != nullptr) graph.add(rank, *awaited);
      }
    }
    candidates -= pollers;
    const RankSet awaited = graph.awaited_by(blocked | finalizing | pollers);
    RankSet dead = awaited & waits_.that_are(Standing::Dead);
    if (!dead.empty()) return dead;
    const bool is_whole_story = (blocked - graph.waiting_for(candidates)).empty() &&
                                waits_.that_are(Standing::Unsure).empty() &&
                                !awaited.intersects(waits_.that_are(Standing::Unseen));
    return is_whole_story ? awaited & candidates : RankSet();
  }

  [[nodiscard]] std::string what_they_do(const RankSet& ranks) const {
    std::set<std::string> doings;
    for (const WaitGroup& group : diagnosis_.groups) {
      if (group.ranks.intersects(ranks))
        doings.insert(group.doing.empty() ? "in " + group.call : group.doing);
    }
    constexpr std::size_t kMostListed = 3;
    if (doings.size() > kMostListed) return "doing various things";
    const bool is_dead = waits_.standing(ranks.first()) == Standing::Dead;
    const std::string list = fmt::format("{}", fmt::join(doings, " or "));
    return is_dead && list != "gone" ? fmt::format("dead ({})", list) : list;
  }

  [[nodiscard]] std::string what_was_seen() const {
    const RankSet unsure = waits_.that_are(Standing::Unsure);
    const RankSet blocked = waits_.that_are(Standing::Blocked);
    const RankSet waiting = blocked | waits_.that_are(Standing::Finalizing);
    const RankSet outside = waits_.that_are(Standing::Outside);
    if (!unsure.empty()) {
      return fmt::format("{} {}, but that may be a new call each time.",
                         subject(unsure, "is", "are"), what_they_do(unsure));
    }
    if (waiting.empty() && outside.empty()) return "no rank could be looked at.";
    if (waiting.empty()) {
      const bool any_in_call = std::ranges::any_of(
          diagnosis_.groups, [](const WaitGroup& group) { return !group.call.empty(); });
      return fmt::format(
          "{}; {} {}.",
          any_in_call ? "every rank has a thread outside MPI" : "no rank waits in an MPI call",
          subject(outside, "is", "are"), what_they_do(outside));
    }
    std::string seen = fmt::format("{} {} and {} not returned", subject(waiting, "is", "are"),
                                   what_they_do(waiting), waiting.size() == 1 ? "has" : "have");
    if (!outside.empty())
      seen += fmt::format(", while {} {}", subject(outside, "is", "are"), what_they_do(outside));
    return seen + ".";
  }

  const Waits& waits_;
  Diagnosis& diagnosis_;
};

/// How to get more, where the evidence ran out.
void add_advice(const Waits& waits, const Merged<Answer>& looks, Diagnosis& diagnosis) {
  const RankSet unseen = waits.that_are(Standing::Unseen);
  if (!unseen.empty() && unseen.size() < waits.size() && diagnosis.verdict == Verdict::Unknown) {
    diagnosis.notes.push_back(
        capitalised(subject(unseen, "was", "were")) +
        " not seen, and may be what the others wait for. Look at every rank.");
  }
  const RankSet threaded = looks.ranks_where([](const Answer& answer) {
    const auto* activity = std::get_if<Activity>(&answer);
    return activity != nullptr && !activity->calls.empty() &&
           activity->progress == Activity::Progress::None &&
           activity->outside != Activity::Outside::Nothing;
  });
  if (!threaded.empty() && diagnosis.verdict != Verdict::Progressing) {
    diagnosis.notes.push_back(
        capitalised(subject(threaded, "has", "have")) +
        " a thread that waits in MPI and another that could still end the wait. If "
        "that one makes no MPI calls, follow the waits above.");
  }
  const bool is_open = diagnosis.verdict == Verdict::Unknown ||
                       (diagnosis.verdict == Verdict::Deadlock && diagnosis.culprits.empty());
  std::set<std::string> advice;
  for (const auto& [answer, ranks] : looks.by_value()) {
    const auto* activity = std::get_if<Activity>(&answer);
    if (const auto* failure = std::get_if<Failure>(&answer);
        failure != nullptr && failure->kind == Failure::Kind::Rejected) {
      advice.insert(fmt::format("Cannot look at {}: {}", named(ranks), failure->message));
    }
    if (!is_open || activity == nullptr) continue;
    if (activity->outside == Activity::Outside::Suspended) {
      advice.insert(
          "Stopped ranks cannot show whether they are stuck. Continue them, and ask again.");
    } else if (!activity->calls.empty() && !activity->limitation.empty()) {
      advice.insert(activity->limitation);
    } else if (diagnosis.verdict == Verdict::Deadlock) {
      if (activity->evidence < Activity::Evidence::Recorder)
        advice.insert("Run the job under ddt --track-mpi to record whom each rank waits for.");
    } else if (!activity->calls.empty() && unseen.empty() && threaded.empty()) {
      advice.insert(
          "That may be a long transfer, or wait on a file, a failed network or counts that "
          "differ between ranks. Ask again in a while to see whether it ends.");
    }
  }
  diagnosis.notes.insert(diagnosis.notes.end(), advice.begin(), advice.end());
}

bool is_idle(const Waits& waits) {
  Rank unsure_outside = 0;
  for (Rank rank = 0; rank < waits.size(); ++rank) {
    if (waits.standing(rank) == Standing::Dead) continue;
    const Activity* activity = waits.activity(rank);
    if (activity == nullptr || activity->did_work ||
        activity->outside == Activity::Outside::Suspended ||
        activity->progress > Activity::Progress::None) {
      return false;
    }
    if (activity->progress == Activity::Progress::None) continue;
    // One rank alone has nobody to complete a call with.
    if (!activity->calls.empty() || ++unsure_outside > 1) return false;
  }
  return true;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array kNames{"deadlock", "mismatch", "straggler", "progressing", "unknown"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Diagnosis diagnose(Rank job_size, const Merged<Answer>& looks, const Merged<RankState>& states) {
  const Waits waits(job_size, looks, states);
  Diagnosis diagnosis{.groups = group_ranks(waits, looks, states),
                      .unreached = waits.that_are(Standing::Unseen) & states.ranks(),
                      .idle = is_idle(waits)};
  Judge(waits, diagnosis).decide();
  add_advice(waits, looks, diagnosis);
  draw_waits(diagnosis, job_size);
  return diagnosis;
}

}  // namespace lockstep
