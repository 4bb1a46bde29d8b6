// The reasoning behind why, on evidence that is made up.
#include <rapidcheck.h>
#include <catch2/catch.hpp>

#include <deque>

#include "client/hangs/diagnosis_forms.h"

namespace lockstep {
namespace {

using Kind = Operation::Kind;
using Progress = Activity::Progress;

class MadeUpJob {
 public:
  explicit MadeUpJob(Rank size) : size_(size), world_{0, RankSet::all(size), "MPI_COMM_WORLD"} {
    states_.add(world_.members, {.status = Status::Running});
  }

  [[nodiscard]] Operation on_world(Kind kind, std::optional<int> peer = {},
                                   std::optional<int> tag = {}) const {
    return {kind, world_, peer, tag, 4};
  }

  static Activity in_call(const std::string& call, std::vector<Operation> awaited, int line = 21) {
    const Frame place{"main", "/src/ring.c", line};
    return {.place = place,
            .calls = {{call, place, 1, std::move(awaited)}},
            .progress = Progress::None,
            .evidence = Activity::Evidence::Queues};
  }
  [[nodiscard]] Activity receiving(int peer, int tag, int line = 21) const {
    return in_call("MPI_Recv", {on_world(Kind::Receive, peer, tag)}, line);
  }
  [[nodiscard]] Activity sending(int peer, int tag) const {
    return in_call("MPI_Send", {on_world(Kind::Send, peer, tag)});
  }
  [[nodiscard]] Activity at_barrier() const {
    return in_call("MPI_Barrier", {on_world(Kind::Collective)}, 31);
  }
  static Activity computing() {
    return {.progress = Progress::None, .outside = Activity::Outside::Computing, .did_work = true};
  }

  void set(Rank rank, Activity activity) { looks_.add(RankSet::of(rank), std::move(activity)); }
  void set_rest(Activity activity) {
    looks_.add(world_.members - looks_.ranks(), std::move(activity));
  }
  void end(Rank rank, const RankState& state) {
    states_.erase(RankSet::of(rank));
    states_.add(RankSet::of(rank), state);
    looks_.add(RankSet::of(rank), Failure::unavailable(state.status));
  }

  [[nodiscard]] Diagnosis diagnosis() const { return diagnose(size_, looks_, states_); }
  [[nodiscard]] std::string verdict() const {
    const Diagnosis found = diagnosis();
    return fmt::format("{} {}", to_string(found.verdict), found.culprits.to_string());
  }

