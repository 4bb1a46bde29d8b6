#include "client/options.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "client/breakpoint_syntax.h"
#include "client/options_attach.h"
#include "client/options_offline.h"
#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

constexpr std::string_view kSeeHelp = "See ddt --help.";

constexpr std::string_view kSynopsis = R"(Debug a parallel job, or a single program.

Usage:
  ddt [options] LAUNCHER [launcher options] PROGRAM [args]
  ddt [options] --np=N PROGRAM [args]
  ddt [options] PROGRAM [args]
  ddt [options] --attach-mpi=JOB [--subset=RANKS]
  ddt [options] --attach=[HOST:]PID,...  |  --attach-file=FILE
  ddt [options] --core=FILE_OR_FOLDER ... PROGRAM

ddt opens its window where there is a display, and otherwise its prompt.
)";

constexpr std::string_view kExamples = R"(
Examples:
  ddt mpiexec -n 128 ./hello
  ddt --np=256 examples/wave_c 20
  ddt --attach-mpi=1234.login --subset=23,100-112
  ddt --cli --stop-at=main ./a.out input.dat
  ddt --script=commands.txt --json mpiexec -n 2 ./ocean : -n 6 ./air
  ddt --offline -o report.html --hang-timeout=10m srun ./ocean
  ddt --offline --trace-at='wave.c:40,1:100:-,step,u[1] if step > 5' mpiexec -n 4 ./wave
  ddt --core=cores/ ./ocean

Type help at the prompt for the commands.
)";

constexpr std::array kCountOptions{"--np", "--nodes", "--procs-per-node", "--openmp-threads"};
constexpr std::array kLauncherOptions{"--np",  "--nodes",   "--procs-per-node",
                                      "--mpi", "--mpiargs", "--mpiexec"};

/// The option table, and where CLI11 puts what it reads.
struct Parser {
  Options options;
  bool cli = false;
  bool help = false;
  bool version = false;
  std::string stop_at = "init";
  std::vector<std::string> source_dirs;
  std::string job;
  std::vector<std::string> processes;
  std::string process_file;
  std::string subset;
  bool list_mpis = false;
  CompatibilitySpec wanted;
  std::array<std::string, kCountOptions.size()> counts;
  std::vector<std::string> variables;
  bool offline = false;
  OfflineOptions report;
  std::vector<std::string> cores;
  std::vector<std::string> break_at;
  std::vector<std::string> trace_at;
  CLI::App app;

  Parser() {
    LaunchSpec& launch = options.launch;
    app.set_help_flag();
    app.add_flag("--cli", cli, "Use the prompt");
    add("--script", "FILE", options.script, "Run the file's commands, then exit");
    app.add_flag("--offline", offline, "Run unattended, and write a report");
    app.add_flag("--json", options.json, "With --cli or --script: write JSON Lines");
    add("--np,--processes", "N", counts[0], "Run N processes (also -n and --processes)");
    add("--nodes", "N", counts[1], "Spread them over N nodes");
    add("--procs-per-node", "N", counts[2], "Put N on each node");
    add("--openmp-threads", "N", counts[3], "Give each N OpenMP threads");
    add("--env", "NAME=VALUE", variables, "Set a variable for every rank")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->allow_extra_args(false);
    add("--mpi", "NAME", wanted.mpi, "Use this MPI, and not the one that the program needs");
    add("--mpiargs", "TEXT", wanted.mpi_arguments, "More options for the launcher");
    add("--mpiexec", "PATH", wanted.mpiexec, "Use this launcher");
    app.add_flag("--nompi", wanted.no_mpi, "Run one process, with no launcher");
    app.add_flag("--list-mpis", list_mpis, "List the names for --mpi");
    add("--attach-mpi", "JOB", job, "Attach: a launcher's pid, a PBS id or a Slurm JOB[.STEP]");
    add("--attach", "LIST", processes, "Attach to processes, as in 4711,node2:815")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    add("--attach-file", "FILE", process_file, "Attach to the processes that the file lists");
    add_list("--core", "FILE_OR_FOLDER", cores, "Open core files as one job");
    add("--subset", "RANKS", subset, "Debug only these ranks, as in 23,100-112");
    add("--stop-at", "init|main", stop_at, "First stop: after MPI_Init (default), or at main");
    add_list("--break-at", "WHERE", break_at, "Set a breakpoint: LOCATION[,N:M:P] [if COND]");
    add_list("--trace-at", "WHERE", trace_at, "Record values: LOCATION[,N:M:P],EXPR,... [if COND]");
    app.add_flag("--track-mpi", launch.track_mpi, "Record MPI calls, for exact hang diagnosis");
    add("--output", "FILE", report.output, "Offline: the report, .html, .json or text (also -o)");
    add("--hang-timeout", "DURATION", report.hang_timeout, "Offline: end a job hung this long");
    add("--snapshot-interval", "MINUTES", report.snapshot_interval,
        "Offline: record all stacks this often");
    add("--offline-frames", "none|N|all", report.frames, "Offline: frames with locals (default 3)");
    add_list("--evaluate", "EXPR;...", report.evaluate, "Offline: record these at every event");
    add("--source-dirs", "DIRS", source_dirs, "More folders with source files, as in src:lib")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    add("--cwd", "DIR", launch.cwd, "Run the job in this folder");
    add("--stdin", "FILE", launch.input_file, "Give this file to the job as standard input");
    add("--program", "PATH", launch.program, "The executable to debug, behind wrappers");
    add("--gdb", "PATH", launch.gdb, "The gdb to use");
    add("--log", "FILE", launch.log_file, "Write a diagnostic log");
    app.add_flag("--version", version, "Show the version");
    app.add_flag("--help", help, "Show this help");
  }

