#include <algorithm>

#include "backend/queues/queue_library.h"
#include "client/queues/queue_forms.h"
#include "tests/padb/padb_run.h"
#include "tests/support/ddt_driver.h"

namespace lockstep::testing {
namespace {

TEST_CASE("a ring of any size folds into a few rows", "[queues]") {
  constexpr Rank kSize = 4096;
  const Communicator world{0, RankSet::all(kSize), "MPI_COMM_WORLD"};
  Merged<Answer> answers;
  for (Rank rank = 0; rank + 1 < kSize; ++rank) {
    const Operation receive{.communicator = world, .peer = (rank + 1) % (kSize - 1), .tag = 7};
    const Operation send{Operation::Kind::Send, world, 9, 1, 8};
    answers.add(RankSet::of(rank),
                MessageQueues{{{send, send}}, {{receive}}, std::vector<Operation>()});
  }
  answers.add(RankSet::of(kSize - 1), MessageQueues{.limitation = "Use --track-mpi."});
  CHECK(queues_text(fold_queues(answers), {}) ==
        "MPI_COMM_WORLD (ranks 0-4095)\n"
        "  [0-4094] send to 9, tag 1, 8 bytes (2 of them)\n"
        "  [0-4093] receive from rank+1, tag 7\n"
        "  [4094] receive from 0, tag 7\n"
        "[0-4094] no unexpected messages\n"
        "[4095] cannot tell whether there are pending sends, pending receives or unexpected "
        "messages: Use --track-mpi.\n");
}

TEST_CASE("queues lists what is pending on each communicator", "[queues]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "stuck", {"ring"}), 2);
  DdtDriver ddt(site, {"--attach-mpi=pid:" + id});
  const Record group = ddt.run("queues").group(0);
  CHECK(group.list("sends").at(0).show("peer tag bytes communicator") == "1 5 4 MPI_COMM_WORLD");
  Words receives;
  for (const auto& one : group.list("receives"))
    receives.push_back(one.show("peer any_source tag communicator"));
  CHECK_THAT(receives, Catch::UnorderedEquals(Words{"true 4 MPI_COMM_WORLD", "1 3 halo"}));
  CHECK(!group.lists.contains("unexpected"));
  ddt.send("quit");
  CHECK(ddt.wait_for_exit() == 0);
}

TEST_CASE("an MPI that shows no queues is not said to have empty ones", "[queues]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::Mpich, 2, "stuck"), 2);
  CHECK_THAT(site.output({"-qc", id}),
             Contains("cannot tell") && Contains("--track-mpi") && !Contains("no pending"));
}

TEST_CASE("Open MPI's message-queue library runs in our host", "[queues]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 2, "stuck"), 2);
  REQUIRE_THAT(site.settled({"-Qr0", id}, "receive from 1"), Contains("receive from 1"));
  const auto ranks = site.processes("stuck");
  const auto first = std::ranges::find(
      ranks, "0", [](auto& one) { return one.environment.at("OMPI_COMM_WORLD_RANK"); });
  setenv("XDG_CACHE_HOME", (site.environment().at("HOME") + "/.cache").c_str(), 1);
  static ModuleCache modules;
  Debuggee debuggee(first->pid, modules);
  const auto queues =
      mqs::ask_queue_library(debuggee, mpi::Library::find(debuggee).value(), {0, 2}).value();
  unsetenv("XDG_CACHE_HOME");
  if (!queues) FAIL(queues.error().message);
  CHECK(queue_lines(*queues) == Words{"MPI_COMM_WORLD (ranks 0-1): receive from 1, tag 7, 4 bytes",
                                      "no pending sends",
                                      "cannot tell whether there are unexpected messages"});
}

TEST_CASE("a message-queue library answers, or fails without harm", "[queues]") {
  PadbSite site;
  const auto ask = [&](const Words& arguments) {
    return site.output({"-Q", site.start(job(Mpi::Mpich, 1, "names_queue_library", arguments), 1)});
  };
  CHECK(ask({QUEUE_LIBRARY}) ==
        "0:alone (rank 0): unexpected message from 0, tag 9, 16 bytes\n"
        "0:no pending sends or pending receives\n");
  CHECK_THAT(ask({QUEUE_LIBRARY, "crash"}), Contains("cannot tell") && Contains("died of SIGSEGV"));
  CHECK_THAT(ask({QUEUE_LIBRARY, "hang"}), Contains("cannot tell") && Contains("no answer in 3 s"));
  CHECK_THAT(ask({"/no/library.so"}), Contains("cannot tell") && Contains("cannot be loaded"));
}

}  // namespace
}  // namespace lockstep::testing
