#include "cli/padb/json_lines.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "client/commands/json_values.h"
#include "client/hangs/diagnosis_forms.h"
#include "common/base/text.h"

namespace lockstep::padb {
namespace {

std::string text_of(const Json& line) {
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json line_for(const std::string& command) {
  Json line;
  line["command"] = command;
  line["ok"] = true;
  return line;
}

template <typename T>
void add_groups(Json& groups, const Merged<T>& merged) {
  if (groups.is_null()) groups = Json::array();
  for (const auto& [ranks, value] : merged.entries())
    put_value(groups.emplace_back(group_of(ranks)), Answer(value));
}

void add_failures(Json& groups, const Merged<Answer>& answers) {
  add_groups(groups, answers.restricted_to(answers.ranks_where(
                         [](const Answer& one) { return std::holds_alternative<Failure>(one); })));
}

}  // namespace

std::string stacks_json(const StacksByThread& threads, const Merged<Answer>& answers,
                        const std::vector<FrameValues>& values) {
  Json line = line_for("where");
  for (const auto& [thread, stacks] : threads)
    add_groups(line[thread == threads.begin()->first ? "groups" : "other_threads"], stacks);
  add_failures(line["groups"], answers);
  for (const auto& frame : values) {
    Json& entry = line["values"].emplace_back(group_of(frame.ranks));
    put_place(entry, frame.frame);
    Json& variables = entry["locals"] = Json::object();
    for (const auto& name : frame.reply.variable_names())
      add_groups(variables[name], frame.reply.variables.at(name).values);
  }
  return text_of(line);
}

std::string threads_json(const Merged<std::vector<int>>& numbers, const Merged<Answer>& answers) {
  Json line = line_for("threads");
  for (const auto& [ranks, threads] : numbers.entries())
    line["groups"].emplace_back(group_of(ranks))["threads"] = threads;
  add_failures(line["groups"], answers);
  return text_of(line);
}

std::string facts_json(const std::string& command, const FactsByRank& facts,
                       const Merged<Answer>& answers) {
  Json line = line_for(command);
  for (const auto& [rank, process] : facts) {
    Json& fields = line["groups"].emplace_back(group_of(RankSet::of(rank)))["fields"];
    fields = Json::object();
    for (const auto& [name, value] : process.fields) {
      if (name == "maps") fields[name].push_back(value);
      if (name != "maps") fields[name] = value;
    }
  }
  add_failures(line["groups"], answers);
  return text_of(line);
}

std::string answers_json(const std::string& command, const Merged<Answer>& answers) {
  Json line = line_for(command);
  add_groups(line["groups"], answers);
  return text_of(line);
}

std::string diagnosis_json(const Diagnosis& diagnosis) {
  Json line = line_for("why");
  add_diagnosis(line, diagnosis);
  return text_of(line);
}

std::string jobs_json(const Names& ids) {
  Json line = line_for("show-jobs");
  line["jobs"] = ids;
  return text_of(line);
}

std::string managers_json(const std::map<std::string, std::optional<Names>>& jobs) {
  Json line = line_for("list-rmgrs");
  for (const auto& [name, ids] : jobs) {
    Json& manager = line["managers"][name];
    manager["detected"] = ids.has_value();
    manager["jobs"] = ids.value_or(Names());
  }
  return text_of(line);
}

std::string error_json(const Error& error, const std::string& job) {
  Json line;
  line["event"] = "error";
  put_unless_empty(line, "job", job);
  line["error"] = error.message;
  put_unless_empty(line, "remedy", error.remedy);
  return text_of(line);
}

std::string finish_json(const std::string& lines, const std::string& job, double elapsed_ms,
                        const std::vector<Error>& problems) {
  std::string error;
  for (const auto& problem : problems) error += (error.empty() ? "" : "; ") + problem.message;
  std::string text;
  for (const auto part : split(trim(lines), '\n')) {
    Json line = Json::parse(part);
    line["ok"] = problems.empty();
    put_unless_empty(line, "error", error);
    line["elapsed_ms"] = std::round(elapsed_ms * 1000) / 1000;
    put_unless_empty(line, "job", job);
    text += text_of(line);
  }
  return text;
}

}  // namespace lockstep::padb
