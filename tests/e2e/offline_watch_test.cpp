// Offline runs of jobs that do not fail: passing through, snapshots, hangs and tracepoints.
#include <csignal>

#include "tests/e2e/offline_job.h"

namespace lockstep::testing {
namespace {

void signal_all(const Sandbox& sandbox, const std::string& name, int signal) {
  for (const auto& process : sandbox.processes(name)) kill(process.pid, signal);
}

/// A rank that has said "idling" may still be inside that write, and not yet in its loop.
void await_idling(OfflineJob& run) {
  run.await_output(2, "idling");
  for (const auto& rank : run.processes("idle")) {
    const auto sleeps = [&] { return rank.number("status", "voluntary_ctxt_switches:"); };
    const long before = sleeps();
    REQUIRE(eventually([&] { return sleeps() > before + 3; }));
  }
}

TEST_CASE("a job's input, output and status pass through", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  const TemporaryFolder folder;
  const Words line = job(mpi, 1, "echo", {"a b", "\x1b\r"});
  const Environment variables{{"ECHO_INPUT", "1"}};
  const Words ddt{ddt_path(), "--offline", "-o", folder / "report.json"};
  const auto bare = run_to_end(line, "one\ntwo", variables);
  const auto watched = run_to_end(ddt + line, "one\ntwo", variables);
  CHECK(watched.status == 0);
  CHECK(watched.output == bare.output);
  CHECK(watched.errors == bare.errors);
  CHECK(Record::parse(read_file(folder / "report.json").value()).show("outcome events") == "ok []");

  CHECK(run_to_end(ddt + job(mpi, 2, "echo"), "", {{"ECHO_EXIT", "42"}}).status == 42);
  const Record report = Record::parse(read_file(folder / "report.json").value());
  CHECK(report["outcome"] == "failed");
  CHECK(report.list("events").at(0).show("kind ranks code") == "exit 1 42");
}

TEST_CASE("a handled SIGSEGV, or a child's exit, is no failure", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  const std::string what = GENERATE("collect", "fork");
  const Words options = GENERATE(Words{}, Words{"--trace-at=count"});
  CAPTURE(what, options);
  OfflineJob run(options + job(mpi, 1, "healthy", {what}));
  CHECK(run.finish().show("outcome events") == "ok []");
  CHECK(run.status == 0);
  CHECK(run.ddt.output() == (what == "fork" ? "result 7\n" : "result 50\n"));
}

TEST_CASE("ranks do not wait for a script that never makes a first stop", "[offline_watch]") {
  const TemporaryFolder signs;
  OfflineJob run(launcher(Mpi::Mpich, 1) + Words{"touch", signs / "done", ":", "-n", "1", "sh",
                                                 "-c", "until [ -e $0 ]; do sleep 0.1; done",
                                                 signs / "done"});
  CHECK(run.finish().show("outcome size") == "ok 2");
}

TEST_CASE("snapshots are taken on request and periodically, with no gdb", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  OfflineJob run(Words{"--snapshot-interval=0.005"} + job(mpi, 2, "pulse"));
  run.await_output(2, "pulsing");
  run.ddt.send_signal(SIGUSR1);
  for (const char* reason : {"requested", "periodic"}) {
    const Record snapshot = run.await_event(reason);
    CHECK(snapshot.show("kind ranks") == "snapshot 0-1");
    CHECK(snapshot.list("stacks").at(0).list("frames").back()["function"] == "main");
  }
  CHECK(run.report().show("outcome finished") == "interrupted false");
  CHECK(run.processes("gdb").empty());
  signal_all(run, "pulse", SIGUSR1);
  CHECK(run.finish()["outcome"] == "ok");
  CHECK(run.ddt.output() == "\ninterrupted 0 times\ninterrupted 0 times\n");
}

TEST_CASE("SIGTERM gets a snapshot, whoever else is sent it", "[offline_watch]") {
  // A rank under gdb leaves no stack if its launcher, signalled too, kills it at once.
  const auto [mpi, to_all, options] =
      GENERATE(table<Mpi, bool, Words>({{Mpi::OpenMpi, false, {}},
                                        {Mpi::OpenMpi, true, {}},
                                        {Mpi::OpenMpi, false, {"--trace-at=wake"}},
                                        {Mpi::Mpich, false, {"--trace-at=wake"}},
                                        {Mpi::Mpich, true, {}}}));
  CAPTURE(mpi, to_all, options);
  OfflineJob run(options + job(mpi, 2, "idle"));
  await_idling(run);
  to_all ? signal_all(run, "", SIGTERM) : run.ddt.send_signal(SIGTERM);
  const Record report = run.finish();
  CHECK(report["outcome"] == "interrupted");
  CHECK(run.status != 0);
  const Record snapshot = report.list("events").at(0);
  CHECK(snapshot.show("kind reason") == "snapshot termination");
  INFO(report.json);
  CHECK(ranks_at(snapshot, line_of("idle.c", "while (idling)")) == "0-1");
}

TEST_CASE("a program that saves its work on SIGTERM gets to", "[offline_watch]") {
  OfflineJob run({program("healthy", Mpi::Mpich), "checkpoint"});
  run.await_output(1, "working");
  run.ddt.send_signal(SIGTERM);
  CHECK(run.finish()["outcome"] == "interrupted");
  CHECK_THAT(run.ddt.output(), Contains("result 15"));
  CHECK(run.status == 0);
}

TEST_CASE("an unattended job outlives ddt and its daemon", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  const bool kills_ddt = GENERATE(true, false);
  const Words options = GENERATE(Words{}, Words{"--trace-at=add,round"});
  CAPTURE(kills_ddt, options);
  OfflineJob run(options + job(mpi, 2, "pulse"));
  run.await_output(2, "pulsing");
  REQUIRE(eventually([&] { return run.report()["size"] == "2"; }));
  const auto ranks = run.processes("pulse");
  if (kills_ddt) run.ddt.send_signal(SIGKILL);
  for (const auto& process : run.processes("lockstep-daemon")) {
    if (!kills_ddt && process.arguments.at(0).ends_with("daemon")) kill(process.pid, SIGKILL);
  }
  CHECK(eventually([&] { return run.processes("lockstep-daemon").empty(); }));
  for (const auto& rank : ranks) CHECK(rank.tracer() == 0);
  signal_all(run, "pulse", SIGUSR1);
  check_nothing_left(run, patience);
  const Record report = run.finish();
  CHECK(report["outcome"] == (kills_ddt ? "interrupted" : "ok"));
  CHECK_THAT(run.ddt.output(), Contains("times\ninterrupted") && !Contains("BAD TERMINATION"));
  CHECK(run.ddt.errors().empty());
}

TEST_CASE("an attached job is watched to its end, or let go", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  const Sandbox sandbox;
  ChildProcess running(job(mpi, 2, "idle"), sandbox.environment());
  for (int rank = 0; rank < 2; ++rank) REQUIRE(running.read_through("idling"));
  const Words attach{fmt::format("--attach-mpi={}", running.pid())};
  OfflineJob first(attach);
  REQUIRE(eventually([&] { return first.report()["size"] == "2"; }));
  first.ddt.send_signal(SIGTERM);
  CHECK(first.finish()["outcome"] == "interrupted");

  OfflineJob second(attach + Words{"--snapshot-interval=0.2s"});
  std::ignore = second.await_event("periodic");
  kill(sandbox.processes("idle").at(0).pid, SIGBUS);
  CHECK(second.finish()["outcome"] == "crash");
  CHECK(second.status == 128 + SIGBUS);
  CHECK(running.wait() != 0);
}

TEST_CASE("a hung job is ended, with the diagnosis", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  OfflineJob run(Words{"--hang-timeout=1s"} + job(mpi, 3, "deadlock"));
  const Record report = run.finish();
  CHECK(run.status == 124);
  CHECK(report["outcome"] == "hang");
  CHECK(report.list("diagnosis").at(0).show("verdict culprits") == "deadlock 0-1");
  CHECK(ranks_at(report.list("events").at(0), line_of("deadlock.c", "MPI_Recv")) == "0-1");
  CHECK_THAT(report.json, Contains("\"partner\""));
}

TEST_CASE("a busy straggler gets a snapshot and runs on", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  const TemporaryFolder signs;
  OfflineJob run(Words{"--hang-timeout=1s"} + job(mpi, 2, "healthy", {"straggle", signs / "done"}));
  CHECK(run.await_event("straggler").list("diagnosis").at(0).show("verdict culprits") ==
        "straggler 1");
  signs.write("done", "");
  CHECK(run.finish()["outcome"] == "ok");
  CHECK(run.status == 0);
}

TEST_CASE("breakpoints and tracepoints are recorded and resumed", "[offline_watch]") {
  FOR_EACH_MPI(mpi);
  const std::string step = line_of("healthy.c", "@step");
  OfflineJob run(Words{"--break-at=main", "--break-at=" + step + ",2:-:1 if step > 7",
                       "--break-at=nosuch.c:1", "--trace-at=" + step + ",3:4:2,step,step * rank",
                       "--trace-at=" + step + ",total if step == 7 && rank == 1"} +
                 job(mpi, 2, "healthy", {"count", "20"}));
  const Record report = run.finish();
  CHECK(report["outcome"] == "ok");
  CHECK_THAT(run.ddt.output(), Contains("result 210"));
  CHECK_THAT(run.ddt.errors(), Contains("no source file named nosuch.c"));
  const auto events = report.list("events");
  REQUIRE(events.size() >= 5);
  CHECK(events[0].show("kind ranks visit at") == "trace 0-1 3 " + step);
  CHECK(values_of(events[0], "step * rank", "values") == "0: 0; 1: 3");
  CHECK(values_of(events[1], "step", "values") == "0-1: 7");
  CHECK(values_of(events[2], "total", "values") == "1: 21");
  CHECK(events[3].show("kind at") == "breakpoint " + line_of("healthy.c", "@first"));
  CHECK_THAT(values_of(events.back(), "step"), Catch::EndsWith(": 9"));
  std::string hits;
  for (const auto& breakpoint : report.list("breakpoints")) hits += breakpoint["hits"];
  CHECK(hits == "2241");
}

TEST_CASE("a tracepoint on a million visits gives a bounded report", "[offline_watch]") {
  OfflineJob run(Words{"--trace-at=" + line_of("healthy.c", "@step") + ",step"} +
                 job(Mpi::Mpich, 2, "healthy", {"count", "1000000"}));
  const Record report = run.finish();
  CHECK(report.list("events").size() == 200);
  CHECK(report.list("breakpoints").at(0).show("hits left_out") == "2000 1600");
  CHECK_THAT(report["notes"], Contains("later visits are left out"));
  CHECK_THAT(run.ddt.output(), Contains("result 500000500000"));
}

TEST_CASE("visits are counted over all of a rank's threads", "[offline_watch]") {
  const std::string step = line_of("healthy.c", "@step");
  OfflineJob run(Words{"--trace-at=" + step + ",count(0, 1)", "--break-at=" + step + ",1:20:-"} +
                 Words{program("healthy", Mpi::Mpich), "threads"});
  const Record report = run.finish();
  CHECK(report.list("breakpoints").at(0)["hits"] == "10");
  CHECK(report.list("breakpoints").at(1)["hits"] == "200");
  CHECK_THAT(values_of(report.list("events").at(0), "count(0, 1)", "values"),
             Contains("cannot call"));
}

TEST_CASE("trace shows values at the prompt, and a step carries on through it", "[offline_watch]") {
  const std::string step = line_of("healthy.c", "@step");
  const std::string call = line_of("healthy.c", "@count_call");
  DebugRun ddt(Words{"--break-at=" + call} + job(Mpi::OpenMpi, 2, "healthy", {"count", "5"}));
  CHECK(ddt.go("continue") == "0-1: stopped breakpoint " + call);
  ddt.run("trace " + step + ",step + rank if step > 4");
  CHECK(ddt.go("next") == "0-1: stopped step " + line_of("healthy.c", "\"straggle\""));
  std::string seen;
  for (const auto& hit : ddt.events("trace")) seen += values_of(hit, "step + rank", "values");
  CHECK_THAT(seen, Contains("0: 5") && Contains("1: 6"));
  CHECK(ddt.run("breakpoints").list("breakpoints").at(1)["hits"] == "2");

  const auto script = run_script("continue\n", Words{"--trace-at=" + step + ",2:2:-,step"} +
                                                   job(Mpi::Mpich, 1, "healthy", {"count", "5"}));
  CHECK_THAT(script.output,
             Contains("[0] trace 1, visit 2: step = 2\n[0] trace 1, visit 4: step = 4\n"));
}

}  // namespace
}  // namespace lockstep::testing
