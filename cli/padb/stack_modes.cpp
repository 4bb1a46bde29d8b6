#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "cli/padb/json_lines.h"
#include "cli/padb/modes.h"
#include "cli/padb/stack_values.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/model/stack_tree.h"

namespace lockstep::padb {
namespace {

constexpr std::string_view kThreadHeading = "ThreadId: ";

/// Positions in a stack, counted from the outermost frame. The second is past the last one.
using Range = std::pair<std::size_t, std::size_t>;

bool is_listed(const Frame& frame, const Names& names) {
  if (frame.is_python() && frame.function == "main") return false;  // A function like any other.
  return std::ranges::count(names, frame.function) > 0;
}

/// The MPI call that the user's innermost line is in. Ranks that poll there are all over the
/// library, and merge only when its frames are left out.
template <typename Frames>
Frames find_mpi_call(Frames first, const Frames& end) {
  for (auto frame = first; frame != end; ++frame) {
    if (frame->owner == CodeOwner::User && frame->has_source()) first = frame + 1;
  }
  const auto entry = std::find_if(first, end, [](const Frame& frame) {
    return frame.function.starts_with("PMPI_") || frame.function.starts_with("MPI_") ||
           frame.function == "ompi_mpi_finalize";
  });
  if (entry != end) return entry;
  return std::find_if(first, end, [](auto& frame) { return frame.function == "opal_progress"; });
}

Range shown_range(const Stack& stack, const Options& options) {
  const Settings& settings = options.settings;
  const auto outermost = stack.frames.rbegin();
  auto first = outermost;
  auto end = stack.frames.rend();
  for (auto frame = outermost; options.strip_below_main && frame != end; ++frame) {
    if (is_listed(*frame, settings.stack_strip_below)) first = frame;
  }
  if (options.strip_above_wait) {
    const auto& names = settings.stack_strip_above;
    const auto last = names.empty()
                          ? find_mpi_call(first, end)
                          : std::find_if(first, end, [&](auto& f) { return is_listed(f, names); });
    if (last != end) end = last + 1;
  }
  return {first - outermost, end - outermost};
}

Stack stripped(const Stack& stack, const Options& options) {
  const auto [first, end] = shown_range(stack, options);
  const auto past = stack.frames.end();
  return {stack.thread,
          {past - static_cast<std::ptrdiff_t>(end), past - static_cast<std::ptrdiff_t>(first)},
          stack.truncated && first == 0};
}

std::string frame_line(const Frame& frame) {
  return frame.has_source()
             ? fmt::format("{}() at {}:{}", frame_name(frame), base_name(frame.file), frame.line)
             : frame_name(frame) + "() at ?:?";
}

Lines stack_lines(const Stack& stack) {
  Lines lines;
  std::transform(stack.frames.rbegin(), stack.frames.rend(), std::back_inserter(lines), frame_line);
  return lines;
}

/// Each thread's lines, by its number.
using ThreadLines = std::map<int, Merged<Lines>>;

std::string threads_text(const ThreadLines& threads, Form form,
                         const std::function<Details(int thread)>& details) {
  std::string text;
  if (form == Form::Tree) {
    for (const auto& [thread, lines] : threads) {
      if (threads.size() > 1) text += fmt::format("Stack trace(s) for thread: {}\n", thread);
      text += tree_text(lines, details ? details(thread) : nullptr);
    }
    return text;
  }
  std::map<Rank, Lines> by_rank;
  for (const auto& [thread, lines] : threads) {
    const Details more = details ? details(thread) : nullptr;
    for (const auto& [block, ranks] : lines.by_value()) {
      for (const Rank rank : ranks.to_vector()) {
        Lines& all = by_rank[rank];
        if (threads.size() > 1) all.push_back(fmt::format("{}{}", kThreadHeading, thread));
        for (std::size_t depth = 0; depth < block.size(); ++depth) {
          all.push_back(block[depth]);
          for (const auto& line : more ? more(depth, RankSet::of(rank)) : Lines())
            all.push_back("  " + line);
        }
      }
    }
  }
  Merged<Lines> merged;
  for (auto& [rank, lines] : by_rank) merged.add(RankSet::of(rank), std::move(lines));
  return lines_text(merged, form);
}

/// The variables for the lines of one thread, which begin wherever its stack was stripped.
Details values_below(const StackValues& values, int thread, const Options& options) {
  Merged<std::size_t> starts;
  for (const auto& [stack, ranks] : values.stacks.by_value()) {
    if (stack.thread == thread) starts.add(ranks, shown_range(stack, options).first);
  }
  return [&values, &options, starts](std::size_t depth, const RankSet& ranks) {
    Lines lines;
    for (const auto& [start, members] : starts.by_value()) {
      std::ranges::move(
          values.describe(static_cast<int>(start + depth), members & ranks, options.settings),
          std::back_inserter(lines));
    }
    return lines;
  };
}

SampleStacks sampling_for(const Options& options) {
  const Settings& settings = options.settings;
  const bool all = settings.stack_shows_mpi_threads || settings.thread_id > 1;
  return {.threads = all ? SampleStacks::Threads::All : SampleStacks::Threads::Own,
          .beyond_main = !options.strip_below_main};
}

/// Stripped, and only those of the threads that are wanted. `known` replace the sampled ones.
StacksByThread sort_by_thread(const Merged<Answer>& answers, const Merged<Stack>& known,
                              const Options& options) {
  StacksByThread threads;
  const auto add = [&](const RankSet& ranks, const Stack& stack) {
    if (options.settings.thread_id == 0 || options.settings.thread_id == stack.thread)
      threads[stack.thread].add(ranks, stripped(stack, options));
  };
  for (const auto& [answer, ranks] : answers.by_value()) {
    const auto* sampled = std::get_if<ThreadStacks>(&answer);
    if (sampled == nullptr) continue;
    for (const auto& stack : sampled->stacks) add(ranks, stack);
  }
  for (const auto& [stack, ranks] : known.by_value()) {
    if (threads.contains(stack.thread)) threads[stack.thread].erase(ranks);
    add(ranks, stack);
  }
  return threads;
}

void note_gaps(const StacksByThread& threads, RankSet answered, const Options& options,
               Page& page) {
  for (const auto& [thread, stacks] : threads) {
    answered -= stacks.ranks();
    const RankSet cut = stacks.ranks_where([](const Stack& stack) { return stack.truncated; });
    if (cut.empty()) continue;
    page.problems.push_back(
        {fmt::format("{}: the outer frames of thread {} are missing: its stack is damaged, is too "
                     "deep, or runs code without unwind tables",
                     cut.describe(), thread)});
  }
  if (!answered.empty()) {
    page.problems.push_back(
        {fmt::format("{}: there is no thread {}", answered.describe(), options.settings.thread_id),
         "padb --list-threads lists them."});
  }
}

Options with_everything(Options options) {
  options.strip_above_wait = false;
  options.settings.stack_shows_params = options.settings.stack_shows_locals = true;
  return options;
}

/// Only the function's name matters, and whether it is Python's.
Stack stack_of(const Lines& lines) {
  Stack stack;
  for (const std::string& line : std::views::reverse(lines)) {
    stack.frames.push_back(
        {.function = line.substr(0, line.rfind("() at ")),
         .module = line.find(".py:") != std::string::npos ? Frame::kPythonModule : "",
         .owner = CodeOwner::Runtime});
  }
  return stack;
}

}  // namespace

Page show_stacks(JobView& job, const Options& options) {
  const bool with_values =
      options.settings.stack_shows_params || options.settings.stack_shows_locals;
  const RankSet stopped = with_values ? job.pause() : RankSet();
  const Reply reply = job.ask(sampling_for(options));
  StackValues values;
  if (with_values) {
    values = read_stack_values(job, stopped, options.settings,
                               [&](const Stack& stack) { return shown_range(stack, options); });
    job.resume();
  }
  const StacksByThread threads = sort_by_thread(reply.answers, values.stacks, options);
  Page page{.problems = job.explain(reply.answers)};
  note_gaps(threads, reply.succeeded(), options, page);
  page.problems.insert(page.problems.end(), values.problems.begin(), values.problems.end());
  if (options.json) {
    page.text = stacks_json(threads, reply.answers, values.frames);
    return page;
  }
  ThreadLines lines;
  for (const auto& [thread, stacks] : threads) {
    for (const auto& [stack, ranks] : stacks.by_value())
      lines[thread].add(ranks, stack_lines(stack));
  }
  page.text = threads_text(lines, options.form, [&](int thread) {
    return with_values ? values_below(values, thread, options) : nullptr;
  });
  return page;
}

Page show_full_stacks(JobView& job, const Options& options) {
  return show_stacks(job, with_everything(options));
}

Page show_core_stacks(JobView& job, const Options& options) {
  Page page = show_stacks(job, options);
  if (options.json) return page;
  std::string causes;
  for (const auto& [ranks, state] : job.states().entries()) {
    if (state.signal == 0) continue;
    causes += fmt::format("Core of {}: signal {} in thread {}\n", ranks.describe(),
                          signal_name(state.signal), state.thread);
  }
  page.text.insert(0, causes);
  return page;
}

Page show_threads(JobView& job, const Options& options) {
  const Reply reply = job.ask(SampleStacks{SampleStacks::Threads::All});
  Merged<std::vector<int>> numbers;
  Merged<Lines> lines;
  for (const auto& [answer, ranks] : reply.answers.by_value()) {
    const auto* sampled = std::get_if<ThreadStacks>(&answer);
    if (sampled == nullptr) continue;
    std::vector<int> threads;
    threads.reserve(sampled->stacks.size());
    for (const auto& stack : sampled->stacks) threads.push_back(stack.thread);
    lines.add(ranks, {fmt::format("{}", fmt::join(threads, ","))});
    numbers.add(ranks, std::move(threads));
  }
  return {options.json ? threads_json(numbers, reply.answers) : lines_text(lines, options.form),
          job.explain(reply.answers)};
}

std::string saved_lines_text(const Merged<Lines>& lines, const Options& options) {
  const bool are_stacks = options.mode == Mode::Stacks;
  if (!are_stacks && options.form != Form::Tree) return lines_text(lines, options.form);
  ThreadLines threads;
  for (const auto& [block, ranks] : lines.by_value()) {
    std::map<int, Lines> parts;
    int thread = 1;
    for (const std::string& line : block) {
      if (line.starts_with(kThreadHeading)) {
        thread =
            parse_integer<int>(std::string_view(line).substr(kThreadHeading.size())).value_or(1);
      } else if (options.form != Form::Tree || !line.starts_with("  ")) {  // Not a variable.
        parts[thread].push_back(line);
      }
    }
    for (auto& [number, part] : parts) {
      auto [first, end] = are_stacks ? shown_range(stack_of(part), options) : Range(0, part.size());
      while (end < part.size() && part[end].starts_with("  ")) ++end;
      threads[number].add(ranks, {part.begin() + static_cast<std::ptrdiff_t>(first),
                                  part.begin() + static_cast<std::ptrdiff_t>(end)});
    }
  }
  return threads_text(threads, options.form, nullptr);
}

}  // namespace lockstep::padb