  template <typename Value>
  CLI::Option* add(const char* name, const char* placeholder, Value& value, const char* summary) {
    return app.add_option(name, value, summary)
        ->type_name(placeholder)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  void add_list(const char* name, const char* placeholder, std::vector<std::string>& values,
                const char* summary) {
    add(name, placeholder, values, summary)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->allow_extra_args(false);
  }

  /// The first of these options that was given, or null.
  [[nodiscard]] const char* any_of(const std::vector<const char*>& names) const {
    const auto given =
        std::ranges::find_if(names, [this](auto name) { return app.count(name) > 0; });
    return given != names.end() ? *given : nullptr;
  }

  [[nodiscard]] const char* any_launch_option() const {
    std::vector<const char*> names{"--stop-at",        "--cwd",   "--stdin",    "--env",
                                   "--openmp-threads", "--nompi", "--track-mpi"};
    names.insert(names.end(), kLauncherOptions.begin(), kLauncherOptions.end());
    return any_of(names);
  }
};

/// Moves ddt's own options out of `arguments`, each as one word in the form `--name[=value]`. CLI11
/// has no single-dash long options, and must not see the user's line at all.
Result<std::vector<std::string>> take_own_options(const CLI::App& app,
                                                  std::vector<std::string>& arguments) {
  std::vector<std::string> own;
  auto word = arguments.begin();
  while (word != arguments.end() && word->size() > 1 && word->front() == '-') {
    const std::string typed = *word++;
    if (typed == "--") break;
    std::string plain = typed.starts_with("--") ? typed : fmt::format("-{}", typed);
    if (typed == "-h") plain = "--help";
    if (plain == "--o" || plain.starts_with("--o=")) plain = "--output" + plain.substr(3);
    if (plain == "--n" || plain.starts_with("--n=")) plain = "--np" + plain.substr(3);
    if (typed.starts_with("-n") && parse_integer<int>(typed.substr(2)))
      plain = "--np=" + typed.substr(2);
    const std::string name = plain.substr(0, plain.find('='));
    const auto* option = app.get_option_no_throw(name);
    if (option == nullptr) {
      return fail(fmt::format("unknown option {}", typed.substr(0, typed.find('='))),
                  "The launcher's options go after its name, as in: ddt mpiexec -n 4 ./a.out. " +
                      std::string(kSeeHelp));
    }
    const bool takes_value = option->get_expected_min() > 0;
    if (!takes_value && plain != name) {
      return fail(fmt::format("{} takes no value", name), std::string(kSeeHelp));
    }
    if (takes_value && plain == name && word != arguments.end() &&
        (!word->starts_with("--") || name == "--mpiargs")) {
      plain.append("=").append(*word++);
    }
    if (plain == "--mpiargs=") continue;  // As from an empty variable in a job script.
    if (takes_value && plain.size() <= name.size() + 1) {
      return fail(fmt::format("{} needs a value", name),
                  fmt::format("Write {}={}.", name, option->get_type_name()));
    }
    own.push_back(std::move(plain));
  }
  arguments.erase(arguments.begin(), word);
  return own;
}

Result<Options::Mode> choose_mode(const Parser& parser) {
  using Mode = Options::Mode;
  if (parser.help) return Mode::Help;
  if (parser.version) return Mode::Version;
  if (parser.list_mpis) return Mode::ListMpis;
  const bool script = !parser.options.script.empty();
  if (parser.cli && script) {
    return fail("--cli and --script exclude each other",
                "To run a file and stay at the prompt, use --cli and type: source FILE");
  }
  if (parser.offline && (parser.cli || script)) {
    return fail(fmt::format("--offline and {} exclude each other", script ? "--script" : "--cli"),
                "Leave one out.");
  }
  if (parser.options.json && !parser.cli && !script) {
    return fail(
        "--json needs --cli or --script",
        parser.offline ? "For a report in JSON, write -o report.json." : "Add one of them.");
  }
  if (parser.offline) return Mode::Offline;
  if (script) return Mode::Script;
  return parser.cli ? Mode::Prompt : Mode::Window;
}

Result<AttachTarget> read_target(const Parser& parser) {
  if (parser.app.count("--attach-mpi") > 0) {
    if (trim(parser.job).empty()) return fail("--attach-mpi needs a value", std::string(kSeeHelp));
    return AttachTarget{.job = std::string(trim(parser.job))};
  }
  return (parser.process_file.empty()
              ? parse_process_list(fmt::format("{}", fmt::join(parser.processes, ",")))
              : read_process_list(parser.process_file))
      .map(
          [](std::vector<HostPid> listed) { return AttachTarget{.processes = std::move(listed)}; });
}

Result<> read_cores(Parser& parser) {
  if (const char* name = parser.any_of(
          {"--break-at", "--trace-at", "--hang-timeout", "--snapshot-interval", "--subset"})) {
    return fail(fmt::format("{} is for a live job, and cannot go with --core", name),
                "Leave it out.");
  }
  LaunchSpec& launch = parser.options.launch;
  CoreSpec cores{parser.cores, launch.program, launch.gdb, launch.log_file};
  auto words = std::exchange(launch.line, {});
  if (cores.program.empty()) {
    if (words.empty()) {
      return fail("--core needs the program too", "Name it last, as in: ddt --core=cores/ ./a.out");
    }
    cores.program = words.back();
    words.pop_back();
  }
  cores.paths.insert(cores.paths.end(), words.begin(), words.end());
  parser.options.cores = std::move(cores);
  return {};
}

Result<> read_breakpoints(Parser& parser) {
  for (const bool traces : {false, true}) {
    for (const auto& text : traces ? parser.trace_at : parser.break_at) {
      auto spec = traces ? parse_trace_at(text) : parse_break_at(text);
      if (!spec) {
        return fail(
            fmt::format("{}: {}", traces ? "--trace-at" : "--break-at", spec.error().message),
            spec.error().remedy.empty() ? std::string(kSeeHelp) : spec.error().remedy);
      }
      parser.options.breakpoints.push_back(std::move(*spec));
    }
  }
  return {};
}

Result<> read_offline(Parser& parser) {
  Options& options = parser.options;
  if (!parser.offline) {
    const char* name = parser.any_of(
        {"--output", "--hang-timeout", "--snapshot-interval", "--offline-frames", "--evaluate"});
    return name != nullptr ? fail(fmt::format("{} needs --offline", name), "Add it.") : Result<>();
  }
  // Nobody sees the first stop, and an early one misses nothing that happens before MPI_Init.
  if (parser.app.count("--stop-at") == 0) options.launch.first_stop = FirstStop::Main;
  return read_offline_options(parser.report).map([&options](OfflineSpec spec) {
    options.offline = std::move(spec);
  });
}

Result<> read_existing_job(Parser& parser) {
  std::vector<const char*> ways = {"--attach-mpi", "--attach", "--attach-file", "--core"};
  std::erase_if(ways, [&](const char* name) { return parser.app.count(name) == 0; });
  if (ways.empty()) return {};
  if (ways.size() > 1) {
    return fail(fmt::format("{} and {} exclude each other", ways[0], ways[1]), "Leave one out.");
  }
  if (const char* name = parser.any_launch_option()) {
    return fail(fmt::format("{} is for starting a job, and cannot go with {}", name, ways[0]),
                "Leave it out.");
  }
  if (!parser.cores.empty()) return read_cores(parser);
  LaunchSpec& launch = parser.options.launch;
  // Other debuggers want the program named, so scripts do. The ranks tell us themselves.
  if (launch.line.size() == 1 && find_executable(std::filesystem::path(".") / launch.line[0])) {
    launch.line.clear();
  }
  if (!launch.line.empty()) {
    return fail(fmt::format("unexpected '{}' with {}", launch.line.front(), ways[0]),
                "Attaching needs no program. Write lists with commas and without spaces.");
  }
  auto target = read_target(parser);
  if (!target) return fail(target.error());
  parser.options.attach = {std::move(*target), launch.subset, launch.gdb, launch.log_file};
  return {};
}

Result<> read_counts_and_variables(Parser& parser) {
  CompatibilitySpec& wanted = parser.wanted;
  const std::array numbers{&wanted.processes, &wanted.nodes, &wanted.processes_per_node,
                           &wanted.openmp_threads};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (parser.counts[i].empty()) continue;
    *numbers[i] = parse_integer<int>(trim(parser.counts[i])).value_or(0);
    if (*numbers[i] < 1 || std::cmp_greater_equal(*numbers[i], kRankLimit)) {
      return fail(fmt::format("{} cannot be '{}'", kCountOptions[i], parser.counts[i]),
                  fmt::format("Give a whole number from 1 to {}.", kRankLimit - 1));
    }
  }
  for (const auto& setting : parser.variables) {
    const auto equals = setting.find('=');
    if (equals == std::string::npos) {
      return fail(fmt::format("--env={} gives no value", setting), "Write --env=NAME=VALUE.");
    }
    wanted.environment[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return check_compatibility(wanted);
}

Result<> read_compatibility(Parser& parser) {
  CompatibilitySpec& wanted = parser.wanted;
  wanted.program = parser.options.launch.line;
  if (auto read = read_counts_and_variables(parser); !read) return read;
  for (const std::string_view name : kLauncherOptions) {
    const bool harmless = name == "--np" && wanted.processes == 1;
    if (!wanted.no_mpi || harmless || parser.app.count(std::string(name)) == 0) continue;
    return fail(fmt::format("--nompi and {} exclude each other", name), "Leave one out.");
  }
  if (!wanted.no_mpi && !wanted.needs_launcher() && wanted.environment.empty() &&
      wanted.openmp_threads == 0)
    return {};
  Options& options = parser.options;
  options.compatibility = wanted;
  if (wanted.program.empty()) return {};
  if (auto built = build_launch_line(wanted, options.launch); !built)
    options.launch_failure = built.error();
  return {};
}

}  // namespace

Result<Options> parse_options(const std::vector<std::string>& arguments) {
  Parser parser;
  Options& options = parser.options;
  options.launch.line = arguments;
  auto own = take_own_options(parser.app, options.launch.line);
  if (!own) return fail(own.error());
  try {
    std::ranges::reverse(*own);  // CLI11 reads from the back.
    parser.app.parse(*own);
  } catch (const CLI::ParseError& error) {
    return fail(error.what(), std::string(kSeeHelp));
  }

  const auto mode = choose_mode(parser);
  if (!mode) return fail(mode.error());
  options.mode = *mode;
  if (*mode == Options::Mode::Help || *mode == Options::Mode::Version ||
      *mode == Options::Mode::ListMpis)
    return options;

  if (parser.stop_at != "init" && parser.stop_at != "main") {
    return fail(fmt::format("--stop-at cannot be '{}'", parser.stop_at),
                "Write --stop-at=init or --stop-at=main.");
  }
  if (parser.stop_at == "main") options.launch.first_stop = FirstStop::Main;
  if (!options.launch.input_file.empty()) options.launch.input = JobInput::File;
  for (auto& list : parser.source_dirs) {
    std::ranges::replace(list, ',', ':');
    for (const auto folder : split(list, ':')) {
      if (!folder.empty()) options.source_dirs.emplace_back(folder);
    }
  }
  if (parser.app.count("--subset") > 0) {
    auto subset = RankSet::parse(parser.subset);
    if (!subset) return fail("--subset: " + subset.error().message, subset.error().remedy);
    options.launch.subset = std::move(*subset);
  }
  for (const auto read : {read_breakpoints, read_offline, read_existing_job, read_compatibility}) {
    if (auto result = read(parser); !result) return fail(result.error());
  }
  // The window asks for a missing line.
  if (!options.names_job() && *mode != Options::Mode::Window) return fail(no_program_error());
  return options;
}

Error no_program_error() {
  return {"no program to debug",
          "Name one, as in: ddt mpiexec -n 4 ./a.out. " + std::string(kSeeHelp)};
}

std::string mpi_list_text() {
  std::string text;
  for (const auto& [name, description] : known_mpis())
    text += fmt::format("{:<9} {}\n", name, description);
  return text;
}

std::string usage_text() {
  const Parser parser;
  std::string text = fmt::format("{}\nOptions:\n", kSynopsis);
  for (const auto* option : parser.app.get_options()) {
    const std::string value = option->get_expected_min() > 0 ? "=" + option->get_type_name() : "";
    text += fmt::format("  {:<27} {}\n", option->get_name() + value, option->get_description());
  }
  return text.append(kExamples);
}

}  // namespace lockstep
