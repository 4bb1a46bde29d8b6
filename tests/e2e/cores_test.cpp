// ddt --core, on real cores of real jobs.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include "common/base/text.h"
#include "tests/e2e/debug_run.h"
#include "tests/support/dumped_job.h"

namespace lockstep::testing {
namespace {

namespace fs = std::filesystem;

#define NEEDS_KERNEL_CORES()                                          \
  if (!kernel_writes_cores_here()) {                                  \
    WARN("Skipped: core_pattern or ulimit -c keeps cores from here"); \
    return;                                                           \
  }

Words cores(const std::string& path, const std::string& executable = program("dumps_core")) {
  return {"--core=" + path, executable};
}

std::string at(const std::string& marker) { return line_of("dumps_core.c", marker); }

/// Every warning so far, with its ranks in front.
std::string warnings(const DebugRun& ddt) {
  std::string text;
  for (const auto& event : ddt.events("warning")) text += event.json + '\n';
  return text;
}

/// The live process of each rank of `name`, dumped by gdb into `folder`.
void gcore(const Sandbox& sandbox, const std::string& name, const TemporaryFolder& folder) {
  for (const Process& rank : sandbox.processes(name)) {
    const std::string pid = std::to_string(rank.pid);
    std::ofstream("/proc/" + pid + "/coredump_filter") << "0x11";
    ChildProcess gdb({"gdb", "-nx", "-batch", "-iex", "set auto-solib-add off", "-p", pid, "-ex",
                      "gcore " + folder / ("dump-" + pid)},
                     current_environment());
    REQUIRE(gdb.wait() == 0);
  }
}

}  // namespace

TEST_CASE("cores open as one job, with their own ranks, stacks and values", "[cores]") {
  NEEDS_KERNEL_CORES();
  FOR_EACH_MPI(mpi);
  const DumpedJob dumped(mpi, 4);
  DebugRun ddt(cores(dumped.path(), program("dumps_core", mpi)));
  CHECK(ddt.events("ready").at(0)["size"] == "4");
  CHECK(ddt.run("status").fold("reason signal at") ==
        fmt::format("0,3: signal SIGABRT {}; 1: signal SIGSEGV {}; 2: signal SIGSEGV {}",
                    at("@aborts"), at("@faults"), at("@worker_faults")));
  const Record stacks = ddt.run("where");
  CHECK_THAT(stacks.stack(1), Catch::EndsWith("crash < call_back < main"));
  CHECK_THAT(stacks.stack(3), Contains("abort < combine") &&
                                  Catch::EndsWith("MPI_Reduce_local < crash < call_back < main"));
  CHECK(stacks.group(0)["ranks"] == "0,3");
  CHECK(stacks.group(2)["thread"] == "2");
  CHECK(ddt.processes("gdb").empty());

  CHECK(ddt.print("tenfold") == "0: 0; 1: 10; 2: 20; 3: 30");
  CHECK(ddt.print("own") == "0: 0; 1: 1; 2: 99; 3: 3");
  CHECK(ddt.print("greeting[1]") == "0-3: 101 'e'");
  CHECK(ddt.processes("gdb").size() == 1);
  ddt.run("focus 1");
  CHECK_THAT(ddt.run("locals").json, Contains("nowhere") && Contains("0.5"));
  ddt.run("up");
  CHECK(ddt.print("doubled") == "1: 2");
  ddt.run("focus 0,3");
  while (ddt.run("up").group(0)["function"] != "crash") {
  }
  CHECK(ddt.print("share") == "0: 0; 3: 1.5");
  CHECK(warnings(ddt).empty());

  for (const char* command : {"continue", "next", "break main", "kill", "detach", "signal USR1"}) {
    INFO(command);
    const Record answer = ddt.ask(command);
    CHECK(answer["ok"] == "false");
    CHECK_THAT(answer.json, Contains("needs a live process"));
  }
  CHECK_THAT(ddt.ask("set var share = 7").json, Contains("cannot be changed"));
  CHECK_THAT(ddt.ask("print crash(1)").json, Contains("has no process"));
  CHECK_THAT(ddt.ask("attach 1").json, Contains("core files"));
  CHECK_THAT(ddt.ask("input hello").json, Contains("core files"));
  CHECK(ddt.print("share") == "0: 0; 3: 1.5");

  // A new gdb takes over from one that dies, in the same frames.
  kill(ddt.processes("gdb").at(0).pid, SIGKILL);
  CHECK(eventually([&] { return ddt.print("share") == "0: 0; 3: 1.5"; }));
}

TEST_CASE("gcore's cores of a hung job show where each rank waits", "[gcores]") {
  FOR_EACH_MPI(mpi);
  const TemporaryFolder folder;
  const std::string receive = line_of("deadlock.c", "MPI_Recv(");
  {
    DebugRun live(job(mpi, 2, "deadlock"));
    live.run("continue &");
    live.pause_in_mpi(receive);
    live.run("detach");
    gcore(live, "deadlock", folder);
  }
  folder.write("notes.txt", "not a core, and not named like one");
  DebugRun ddt(cores(folder.path(), program("deadlock", mpi)));
  CHECK(ddt.run("status").fold("state reason at") == "0-1: stopped pause " + receive);
  CHECK(ddt.print("partner") == "0: 1; 1: 0");
  if (mpi == Mpi::OpenMpi) {
    CHECK_THAT(run_script("queues", cores(folder.path(), program("deadlock"))).output,
               Contains("[0] receive from 1, tag 7") && Contains("[1] receive from 0, tag 7"));
  }
  CHECK_THAT(ddt.ask("why").json, Contains("needs a live process"));
  CHECK(warnings(ddt).empty());

  // gcore writes its notes last.
  const std::string cut = folder / "cut";
  for (const auto& file : fs::directory_iterator(folder.path())) {
    if (file.file_size() > 4096 && !fs::exists(cut)) fs::copy_file(file, cut);
  }
  fs::resize_file(cut, fs::file_size(cut) / 2);
  const Outcome outcome = run_script("where", cores(cut, program("deadlock", mpi)));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.errors, Contains("cut is truncated"));
}

