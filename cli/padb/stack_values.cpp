#include "cli/padb/stack_values.h"

#include <algorithm>

#include "client/report/comparison.h"

namespace lockstep::padb {
namespace {

// The ranks stand still while gdb reads, so deep recursion gets only its innermost frames read.
constexpr int kMostFrames = 64;

void read_variables(JobView& job, std::vector<FrameValues>& frames, const Settings& settings) {
  std::vector<Request> requests;
  for (const auto& frame : frames) {
    requests.push_back({frame.ranks, SelectFrame{SelectFrame::Origin::Outermost, frame.distance}});
    requests.push_back({frame.ranks, GetLocals{}});
  }
  auto replies = job.ask_all(requests);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    frames[i].reply = std::move(replies[(2 * i) + 1]);
    std::erase_if(frames[i].reply.variables, [&](const auto& entry) {
      return !(entry.second.is_argument ? settings.stack_shows_params
                                        : settings.stack_shows_locals);
    });
  }
}

/// One rank answers for all that share the frame.
void read_types(JobView& job, std::vector<FrameValues>& frames) {
  std::vector<Request> requests;
  std::vector<std::string*> types;
  for (auto& frame : frames) {
    for (const auto& [name, variable] : frame.reply.variables) {
      const RankSet one = RankSet::of(variable.values.ranks().first());
      requests.push_back({one, SelectFrame{SelectFrame::Origin::Outermost, frame.distance}});
      requests.push_back({one, Evaluate{Evaluate::Kind::WhatIs, name}});
      types.push_back(&frame.types[name]);
    }
  }
  const auto replies = job.ask_all(requests);
  for (std::size_t i = 0; i < types.size(); ++i) {
    for (const auto& [answer, ranks] : replies[(2 * i) + 1].answers.by_value()) {
      if (const auto* type = std::get_if<Text>(&answer)) *types[i] = type->text;
    }
  }
}

void add_variable(Lines& lines, const std::string& declaration, const Merged<Answer>& values,
                  bool name_ranks, std::size_t most) {
  const auto entries = values.entries();
  RankSet rest;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i >= most) {
      rest |= entries[i].ranks;
      continue;
    }
    lines.push_back(fmt::format("  {} = {}{}", declaration, value_text(entries[i].value),
                                name_ranks ? " [" + entries[i].ranks.to_string() + ']' : ""));
  }
  if (!rest.empty()) {
    lines.push_back(fmt::format("  {} = <{} more value{}> [{}]", declaration, entries.size() - most,
                                entries.size() - most == 1 ? "" : "s", rest.to_string()));
  }
}

}  // namespace

Lines StackValues::describe(int distance, const RankSet& ranks, const Settings& settings) const {
  Reply reply;
  std::map<std::string, std::string> types;
  for (const auto& one : frames) {
    if (one.distance != distance || !one.ranks.intersects(ranks)) continue;
    types.insert(one.types.begin(), one.types.end());
    for (const auto& [name, variable] : one.reply.variables) {
      reply.add_variable(
          name, {variable.position, variable.values.restricted_to(ranks), variable.is_argument});
    }
  }
  Lines lines;
  for (const bool arguments : {true, false}) {
    Lines part;
    for (const auto& name : reply.variable_names()) {
      const Variable& variable = reply.variables.at(name);
      if (variable.is_argument != arguments) continue;
      add_variable(part, types[name].empty() ? name : types[name] + ' ' + name, variable.values,
                   ranks.size() > 1, std::max(settings.max_distinct_values, 1));
    }
    if (!part.empty()) lines.emplace_back(arguments ? "params:" : "locals:");
    lines.insert(lines.end(), part.begin(), part.end());
  }
  return lines;
}

StackValues read_stack_values(
    JobView& job, const RankSet& stopped, const Settings& settings,
    const std::function<std::pair<std::size_t, std::size_t>(const Stack&)>& shown) {
  StackValues values;
  std::map<std::pair<int, Frame>, RankSet> wanted;
  const Reply stacks = job.ask_all({{stopped, GetStack{}}}).front();
  for (const auto& [answer, ranks] : stacks.answers.by_value()) {
    const auto* stack = std::get_if<Stack>(&answer);
    if (stack == nullptr) continue;
    values.stacks.add(ranks, *stack);
    const auto [first, end] = shown(*stack);
    int taken = 0;
    for (std::size_t distance = end; distance-- > first && taken < kMostFrames;) {
      const Frame& frame = stack->frames[stack->frames.size() - 1 - distance];
      if (!frame.has_source() || frame.is_python()) continue;
      wanted[{static_cast<int>(distance), frame}] |= ranks;
      ++taken;
    }
  }
  for (const auto& [place, ranks] : wanted)
    values.frames.push_back({ranks, place.second, place.first});
  read_variables(job, values.frames, settings);
  read_types(job, values.frames);

  Merged<Answer> failures;
  for (const auto& frame : values.frames) {
    failures.overwrite(frame.reply.answers.restricted_to(frame.ranks - frame.reply.succeeded()));
  }
  values.problems = job.explain(failures);
  for (auto& problem : values.problems) problem.message.insert(0, "variables are missing: ");
  return values;
}

}  // namespace lockstep::padb
