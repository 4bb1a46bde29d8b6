#include <filesystem>

#include "backend/python/python_layout.h"
#include "common/base/text.h"
#include "tests/padb/padb_run.h"
#include "tests/support/ddt_driver.h"

namespace lockstep::testing {
namespace {

constexpr const char* kPython = "/usr/bin/python3";

/// Debian's, and those that `LOCKSTEP_TEST_PYTHONS` lists between colons.
Words interpreters() {
  Words paths{kPython};
  const char* more = std::getenv("LOCKSTEP_TEST_PYTHONS");
  for (const auto path : split(more != nullptr ? more : "", ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  return paths;
}

TEST_CASE("each thread shows its own Python lines", "[python]") {
  const std::string python = GENERATE(from_range(interpreters()));
  INFO(python);
  PadbSite site;
  const std::string id = site.start({python, source_path("sleeper.py")}, 1);
  const auto line = [](const char* function, const char* marker) {
    return "0:" + frame_at(function, "sleeper.py", marker) + '\n';
  };
  const std::string inner =
      line("step", "@loop") + line("produce", "@sorted") + line("größe", "@sleep");
  for (const auto& [thread, first] :
       {std::pair{1, line("<module>", "@start")}, {2, line("worker", "@worker")}}) {
    const Words arguments{"-x", "-Ormgr=local", fmt::format("-Othread-id={}", thread), id};
    CHECK_THAT(site.settled(arguments, first + inner), Contains(first + inner));
  }
}

TEST_CASE("an mpi4py job's stacks and verdict name Python lines", "[python]") {
  PadbSite site;
  const std::string id =
      site.start(launcher(Mpi::OpenMpi, 3) + Words{kPython, source_path("stuck.py")}, 3);
  const auto at = [](const char* function, const char* marker) {
    return frame_at(function, "stuck.py", marker);
  };
  const std::string barrier = fmt::format("[2]\n----------------\n{}\n{}\nMPI_Barrier() at ?:?\n",
                                          at("<module>", "@start"), at("main", "@barrier"));
  CHECK_THAT(site.settled({"-xc", id}, barrier), Contains(barrier));
  CHECK_THAT(
      site.settled({"--why", id}, line_of("stuck.py", "@receive")),
      Contains(line_of("stuck.py", "@receive")) && Contains(line_of("stuck.py", "@barrier")));
  // Without a compiler, as without headers.
  std::filesystem::remove(site.folder() / "gcc");
  CHECK_THAT(site.output({"-xc", id}, {{"HOME", "/dev/null"}, {"XDG_CACHE_HOME", "/dev/null"}}),
             Contains(barrier));

  DdtDriver ddt(site, {"--attach-mpi=pid:" + id, "--subset=0"});
  CHECK(ddt.run("status").fold("function at") == "0: exchange " + line_of("stuck.py", "@receive"));
  CHECK_THAT(ddt.run("list").json, Contains("def exchange(peer)"));
  for (const char* command : {"print peer", "locals", "next", "finish"})
    CHECK_THAT(ddt.ask(command).json, Contains("Python"));
  CHECK(ddt.run("up").fold("at") == "0: " + line_of("stuck.py", "@exchange"));
  CHECK_THAT(ddt.run("down 2").fold("function"), Contains("MPI_"));
  CHECK(ddt.run("print 6 * 7").fold("value") == "0: 42");
  ddt.send("quit");
  CHECK(ddt.wait_for_exit() == 0);
}

TEST_CASE("the layout that is built in is that of the headers", "[python]") {
  const Sandbox sandbox;
  ChildProcess python({kPython, "-c", "import sys; print(sys.hexversion)"}, sandbox.environment());
  REQUIRE(python.wait() == 0);
  const auto version = parse_integer<std::uint32_t>(trim(python.output())).value();
  setenv("XDG_CACHE_HOME", sandbox.environment().at("HOME").c_str(), 1);
  ModuleCache modules;
  const auto layout =
      python::layout_from_headers(*modules.open(std::filesystem::canonical(kPython), 0), version);
  unsetenv("XDG_CACHE_HOME");
  REQUIRE(layout.has_value());
  CHECK(python::known_layout(version).value_or(*layout) == *layout);
}

}  // namespace
}  // namespace lockstep::testing