TEST_CASE("bad cores get a message, and the rest are shown", "[cores]") {
  NEEDS_KERNEL_CORES();
  const DumpedJob dumped(Mpi::OpenMpi, 4);

  SECTION("files that are no cores") {
    DebugRun ddt(Words{"--core", dumped.core(1), dumped.write("empty", ""),
                       dumped.write("text", "hello"), dumped.write("packed", "\x28\xb5\x2f\xfd"),
                       dumped / "absent", dumped.core(1), program("dumps_core")});
    CHECK(ddt.print("tenfold") == "1: 10");
    CHECK_THAT(warnings(ddt), Contains("empty is empty") && Contains("text is not a core file") &&
                                  Contains("unzstd") && Contains("absent cannot be read") &&
                                  Contains("no core of ranks 0,2-3") && !Contains("several"));
    CHECK_THAT(ddt.ask("focus 2").json, Contains("no core of rank 2"));
  }
  SECTION("a truncated core") {
    fs::resize_file(dumped.core(1), fs::file_size(dumped.core(1)) / 2);
    DebugRun ddt(cores(dumped.path()));
    CHECK(ddt.print("tenfold") == "0: 0; 1: 10; 2: 20; 3: 30");
    CHECK_THAT(warnings(ddt),
               Contains(dumped.core(1) + ": truncated") && Contains("taken to be rank 1"));
    CHECK_THAT(ddt.run("where").stack(0), Catch::EndsWith("main"));
  }
  SECTION("cores of two runs") {
    const DumpedJob later(Mpi::OpenMpi, 2);
    DebugRun ddt(Words{"--core", dumped.path(), later.core(1), program("dumps_core")});
    CHECK(ddt.print("tenfold") == "0: 0; 1,4: 10; 2: 20; 3: 30");
    CHECK_THAT(warnings(ddt),
               Contains(dumped.core(1) + " (rank 1) as rank 4") && Contains("2 runs"));
  }
  SECTION("damage anywhere in the headers and notes") {
    constexpr std::size_t kDamagedBytes = 60'000;
    const std::string whole = read_file(dumped.core(1)).value().substr(0, 2 * kDamagedBytes);
    std::mt19937 random(1);  // NOLINT(cert-*): the same damage every time.
    const TemporaryFolder folder;
    for (std::size_t copy = 0; copy < 200; ++copy) {
      std::string bytes = whole;
      for (int hit = 0; hit < 60; ++hit)
        bytes[random() % (64 + (copy * kDamagedBytes / 200))] = static_cast<char>(random());
      folder.write(fmt::format("core.{}", copy), bytes);
    }
    DebugRun ddt(Words{"--core", folder.path(), dumped.core(3), program("dumps_core")});
    CHECK_THAT(ddt.run("where").stack(3), Catch::EndsWith("main"));
  }
  SECTION("nothing to open") {
    const TemporaryFolder empty;
    const std::string script = dumped.write_executable("script", "#!/bin/sh\n");
    for (const auto& [arguments, complaint] :
         {std::pair(cores(empty.path()), "there is no core file in"),
          {cores(program("dumps_core")), "not a core file"},
          {cores(dumped.path(), dumped / "absent"), "cannot find the program"},
          {cores(dumped.path(), script), "cannot be read as an executable"},
          {cores(dumped.core(0), dumped.core(1)), "is a core file, not the program"}}) {
      const Outcome outcome = run_script("where", arguments);
      CHECK(outcome.status == 1);
      CHECK_THAT(outcome.errors, Contains(complaint));
    }
  }
}

