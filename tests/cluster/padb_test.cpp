#include "tests/cluster/cluster.h"

namespace lockstep::testing {
namespace {

TEST_CASE("padb finds a Slurm job, and looks at all its nodes or those that answer", "[padb]") {
  Cluster cluster;
  cluster.set("LOCKSTEP_SEARCH_TIMEOUT=3");
  cluster.start(with_srun().line("stuck"), 4, "stuck");
  const std::string id = cluster.slurm_job();
  const auto padb = [&](const Words& arguments) {
    return cluster.run(
        "head", Words{"sh", "-c", R"("$@" 2>&1; echo "status $?")", "sh", padb_path()} + arguments);
  };
  CHECK(padb({"--show-jobs"}) == id + "\nstatus 0");
  CHECK_THAT(padb({"--list-rmgrs"}), Contains("slurm: " + id));
  std::string tree;
  CHECK(eventually(
      [&] { return (tree = padb({"-Axt"})).find("[2-3] (2 processes)") != std::string::npos; }));
  CHECK_THAT(tree, Contains(line_of("stuck.c", "@barrier")) && Contains("status 0"));
  CHECK(padb({"--proc-summary", "--proc-format=rank,hostname", "-Oslurm-job-step=0", id}) ==
        "rank  hostname\n   0        n1\n   1        n1\n   2        n2\n   3        n3\nstatus 0");
  CHECK_THAT(padb({"--why", id}), Contains("Deadlock") && Contains("status 0"));
  CHECK(cluster.nodes_with("lockstep-daemon").empty());

  cluster.break_node("n3", {"ip", "link", "set", "eth0", "down"},
                     {"ip", "link", "set", "eth0", "up"});
  CHECK_THAT(padb({"-xt", id}), Contains("[2] (1 processes)") && Contains("padb: rank 3: ") &&
                                    Contains("n3") && Contains("status 1"));
  cluster.mend();
  // The other nodes remember for a moment that it was gone.
  CHECK(eventually(
      [&] { return cluster.run("head", {"sh", "-c", "ssh n3 echo up; true"}) == "up"; }));
}

}  // namespace
}  // namespace lockstep::testing
