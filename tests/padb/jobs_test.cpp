// The command line, the settings, and finding jobs through each resource manager.
#include <unistd.h>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "tests/padb/padb_run.h"

namespace lockstep::testing {
namespace {

using Catch::EndsWith;

const Words& pids_only() {
  static const Words words{"--proc-summary", "--proc-format=pid", "-Oproc-show-header=no"};
  return words;
}

std::string start_sleeper(PadbSite& site, const Environment& extra = {},
                          const std::string& setup = {}) {
  return site.start({"/bin/sh", "-c", setup + "echo stuck; exec sleep 600"}, 1, "stuck", extra);
}

void write_script(const PadbSite& site, const std::string& name, const std::string& body) {
  site.folder().write_executable(name, "#!/bin/sh\n" + body + '\n');
}

std::string mpd_rank(int job, int rank, const std::string& host, const std::string& pid) {
  return fmt::format(
      "echo \"jobid    = {}@head_4\njobalias = \nusername = $(/usr/bin/id -un)\nhost     = {}\n"
      "pid      = {}\nsid      = 1\nrank     = {}\npgm      = ./a.out\n\"\n",
      job, host, pid, rank);
}

TEST_CASE("a wrong command line is explained", "[usage]") {
  const PadbSite site;
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "no mode was given"},
      {{"-x"}, "no job was given"},
      {{"-xQ", "1"}, "--stack-trace and --mpi-queue are two modes"},
      {{"-x", "-r", "[3-1", "1"}, "--rank"},
      {{"-x", "-r", "", "1"}, "--rank needs a value"},
      {{"-xr"}, "--rank needs a value"},
      {{"-xaA"}, "only one of --all and --any"},
      {{"-xa", "1"}, "'1' is one too many"},
      {{"-xtc", "1"}, "only one of --tree"},
      {{"--proc-info", "-t", "1"}, "--tree is for stacks"},
      {{"-xz"}, "unknown option -z"},
      {{"--proc", "1"}, "unknown or ambiguous option --proc"},
      {{"--why=yes", "1"}, "--why takes no value"},
      {{"--kill", "--signal=NAP", "1"}, "no signal named 'NAP'"},
      {{"--core-stack", "--core=c"}, "go together"},
      {{"-xa", "-u", "no such user"}, "no user named"},
      {{"-xa", "-Ocolour=red"}, "no setting named 'colour'"},
      {{"-xa", "-Ormgr=lsf"}, "Choose from alps, local"},
      {{"-xa", "-Ointerval=soon"}, "interval must be a time"},
      {{"-xa", "--config-file=/no/file"}, "cannot read the settings in /no/file"},
  };
  for (const auto& [arguments, message] : cases) {
    const auto result = site.run(arguments);
    CHECK_THAT(result.errors, Contains(message));
    CHECK(result.status == 2);
  }
  CHECK_THAT(site.output({"-h"}), Contains("--stack-trace"));
  CHECK_THAT(site.output({"-Ohelp"}), Contains("stack-strip-above"));
}

TEST_CASE("settings take their order, and are read as people type them", "[usage]") {
  PadbSite site;
  const Words summary{"--proc-summary", "-Ormgr=local", start_sleeper(site)};
  const auto heading = [&](const Words& more, const Environment& extra = {}) {
    return std::string(split(site.output(summary + more, extra), '\n').front());
  };
  const Words system{"--config-file", site.folder().write("conf", "proc-format=rank=system\n")};
  const Environment home{{"HOME", site.folder().path()}};
  Environment both = home;
  both["PADB_PROC_FORMAT"] = "rank=variable";
  site.folder().write(
      ".padbrc",
      "\xef\xbb\xbf# mine\r\n\r\n  edb = /old/edb \r\n\tProc_Format\t= 'rank=home'  # why");
  CHECK(heading(system) == "system");
  CHECK(heading(system, home) == "home");
  CHECK(heading(system + Words{"--norc"}, home) == "system");
  CHECK(heading(system, both) == "variable");
  CHECK(heading(system + Words{"-O", "proc_format=rank=option"}, both) == "option");

  site.folder().write(".padbrc",
                      "proc-format=rank\nrubbish\ncolour = red\nproc-show-header = maybe\n");
  CHECK_THAT(site.run(summary, home).errors,
             Contains(".padbrc:4: proc-show-header must be yes or no"));
  const auto warned = site.run(summary + Words{"-Oproc-show-header=0"}, home);
  CHECK(warned.status == 0);
  CHECK_THAT(warned.errors,
             Contains(".padbrc:2: 'rubbish'") && Contains(".padbrc:3: there is no setting"));
}