TEST_CASE("only the build that dumped a core is used to read it", "[cores]") {
  NEEDS_KERNEL_CORES();
  const TemporaryFolder home;
  const std::string ran = home / "ran here/";
  fs::create_directory(ran);
  for (const char* name : {"dumps_core", "libcalls_back.so"})
    fs::copy_file(program(name), ran + name);
  const DumpedJob dumped(Mpi::OpenMpi, 2, {ran + "dumps_core"});
  const auto replace = [&ran](const std::string& name, const std::string& with) {
    fs::copy_file(program(with), ran + name, fs::copy_options::overwrite_existing);
  };

  SECTION("it has moved, with its library") {
    fs::rename(ran, home / "it's \"moved\"");
    DebugRun ddt(cores(dumped.core(1), home / "it's \"moved\"/dumps_core"));
    ddt.run("up");
    CHECK(ddt.print("doubled") == "1: 2");
    CHECK_THAT(warnings(ddt), !Contains("build"));
  }
  SECTION("another is named") {
    DebugRun ddt(cores(dumped.path(), program("dumps_core_again")));
    CHECK(ddt.print("tenfold") == "0: 0; 1: 10");
    CHECK_THAT(warnings(ddt), Contains("is used in place of"));
  }
  SECTION("it was rebuilt, and one rank has a newer core") {
    replace("dumps_core", "dumps_core_again");
    const DumpedJob later(Mpi::OpenMpi, 1, {ran + "dumps_core"});
    DebugRun ddt(Words{"--core", later.path(), dumped.core(1), ran + "dumps_core"});
    const Record stacks = ddt.run("where");
    CHECK_THAT(stacks.stack(0), Catch::EndsWith("main"));
    CHECK_THAT(stacks.stack(1, "module"), Catch::EndsWith("dumps_core"));
    CHECK_THAT(stacks.stack(1, "at"), !Contains("dumps_core.c"));
    CHECK_THAT(ddt.print("tenfold"), Catch::StartsWith("0: 0; 1: there are no values"));
    CHECK_THAT(warnings(ddt), Contains("another build of"));
  }
  SECTION("its library was rebuilt") {
    replace("libcalls_back.so", "libtriple.so");
    DebugRun ddt(cores(dumped.core(1), ran + "dumps_core"));
    CHECK_THAT(ddt.run("where").stack(1, "module"), Catch::EndsWith("libcalls_back.so"));
    CHECK(ddt.print("share") == "1: 0.5");
    CHECK_THAT(warnings(ddt),
               Contains("libcalls_back.so, which is missing here or of another build"));
  }
}

TEST_CASE("cores with no rank numbers go by their names", "[cores]") {
  NEEDS_KERNEL_CORES();
  const DumpedJob dumped(Mpi::Mpich, 2);
  // MPICH has read its variables by the time that it dumps, so they can only be taken out
  // afterwards.
  const TemporaryFolder folder;
  for (const auto& [rank, name] : {std::pair(0, "core.10"), {1, "core.9"}}) {
    std::string bytes = read_file(dumped.core(rank)).value();
    for (auto found = bytes.find("PMI_RANK="); found != std::string::npos;
         found = bytes.find("PMI_RANK="))
      bytes[found] = 'X';
    folder.write(name, bytes);
  }
  DebugRun ddt(cores(folder.path(), program("dumps_core", Mpi::Mpich)));
  CHECK(ddt.print("tenfold") == "0: 10; 1: 0");
  CHECK_THAT(warnings(ddt), Contains("hold no rank numbers, and are shown as ranks 0-1"));
}

}  // namespace lockstep::testing
