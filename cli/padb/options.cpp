// getopt_long reads the command line because, like the original's parser, it bundles short flags
// and accepts any unambiguous start of a long one.
#include "cli/padb/options.h"

#include <fmt/format.h>
#include <getopt.h>
#include <pwd.h>
#include <algorithm>
#include <functional>

#include "common/base/text.h"

namespace lockstep::padb {
namespace {

constexpr const char* kSeeHelp = "See padb --help.";

constexpr std::string_view kUsage = R"(Look at a running parallel job. The job runs on afterwards.

Usage: padb MODE [options] (-a | -A | JOB...)

Modes, of which a run has one:
      --why                 Say why the job hangs
  -x, --stack-trace         Stacks, outermost frame first; best with -t
  -X, --stack-trace-full    Whole stacks, with arguments and local variables
      --list-threads        The numbers of each rank's threads
  -Q, --mpi-queue           Pending sends and receives, and unexpected messages
  -q, --message-queue       The same
  -j, --deadlock            Which ranks are in which collective call, and the verdict
      --mpi-watch           One character for what each rank is doing
      --proc-summary        A row for each process; see --proc-format
      --proc-info           All that /proc says of each process
      --kill                Send a signal to each rank; see --signal
      --full-report=JOB     The verdict, the queues, and stacks with variables
      --core-stack          Stacks from --core=FILE, which --exe=FILE left
      --show-jobs           The ids of the active jobs
      --list-rmgrs          Each resource manager, with its active jobs

Jobs and ranks:
  -a, --all                 Every active job
  -A, --any                 The only active job
  -u, --user=USER           Those of this user
  -r, --rank=RANKS          Only these ranks, as in 2 or [0,2-3]; may be repeated

Output:
  -t, --tree                Merge stacks into a tree
  -c, --compress            Print equal answers once, under their ranks
  -C, --compress-long       Print each answer under its rank
      --json                One line of JSON, as ddt --json writes it
  -i, --input-file=FILE     Take saved plain output in place of a job; - is standard input
      --watch               Look again every interval
      --no-strip-below-main Keep the frames outside main
      --no-strip-above-wait Keep the frames inside MPI calls
      --proc-format=LIST    Columns, as in rank,pid,vmrss=memory; 'fields' lists the keys
      --signal=NAME         The signal for --kill (TERM)

Settings:
  -O, --config-option=KEY=VALUE   Change a setting; -O help lists them
      --config-file=FILE    Read this file in place of /etc/padb.conf
      --norc                Do not read ~/.padbrc
  -v, --verbose             Name each job before its output
  -V, --version
  -h, --help

Examples:
  padb -a --why
  padb -axt
  padb -x -r 0 -O stack-shows-locals=yes 1234
)";

/// Collects what the command line says.
class Parser {
 public:
  Result<Options> parse(int argc, char** argv, std::vector<Error>& warnings);

 private:
  using Take = std::function<Result<>(const std::string& value)>;
  struct Flag {
    const char* name;
    char letter;
    int argument;
    Take take;
  };

  std::vector<Flag> flags();
  Result<> read_words(int argc, char** argv);
  Result<> choose(Mode mode, const std::string& name);
  Result<> add_ranks(const std::string& text);
  Result<> set_signal(const std::string& name);
  [[nodiscard]] Result<> check_mode() const;
  [[nodiscard]] Result<> check_jobs() const;
  Result<> find_user();

