#include "client/offline/scene_reader.h"

#include <algorithm>
#include <utility>

#include "client/report/report_stacks.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;

constexpr auto kPauseCheckInterval = 5ms;
constexpr int kMostPauseChecks = 2000;
constexpr auto kTimeForCalls = 5s;
/// gdb can take minutes over a large program on a slow file system.
constexpr int kMostSilentIntervals = 60;
constexpr std::size_t kMostFramesWithLocals = 32;
constexpr std::size_t kMostFunctions = 64;
constexpr std::size_t kMostVariables = 200;

bool has_locals(const Frame& frame) { return frame.owner == CodeOwner::User && frame.has_source(); }

/// The level of the line that a stopped rank is shown at. Frames inside it are libraries' own.
std::size_t shown_level(const Stack& stack, const RankState& state) {
  const auto found = std::ranges::find(stack.frames, state.place);
  return found != stack.frames.end() ? found - stack.frames.begin() : 0;
}

RankSet subject_ranks(const ReportEvent& event) {
  RankSet ranks;
  for (const auto& subject : event.subjects) ranks |= subject.ranks;
  return ranks;
}

/// One function on the stacks of some ranks, and how far out it is on each.
struct Activation {
  Frame frame;
  int recursion = 0;
  Merged<int> levels;
  Reply reply;
};

/// The innermost `count` functions of each rank. The subjects' come first, and other ranks join in
/// those wherever they have them, so that there is something to compare with.
std::vector<Activation> choose_activations(const Merged<Answer>& stacks,
                                           const Merged<RankState>& states, const RankSet& subjects,
                                           std::size_t count) {
  std::vector<Activation> chosen;
  auto entries = stacks.entries();
  std::ranges::stable_partition(entries,
                                [&](const auto& e) { return e.ranks.intersects(subjects); });
  for (const auto& [ranks, answer] : entries) {
    const auto* stack = std::get_if<Stack>(&answer);
    if (stack == nullptr) continue;
    std::map<std::pair<std::string, std::string>, int> seen;
    std::size_t taken = 0;
    for (auto level = shown_level(*stack, *states.find(ranks.first()));
         level < stack->frames.size(); ++level) {
      const Frame& frame = stack->frames[level];
      if (!has_locals(frame)) continue;
      const int recursion = seen[{frame.function, frame.file}]++;
      auto same = std::ranges::find_if(chosen, [&](const Activation& a) {
        return a.recursion == recursion && a.frame.function == frame.function &&
               a.frame.file == frame.file;
      });
      const bool wanted = taken++ < count;
      if (same == chosen.end()) {
        if (!wanted || chosen.size() == kMostFunctions) continue;
        same = chosen.insert(same, {frame, recursion});
      }
      same->levels.add(ranks, static_cast<int>(level));
    }
  }
  return chosen;
}

void add_locals(ReportEvent& event, const Activation& activation) {
  const Reply& reply = activation.reply;
  for (const auto& [ranks, answer] : reply.answers.entries()) {
    const auto* failure = std::get_if<Failure>(&answer);
    if (failure == nullptr) continue;
    event.notes.push_back(as_sentence(fmt::format("the locals of {} could not be read on [{}]: {}",
                                                  frame_name(activation.frame), short_ranks(ranks),
                                                  failure->message)));
    break;
  }
  FrameLocals locals{activation.frame, reply.succeeded()};
  const RankSet favoured = subject_ranks(event);
  for (const auto& name : reply.variable_names()) {
    if (locals.variables.size() == kMostVariables) {
      ++locals.left_out;
    } else {
      locals.variables.push_back(Comparison::of(name, reply.variables.at(name).values, favoured));
    }
  }
  if (!locals.variables.empty()) event.locals.push_back(std::move(locals));
}

/// A rank that dies during the look has threads with no position. Its last stack says more.
void forget_unread_threads(Answer& answer) {
  auto* threads = std::get_if<ThreadStacks>(&answer);
  if (threads == nullptr) return;
  std::erase_if(threads->stacks, [](const Stack& stack) {
    return stack.truncated && stack.frames.size() == 1 && stack.frames.front().module.empty();
  });
  if (threads->stacks.empty()) answer = Failure::rejected("its stack could not be read");
}

}  // namespace

/// Requests that are waited for together. Replies that come after it has given up are dropped.
class SceneReader::Questions : public std::enable_shared_from_this<Questions> {
 public:
  Questions(EventLoop& loop, Session& session, ReportEvent& event, Callback done)
      : session_(session), event_(event), done_(std::move(done)), timer_(loop) {
    watch();
  }

  void ask(const RankSet& ranks, Action action, Session::ReplyCallback on_reply = {}) {
    ++owed_;
    session_.request(ranks, std::move(action),
                     [self = shared_from_this(), on_reply = std::move(on_reply)](Reply reply) {
                       if (!self->done_) return;
                       self->silent_intervals_ = 0;
                       if (on_reply) on_reply(std::move(reply));
                       if (--self->owed_ == 0) self->end();
                     });
  }

