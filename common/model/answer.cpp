#include "common/model/answer.h"

#include <algorithm>

namespace lockstep {

void Reply::merge(Reply other) {
  answers.merge(std::move(other.answers));
  for (auto& [name, variable] : other.variables) add_variable(name, std::move(variable));
}

void Reply::add_variable(const std::string& name, Variable variable) {
  auto& known = variables.try_emplace(name, Variable{variable.position, {}}).first->second;
  known.position = std::min(known.position, variable.position);
  known.is_argument = known.is_argument || variable.is_argument;
  known.values.merge(std::move(variable.values));
}

std::vector<std::string> Reply::variable_names() const {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const auto& [name, variable] : variables) names.push_back(name);
  std::ranges::stable_sort(names, {},
                           [this](const auto& name) { return variables.at(name).position; });
  return names;
}

RankSet Reply::succeeded() const {
  return answers.ranks_where([](const Answer& a) { return !std::holds_alternative<Failure>(a); });
}

}  // namespace lockstep