TEST_CASE("saved output is laid out again", "[usage]") {
  const PadbSite site;
  const auto file = site.folder().write("saved",
                                        "\xef\xbb\xbf"
                                        "1:a \r\n0:a\r\n\r\nnoise\r\n2:\x1b[0mb");
  const auto result = site.run({"-c", "-i", file});
  CHECK(result.output ==
        "----------------\n[0-1]\n----------------\na\n"
        "----------------\n[2]\n----------------\n\\x1b[0mb\n");
  CHECK_THAT(result.errors, Contains("saved:4: this line does not begin with RANK:"));
  CHECK(result.status == 1);
}

TEST_CASE("launchers and processes on this machine are jobs", "[managers]") {
  PadbSite site;
  const std::string id = site.start(job(Mpi::OpenMpi, 1, "idle"), 1, "idling");
  const std::string file = site.folder().write("device", "");
  const std::string holder = start_sleeper(site, {}, "exec 3<" + file + "; ");
  for (const char* command : {"orted", "aprun"}) write_script(site, command, "");
  const auto lists = [&](const Words& options, const std::string& wanted) {
    const std::string ids = site.output(Words{"--show-jobs"} + options);
    return std::ranges::count(split(trim(ids), ' '), wanted) == 1;
  };
  CHECK(lists({}, id));
  CHECK(lists({"-Ormgr=orte"}, id));
  CHECK(lists({"-Ormgr=local"}, holder));
  CHECK(!lists({"-Ormgr=alps"}, id));
  CHECK(!lists({"--user=nobody"}, id));
  CHECK(site.output(pids_only() + Words{"-A", "-Ormgr=local-fd", "-Olocal-fd-name=" + file}) ==
        holder + '\n');
  CHECK_THAT(site.output({"--list-rmgrs", "-Olocal-fd-name=/no/file"}),
             Contains("\nlocal-fd: No active jobs.\nlocal-qsnet: Not detected on system.\n") &&
                 EndsWith("\nslurm: Not detected on system.\n"));

  const auto none = site.run({"-xa", "-Ormgr=local-fd", "-Olocal-fd-name=/no/file"});
  CHECK(none.status == 1);
  CHECK_THAT(none.errors, Contains("no active jobs"));
  const auto partly = site.run({"-x", "4194305", id});
  CHECK(partly.status == 1);
  CHECK_THAT(partly.errors, Contains("job 4194305 is not active"));
  CHECK_THAT(partly.output, Contains("0:main() at idle.c"));
  const auto beyond = site.run({"-x", "-r5", id});
  CHECK(beyond.status == 1);
  CHECK_THAT(beyond.errors, Contains("rank 5") && !Contains("not active"));
}

TEST_CASE("mpd's jobs are taken all, or the only one", "[managers]") {
  PadbSite site;
  site.install("ssh");
  const std::string first = start_sleeper(site);
  const std::string second = start_sleeper(site);
  write_script(site, "mpdlistjobs",
               mpd_rank(12, 0, "localhost", second) + mpd_rank(3, 0, "localhost", first));
  const Words mpd = pids_only() + Words{"-Ormgr=mpd"};
  CHECK(site.output({"--show-jobs", "-Ormgr=mpd"}) == "3 12\n");
  CHECK(site.output(mpd + Words{"-a"}) ==
        fmt::format("\nCollecting information for job '3'\n\n{}\n"
                    "\nCollecting information for job '12'\n\n{}\n",
                    first, second));
  const auto several = site.run(mpd + Words{"-A"});
  CHECK(several.status == 1);
  CHECK_THAT(several.errors, Contains("--any takes one job, but there are 2: 3 12"));

  write_script(site, "mpdlistjobs",
               mpd_rank(3, 0, "localhost", first) + mpd_rank(3, 1, "down1", second));
  const auto partly = site.run(mpd + Words{"-A"});
  CHECK(partly.status == 1);
  CHECK(partly.output == first + '\n');
  CHECK_THAT(partly.errors, Contains("rank 1: cannot start a daemon on down1"));
}

