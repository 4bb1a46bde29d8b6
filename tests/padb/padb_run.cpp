#include "tests/padb/padb_run.h"

#include <filesystem>

#include "common/base/paths.h"

namespace lockstep::testing {

PadbSite::PadbSite() : path_(folder_.path()) {
  for (const char* tool : {"gdb", "gcc", "as", "ld"})
    std::filesystem::create_symlink(find_executable(tool).value(), folder_ / tool);
}

std::string PadbSite::start(const Words& command, int ranks, const std::string& word,
                            const Environment& extra) {
  Environment variables = extra;
  variables.insert(environment().begin(), environment().end());
  auto& job = jobs_.emplace_back(command, variables);
  for (int rank = 0; rank < ranks; ++rank) {
    if (!job.read_through(word)) FAIL("the job ended: " << job.errors());
  }
  note_shared_memory();
  return std::to_string(job.pid());
}

Words PadbSite::command(const Words& arguments) const {
  return Words{padb_path(), "--config-file=/dev/null"} + arguments;
}

Environment PadbSite::padb_environment(const Environment& extra) const {
  Environment variables = environment();
  std::erase_if(variables, [](const auto& entry) { return entry.first.starts_with("PADB_"); });
  variables["PATH"] = path_;
  variables["STAND_IN_STATE"] = folder_.path();
  for (const auto& [name, value] : extra) variables[name] = value;
  return variables;
}

PadbResult PadbSite::run(const Words& arguments, const Environment& extra) const {
  ChildProcess padb(command(arguments), padb_environment(extra));
  padb.close_input();
  const int status = padb.wait();
  CHECK(tools_are_gone());
  return {status, padb.output(), padb.errors()};
}

std::string PadbSite::output(const Words& arguments, const Environment& extra) const {
  const auto result = run(arguments, extra);
  CHECK(result.errors.empty());
  if (result.status != 0) FAIL_CHECK("status " << result.status << ": " << result.errors);
  return result.output;
}

std::string PadbSite::settled(const Words& arguments, const std::string& expected) const {
  std::string text;
  std::ignore =
      eventually([&] { return (text = run(arguments).output).find(expected) != std::string::npos; },
                 std::chrono::seconds(10));
  return text;
}

bool PadbSite::tools_are_gone() const {
  return processes("lockstep-daemon").empty() && processes("gdb").empty();
}

void PadbSite::install(const std::string& stand_ins) { path_ += ":" STAND_INS "/" + stand_ins; }

std::string frame_at(const std::string& function, const std::string& file,
                     const std::string& marker) {
  return function + "() at " + line_of(file, marker);
}

}  // namespace lockstep::testing
