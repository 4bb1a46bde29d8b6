#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <span>

#include "cli/padb/json_lines.h"
#include "cli/padb/modes.h"
#include "client/commands/terminal_text.h"
#include "client/hangs/diagnosis_forms.h"
#include "client/queues/queue_forms.h"

namespace lockstep::padb {
namespace {

constexpr std::chrono::milliseconds kWatchingTime{100};

constexpr std::string_view kLegend =
    "s: sending  r: receiving  m: both  w: waiting  u: unexpected messages  U: those and others\n"
    "b: Barrier  B: Bcast  g: Gather  G: Allgather  r: Reduce  R: Allreduce  a: Alltoall\n"
    "A: Alltoallv or Alltoallw  c: another collective call  f: Finalize\n"
    ".: computing  ,: computing, queues unknown  -: sleeping  *: ended or not reached\n";

struct CallLetter {
  std::string_view start;  ///< Of the call's name, after `MPI_`. The first that fits counts.
  char letter;
};

constexpr std::array<CallLetter, 20> kCollectives{{
    {"Barrier", 'b'},     {"Bcast", 'B'},      {"Gather", 'g'},    {"Allgather", 'G'},
    {"Reduce", 'r'},      {"Allreduce", 'R'},  {"Alltoallv", 'A'}, {"Alltoallw", 'A'},
    {"Alltoall", 'a'},    {"Scatter", 'c'},    {"Scan", 'c'},      {"Exscan", 'c'},
    {"Neighbor_", 'c'},   {"Comm_split", 'c'}, {"Comm_dup", 'c'},  {"Comm_create", 'c'},
    {"Cart_create", 'c'}, {"Win_create", 'c'}, {"Win_fence", 'c'}, {"Finalize", 'f'},
}};

constexpr std::array<CallLetter, 9> kPointToPoint{{
    {"Sendrecv", 'm'},
    {"Send", 's'},
    {"Ssend", 's'},
    {"Bsend", 's'},
    {"Rsend", 's'},
    {"Recv", 'r'},
    {"Mrecv", 'r'},
    {"Probe", 'r'},
    {"Mprobe", 'r'},
}};

/// 0 for a call that is not listed.
char letter_of(std::string_view call, std::span<const CallLetter> letters) {
  if (!call.starts_with("MPI_")) return 0;
  const auto found = std::ranges::find_if(
      letters, [call](const CallLetter& one) { return call.substr(4).starts_with(one.start); });
  return found != letters.end() ? found->letter : '\0';
}

char queue_letter(const MessageQueues& queues) {
  const auto has = [](const auto& queue) { return queue && !queue->empty(); };
  const bool sends = has(queues.sends);
  const bool receives = has(queues.receives);
  if (has(queues.unexpected)) return sends || receives ? 'U' : 'u';
  if (sends) return receives ? 'm' : 's';
  return receives ? 'r' : '\0';
}

char watch_letter(const Activity& activity, const MessageQueues& queues) {
  const std::string call = activity.calls.empty() ? "" : activity.calls.front().name;
  for (const char letter :
       {letter_of(call, kCollectives), queue_letter(queues), letter_of(call, kPointToPoint)}) {
    if (letter != 0) return letter;
  }
  if (!call.empty()) return 'w';
  if (activity.outside != Activity::Outside::Computing) return '-';
  return queues.receives ? '.' : ',';
}

std::string members_text(const RankSet& ranks, std::string_view rest) {
  return ranks.size() == 1 ? fmt::format("Rank {} is {}.\n", ranks.first(), rest)
                           : fmt::format("Ranks [{}] are {}.\n", ranks.to_string(), rest);
}

/// Who is in which collective call on one communicator, or on those that are not known.
struct CollectiveGroup {
  std::optional<Communicator> communicator;
  Merged<std::string> calls;
};

std::vector<CollectiveGroup> collective_groups(const Diagnosis& diagnosis) {
  std::vector<CollectiveGroup> groups;
  for (const WaitGroup& waiting : diagnosis.groups) {
    const auto part =
        std::ranges::find(waiting.awaited, Operation::Kind::Collective, &Operation::kind);
    const bool known = part != waiting.awaited.end();
    const char letter = letter_of(waiting.call, kCollectives);
    if (letter == 'f' || (!known && letter == 0)) continue;
    const auto communicator = known ? part->communicator : std::nullopt;
    auto group = std::ranges::find_if(groups, [&](const CollectiveGroup& one) {
      return one.communicator && communicator ? one.communicator->is(*communicator)
                                              : !one.communicator && !communicator;
    });
    if (group == groups.end()) group = groups.insert(group, {communicator});
    group->calls.add(waiting.ranks, known && part->peer
                                        ? fmt::format("{} with root {}", waiting.call, *part->peer)
                                        : waiting.call);
  }
  return groups;
}

std::string collectives_text(const Diagnosis& diagnosis, const RankSet& seen) {
  std::string text;
  const auto groups = collective_groups(diagnosis);
  for (const auto& [communicator, calls] : groups) {
    text += fmt::format("Information for {}\n", communicator ? describe_communicator(communicator)
                                                             : "communicators that are not known");
    for (const auto& [ranks, call] : calls.entries()) text += members_text(ranks, "in " + call);
    const RankSet absent =
        communicator ? (communicator->members & seen) - calls.ranks() : RankSet();
    if (!absent.empty()) text += members_text(absent, "not in a collective call on it");
  }
  return groups.empty() ? "No rank is in a collective call.\n" : printable(text);
}

/// A rank that has died is part of the diagnosis. One that was not reached is a gap in it.
std::vector<Error> diagnosis_problems(const JobView& job, const Diagnosis& diagnosis) {
  if (job.has_ended()) return {{"the job ended while padb looked at it"}};
  auto problems = job.explain_lost();
  if (const RankSet silent = diagnosis.unreached & job.within_reach(); !silent.empty())
    problems.push_back({"could not look at " + silent.describe()});
  return problems;
}

void append(Page& page, const Page& part, std::string_view title, const Options& options) {
  if (!options.json) page.text += fmt::format("\n== {} ==\n", title);
  page.text += part.text;
  for (const auto& problem : part.problems) {
    if (std::ranges::count(page.problems, problem.message, &Error::message) == 0)
      page.problems.push_back(problem);
  }
}

}  // namespace

Page show_why(JobView& job, const Options& options) {
  const Diagnosis diagnosis = job.diagnose();
  return {options.json ? diagnosis_json(diagnosis) : diagnosis_text(diagnosis),
          diagnosis_problems(job, diagnosis)};
}

Page show_collectives(JobView& job, const Options& options) {
  if (options.json) return show_why(job, options);
  const Diagnosis diagnosis = job.diagnose();
  return {collectives_text(diagnosis, job.within_reach()) + '\n' + diagnosis_text(diagnosis),
          diagnosis_problems(job, diagnosis)};
}

Page show_queues(JobView& job, const Options& options) {
  const Reply reply = job.ask(GetQueues{});
  Page page{.problems = job.explain(reply.answers)};
  if (options.json) {
    page.text = answers_json("queues", reply.answers);
  } else if (options.mode == Mode::FullReport) {
    page.text = queues_text(fold_queues(reply.answers), {});
  } else {
    Merged<Lines> lines;
    for (const auto& [answer, ranks] : reply.answers.by_value()) {
      if (const auto* queues = std::get_if<MessageQueues>(&answer))
        lines.add(ranks, queue_lines(*queues));
    }
    page.text = lines_text(lines, options.form);
  }
  return page;
}

Page show_mpi_watch(JobView& job, const Options& options) {
  job.ask(Observe{});
  job.wait(kWatchingTime);
  const auto replies = job.ask_all(
      {{job.ranks(), Observe{}}, {job.ranks(), GetQueues{}}, {job.ranks(), Observe{.last = true}}});
  std::map<Rank, const MessageQueues*> queues;
  for (const auto& [answer, ranks] : replies[1].answers.by_value()) {
    for (const Rank rank : ranks.to_vector()) queues[rank] = std::get_if<MessageQueues>(&answer);
  }
  std::map<Rank, char> letters;
  for (const auto& [answer, ranks] : replies[0].answers.by_value()) {
    const auto* activity = std::get_if<Activity>(&answer);
    for (const Rank rank : ranks.to_vector()) {
      const MessageQueues* known = queues[rank];
      letters[rank] = activity != nullptr
                          ? watch_letter(*activity, known != nullptr ? *known : MessageQueues())
                          : '*';
    }
  }
  std::string line;
  Merged<Answer> answers;
  for (const auto& [rank, letter] : letters) {
    line += letter;
    answers.add(RankSet::of(rank), Text{{letter}});
  }
  return {options.json ? answers_json("mpi-watch", answers) : line + '\n',
          job.explain(replies[0].answers)};
}

std::string mpi_watch_heading(const RankSet& ranks) {
  std::string ruler;
  for (const Rank rank : ranks.to_vector()) {
    const char between = rank % 5 == 0 ? '5' : '.';
    ruler += rank % 10 == 0 ? static_cast<char>('0' + (rank / 10 % 10)) : between;
  }
  return fmt::format("{}{}\n", kLegend, ruler);
}

Page show_full_report(JobView& job, const Options& options) {
  Options stacks = options;
  stacks.form = Form::Tree;
  Page page;
  append(page, show_collectives(job, options), "Collective calls and verdict", options);
  append(page, show_queues(job, options), "Message queues", options);
  append(page, show_process_summary(job, options), "Processes", options);
  append(page, show_full_stacks(job, stacks), "Stacks", options);
  return page;
}

}  // namespace lockstep::padb
