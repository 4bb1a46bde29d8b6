// why and --track-mpi beside the rest of the debugger. The verdicts themselves are the hang
// suite's.
#include <csignal>

#include "tests/e2e/debug_run.h"

namespace lockstep::testing {
namespace {

/// The first answer whose verdict is `expected`, or the last one seen.
Record await_verdict(DebugRun& ddt, const std::string& expected) {
  Record answer;
  std::ignore = eventually([&] { return (answer = ddt.run("why"))["verdict"] == expected; });
  UNSCOPED_INFO(answer.json);
  return answer;
}

TEST_CASE("why lets paused ranks run, and leaves them paused", "[why]") {
  const bool is_healthy = GENERATE(false, true);
  DebugRun ddt(job(Mpi::OpenMpi, 4, is_healthy ? "hang_healthy_ping_pong" : "hang_receive_pair"));
  ddt.run("continue &");
  ddt.await_output(4, "begun");
  ddt.run("pause");
  const std::string expected = is_healthy ? "progressing" : "deadlock";
  CHECK(await_verdict(ddt, expected)["verdict"] == expected);
  CHECK(ddt.run("status").fold("state reason") == "0-3: stopped pause");
}

TEST_CASE("a rank that the debugger holds is what the others wait for", "[why]") {
  DebugRun ddt(job(Mpi::OpenMpi, 2, "relay"));
  CHECK(ddt.run("why")["verdict"] == "unknown");
  ddt.run("focus 1");
  ddt.run_to(line_of("relay.c", "@recv"));
  ddt.run("next &");
  const Record answer = await_verdict(ddt, "straggler");
  CHECK(answer["culprits"] == "0");
  CHECK(answer.group(0)["doing"] == "stopped in the debugger");
  CHECK(answer.group(1).show("call peer at") == "MPI_Recv 0 " + line_of("relay.c", "@recv"));

  // The step that was waiting goes on to its end.
  ddt.run("focus 0");
  ddt.run("continue &");
  ddt.run("focus 1");
  CHECK(ddt.run("wait").fold("state reason") == "1: stopped step");
}

TEST_CASE("ranks outside the subset are never accused", "[why]") {
  DebugRun ddt(Words{"--subset=0,2"} + job(Mpi::OpenMpi, 4, "hang_receive_pair"));
  ddt.run("continue &");
  const Record answer = await_verdict(ddt, "unknown");
  CHECK(answer.group(1)["doing"] == "not looked at");
  CHECK_THAT(answer.json, Contains("Look at every rank"));
}

TEST_CASE("a rank that has died behind its wrapper is found on attaching", "[why]") {
  const Sandbox sandbox;
  const Words wrapper{"sh", "-c", "\"$0\" || exec sleep 3600"};
  ChildProcess running(launcher(Mpi::OpenMpi, 4) + wrapper + Words{program("hang_spinning")},
                       sandbox.environment());
  for (int rank = 0; rank < 4; ++rank) REQUIRE(running.read_through("begun"));
  for (auto& process : sandbox.processes("hang_spinning")) {
    if (process.environment["OMPI_COMM_WORLD_RANK"] == "2") kill(process.pid, SIGKILL);
  }
  DebugRun ddt({fmt::format("--attach-mpi=pid:{}", running.pid())});
  CHECK(await_verdict(ddt, "straggler")["culprits"] == "2");
}

TEST_CASE("the recorder changes no result, and forgets finished requests", "[why]") {
  FOR_EACH_MPI(mpi);
  DebugRun ddt(Words{"--track-mpi"} + job(mpi, 2, "tracked"));
  ddt.run_to(line_of("tracked.c", "@done"));
  const Record queues = ddt.run("queues");
  CHECK_THAT(queues.json, Contains(R"("sends":[],"receives":[])"));
  CHECK(ddt.go("continue") == "0-1: exited 0");
  CHECK(ddt.output(0) == "sum 22410050\n1 of 1 from 1, tag 6\nfrom nobody: 1\nbad rank: 1\n");
  CHECK(ddt.output(1) == "sum 8955050\n1 of 0 from 0, tag 5\nfrom nobody: 1\n");
}

TEST_CASE("the recorder works under Open MPI too, from C and Fortran", "[why]") {
  const auto [name, culprits] =
      GENERATE(std::pair("wrong_tag_small", "0-1"), std::pair("fortran_module", "1,3"));
  DebugRun ddt(Words{"--track-mpi"} + job(Mpi::OpenMpi, 4, std::string("hang_") + name));
  ddt.run("continue &");
  const Record answer = await_verdict(ddt, "deadlock");
  CHECK(answer["culprits"] == culprits);
  if (name == std::string("wrong_tag_small")) CHECK_THAT(answer.json, Contains("with tag 10"));
}

}  // namespace
}  // namespace lockstep::testing