 private:
  Rank size_;
  Communicator world_;
  Merged<Answer> looks_;
  Merged<RankState> states_;
};

TEST_CASE("a deadlock reads as a short table") {
  MadeUpJob job(128);
  job.set(0, job.receiving(1, 7));
  job.set(1, job.receiving(0, 7, 25));
  job.set_rest(job.at_barrier());
  CHECK(diagnosis_text(job.diagnosis()) ==
        "Deadlock: ranks 0 and 1 wait for each other.\n"
        "  0      MPI_Recv from 1, tag 7  ring.c:21\n"
        "  1      MPI_Recv from 0, tag 7  ring.c:25\n"
        "  2-127  MPI_Barrier             ring.c:31  (waiting for 0-1)\n");
  CHECK(job.diagnosis().edges ==
        std::vector<WaitEdge>{{0, 1, true}, {1, 0, true}, {2, 0, false}, {2, 1, false}});
  CHECK(job.diagnosis().idle);
}

TEST_CASE("a ring of thousands of ranks is one box") {
  constexpr Rank kSize = 5000;
  MadeUpJob job(kSize);
  for (Rank rank = 0; rank < kSize; ++rank)
    job.set(rank, job.receiving(static_cast<int>((rank + 1) % kSize), 1));
  const Diagnosis found = job.diagnosis();
  REQUIRE(found.nodes.size() == 1);
  CHECK(found.nodes[0].what == "MPI_Recv from rank+1, tag 1");
  CHECK(found.groups.size() == kSize);
  CHECK(found.culprits == RankSet::all(kSize));
}

TEST_CASE("a cycle is no deadlock while there is any doubt") {
  MadeUpJob job(2);
  Activity first = job.receiving(1, 0);
  Activity second = job.receiving(0, 0);
  SECTION("the call may have returned") { first.progress = Progress::Unknown; }
  SECTION("a message is being copied") { first.progress = Progress::MovingData; }
  SECTION("another thread may send") { first.outside = Activity::Outside::Sleeping; }
  SECTION("the debugger has stopped it") { first.outside = Activity::Outside::Suspended; }
  SECTION("the message is on its way") { first.pending = {job.on_world(Kind::Send, 1, 0)}; }
  SECTION("nothing is known of what it waits for") { first.calls[0].awaited.clear(); }
  SECTION("a huge message may be on its way unseen") {
    first.evidence = Activity::Evidence::Arguments;
    second.calls[0].awaited[0].bytes = 1U << 30;
  }
  job.set(0, first);
  job.set(1, second);
  CHECK(job.diagnosis().verdict != Verdict::Deadlock);
}

TEST_CASE("a rank that was not reached is no culprit, and one that has died is") {
  MadeUpJob job(4);
  const bool vanished = GENERATE(false, true);
  job.end(2, {.status = Status::Lost, .vanished = vanished});
  job.set_rest(job.at_barrier());
  CHECK(job.verdict() == (vanished ? "straggler 2" : "unknown "));
}

TEST_CASE("ranks that have left a long collective are no mismatch with those still in it") {
  MadeUpJob job(3);
  job.set(0, job.at_barrier());
  Activity gathering = MadeUpJob::in_call("MPI_Alltoallv", {job.on_world(Kind::Collective)});
  gathering.calls[0].awaited[0].bytes.reset();
  job.set_rest(gathering);
  CHECK(job.verdict() == "unknown ");
}

TEST_CASE("without peers, a deadlock names no culprits") {
  MadeUpJob job(3);
  Activity vague = MadeUpJob::in_call("MPI_Recv", {{Kind::Receive}});
  vague.evidence = Activity::Evidence::Stack;
  job.set_rest(vague);
  CHECK(job.verdict() == "deadlock ");
}

TEST_CASE("a name from the program cannot drive the terminal") {
  MadeUpJob job(1);
  Activity alone = job.receiving(0, 0);
  alone.calls[0].awaited[0].communicator = Communicator{7, RankSet::of(0), "\x1b[2J"};
  job.set(0, alone);
  CHECK_THAT(diagnosis_text(job.diagnosis()), Catch::Contains("on \\x1b[2J"));
}

/// One step of a rank's program: a barrier, or its half of a synchronous message.
struct Step {
  Kind kind = Kind::Collective;
  int peer = 0;
  int tag = 0;
};
using Programs = std::vector<std::deque<Step>>;

/// Carries out one step that can be, starting the search at `first`.
bool take_step(Programs& programs, std::size_t first) {
  const auto is_at = [&](std::size_t rank, Kind kind) {
    return !programs[rank].empty() && programs[rank].front().kind == kind;
  };
  std::size_t at_barrier = 0;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const std::size_t rank = (first + i) % programs.size();
    at_barrier += is_at(rank, Kind::Collective) ? 1 : 0;
    if (!is_at(rank, Kind::Send)) continue;
    const Step send = programs[rank].front();
    if (!is_at(send.peer, Kind::Receive)) continue;
    const Step receive = programs[send.peer].front();
    if (std::cmp_not_equal(receive.peer, rank) || receive.tag != send.tag) continue;
    programs[rank].pop_front();
    programs[send.peer].pop_front();
    return true;
  }
  if (at_barrier != programs.size()) return false;
  for (auto& program : programs) program.pop_front();
  return true;
}

TEST_CASE("a deadlock is found in just those programs that can never finish") {
  CHECK(rc::check([] {
    const int size = *rc::gen::inRange(2, 7);
    const auto pick = [](int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); };
    Programs programs(size);
    for (int steps = 1 + pick(12); steps > 0; --steps) {
      const int from = pick(size);
      const int to = pick(size);
      for (int rank = 0; from == to && rank < size; ++rank) programs[rank].emplace_back();
      if (from == to) continue;
      programs[from].push_back({Kind::Send, to, steps});
      programs[to].push_back({Kind::Receive, from, steps});
    }
    auto& spoiled = programs[pick(size)];
    if (!spoiled.empty() && pick(2) == 0)
      spoiled.erase(spoiled.begin() + pick(static_cast<int>(spoiled.size())));

    const auto verdict_now = [&](int slow_rank) {
      MadeUpJob job(size);
      for (int rank = 0; rank < size; ++rank) {
        const Step step = programs[rank].empty() ? Step{} : programs[rank].front();
        Activity activity =
            programs[rank].empty() ? MadeUpJob::in_call("MPI_Finalize", {}) : job.at_barrier();
        if (step.kind == Kind::Send) activity = job.sending(step.peer, step.tag);
        if (step.kind == Kind::Receive) activity = job.receiving(step.peer, step.tag);
        job.set(rank, rank == slow_rank ? MadeUpJob::computing() : activity);
      }
      return job.diagnosis().verdict;
    };
    bool ever_accused = false;
    do {  // NOLINT(*-do-while)
      ever_accused = ever_accused || verdict_now(pick(size + 1)) == Verdict::Deadlock;
    } while (take_step(programs, pick(size)));
    const bool finished = std::ranges::all_of(programs, &std::deque<Step>::empty);
    if (finished) RC_ASSERT(!ever_accused);
    if (!finished) RC_ASSERT(verdict_now(size) == Verdict::Deadlock);
  }));
}

}  // namespace
}  // namespace lockstep
