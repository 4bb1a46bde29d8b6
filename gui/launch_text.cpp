#include "gui/launch_text.h"

#include <wordexp.h>

#include "gui/plain_text.h"

namespace lockstep::gui {
namespace {

/// wordexp would match them in this process's folder rather than the job's, at every keystroke.
std::string with_wildcards_escaped(const std::string& line) {
  std::string result;
  char quote = 0;
  bool escaped = false;
  for (const char each : line) {
    if (escaped) {
      escaped = false;
    } else if (each == '\\') {
      escaped = quote != '\'';
    } else if (each == quote) {
      quote = 0;
    } else if (quote == 0 && (each == '\'' || each == '"')) {
      quote = each;
    } else if (quote == 0 && (each == '*' || each == '?' || each == '[')) {
      result += '\\';
    }
    result += each;
  }
  return result;
}

}  // namespace

Result<std::vector<std::string>> split_launch_line(const std::string& line) {
  wordexp_t words{};
  const int error = wordexp(with_wildcards_escaped(line).c_str(), &words, WRDE_NOCMD);
  if (error == WRDE_SYNTAX) return fail("a quote is not closed", "Close it.");
  if (error != 0) {
    return fail("the line cannot have pipes, redirections or other commands in it",
                "Put | & ; < > ( ) { } in quotes, or name a file under Standard input.");
  }
  std::vector<std::string> result(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  return result;
}

QString target_name(const AttachTarget& target) {
  if (target.processes.empty()) return "job " + one_line(target.job);
  if (target.processes.size() > 1) return QString("%1 processes").arg(target.processes.size());
  const auto& [host, pid] = target.processes.front();
  return one_line(fmt::format("process {}{}{}", pid, host.empty() ? "" : " on ", host));
}

QString cores_name(const CoreSpec& spec) {
  const std::string cores =
      spec.paths.size() == 1 ? spec.paths.front() : fmt::format("{} cores", spec.paths.size());
  return one_line(spec.program.empty() ? cores : cores + " of " + spec.program);
}

Result<RankSet> read_subset(const QString& text, Rank job_size) {
  if (text.trimmed().isEmpty()) return RankSet();
  auto ranks = RankSet::parse(text.toStdString());
  if (!ranks || job_size == 0) return ranks;
  return ranks->check_within(job_size).map([&ranks] { return *ranks; });
}

}  // namespace lockstep::gui