TEST_CASE("an RMS job with a silent node shows its other ranks", "[managers]") {
  PadbSite site;
  site.install("ssh");
  const std::string id = std::to_string(getpid());
  const std::string rank =
      start_sleeper(site, {{"RMS_JOBID", id}, {"RMS_PROCID", "0"}, {"RMS_NPROCS", "2"}});
  write_script(site, "rmsquery",
               fmt::format("case $1 in *jobs.name*) echo {0};; *\\'{0}\\'*) echo 77;; esac", id));
  write_script(site, "prun", "[ \"$4\" = 77 ] && echo localhost && echo silent1");
  const auto result =
      site.run(pids_only() + Words{"-A", "-Ormgr=rms"}, {{"LOCKSTEP_SEARCH_TIMEOUT", "1"}});
  CHECK(result.status == 1);
  CHECK(result.output == rank + '\n');
  CHECK_THAT(result.errors, Contains("rank 1: ") && Contains("silent1"));
  CHECK_THAT(site.run({"-x", "-Ormgr=rms", "1"}).errors, Contains("job 1 is not active"));
}

TEST_CASE("a PBS job stands for the launcher inside it", "[managers]") {
  PadbSite site;
  site.install("pbs");
  const std::string id =
      site.start(job(Mpi::OpenMpi, 1, "idle"), 1, "idling", {{"PBS_JOBID", "1.head"}});
  const std::string listed = site.output({"--show-jobs"});
  const auto ids = split(trim(listed), ' ');
  CHECK(ids.front() == "1");
  CHECK(std::ranges::count(ids, id) == 0);
  CHECK_THAT(site.output({"-xA", "-Ormgr=pbs"}), Contains("0:main() at idle.c"));
  CHECK_THAT(site.run({"-x", "-Ormgr=pbs", "2"}).errors,
             Contains("job 2 is not active") && Contains("queued"));

  write_script(site, "qselect", "echo \"qselect $*\" >> \"$STAND_IN_STATE/asked\"; echo 1.head");
  write_script(site, "qstat", "echo \"qstat $*\" >> \"$STAND_IN_STATE/asked\"; exit 153");
  site.run({"-x", "-Opbs-server=other", "1"});
  CHECK_THAT(read_file(site.folder() / "asked").value(),
             Contains("json 1@other") && Contains("-q @other") && Contains("1.head@other"));
}

TEST_CASE("PALS applications are listed through their batch jobs", "[managers]") {
  PadbSite site;
  site.install("pbs");
  const std::string apid = "0a1b2c3d-0000-4000-8000-123456789abc";
  const std::string rank = start_sleeper(site);
  write_script(
      site, "palstat",
      fmt::format("if [ \"$3\" = -p ]; then echo 'HOST EXECUTABLE PID\nlocalhost sleep {}'\n"
                  "else echo 'APID: {}\n JobID: 1.head\n State: running'; fi",
                  rank, apid));
  CHECK_THAT(site.output({"--show-jobs", "-Ormgr=pals"}), EndsWith(':' + apid + '\n'));
  CHECK(site.output(pids_only() + Words{"-A", "-Ormgr=pals"}) == rank + '\n');
}

TEST_CASE("Slurm's steps are named only where a job has several", "[managers]") {
  PadbSite site;
  site.install("slurm");
  site.folder().write("jobs", "@|7|n1|one\n@|10|n1|two\n");
  site.folder().write("steps", "@|7.0|n1|2|a.out\n@|10.0|n1|2|a.out\n@|10.3|n1|2|b.out\n");
  CHECK(site.output({"--show-jobs", "-Ormgr=slurm"}) == "7 10.0 10.3\n");
  CHECK(site.output({"--show-jobs", "-Ormgr=slurm", "-Oslurm-job-step=3"}) == "10\n");
}

}  // namespace
}  // namespace lockstep::testing
