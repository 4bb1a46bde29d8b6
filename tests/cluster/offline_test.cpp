#include "common/base/paths.h"
#include "tests/cluster/cluster.h"

namespace lockstep::testing {
namespace {

TEST_CASE("batch jobs that reach their time limit leave a report", "[offline]") {
  Cluster cluster;
  const std::map<std::string, std::string> launchers{
      {"srun", "srun --mpi=pmix"}, {"mpirun", "mpiexec.openmpi --bind-to none -n 6"}};
  const auto report_of = [&](const std::string& name) {
    return Record::parse(
        read_file(fmt::format("{}/{}.json", cluster.scratch(), name)).value_or("{}"));
  };
  // Slurm looks at time limits only twice a minute, so both jobs run at once.
  for (const auto& [name, launcher] : launchers) {
    cluster.run("head", {"rm", "-f", cluster.scratch() + "/log"});
    const std::string id =
        cluster.submit(fmt::format("{} --offline -o {}/{}.json {} {}", ddt_path(),
                                   cluster.scratch(), name, launcher, program("pulse")));
    cluster.run("head", {"scontrol", "update", "JobId=" + id, "EndTime=now+2seconds"});
  }
  REQUIRE(eventually([&] { return cluster.slurm_job().empty(); }, std::chrono::minutes(3)));
  CHECK_THAT(read_file(cluster.scratch() + "/log").value(), Contains("DUE TO TIME LIMIT"));
  for (const auto& [name, launcher] : launchers) {
    const Record report = report_of(name);
    INFO(report.json);
    CHECK(report.show("outcome size") == "interrupted 6");
    const Record snapshot = report.list("events").at(0);
    CHECK(snapshot.show("kind reason") == "snapshot termination");
    CHECK(snapshot.fold("thread error", "stacks") == "0-5: 1");
  }
  CHECK(eventually([&] { return cluster.nodes_with().empty(); }));
}

}  // namespace
}  // namespace lockstep::testing
