// However a session ends, nothing is left, and losing a gdb does not end it. DebugRun's destructor
// makes the check for leftovers.
#include <csignal>

#include "tests/e2e/debug_run.h"

namespace lockstep::testing {
namespace {

std::string idle(const std::string& marker) { return line_of("idle.c", marker); }

/// Of three idle ranks, leaves one stopped under gdb, one running under gdb and one running
/// without.
void spread_states(DebugRun& ddt) {
  ddt.run("focus 0-1");
  ddt.run("break " + idle("@awake"));
  ddt.run("focus 1-2");
  ddt.run("continue &");
  ddt.run("focus all");
  CHECK(ddt.run("status").fold("state") == "0: stopped; 1-2: running");
}

void kill_gdbs(DebugRun& ddt) {
  const auto gdbs = ddt.processes("gdb");
  REQUIRE_FALSE(gdbs.empty());
  for (const auto& gdb : gdbs) kill(gdb.pid, SIGKILL);
  for (const auto& gdb : gdbs) {
    REQUIRE(eventually([&] { return gdb.number("status", "VmRSS:") == 0; }));
  }
}

/// The request that meets a dead gdb may fail. The one after it must not.
void spend_one_request(DebugRun& ddt) { ddt.ask("print 1"); }

TEST_CASE("a session ends cleanly", "[ending]") {
  FOR_EACH_MPI(mpi);
  DebugRun ddt(job(mpi, 3, "idle"));
  spread_states(ddt);
  SECTION("on quit") {}
  SECTION("on kill") {
    CHECK(ddt.run("kill").fold("state") == "0-2: exited");
    CHECK(eventually([&] { return ddt.processes("idle").empty(); }));
  }
  SECTION("at the end of its input") {
    ddt.ended_by_test();
    ddt.process().close_input();
    CHECK(ddt.wait_for_exit() == 0);
  }
  SECTION("on SIGTERM") {
    ddt.ended_by_test();
    ddt.process().send_signal(SIGTERM);
    ddt.wait_for_exit();
  }
  SECTION("on SIGKILL") {
    ddt.ended_by_test();
    ddt.process().send_signal(SIGKILL);
    CHECK(ddt.wait_for_exit() == 128 + SIGKILL);
    check_nothing_left(ddt, patience);
  }
}

TEST_CASE("Ctrl-C ends a script and its job", "[ending]") {
  FOR_EACH_MPI(mpi);
  const TemporaryFolder folder;
  const Sandbox sandbox;
  const auto script = folder.write("script", "set wait 600\nnext\ncontinue\n");
  ChildProcess ddt(Words{ddt_path(), "--script=" + script} + job(mpi, 2, "idle"),
                   sandbox.environment());
  REQUIRE(ddt.read_through("idling"));
  ddt.send_signal(SIGINT);
  if (mpi == Mpi::OpenMpi) ddt.send_signal(SIGINT);
  CHECK(ddt.wait() != 0);
  check_nothing_left(sandbox);
}

TEST_CASE("Ctrl-C ends a job that is still starting", "[ending]") {
  FOR_EACH_MPI(mpi);
  const TemporaryFolder folder;
  const Sandbox sandbox;
  const auto stuck = folder.write_executable("stuck.sh", "#!/bin/sh\nsleep 600\n");
  DdtDriver ddt(sandbox, launcher(mpi, 2) + Words{stuck});
  REQUIRE(eventually([&] { return sandbox.processes("sleep").size() == 2; }));
  ddt.process().send_signal(SIGINT);
  CHECK(ddt.wait_for_exit() != 0);
  check_nothing_left(sandbox);
}

TEST_CASE("detached ranks run to their end, past their breakpoints", "[ending]") {
  FOR_EACH_MPI(mpi);
  DebugRun ddt(job(mpi, 3, "idle"));
  spread_states(ddt);
  CHECK(ddt.run("detach").fold("state") == "0-2: detached");
  ddt.await_output(3, "idling");
  const auto ranks = ddt.processes("idle");
  REQUIRE(ranks.size() == 3);
  for (const auto& rank : ranks) CHECK(rank.tracer() == 0);
  for (const auto& rank : ranks) kill(rank.pid, SIGUSR1);
  ddt.await_output(3, "awake");
  CHECK(eventually([&] { return ddt.processes("idle").empty(); }));
}

TEST_CASE("a rank killed from outside is reported", "[ending]") {
  DebugRun ddt(job(Mpi::Mpich, 1, "idle"));
  if (GENERATE(false, true)) ddt.run("next");
  kill(ddt.processes("idle").at(0).pid, SIGKILL);
  CHECK(ddt.await_status("0: exited 137") == "0: exited 137");
  CHECK(ddt.print("idling") == "0: exited");
}

TEST_CASE("stopped ranks survive their gdb, with their breakpoints", "[ending]") {
  FOR_EACH_MPI(mpi);
  const auto at_square = "0-1: stopped breakpoint " + line_of("steps.c", "@in_square");
  DebugRun ddt(job(mpi, 2, "steps"));
  ddt.run("break square");
  REQUIRE(ddt.go("continue") == at_square);

  kill_gdbs(ddt);
  spend_one_request(ddt);
  CHECK(ddt.print("n") == "0-1: 1");
  CHECK(ddt.run("where").stack(0) == "square < sum_squares < main");
  CHECK(ddt.go("continue") == at_square);
  CHECK(ddt.print("n") == "0-1: 2");
  ddt.run("delete 1");
  CHECK(ddt.go("continue") == "0-1: exited 0");
}

TEST_CASE("running ranks survive their gdb, with their breakpoints", "[ending]") {
  FOR_EACH_MPI(mpi);
  DebugRun ddt(job(mpi, 2, "idle"));
  ddt.run("break " + idle("@awake"));
  ddt.run("continue &");
  ddt.await_output(2, "idling");

  kill_gdbs(ddt);
  spend_one_request(ddt);
  CHECK(ddt.go("status") == "0-1: running");
  ddt.run("pause");
  ddt.run("set var idling=0");
  CHECK(ddt.go("continue") == "0-1: stopped breakpoint " + idle("@awake"));
  CHECK(ddt.go("continue") == "0-1: exited 0");
}

TEST_CASE("a rank in the middle of a step survives its gdb", "[ending]") {
  DebugRun ddt(job(Mpi::OpenMpi, 2, "relay"));
  ddt.run("focus 1");
  ddt.run_to(line_of("relay.c", "@recv"));
  ddt.run("next &");
  ddt.run("focus 0");
  ddt.run("print rank");

  kill_gdbs(ddt);
  spend_one_request(ddt);
  ddt.run("focus all");
  const auto paused = ddt.run("pause");
  INFO(ddt.dialogue());
  CHECK(paused.fold("state") == "0-1: stopped");
  CHECK(ddt.go("continue") == "0-1: exited 0");
}

TEST_CASE("ranks survive a gdb that is killed while it handles their traps", "[ending]") {
  DebugRun ddt(job(Mpi::OpenMpi, 2, "trapped"));
  // gdb takes a trap, steps over it and resumes, thousands of times a second.
  ddt.run("break " + line_of("trapped.c", "@in_twice") + " if n < 0");
  ddt.run("continue &");
  for (int round = 0; round < 8; ++round) {
    const auto traps_taken = [&] {
      const auto gdbs = ddt.processes("gdb");
      return gdbs.empty() ? 0 : gdbs.front().number("io", "syscr:");
    };
    ddt.run("pause");
    ddt.print("going");
    ddt.run("continue &");
    const auto before = traps_taken();
    REQUIRE(eventually([&] { return traps_taken() > before + 200; }));
    kill_gdbs(ddt);
    spend_one_request(ddt);
  }
  ddt.run("pause");
  ddt.run("set var going=0");
  ddt.run("detach");
  ddt.await_output(2, "sum right, SIGTRAP as it was");
}

TEST_CASE("the ranks of a daemon that dies are reported, and nothing is left", "[ending]") {
  DebugRun ddt(job(Mpi::OpenMpi, 2, "idle"));
  ddt.run("next");
  kill(ddt.processes("lockstep-daemon").at(0).pid, SIGKILL);
  CHECK(ddt.await_status("0-1: lost") == "0-1: lost");
  CHECK(ddt.print("idling") == "0-1: lost");
}

}  // namespace
}  // namespace lockstep::testing