 private:
  void watch() {
    timer_.start(kTimeForCalls, [this] {
      if (++silent_intervals_ > kMostSilentIntervals) {
        event_.notes.emplace_back("Some ranks did not answer in time, so this is incomplete.");
        return end();
      }
      // An expression may have called a function that never returns.
      session_.request(session_.ranks_that_are(Status::Stopped), AbandonCalls{},
                       [](const Reply&) {});
      watch();
    });
  }

  void end() {
    timer_.cancel();
    std::exchange(done_, nullptr)();
  }

  Session& session_;
  ReportEvent& event_;
  Callback done_;
  Timer timer_;
  int owed_ = 0;
  int silent_intervals_ = 0;
};

RankSet SceneReader::stopped(const RankSet& ranks) const {
  return ranks & session_.ranks_that_are(Status::Stopped);
}

void SceneReader::pause(const RankSet& ranks, Callback done) {
  session_.request(ranks & session_.ranks_that_are(Status::Running), Pause{}, [](const Reply&) {});
  wait_for_stops(ranks, kMostPauseChecks, std::move(done));
}

void SceneReader::wait_for_stops(const RankSet& ranks, int checks_left, Callback done) {
  pause_timer_.start(kPauseCheckInterval, [this, ranks, checks_left, done = std::move(done)] {
    if (checks_left == 0 || !ranks.intersects(session_.ranks_that_are(Status::Running)))
      return done();
    wait_for_stops(ranks, checks_left - 1, done);
  });
}

void SceneReader::read_stacks(ReportEvent& event, Callback done) {
  const auto answers = std::make_shared<Merged<Answer>>();
  const auto conclude = [this, &event, answers, done = std::move(done)] {
    std::vector<Entry<Stack>> stacks;
    event.unseen = {};
    for (auto& [ranks, answer] : answers->entries()) {
      forget_unread_threads(answer);
      if (const auto* stack = std::get_if<Stack>(&answer)) {
        stacks.push_back({ranks, *stack});
      } else if (const auto* threads = std::get_if<ThreadStacks>(&answer)) {
        for (const auto& thread : threads->stacks) stacks.push_back({ranks, thread});
      } else if (const auto* failure = std::get_if<Failure>(&answer)) {
        const auto last = last_stacks_.restricted_to(ranks);
        std::ranges::move(last.entries(), std::back_inserter(stacks));
        for (const auto& [rest, state] :
             session_.states().restricted_to(ranks - last.ranks()).entries())
          event.unseen.add(rest, state.held() ? failure->message : describe(state));
      }
    }
    for (auto& subject : event.subjects) {
      const auto own = std::ranges::find_if(
          stacks, [&](const auto& entry) { return entry.ranks.contains(subject.ranks.first()); });
      if (own != stacks.end()) subject.stack = bounded(own->value);
    }
    set_stacks(event, stacks);
    done();
  };
  const auto questions = std::make_shared<Questions>(loop_, session_, event, conclude);
  const auto collect = [answers](Reply reply) { answers->merge(std::move(reply.answers)); };
  // A subject is shown by the thread that it stopped in.
  const RankSet subjects = stopped(subject_ranks(event));
  questions->ask(subjects, GetStack{}, collect);
  questions->ask(event.ranks - subjects, SampleStacks{SampleStacks::Threads::Own}, collect);
}

void SceneReader::read_values(ReportEvent& event, bool with_locals, Callback done) {
  session_.request(stopped(event.ranks), GetStack{},
                   [this, &event, with_locals, done = std::move(done)](const Reply& reply) {
                     ask_values(event, reply.answers, with_locals, done);
                   });
}

void SceneReader::ask_values(ReportEvent& event, const Merged<Answer>& stacks, bool with_locals,
                             Callback done) {
  const std::size_t count = std::min(spec_.frames_with_locals, kMostFramesWithLocals);
  const auto activations = std::make_shared<std::vector<Activation>>(
      choose_activations(stacks, session_.states(), subject_ranks(event), with_locals ? count : 0));
  if (activations->size() >= kMostFramesWithLocals) {
    event.notes.push_back(
        fmt::format("Locals are given for {} frames of a rank and {} in all, at most.",
                    kMostFramesWithLocals, kMostFunctions));
  }
  const auto questions = std::make_shared<Questions>(loop_, session_, event,
                                                     [&event, activations, done = std::move(done)] {
                                                       for (const auto& activation : *activations)
                                                         add_locals(event, activation);
                                                       done();
                                                     });
  questions->ask({}, GetStack{});  // So that there is always something to wait for.
  // Each rank answers in order, so these are evaluated before another frame is selected.
  for (const auto& expression : spec_.expressions) {
    questions->ask(
        stopped(event.ranks), Evaluate{.text = expression},
        [&event, expression](const Reply& reply) {
          event.values.push_back(Comparison::of(expression, reply.answers, subject_ranks(event)));
        });
  }
  for (auto& activation : *activations) {
    for (const auto& [level, ranks] : activation.levels.by_value()) {
      questions->ask(ranks, SelectFrame{SelectFrame::Origin::Innermost, level});
      questions->ask(ranks, GetLocals{},
                     [&activation](Reply reply) { activation.reply.merge(std::move(reply)); });
    }
  }
}

}  // namespace lockstep
