#include "client/offline/failure_words.h"

#include <algorithm>
#include <csignal>
#include <initializer_list>
#include <map>
#include <span>

#include "client/report/report_stacks.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

using Phrases = std::initializer_list<std::string_view>;

constexpr std::size_t kLongestLine = 400;

bool has_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(
      phrases, [text](auto phrase) { return text.find(phrase) != std::string_view::npos; });
}

/// Whether the failure went through a library function with one of these in its name.
bool came_through(const Subject& subject, Phrases names) {
  return std::ranges::any_of(subject.stack.frames, [names](const Frame& frame) {
    return !frame.has_source() && has_any(frame.function, names);
  });
}

bool came_through_gfortran(const Subject& subject) {
  return std::ranges::any_of(subject.stack.frames,
                             [](const Frame& f) { return f.module.starts_with("libgfortran."); });
}

std::string describe_signal(const Subject& subject) {
  static const std::map<int, const char*> meanings{{SIGSEGV, "invalid memory access"},
                                                   {SIGBUS, "bus error"},
                                                   {SIGFPE, "arithmetic error"},
                                                   {SIGILL, "illegal instruction"},
                                                   {SIGABRT, "abort"},
                                                   {SIGSYS, "bad system call"},
                                                   {SIGTRAP, "trap"}};
  const int signal = subject.state.signal;
  if (signal == SIGABRT) {
    if (came_through(subject, {"__cxa_throw", "__cxa_rethrow", "std::terminate"}))
      return "ended with an uncaught C++ exception";
    if (came_through(subject, {"__assert_fail"})) return "failed an assertion";
    if (came_through(subject, {"__stack_chk_fail"})) return "smashed the stack";
  }
  const auto meaning = meanings.find(signal);
  if (meaning == meanings.end()) return "died of " + signal_name(signal);
  return fmt::format("crashed with {} ({})", signal_name(signal), meaning->second);
}

std::string describe_cause(const Subject& subject) {
  const RankState& state = subject.state;
  if (state.reason == StopReason::MpiError) return "had a fatal MPI error";
  if (state.reason == StopReason::Abort)
    return fmt::format("called MPI_Abort with code {}", state.code);
  if (state.signal != 0) return describe_signal(subject);
  if (came_through(subject, {"_gfortran_error_stop"}))
    return fmt::format("ran error stop, with code {},", state.code);
  if (came_through_gfortran(subject) &&
      !came_through(subject, {"_gfortran_stop", "_gfortran_exit"}))
    return "had a Fortran run-time error";
  const bool has_returned = state.place.function == "_start" && came_through(subject, {"exit"});
  if (has_returned) return fmt::format("returned {} from main", state.code);
  return fmt::format("exited with code {}", state.code);
}

std::string joined(std::span<const std::string_view> lines) {
  std::string text;
  for (const auto line : lines) text += abridged(std::string(line), kLongestLine) + "\n";
  return std::string(trim(text));
}

}  // namespace

std::string describe_failure(const Subject& subject) {
  std::string text = fmt::format("Rank{} {} {}", subject.ranks.size() == 1 ? "" : "s",
                                 short_ranks(subject.ranks), describe_cause(subject));
  const Frame& place = subject.state.place;
  if (place.owner == CodeOwner::User && place != Frame{} && place.function != "_start")
    return text + " in " + describe(place);
  return text.ends_with(',') ? text.substr(0, text.size() - 1) : text;
}

std::string failure_message(const Subject& subject, std::string_view output) {
  constexpr std::ptrdiff_t kMostLines = 12;
  const auto begins = [&state = subject.state](std::string_view line) {
    if (state.reason == StopReason::MpiError) {
      return has_any(line, {"*** An error occurred in", "*** The MPI_", "Fatal error in ",
                            "Attempting to use an MPI routine"});
    }
    if (state.signal == SIGABRT) {
      return has_any(line, {"terminate called ", "terminating due to", ": Assertion ",
                            "detected ***", "free(): ", "malloc(): ", "realloc(): ",
                            "double free or corruption", "munmap_chunk(): ", "corrupted size vs"});
    }
    return state.reason == StopReason::Exit &&
           has_any(line, {"Fortran runtime error", "ERROR STOP", "Operating system error",
                          "forrtl: ", "Error allocating "});
  };
  const auto lines = split(output, '\n');
  auto first = std::ranges::find_if(lines, begins);
  if (first == lines.end()) return {};
  // Each of these goes on over several lines.
  const bool is_mpi = subject.state.reason == StopReason::MpiError;
  auto end = first + 1;
  while (end != lines.end() && end - first < kMostLines && !begins(*end) &&
         (is_mpi ? has_any(*end, {"] *** ", "): ", ".: "}) : has_any(*end, {"what():"}))) {
    ++end;
  }
  if (first != lines.begin() && has_any(first[-1], {"At line ", "In file '"})) --first;
  return joined({first, end});
}

std::string last_lines(std::string_view output) {
  constexpr std::size_t kMostLines = 40;
  const auto lines = split(trim(output), '\n');
  return joined(std::span(lines).last(std::min(lines.size(), kMostLines)));
}

}  // namespace lockstep
