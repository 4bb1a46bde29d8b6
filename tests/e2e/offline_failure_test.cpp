// What an offline report says of each way to fail.
#include <filesystem>

#include "tests/e2e/offline_job.h"
#include "tests/support/dumped_job.h"

namespace lockstep::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a crash is reported at its line, with every rank's stack and locals",
          "[offline_failure]") {
  FOR_EACH_MPI(mpi);
  OfflineJob run(Words{"--evaluate=rank + 10;nosuch"} + job(mpi, 3, "misfortunes", {"segv"}));
  const Record report = run.finish();
  CHECK(report.show("format outcome size finished") == "1 crash 3 true");
  CHECK(run.status != 0);
  CHECK(report["status"] == std::to_string(run.status));
  const Record crash = report.list("events").at(0);
  const std::string line = line_of("misfortunes.c", "@segv");
  CHECK(crash.show("kind ranks signal at") == "signal 1 SIGSEGV " + line);
  CHECK(crash.list("frames").at(0)["at"] == line);
  CHECK_THAT(crash.list("frames").at(0)["source"], Contains("*nowhere = square"));
  CHECK(ranks_at(crash, line_of("misfortunes.c", "@call")) == "0-2");
  CHECK(values_of(crash, "square") == "0: 0; 1: 1; 2: 4");
  CHECK(values_of(crash, "nowhere") == "0-2: 0x0");
  CHECK(values_of(crash, "rank + 10", "values") == "0: 10; 1: 11; 2: 12");
  CHECK_THAT(values_of(crash, "nosuch", "values"), Contains("No symbol"));
  CHECK(fs::status(run.folder / "report.json").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_THAT(run.ddt.errors(), Contains("ddt: Rank 1 crashed with SIGSEGV"));
}

struct Ending {
  std::string source;
  std::string how;
  std::string outcome_and_kind;
  std::string summary;
  std::string message;
  std::string local;  // Its name, or empty where the rank dies unannounced.
};

TEST_CASE("each kind of failure is reported with its line and its message", "[offline_failure]") {
  FOR_EACH_MPI(mpi);
  const std::string bad_rank = mpi == Mpi::Mpich ? "Invalid rank" : "invalid rank";
  const auto ending = GENERATE_COPY(values<Ending>({
      {"faults.c", "mpi_abort", "failed abort", "called MPI_Abort with code 9", "", "witness"},
      {"faults.c", "bad_rank", "failed abort", "had a fatal MPI error", bad_rank, "witness"},
      {"misfortunes.c", "exit", "failed exit", "exited with code 3", "", "square"},
      {"misfortunes.c", "_exit", "failed exit", "exited with code 4", "", ""},
      {"misfortunes.c", "kill", "crash signal", "died of SIGKILL", "", ""},
      {"misfortunes.c", "assert", "crash signal", "failed an assertion", "square == 0", "square"},
      {"uncaught.cpp", "throw", "crash signal", "uncaught C++ exception", "negative density",
       "cells"},
      {"fortran_faults.f90", "bounds", "failed exit", "Fortran run-time error", "above upper bound",
       "beyond"},
      {"fortran_faults.f90", "stop", "failed exit", "error stop", "no convergence", "beyond"},
      {"fortran_faults.f90", "segv", "crash signal", "crashed with SIGSEGV", "", "beyond"},
  }));
  CAPTURE(ending.source, ending.how);
  // Open MPI's launcher would wait a second for the other rank to end.
  OfflineJob run(job(mpi, 2, fs::path(ending.source).stem(), {ending.how}),
                 {{"OMPI_MCA_odls_base_sigkill_timeout", "0"}});
  const Record report = run.finish();
  const Record event = report.list("events").at(0);
  CHECK(run.status != 0);
  CHECK(report["outcome"] + " " + event["kind"] == ending.outcome_and_kind);
  CHECK(event.show("ranks at") == "1 " + line_of(ending.source, "@" + ending.how));
  CHECK_THAT(report["summary"], Contains(ending.summary));
  CHECK_THAT(event["message"], Contains(ending.message));
  CHECK_THAT(event.fold("thread", "stacks"), Catch::StartsWith("0"));
  if (!ending.local.empty()) CHECK_THAT(values_of(event, ending.local), Contains("1: "));
  if (ending.how == "mpi_abort") CHECK(run.status == 9);
}

TEST_CASE("failures are caught as well in ranks that have breakpoints", "[offline_failure]") {
  const std::string how = GENERATE("exit", "segv");
  OfflineJob run(Words{"--trace-at=go_wrong,rank"} + job(Mpi::OpenMpi, 2, "misfortunes", {how}),
                 {{"OMPI_MCA_odls_base_sigkill_timeout", "0"}});
  const Record event = run.finish().list("events").at(1);
  CHECK(event.show("ranks at") == "1 " + line_of("misfortunes.c", "@" + how));
  CHECK(event.show("code signal") == (how == "exit" ? "3" : "SIGSEGV"));
  CHECK(values_of(event, "square") == "0: 0; 1: 1");
  CHECK(run.status == (how == "exit" ? 3 : 139));
}

TEST_CASE("an overflowed or smashed stack, or a crash everywhere, gives a bounded report",
          "[offline_failure]") {
  FOR_EACH_MPI(mpi);
  const std::string how = GENERATE("overflow", "smash", "all");
  CAPTURE(how);
  OfflineJob run(Words{"--offline-frames=all"} + job(mpi, 3, "misfortunes", {how}),
                 {{"OMPI_MCA_odls_base_sigkill_timeout", "0"}});
  const Record report = run.finish();
  const Record crash = report.list("events").at(0);
  CHECK(report["outcome"] == "crash");
  CHECK(report.json.size() < 100000);
  if (how == "all") {
    CHECK(crash["at"] == line_of("misfortunes.c", "@all"));
    CHECK(values_of(crash, "square") == "0: 0; 1: 1; 2: 4");
  } else {
    CHECK(crash.show("ranks function truncated") ==
          (how == "smash" ? "1 smash true" : "1 descend true"));
  }
  if (how == "overflow") CHECK_THAT(report.json, Contains("frames left out"));
}

TEST_CASE("core files give a report, without the one that is cut short", "[offline_failure]") {
  if (!kernel_writes_cores_here()) {
    WARN("Not checked: the kernel writes no cores here.");
    return;
  }
  const DumpedJob cores(Mpi::Mpich, 4);
  fs::resize_file(cores.core(3), 100);
  OfflineJob run({"--core=" + cores.path(), program("dumps_core", Mpi::Mpich)});
  const Record report = run.finish();
  CHECK(report["outcome"] == "crash");
  CHECK(run.status > 128);
  CHECK(report.fold("signal", "events") == "0: SIGABRT; 1-2: SIGSEGV");
  for (const auto& event : report.list("events"))
    CHECK_FALSE(event.list("locals").at(0).lists.empty());
  CHECK_THAT(report["notes"], Contains(cores.core(3)));
}

TEST_CASE("a report path that cannot be written is refused before the job starts",
          "[offline_failure]") {
  const TemporaryFolder folder;
  const std::string path = fs::path(folder.path()) / GENERATE("no/such.html", ".", "/proc/report");
  const auto run = run_to_end({ddt_path(), "--offline", "-o", path, "touch", folder / "started"});
  CHECK(run.status == 125);
  CHECK_THAT(run.errors, Contains("cannot write the report " + path));
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("a report that the disk has no room for goes to standard error", "[offline_failure]") {
  const auto run = run_to_end(Words{ddt_path(), "--offline", "-o", "/dev/full"} +
                              job(Mpi::Mpich, 2, "misfortunes", {"exit"}));
  CHECK(run.status != 0);
  CHECK_THAT(run.errors, Contains("No space left") && Contains("Locals of go_wrong"));
}

TEST_CASE("a job that cannot be started gives 125, and a misused option 2", "[offline_failure]") {
  OfflineJob missing({"mpiexec.mpich", "-n", "2", "./nosuch"});
  CHECK(missing.finish()["outcome"] == "failed");
  CHECK(missing.status == 125);
  for (const char* option : {"--hang-timeout=soon", "--hang-timeout=0", "--snapshot-interval=-1",
                             "--offline-frames=some", "--break-at=f,0:1:1", "--break-at=f,x",
                             "--trace-at=,x", "--trace-at=f,x if", "--cli", "--json"}) {
    CAPTURE(option);
    CHECK(run_to_end({ddt_path(), "--offline", option, "true"}).status == 2);
  }
  CHECK_THAT(run_to_end({ddt_path(), "-o", "x.html", "true"}).errors, Contains("needs --offline"));
}

TEST_CASE("the page opens in Chromium, and the program's text stays text", "[offline_failure]") {
  const TemporaryFolder folder;
  const Words in_folder{"env", "-C", folder.path(), ddt_path(), "--offline"};
  const Words crash = job(Mpi::Mpich, 3, "misfortunes", {"segv", "</code><b>\x1b[2J"});
  CHECK(run_to_end(in_folder + crash).status != 0);
  const fs::path page = fs::directory_iterator(folder.path())->path();
  CHECK_THAT(page.filename(), Catch::Matches("misfortunes_.*\\.html"));

  const Sandbox browser;
  ChildProcess chromium(
      {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
       "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom",
       "file://" + page.string()},
      browser.environment());
  REQUIRE(chromium.wait() == 0);
  const std::string& document = chromium.output();
  CHECK_THAT(document, Contains("<title>misfortunes: crash</title>") &&
                           Contains("<h1>Rank 1 crashed with SIGSEGV") &&
                           Contains("<details class=\"branch\" open") && Contains("<polyline") &&
                           Contains("*nowhere = square") && Contains("&lt;script&gt;") &&
                           Contains("{{headline}}") && Contains("&lt;/code&gt;&lt;b&gt;"));
  CHECK_THAT(document, !Contains("<script") && !Contains("src=") && !Contains("href="));

  const auto text = run_to_end(in_folder + Words{"-o", "/dev/stdout"} + crash);
  CHECK_THAT(text.output, Contains("Rank 1 crashed") && Contains("\\x1b[2J") && !Contains("\x1b"));
}

}  // namespace
}  // namespace lockstep::testing
