// What schedulers, launchers and the probe print.
#include <catch2/catch.hpp>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "launchers/jobs/launcher_hosts.h"
#include "launchers/jobs/manager.h"
#include "launchers/jobs/palstat.h"
#include "launchers/jobs/qstat.h"
#include "mpir/host_names.h"
#include "mpir/pmix_table.h"
#include "mpir/probe_report.h"
#include "tests/jobs/site.h"

namespace lockstep::testing {
namespace {

std::string recorded(const std::string& name) {
  return read_file(stand_in("scheduler_output/" + name + ".out")).value();
}

TEST_CASE("qstat's JSON gives a job's owner, state, nodes and session", "[pbs]") {
  const auto jobs = parse_qstat_json(recorded("running_json")).value();
  REQUIRE(jobs.size() == 1);
  const PbsJob& job = jobs.front();
  CHECK(job.id == "1.head");
  CHECK(job.name == "a_rather_long_job_name");
  CHECK(job.owner == "hpc");
  CHECK(job.state == "R");
  CHECK(job.hosts == Hosts{"n1", "n2"});
  CHECK(job.session == 173);
  CHECK(job.ranks == 4);
  CHECK(parse_qstat_json(recorded("unknown_json")).value().empty());
  CHECK(parse_qstat_json(recorded("all_json")).value().size() > 3);
  CHECK_FALSE(parse_qstat_json(recorded("running_json").substr(0, 900)));
}

TEST_CASE("qstat's text says what its JSON says", "[pbs]") {
  const std::string name = GENERATE("running", "queued", "held", "array", "subjob");
  CAPTURE(name);
  CHECK(parse_qstat_text(recorded(name + "_f")) ==
        parse_qstat_json(recorded(name + "_json")).value());
}

TEST_CASE("an exec_host that wraps and repeats gives each node once", "[pbs]") {
  CHECK(parse_qstat_text(recorded("wrapped_f")).at(0).hosts == Hosts{"n3"});
  CHECK(parse_qstat_text("Job Id: 7.a\n    exec_host = n1/0*2+no\n\tde2/0+n1/1\n").at(0).hosts ==
        Hosts{"n1", "node2"});
}

TEST_CASE("ids go to the managers whose form they have", "[ids]") {
  const auto takers = [](std::string_view id) {
    std::string prefixes;
    for (const auto* manager : managers()) {
      if (manager->accepts(id)) prefixes += std::string(manager->prefix()) + ' ';
    }
    return prefixes;
  };
  CHECK(takers("1234") == "pid slurm pbs rms mpd ");
  CHECK(takers("1234.login") == "pbs ");
  CHECK(takers("3[1].head.site.org@head") == "pbs ");
  CHECK(takers("12.0") == "slurm ");
  CHECK(takers("12_3.1") == "slurm ");
  CHECK(takers("n1:42") == "pid ");
  CHECK(takers("0000abcd-1c2d-4e5f-8a9b-0123456789ab") == "pals ");
  for (const auto* bad : {"", "-x", "1;id", "1.$(id)", "1.a b", "3[1", "1.", "1,2", "-oX=y:1"}) {
    CAPTURE(bad);
    CHECK(takers(bad).empty());
  }
  CHECK(same_pbs_job("1.head", "1.head.site.org"));
  CHECK_FALSE(same_pbs_job("1.head", "11.head"));
  CHECK_FALSE(same_pbs_job("3[1].head", "3[11].head"));
}

TEST_CASE("host lists expand, and host names compare without their domains", "[hosts]") {
  CHECK(expand_host_list("n[1-2]") == Hosts{"n1", "n2"});
  CHECK(expand_host_list("a,n[08-10,3]-ib,r[1-2]c[1]") ==
        Hosts{"a", "n08-ib", "n09-ib", "n10-ib", "n3-ib", "r1c1", "r2c1"});
  CHECK(expand_host_list("n[1-").empty());
  CHECK(expand_host_list("n[1-4000000000]").empty());
  CHECK(same_host("N1.site.org", "n1"));
  CHECK_FALSE(same_host("n1", "n10"));
  CHECK_FALSE(same_host("10.0.0.1", "10.0.0.2"));
  CHECK_FALSE(same_host("n1.a.org", "n1.b.org"));
}

TEST_CASE("a launcher's hosts come from its own options, not from its program's", "[hosts]") {
  const TemporaryFolder folder;
  folder.write("nodes", "\xEF\xBB\xBFn1:2\r\n\r\n# spare\r\nn2 slots=4  \r\nn1");
  folder.write("input", "not-a-node\n");
  folder.write_executable("solver", "");
  const auto read = [&](const std::string& program, const Words& words) {
    return read_arguments({.executable = program, .arguments = Words{program} + words},
                          folder.path());
  };
  const auto line = read("orterun", {"--hostfile", "nodes", "./solver", "-f", "input", ":", "-H",
                                     "n3:2,n4", "solver"});
  CHECK(line.hosts == Hosts{"n1", "n2", "n3", "n4"});
  CHECK(line.program == "solver");
  CHECK(read("prterun", {"--mca", "plm_ssh_agent", "/bin/sh", "--host=n5", "solver"}).hosts ==
        Hosts{"n5"});
  CHECK(read("mpiexec.hydra", {"-hosts", "n1", "2", "n2", "solver", "x"}).hosts ==
        Hosts{"n1", "n2"});
}

TEST_CASE("palstat's applications and tables are read", "[pals]") {
  const std::string apid = "0000abcd-1c2d-4e5f-8a9b-0123456789ab";
  CHECK(parse_palstat(
            "APID: " + apid +
            "\n  JobID: 7.pbs\n  State: running\n  Tool ID: x\n  State: done\nAPID: -x\n") ==
        std::vector<PalsApplication>{{apid, "7.pbs", "running"}});
  CHECK(parse_pals_table("HOST EXECUTABLE PID\nx1  /my dir/a.out  40\nx2\ta.out\t41\n\n") ==
        ProcessTable{2, {{0, "x1", 40}, {1, "x2", 41}}});
  CHECK_FALSE(parse_pals_table("HOST EXECUTABLE PID\n"));
  CHECK_FALSE(parse_pals_table("HOST EXECUTABLE PID\nx1 a 40\nx1 a ?\nx2 a 41\n"));
}

TEST_CASE("probe reports survive banners, odd bytes and each other", "[probe]") {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const ProcessInfo process{7,
                            1,
                            3,
                            1000,
                            99,
                            true,
                            true,
                            "/my dir/a,b%",
                            {bytes, "", "\n@lockstep-probe-1 n1 end=0\n"},
                            {{"PMI_RANK", "=" + bytes}},
                            {80, 443}};
  const NodeProcesses first{"n1", {"n1.site", "10.0.0.1"}, {{7, process}}};
  const NodeProcesses second{"n2", {"n2"}, {{7, process}}};
  const std::string one = encode_report(first);
  const std::string two = encode_report(second);
  const auto left = split(one, '\n');
  const auto right = split(two, '\n');
  std::string mixed = "Welcome\n\xff\x1b[1mno newline";
  for (std::size_t line = 0; line < std::max(left.size(), right.size()); ++line) {
    if (line < left.size()) mixed += std::string(left[line]) + "\r\n";
    if (line < right.size()) mixed += "1: " + std::string(right[line]) + '\n';
  }
  CHECK(std::ranges::is_permutation(decode_reports(mixed), std::vector{first, second}));
  CHECK(decode_reports(one.substr(0, one.size() / 2)).empty());
  CHECK(decode_reports(one.substr(one.find('\n'))).empty());
}

TEST_CASE("a table from the PMIx helper counts only when it is whole", "[probe]") {
  const ProcessTable table{2, {{0, "n1", 40}, {1, "n2", 40}}};
  const std::string text = encode_table(table);
  CHECK(decode_table("warning\n" + text) == table);
  CHECK_FALSE(decode_table(text.substr(0, text.find('\n'))));
}

}  // namespace
}  // namespace lockstep::testing
