#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <set>

#include "cli/padb/json_lines.h"
#include "cli/padb/modes.h"
#include "client/commands/terminal_text.h"
#include "common/base/text.h"

namespace lockstep::padb {
namespace {

// The kernel counts in hundredths of a second, so this gives shares to within 2%.
constexpr std::chrono::milliseconds kSamplingTime{500};

/// One rank's facts, by their names in lower case.
using Row = std::map<std::string, std::string>;

struct Column {
  std::string key;
  std::string heading;
};

/// The default headings serve as keys too.
std::string key_for(std::string_view name) {
  static const Row aliases{{"vpid", "rank"},
                           {"load", "load1"},
                           {"%cpu", "pcpu"},
                           {"core", "stat.processor"},
                           {"command", "name"}};
  const std::string key = lower_case(trim(name));
  const auto alias = aliases.find(key);
  return alias != aliases.end() ? alias->second : key;
}

std::vector<Column> columns_of(std::string_view format) {
  std::vector<Column> columns;
  for (const auto item : split(format, ',')) {
    if (trim(item).empty()) continue;
    const auto equals = item.find('=');
    columns.push_back(
        {key_for(item.substr(0, equals)), std::string(trim(item.substr(equals + 1)))});
  }
  return columns;
}

/// The number that `text` begins with, as in `4464 kB`.
std::optional<double> leading_number(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (end == text.c_str() || (*end != '\0' && *end != ' ') || std::isnan(number)) return {};
  return number;
}

double number_in(const ProcessFacts& facts, std::string_view name) {
  const auto field = std::ranges::find(facts.fields, name, [](auto& one) { return one.first; });
  return field != facts.fields.end() ? leading_number(field->second).value_or(0) : 0;
}

void add_processor_shares(ProcessFacts& now, const ProcessFacts& before) {
  const auto growth = [&](std::string_view name) {
    return number_in(now, name) - number_in(before, name);
  };
  const double elapsed = growth("clock");
  const double user = growth("stat.utime");
  const double system = growth("stat.stime");
  if (elapsed <= 0) return;
  for (const auto& [name, used] :
       {std::pair{"pcpu", user + system}, {"pucpu", user}, {"pscpu", system}})
    now.fields.emplace_back(name, std::to_string(std::lround(100 * used / elapsed)));
}

FactsByRank facts_in(const Reply& reply) {
  FactsByRank facts;
  for (const auto& [answer, ranks] : reply.answers.by_value()) {
    const auto* found = std::get_if<ProcessFacts>(&answer);
    for (const Rank rank : found != nullptr ? ranks.to_vector() : std::vector<Rank>())
      facts.emplace(rank, *found);
  }
  return facts;
}

struct Reading {
  FactsByRank facts;
  Merged<Answer> answers;
};

Reading read_facts(JobView& job, const Settings& settings, bool with_shares) {
  FactsByRank before;
  if (with_shares) {
    before = facts_in(job.ask(GetProcessFacts{}));
    job.wait(kSamplingTime);
  }
  Reply reply = job.ask(GetProcessFacts{settings.proc_shows_fds, settings.proc_shows_maps});
  FactsByRank facts = facts_in(reply);
  for (auto& [rank, now] : facts) {
    if (before.contains(rank)) add_processor_shares(now, before.at(rank));
    std::erase_if(now.fields, [](const auto& field) { return field.first == "clock"; });
  }
  return {std::move(facts), std::move(reply.answers)};
}

void sort_rows(std::vector<Row>& rows, const std::string& key, const Settings& settings) {
  const auto text = [&key](const Row& row) { return row.contains(key) ? row.at(key) : ""; };
  const auto number = [&text](const Row& row) { return leading_number(text(row)); };
  if (std::ranges::all_of(rows, [&](const Row& row) { return number(row).has_value(); })) {
    std::ranges::stable_sort(rows, {}, number);
  } else {
    std::ranges::stable_sort(rows, {}, text);
  }
  if (settings.reverse_sort_order) std::ranges::reverse(rows);
  if (settings.nprocs_output > 0 && std::ssize(rows) > settings.nprocs_output)
    rows.resize(settings.nprocs_output);
}

/// Headings stand to the left and values to the right, as in the original.
std::string table_text(const std::vector<Row>& rows, const std::vector<Column>& columns,
                       const Settings& settings) {
  std::vector<Lines> cells(rows.size() + 1);
  for (const auto& [key, heading] : columns) {
    Lines values;
    std::size_t width = heading.size();
    for (const Row& row : rows) {
      values.push_back(row.contains(key) ? printable(row.at(key)) : "??");
      std::ranges::replace(values.back(), '\n', ' ');
      width = std::max(width, values.back().size());
    }
    cells[0].push_back(fmt::format("{:<{}}", printable(heading), width));
    for (std::size_t i = 0; i < rows.size(); ++i)
      cells[i + 1].push_back(fmt::format("{:>{}}", values[i], width));
  }
  std::string text;
  for (std::size_t i = settings.proc_show_header ? 0 : 1; i < cells.size(); ++i) {
    const std::string line = fmt::format("{}", fmt::join(cells[i], settings.column_separator));
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace

Page show_process_summary(JobView& job, const Options& options) {
  const Settings& settings = options.settings;
  const auto columns = columns_of(settings.proc_format);
  const auto sorted_by = std::ranges::find(columns, lower_case(settings.proc_sort_key),
                                           [](auto& column) { return lower_case(column.heading); });
  const std::string sort_key =
      sorted_by != columns.end() ? sorted_by->key : key_for(settings.proc_sort_key);
  std::set<std::string> needed{sort_key};
  for (const auto& column : columns) needed.insert(column.key);
  const bool lists_keys = needed.contains("fields") || columns.empty();
  const auto [facts, answers] =
      read_facts(job, settings, lists_keys || std::ranges::any_of(needed, [](const auto& key) {
                                  return key == "pcpu" || key == "pucpu" || key == "pscpu";
                                }));

  Page page{.problems = job.explain(answers)};
  std::vector<Row> rows;
  std::set<std::string> known;
  for (const auto& [rank, process] : facts) {
    Row& row = rows.emplace_back(Row{{"rank", std::to_string(rank)}});
    for (const auto& [name, value] : process.fields) row.emplace(lower_case(name), value);
    for (const auto& [key, value] : row) known.insert(key);
  }
  for (const auto& key : needed) {
    if (rows.empty() || lists_keys || known.contains(key)) continue;
    page.problems.push_back({fmt::format("processes have no field named '{}'", key),
                             "--proc-format=fields lists them."});
  }
  if (options.json) {
    FactsByRank chosen;
    for (const auto& [rank, process] : facts) {
      auto& fields = chosen[rank].fields;
      for (const auto& [name, value] : process.fields) {
        if (lists_keys || needed.contains(lower_case(name)))
          fields.emplace_back(lower_case(name), value);
      }
    }
    page.text = facts_json("proc-summary", chosen, answers);
  } else if (lists_keys) {
    page.text = printable(fmt::format("{}\n", fmt::join(known, " ")));
  } else if (!rows.empty()) {
    sort_rows(rows, sort_key, settings);
    page.text = table_text(rows, columns, settings);
  }
  return page;
}

Page show_process_info(JobView& job, const Options& options) {
  auto [facts, answers] = read_facts(job, options.settings, true);
  Merged<Lines> lines;
  for (auto& [rank, process] : facts) {
    std::erase_if(process.fields, [&](const auto& field) {
      return !options.settings.proc_shows_stat && field.first.starts_with("stat.");
    });
    Lines block;
    for (const auto& [name, value] : process.fields)
      block.push_back(fmt::format("{}: {}", name, value));
    lines.add(RankSet::of(rank), std::move(block));
  }
  return {options.json ? facts_json("proc-info", facts, answers) : lines_text(lines, options.form),
          job.explain(answers)};
}

Page send_signal(JobView& job, const Options& options) {
  Reply reply = job.ask(SendSignal{options.signal});
  // The first rank to die may take the others with it before they get the signal.
  if (!reply.succeeded().empty()) {
    const RankSet ended = reply.answers.ranks_where([](const Answer& answer) {
      return answer == Answer(Failure::unavailable(Status::Exited));
    });
    reply.answers.erase(ended);
    reply.answers.add(ended, Done{});
  }
  return {options.json ? answers_json("signal " + signal_name(options.signal), reply.answers) : "",
          job.explain(reply.answers)};
}

}  // namespace lockstep::padb