  Options options_;
  SettingSources sources_;
  std::string mode_name_;
  Mode information_ = Mode::None;  // Such as help, which goes before any other mode.
  bool signal_given_ = false;
};

std::vector<Parser::Flag> Parser::flags() {
  const auto mode = [this](const char* name, char letter, Mode chosen) {
    return Flag{name, letter, no_argument, [=, this](auto&) { return choose(chosen, name); }};
  };
  const auto set = [](const char* name, char letter, auto& variable, auto value) {
    return Flag{name, letter, no_argument, [&variable, value](auto&) {
                  variable = value;
                  return Result<>();
                }};
  };
  const auto one_of = [](const char* name, char letter, auto& variable, auto value,
                         const char* group) {
    return Flag{name, letter, no_argument, [&variable, value, group](auto&) -> Result<> {
                  if (variable != decltype(value){} && variable != value)
                    return fail(fmt::format("give only one of {}", group), kSeeHelp);
                  variable = value;
                  return {};
                }};
  };
  const auto text = [](const char* name, char letter, auto store) {
    return Flag{name, letter, required_argument, [store](const std::string& value) {
                  store(value);
                  return Result<>();
                }};
  };
  const auto add_setting = [this](const std::string& assignment) {
    if (assignment == "help" || assignment.starts_with("help=")) information_ = Mode::ListSettings;
    sources_.assignments.push_back(assignment);
  };
  constexpr const char* kForms = "--tree, --compress and --compress-long";
  Options& o = options_;
  return {
      mode("why", 0, Mode::Why),
      mode("stack-trace", 'x', Mode::Stacks),
      mode("stack-trace-full", 'X', Mode::FullStacks),
      mode("list-threads", 0, Mode::Threads),
      mode("mpi-queue", 'Q', Mode::Queues),
      mode("message-queue", 'q', Mode::Queues),
      mode("deadlock", 'j', Mode::Collectives),
      mode("mpi-watch", 0, Mode::MpiWatch),
      mode("proc-summary", 0, Mode::ProcessSummary),
      mode("proc-info", 0, Mode::ProcessInfo),
      mode("kill", 0, Mode::Kill),
      mode("core-stack", 0, Mode::CoreStack),
      mode("show-jobs", 0, Mode::ShowJobs),
      mode("list-rmgrs", 0, Mode::ListManagers),
      mode("create-secret-file", 0, Mode::CreateSecret),
      {"full-report", 0, required_argument,
       [this](const std::string& id) {
         options_.job_ids.push_back(id);
         return choose(Mode::FullReport, "full-report");
       }},
      one_of("all", 'a', o.jobs, Options::Jobs::All, "--all and --any"),
      one_of("any", 'A', o.jobs, Options::Jobs::Any, "--all and --any"),
      text("user", 'u', [&o](const std::string& name) { o.user = name; }),
      {"rank", 'r', required_argument, [this](const std::string& list) { return add_ranks(list); }},
      one_of("tree", 't', o.form, Form::Tree, kForms),
      one_of("compress", 'c', o.form, Form::Compress, kForms),
      one_of("compress-long", 'C', o.form, Form::CompressLong, kForms),
      set("json", 0, o.json, true),
      text("input-file", 'i', [&o](const std::string& path) { o.input_file = path; }),
      text("file", 0, [&o](const std::string& path) { o.input_file = path; }),
      set("watch", 0, o.watch, true),
      set("strip-below-main", 0, o.strip_below_main, true),
      set("no-strip-below-main", 0, o.strip_below_main, false),
      set("nostrip-below-main", 0, o.strip_below_main, false),
      set("strip-above-wait", 0, o.strip_above_wait, true),
      set("no-strip-above-wait", 0, o.strip_above_wait, false),
      set("nostrip-above-wait", 0, o.strip_above_wait, false),
      text("proc-format", 0, [=](const std::string& list) { add_setting("proc-format=" + list); }),
      {"signal", 0, required_argument,
       [this](const std::string& name) { return set_signal(name); }},
      text("core", 0, [&o](const std::string& path) { o.cores.push_back(path); }),
      text("exe", 0, [&o](const std::string& path) { o.executable = path; }),
      text("config-option", 'O', add_setting),
      text("config-file", 0, [this](const std::string& path) { sources_.config_file = path; }),
      set("norc", 0, sources_.read_home_file, false),
      set("verbose", 'v', o.verbose, true),
      set("version", 'V', information_, Mode::Version),
      set("help", 'h', information_, Mode::Help),
  };
}

Result<> Parser::read_words(int argc, char** argv) {
  constexpr int kFirstCode = 256;  // Of long options, past every letter.
  const auto known = flags();
  std::string letters = ":";
  std::vector<option> names;
  for (const auto& flag : known) {
    names.push_back(
        {flag.name, flag.argument, nullptr, kFirstCode + static_cast<int>(names.size())});
    if (flag.letter != 0) letters += flag.letter;
    if (flag.letter != 0 && flag.argument == required_argument) letters += ':';
  }
  names.push_back({});
  const auto flag_for = [&](int code) {
    return code >= kFirstCode ? known.begin() + (code - kFirstCode)
                              : std::ranges::find(known, code, &Flag::letter);
  };
  for (int code = 0;
       (code = getopt_long(argc, argv, letters.c_str(), names.data(), nullptr)) >= 0;) {
    if (code == '?' && optopt < kFirstCode) {
      return fail(optopt == 0 ? fmt::format("unknown or ambiguous option {}", argv[optind - 1])
                              : fmt::format("unknown option -{}", static_cast<char>(optopt)),
                  kSeeHelp);
    }
    const Flag& flag = *flag_for(code == '?' || code == ':' ? optopt : code);
    if (code == '?') return fail(fmt::format("--{} takes no value", flag.name), kSeeHelp);
    const std::string value = optarg != nullptr && code != ':' ? optarg : "";
    if (flag.argument == required_argument && value.empty())
      return fail(fmt::format("--{} needs a value", flag.name), kSeeHelp);
    if (auto taken = flag.take(value); !taken) return taken;
  }
  options_.job_ids.insert(options_.job_ids.end(), argv + optind, argv + argc);
  return {};
}

Result<> Parser::choose(Mode mode, const std::string& name) {
  if (options_.mode != Mode::None && options_.mode != mode) {
    return fail(
        fmt::format("--{} and --{} are two modes, and a run has only one", mode_name_, name),
        "Run padb once for each, or use --full-report=JOB.");
  }
  options_.mode = mode;
  mode_name_ = name;
  return {};
}

Result<> Parser::add_ranks(const std::string& text) {
  return RankSet::parse(text)
      .map([this](const RankSet& ranks) { options_.ranks |= ranks; })
      .map_error(
          [](const Error& error) { return Error{"--rank: " + error.message, error.remedy}; });
}

Result<> Parser::set_signal(const std::string& name) {
  const auto number = signal_number(name);
  if (!number) {
    return fail(fmt::format("there is no signal named '{}'", name),
                "Give a name such as TERM or USR1; kill -l lists them.");
  }
  options_.signal = *number;
  signal_given_ = true;
  return {};
}

Result<> Parser::check_mode() const {
  const Options& o = options_;
  const auto is = [&o](auto... modes) { return ((o.mode == modes) || ...); };
  const bool from_file = !o.input_file.empty();
  if (is(Mode::None) && !from_file) {
    return fail("no mode was given",
                "Try padb -axt for stacks, or padb -a --why. See padb --help.");
  }
  if (o.form == Form::Tree &&
      !is(Mode::None, Mode::Stacks, Mode::FullStacks, Mode::CoreStack, Mode::FullReport)) {
    return fail(fmt::format("--tree is for stacks, not for --{}", mode_name_), "Use --compress.");
  }
  if (from_file && !is(Mode::None, Mode::Stacks, Mode::FullStacks, Mode::Threads, Mode::Queues,
                       Mode::ProcessInfo)) {
    return fail(fmt::format("--{} cannot be answered from --input-file", mode_name_));
  }
  if (from_file && o.json) return fail("--json needs a job, and --input-file holds only text");
  if (o.watch &&
      (from_file || is(Mode::Kill, Mode::CoreStack, Mode::ShowJobs, Mode::ListManagers))) {
    return fail(
        fmt::format("--watch does not go with --{}", from_file ? "input-file" : mode_name_));
  }
  if (signal_given_ && !is(Mode::Kill)) return fail("--signal goes with --kill", kSeeHelp);
  if (is(Mode::CoreStack) ? o.cores.empty() || o.executable.empty()
                          : !o.cores.empty() || !o.executable.empty()) {
    return fail("--core-stack, --core and --exe go together",
                "Write padb --core-stack --core=FILE --exe=FILE.");
  }
  return {};
}

Result<> Parser::check_jobs() const {
  const Options& o = options_;
  const bool listed = o.jobs != Options::Jobs::Named;
  if (o.mode == Mode::ShowJobs || o.mode == Mode::ListManagers || o.mode == Mode::CreateSecret) {
    return o.job_ids.empty() ? Result<>() : fail(fmt::format("--{} takes no job", mode_name_));
  }
  if (o.mode == Mode::CoreStack || !o.input_file.empty()) {
    if (!listed && o.job_ids.empty()) return {};
    return fail(fmt::format("--{} takes no job", o.input_file.empty() ? mode_name_ : "input-file"));
  }
  if (listed && !o.job_ids.empty()) {
    return fail(
        fmt::format("--all and --any choose the jobs, so '{}' is one too many", o.job_ids.front()),
        "Give either, or the ids alone.");
  }
  if (!listed && o.job_ids.empty()) {
    return fail("no job was given", "Add --all, or an id from padb --show-jobs.");
  }
  return {};
}

Result<> Parser::find_user() {
  uid_t& id = options_.settings.managers.user;
  if (options_.user.empty()) return {};
  const passwd* entry = getpwnam(options_.user.c_str());
  const auto found = entry != nullptr ? entry->pw_uid : parse_integer<uid_t>(options_.user);
  if (!found) return fail(fmt::format("there is no user named '{}'", options_.user));
  id = *found;
  return {};
}

Result<Options> Parser::parse(int argc, char** argv, std::vector<Error>& warnings) {
  if (const auto read = read_words(argc, argv); !read) return fail(read.error());
  if (information_ != Mode::None) return Options{.mode = information_};
  return check_mode()
      .and_then([this] { return check_jobs(); })
      .and_then([&] { return read_settings(sources_, warnings); })
      .and_then([this](Settings settings) {
        options_.settings = std::move(settings);
        return find_user();
      })
      .map([this] { return options_; });
}

}  // namespace

Result<Options> parse_options(int argc, char** argv, std::vector<Error>& warnings) {
  return Parser().parse(argc, argv, warnings);
}

std::string_view usage_text() { return kUsage; }

}  // namespace lockstep::padb
