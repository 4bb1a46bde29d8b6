// Each of padb's modes on real jobs, and what happens when a look goes wrong.
#include <csignal>

#include "common/base/result.h"
#include "common/base/text.h"
#include "tests/padb/padb_run.h"

namespace lockstep::testing {
namespace {

using Catch::EndsWith;
using Catch::Matches;
using Catch::StartsWith;

std::string at(const std::string& function, const std::string& marker) {
  return frame_at(function, "stuck.c", marker);
}

std::string stuck_tree() {
  return fmt::format(
      "-----------------\n[0-1] (2 processes)\n-----------------\n"
      "{}\n  {}\n    MPI_Recv() at ?:?\n"
      "-----------------\n[2] (1 processes)\n-----------------\n"
      "{}\n  MPI_Barrier() at ?:?\n",
      at("main", "@exchange"), at("exchange", "@receive"), at("main", "@barrier"));
}

std::string start_stuck(PadbSite& site, Mpi mpi = Mpi::OpenMpi) {
  std::string id = site.start(job(mpi, 3, "stuck"), 3);
  REQUIRE(site.settled({"-xt", id}, stuck_tree()) == stuck_tree());
  return id;
}

TEST_CASE("stacks come in every form", "[modes]") {
  PadbSite site;
  const std::string id = start_stuck(site, GENERATE(Mpi::OpenMpi, Mpi::Mpich));
  const std::string waiting = at("main", "@barrier") + "\nMPI_Barrier() at ?:?\n";
  CHECK(site.output({"-x", "-r2", id}) ==
        "2:" + at("main", "@barrier") + "\n2:MPI_Barrier() at ?:?\n");
  CHECK(site.output({"-xC", "--rank=2", id}) ==
        "----------------\n2\n----------------\n" + waiting);
  CHECK_THAT(site.output({"-xc", "-r", "[0,2]", "-r", "1", id}),
             StartsWith("----------------\n[0-1]\n----------------\nmain() at") &&
                 EndsWith("----------------\n[2]\n----------------\n" + waiting));

  const auto json = Record::parse(site.output({"-x", "--json", id}));
  CHECK(json.show("command ok job") == "where true " + id);
  CHECK(json.stack(1) == "MPI_Recv < exchange < main");

  const std::string whole =
      site.output({"-x", "--no-strip-below-main", "--nostrip-above-wait", id});
  CHECK_THAT(whole, StartsWith("0:_start() at ?:?\n"));
  CHECK(site.output({"-xt", "-i", site.folder().write("saved", whole)}) == stuck_tree());
  CHECK(site.output({"-xr0", "-Ostack-strip-below=exchange", "-Ostack_strip_above=exchange", id}) ==
        "0:" + at("exchange", "@receive") + '\n');
}

TEST_CASE("stacks show arguments and variables", "[modes]") {
  PadbSite site;
  const std::string id = start_stuck(site);
  CHECK_THAT(site.output({"-xr1", "-Ostack-shows-params=yes", id}),
             EndsWith(at("exchange", "@receive") +
                      "\n1:  params:\n1:    int peer = 0\n1:MPI_Recv() at ?:?\n") &&
                 !Contains("locals"));
  CHECK_THAT(site.output({"-xt", "-Ostack-shows-locals=1", id}),
             Contains("    locals:\n      int message = 41 [0]\n      int message = 40 [1]\n") &&
                 Contains("int size = 3 [0-1]") && !Contains("params"));
  CHECK_THAT(site.output({"--full-report=" + id}),
             Contains("full job report for job " + id) && Contains("Deadlock") &&
                 Contains("[0] receive from 1, tag 7") && Contains("int peer = 1 [0]"));

  const auto without_gdb = site.run({"-X", "-Ogdb=/no/gdb", id});
  CHECK(without_gdb.status == 1);
  CHECK_THAT(without_gdb.output, Contains("0:" + at("exchange", "@receive")));
  CHECK_THAT(without_gdb.errors, Contains("variables are missing") && Contains("gdb"));
}

TEST_CASE("the program's own threads are shown, and MPI's on request", "[modes]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "stuck", {"thread"}), 2);
  const std::string dozing = at("doze", "@doze");
  CHECK_THAT(site.settled({"-xt", id}, dozing), StartsWith("Stack trace(s) for thread: 1\n") &&
                                                    Contains(dozing) && !Contains("thread: 2"));
  CHECK_THAT(site.output({"-x", "-Ostack-shows-mpi-threads=on", id}), Contains("1:ThreadId: 2\n"));
  CHECK_THAT(site.output({"--list-threads", "-c", id}),
             EndsWith("[0-1]\n----------------\n1,2,3,4\n"));
  CHECK_THAT(site.output({"-x", "-Othread-id=4", id}), Contains(dozing) && !Contains("main"));
  CHECK_THAT(site.run({"-x", "-Othread-id=9", id}).errors,
             Contains("ranks 0-1: there is no thread 9"));
}

TEST_CASE("the MPI modes say who waits in what", "[modes]") {
  PadbSite site;
  const std::string id = start_stuck(site);
  CHECK_THAT(site.output({"--why", id}),
             StartsWith("Deadlock") && Contains(line_of("stuck.c", "@receive")));
  CHECK(Record::parse(site.output({"--why", "--json", id})).show("command verdict culprits") ==
        "why deadlock 0-1");
  CHECK_THAT(site.output({"-j", id}),
             StartsWith("Information for MPI_COMM_WORLD (ranks 0-2)\nRank 2 is in MPI_Barrier.\n"
                        "Ranks [0-1] are not in a collective call on it.\n"));
  CHECK_THAT(site.output({"--mpi-watch", id}), EndsWith("\n0..\nrrb\n"));
  CHECK_THAT(site.output({"-Q", id}),
             StartsWith("0:MPI_COMM_WORLD (ranks 0-2): receive from 1, tag 7, 4 bytes\n") &&
                 Contains("2:no pending sends or pending receives\n"));
}

TEST_CASE("processes are summarised and described", "[modes]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "idle"), 2, "idling");
  CHECK_THAT(site.output({"--proc-summary", id}),
             Matches("rank +hostname +pid +vmsize +vmrss +state +load +%cpu +core +command\n"
                     "( +[01] .* kB .* kB +[RS] +[0-9.]+ +[0-9]+ +[0-9]+ +idle\n){2}"));
  CHECK(site.output({"--proc-summary", "--proc-format=rank=r,PPid=parent", "-Oproc-sort-key=r",
                     "-Oreverse-sort-order=yes", "-Oproc-show-header=no", id}) ==
        fmt::format("1  {0:>6}\n0  {0:>6}\n", id));
  CHECK_THAT(site.output({"--proc-info", "-r1", "-Oproc-shows-fds=1", id}),
             Contains("1:exe: " + program("idle")) && Contains("1:fd1: ") && Contains("1:pcpu: "));
  const auto wrong = site.run({"--proc-summary", "--proc-format=rank,colour", id});
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.errors, Contains("no field named 'colour'"));
}

TEST_CASE("a watch lasts until the job ends, which a signal can bring about", "[modes]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "idle"), 2, "idling");
  ChildProcess watch(
      site.command({"--proc-summary", "--proc-format=name", "--watch", "-Ointerval=0.1", id}),
      site.padb_environment());
  for (int round = 0; round < 2; ++round) REQUIRE(watch.read_through("\x1b[2Jname\nidle\nidle\n"));
  ChildProcess signal(site.command({"--kill", "--signal=usr1", id}), site.padb_environment());
  CHECK(signal.wait() == 0);
  CHECK(site.last_job().wait() == 0);
  watch.wait();
  CHECK_THAT(watch.errors(), Contains("job " + id + " has ended"));

  const std::string doomed = site.start(job(Mpi::Mpich, 2, "idle"), 2, "idling");
  CHECK(site.output({"--kill", doomed}).empty());
  CHECK(site.last_job().wait() != 0);
}

TEST_CASE("a core's stack is printed like a job's", "[modes]") {
  PadbSite site;
  site.start(job(Mpi::OpenMpi, 1, "idle"), 1, "idling");
  const std::string core = site.folder() / "core";
  ChildProcess gdb({"gdb", "-nx", "-batch", "-iex", "set auto-solib-add off", "-p",
                    std::to_string(site.processes("idle").at(0).pid), "-ex", "gcore " + core},
                   site.environment());
  REQUIRE(gdb.wait() == 0);
  CHECK_THAT(site.output({"--core-stack", "--core", core, "--exe", program("idle")}),
             StartsWith("0:main() at idle.c:"));
  const auto missing = site.run({"--core-stack", "--core=/no/core", "--exe", program("idle")});
  CHECK(missing.status == 1);
  CHECK_THAT(missing.errors, Contains("/no/core"));
}

TEST_CASE("a damaged stack is named, and the rest is shown", "[mishaps]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "stuck", {"smashed"}), 2);
  CHECK_THAT(site.settled({"-x", id}, "1:pause"),
             Contains("1:smash() at") && Contains("0:main() at"));
  const auto result = site.run({"-xt", id});
  CHECK(result.status == 1);
  CHECK_THAT(result.errors, StartsWith("padb: rank 1: the outer frames of thread 1 are missing"));
}

TEST_CASE("a job that ends during the look leaves what was gathered", "[mishaps]") {
  PadbSite site;
  const std::string id = start_stuck(site);
  std::string script = "#!/bin/sh\nkill -9";
  for (const auto& rank : site.processes("stuck")) script += fmt::format(" {}", rank.pid);
  const auto gdb = site.folder().write_executable("deadly-gdb", script + "\nexec gdb \"$@\"\n");
  const auto result = site.run({"-Xt", "-Ogdb=" + gdb, id});
  CHECK(result.status == 1);
  CHECK_THAT(result.output, Contains(at("exchange", "@receive")));
  CHECK_THAT(result.errors, Contains("ended before padb could look"));
}

TEST_CASE("the job runs on when padb is killed half-way", "[mishaps]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "pulse"), 2, "pulsing");
  for (const std::string mode : {"-x", "-X", "--why"}) {
    INFO(mode);
    ChildProcess padb(site.command({mode, "--watch", "-Ointerval=0", id}), site.padb_environment());
    REQUIRE((mode == "-X" ? eventually([&] { return !site.under_gdb().empty(); })
                          : padb.read_through("\n").has_value()));
    padb.send_signal(SIGKILL);
    padb.wait();
    CHECK(eventually([&] { return site.tools_are_gone(); }));
  }
  CHECK(site.output({"--kill", "--signal=SIGUSR1", "-r0", id}).empty());
  CHECK(site.last_job().wait() == 0);
}

}  // namespace
}  // namespace lockstep::testing
