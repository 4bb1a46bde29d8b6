// Asks why of every program in tests/programs/hangs, whose comments say what the answer must be.
#include <algorithm>
#include <filesystem>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "tests/e2e/debug_run.h"

namespace lockstep::testing {
namespace {

namespace fs = std::filesystem;

constexpr int kRanks = 4;

/// Where some ranks must be found: in the statement after the comment.
struct Mark {
  RankSet ranks;
  std::string facts;  ///< The call, the peer and the tag, or the first of them.
  int first_line = 0;
  int last_line = 0;
};

struct Case {
  std::string name;
  std::string file;
  std::string verdicts;  ///< Any of these is right.
  std::string culprits;
  std::string words;  ///< The summary or a note has them.
  std::vector<Mark> marks;
};

std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator) {
  const auto at = std::min(text.find(separator), text.size());
  return {std::string(trim(text.substr(0, at))),
          std::string(trim(text.substr(std::min(at + separator.size(), text.size()))))};
}

Case read_case(const fs::path& source) {
  Case found{source.stem(), source.filename()};
  const std::string text = read_file(source).value();
  const auto lines = split(text, '\n');
  for (int number = 1; std::cmp_less(number, lines.size()); ++number) {
    const auto line = trim(lines[number - 1]);
    if (const auto expected = cut(line, "Expect: ").second; !expected.empty()) {
      std::tie(found.verdicts, found.words) = cut(expected, ", ");
      if (found.verdicts.find(" or ") == std::string::npos)
        std::tie(found.verdicts, found.culprits) = cut(found.verdicts, " ");
    }
    if (!line.starts_with("// @") && !line.starts_with("! @")) continue;
    int last = number + 1;
    while (line.starts_with("//") && !lines.at(last - 1).ends_with(';')) ++last;
    for (const auto mark : split(line, ';')) {
      const auto [ranks, facts] = cut(cut(mark, "@").second, " ");
      found.marks.push_back({RankSet::parse(ranks).value(), facts, number + 1, last});
    }
  }
  return found;
}

std::vector<Case> suite() {
  std::vector<Case> cases;
  for (const auto& entry : fs::directory_iterator(source_path("hangs"))) {
    if (entry.path().extension() != ".h") cases.push_back(read_case(entry.path()));
  }
  std::ranges::sort(cases, {}, &Case::name);
  return cases;
}

/// What is wrong with an answer, or nothing. Without `is_exact`, it may leave facts out.
std::string objection(const Case& expected, const Record& answer, bool is_exact) {
  const bool passes = !is_exact && answer["verdict"] == "unknown";
  if (!passes && expected.verdicts.find(answer["verdict"]) == std::string::npos) return "verdict";
  if (!expected.culprits.empty() && answer["culprits"] != expected.culprits &&
      (is_exact || !answer["culprits"].empty())) {
    return "culprits";
  }
  if (is_exact && answer.json.find(expected.words) == std::string::npos) return "words";
  for (const Mark& mark : expected.marks) {
    for (const Rank rank : mark.ranks.to_vector()) {
      const Record group = answer.group(rank);
      const int line = parse_integer<int>(group["line"]).value_or(0);
      if (base_name(group["file"]) != expected.file || line < mark.first_line ||
          line > mark.last_line)
        return fmt::format("the line of rank {}", rank);
      const std::string facts = group.show("call peer tag") + ' ';
      const bool is_partial = !is_exact && (group["peer"].empty() || group["tag"].empty());
      if (mark.facts.empty()
              ? !group["call"].empty()
              : !facts.starts_with((is_partial ? cut(mark.facts, " ").first : mark.facts) + ' ')) {
        return fmt::format("the call of rank {}", rank);
      }
    }
  }
  return {};
}

void run_suite(Mpi mpi, const std::string& build, const Words& options, bool is_exact) {
  static const std::vector<Case> cases = suite();
  for (const Case& expected : cases) {
    DYNAMIC_SECTION(expected.name) {
      DebugRun ddt(options + job(mpi, kRanks, "hang_" + expected.name + build));
      ddt.run("continue &");
      ddt.await_output(kRanks, "begun");
      // The job may still be on its way to where it hangs. Even then, it is never falsely stuck.
      Record answer;
      const auto is_right = [&] {
        answer = ddt.run("why");
        INFO(answer.json);
        if (answer["verdict"] == "deadlock" || answer["verdict"] == "mismatch")
          REQUIRE(answer["verdict"] == expected.verdicts);
        return objection(expected, answer, is_exact).empty();
      };
      std::ignore = eventually(is_right, std::chrono::seconds(10));
      INFO(answer.json);
      const std::string wrong = objection(expected, answer, is_exact);
      INFO("wrong: " << wrong);
      CHECK(wrong.empty());
    }
  }
}

TEST_CASE("the suite has 25 hung programs and 8 healthy ones, at least", "[hangs_open_mpi]") {
  const auto cases = suite();
  const auto healthy =
      std::ranges::count_if(cases, [](const Case& c) { return c.name.starts_with("healthy"); });
  CHECK(healthy >= 8);
  CHECK(std::ssize(cases) - healthy >= 25);
}

TEST_CASE("why under Open MPI, unprepared", "[hangs_open_mpi]") {
  run_suite(Mpi::OpenMpi, "", {}, true);
}

TEST_CASE("why under Open MPI, unprepared and optimised", "[hangs_optimised]") {
  run_suite(Mpi::OpenMpi, "_O2", {}, true);
}

TEST_CASE("why under MPICH, with the recorder", "[hangs_tracked]") {
  run_suite(Mpi::Mpich, "_O2", {"--track-mpi"}, true);
}

TEST_CASE("why under MPICH, unprepared", "[hangs_mpich]") { run_suite(Mpi::Mpich, "", {}, false); }

TEST_CASE("why under Open MPI, with the recorder", "[.hangs_open_mpi_tracked]") {
  run_suite(Mpi::OpenMpi, "", {"--track-mpi"}, true);
}

}  // namespace
}  // namespace lockstep::testing
