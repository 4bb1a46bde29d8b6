// The padb command: chooses the jobs, takes one look at each, and prints what it saw.

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <future>

#include "cli/padb/json_lines.h"
#include "cli/padb/modes.h"
#include "cli/standard_streams.h"
#include "client/commands/terminal_text.h"
#include "common/base/paths.h"

namespace lockstep::padb {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;
constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";

/// Remedies from the search for jobs name ddt's options.
std::string in_own_words(std::string remedy) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kWords{
      {{"--attach-mpi=", "padb "},
       {"--attach-mpi", "padb"},
       {"--attach=", "ddt --attach="},
       {"--log=", "-O log="}}};
  for (const auto& [theirs, ours] : kWords) {
    if (const auto at = remedy.find(theirs); at != std::string::npos)
      remedy.replace(at, theirs.size(), ours);
  }
  return remedy;
}

void complain(const Error& error) {
  write_fully(STDERR_FILENO, fatal_error_text({error.message, in_own_words(error.remedy)}, "padb"));
}

ModeFunction* function_for(Mode mode) {
  static const std::map<Mode, ModeFunction*> functions{{Mode::Stacks, show_stacks},
                                                       {Mode::FullStacks, show_full_stacks},
                                                       {Mode::CoreStack, show_core_stacks},
                                                       {Mode::Threads, show_threads},
                                                       {Mode::Queues, show_queues},
                                                       {Mode::Collectives, show_collectives},
                                                       {Mode::MpiWatch, show_mpi_watch},
                                                       {Mode::ProcessSummary, show_process_summary},
                                                       {Mode::ProcessInfo, show_process_info},
                                                       {Mode::Kill, send_signal},
                                                       {Mode::FullReport, show_full_report},
                                                       {Mode::Why, show_why}};
  return functions.at(mode);
}

Names ids_of(const std::vector<NamedJob>& jobs) {
  Names ids;
  std::ranges::transform(jobs, std::back_inserter(ids), &NamedJob::id);
  return ids;
}

/// One run of the command. Whatever goes wrong is reported at once, and shows in the status.
class Run {
 public:
  explicit Run(Options options) : options_(std::move(options)) {}
  int perform();

 private:
  void print(std::string_view text);
  void report(const Error& error, const std::string& job = {});
  void list_managers();
  void show_jobs();
  void show_file();
  void show_cores();
  std::vector<NamedJob> choose_jobs();
  void look_at(const NamedJob& job);
  void show(JobView& view, const std::string& id, bool first);
  [[nodiscard]] ActiveJobs list_jobs() const;
  [[nodiscard]] bool is_inactive(const NamedJob& job) const;
  [[nodiscard]] std::string whose() const {
    return options_.user.empty() ? "you" : "user " + options_.user;
  }

  Options options_;
  int status_ = 0;
  bool output_closed_ = false;
};

void Run::print(std::string_view text) {
  if (output_closed_ || write_fully(STDOUT_FILENO, text)) return;
  if (errno != EPIPE) complain({"cannot write the output: " + errno_text(errno)});
  output_closed_ = true;
  status_ = kFailure;
}

void Run::report(const Error& error, const std::string& job) {
  if (options_.json) print(error_json({error.message, in_own_words(error.remedy)}, job));
  complain(error);
  status_ = kFailure;
}

ActiveJobs Run::list_jobs() const {
  const ManagerOptions& managers = options_.settings.managers;
  if (managers.manager.empty() || is_detected(managers.manager)) return active_jobs(managers);
  return {.problems = {{fmt::format("{} is not detected on this system", managers.manager),
                        "padb --list-rmgrs shows which resource managers are."}}};
}

void Run::list_managers() {
  std::map<std::string, std::future<ActiveJobs>> answers;
  for (const auto name : resource_manager_names()) {
    ManagerOptions managers = options_.settings.managers;
    managers.manager = name;
    auto& answer = answers[managers.manager];
    if (is_detected(name)) answer = std::async(std::launch::async, active_jobs, managers);
  }
  std::map<std::string, std::optional<Names>> lists;
  std::string text;
  for (auto& [name, answer] : answers) {
    std::string line = "Not detected on system.";
    auto& ids = lists[name];
    if (answer.valid()) {
      const ActiveJobs active = answer.get();
      std::ranges::for_each(active.problems, complain);
      // A manager whose commands are installed but reach no server is not in use here.
      if (active.problems.empty()) ids = ids_of(active.jobs);
    }
    if (ids) line = ids->empty() ? "No active jobs." : fmt::format("{}", fmt::join(*ids, " "));
    text += fmt::format("{}: {}\n", name, line);
  }
  print(options_.json ? finish_json(managers_json(lists), "", 0, {}) : printable(text));
}

void Run::show_jobs() {
  const ActiveJobs active = list_jobs();
  const Names ids = ids_of(active.jobs);
  const auto problems = ids.empty() ? active.problems : std::vector<Error>();
  print(options_.json ? finish_json(jobs_json(ids), "", 0, problems)
                      : printable(fmt::format("{}\n", fmt::join(ids, " "))));
  std::ranges::for_each(active.problems, complain);
  if (!problems.empty()) status_ = kFailure;
}

void Run::show_file() {
  const std::string& path = options_.input_file;
  const auto text = read_file(path == "-" ? "/dev/stdin" : path);
  if (!text) return report({fmt::format("cannot read {}: {}", path, text.error().message)});
  std::vector<Error> problems;
  Merged<Lines> lines = parse_plain_text(*text, path, problems);
  if (const RankSet absent = options_.ranks - lines.ranks(); !absent.empty())
    problems.push_back({fmt::format("{} has nothing of {}", path, absent.describe())});
  if (!options_.ranks.empty()) lines = lines.restricted_to(options_.ranks);
  print(saved_lines_text(lines, options_));
  for (const auto& problem : problems) report(problem);
}

void Run::show_cores() {
  JobView view;
  if (const auto opened = view.open_cores(options_); !opened) return report(opened.error());
  show(view, "", true);
}

std::vector<NamedJob> Run::choose_jobs() {
  std::vector<NamedJob> jobs;
  for (const auto& id : options_.job_ids) {
    const auto job = name_job(id, options_.settings.managers);
    job ? jobs.push_back(*job) : report(job.error(), id);
  }
  if (options_.jobs != Options::Jobs::Named) {
    ActiveJobs active = list_jobs();
    std::ranges::for_each(active.problems, complain);
    jobs = std::move(active.jobs);
    if (jobs.empty()) {
      report({"no active jobs could be found for " + whose(),
              "padb --list-rmgrs shows what each resource manager has."});
    }
  }
  if (jobs.size() > 1 && (options_.jobs == Options::Jobs::Any || options_.watch)) {
    report(
        {fmt::format("{} takes one job, but there are {}: {}", options_.watch ? "--watch" : "--any",
                     jobs.size(), fmt::join(ids_of(jobs), " ")),
         options_.watch ? "Name one of them." : "Name one of them, or use --all."});
    return {};
  }
  return jobs;
}

void Run::show(JobView& view, const std::string& id, bool first) {
  const auto start = std::chrono::steady_clock::now();
  const Page page = function_for(options_.mode)(view, options_);
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;
  if (!first && view.has_ended()) return;  // That is how a watch ends.
  if (options_.json) {
    print(finish_json(page.text, id, elapsed.count(), page.problems));
  } else {
    const bool clears = options_.watch && options_.settings.watch_clears_screen;
    std::string heading(clears ? kClearScreen : "");
    if (options_.mode == Mode::MpiWatch && (first || clears))
      heading += mpi_watch_heading(view.ranks());
    if (options_.mode == Mode::FullReport) {
      heading += fmt::format("padb version {}\nfull job report for job {}\n", LOCKSTEP_VERSION,
                             printable(id));
    }
    print(heading + page.text);
  }
  std::ranges::for_each(view.take_warnings(), complain);
  std::ranges::for_each(page.problems, complain);
  if (!page.problems.empty()) status_ = kFailure;
}

/// The list cannot tell of a job that is named with its host.
bool Run::is_inactive(const NamedJob& job) const {
  const auto number = [](const std::string& id) { return id.substr(0, id.find_first_of(".@")); };
  if (job.id.find(':') != std::string::npos) return false;
  const ActiveJobs active = list_jobs();
  return active.problems.empty() && std::ranges::none_of(active.jobs, [&](auto& one) {
           return number(one.id) == number(job.id);
         });
}

void Run::look_at(const NamedJob& job) {
  JobView view;
  if (const auto attached = view.attach(job.target, options_); !attached) {
    const auto& [cause, remedy] = attached.error();
    return report(
        {fmt::format("job {}{}: {}", job.id, is_inactive(job) ? " is not active" : "", cause),
         remedy},
        job.id);
  }
  show(view, job.id, true);
  while (options_.watch && !output_closed_) {
    view.wait(options_.settings.interval);
    if (view.has_ended()) return complain({fmt::format("job {} has ended", job.id)});
    if (view.within_reach().empty())
      return report({fmt::format("no rank of job {} is within reach any more", job.id)}, job.id);
    show(view, job.id, false);
  }
}

int Run::perform() {
  switch (options_.mode) {
    case Mode::Help:
      print(usage_text());
      break;
    case Mode::Version:
      print("padb (Lockstep) " LOCKSTEP_VERSION "\n");
      break;
    case Mode::ListSettings:
      print(settings_help());
      break;
    case Mode::CreateSecret:
      print("No secret file is needed: each run makes a key of its own.\n");
      break;
    case Mode::ListManagers:
      list_managers();
      break;
    case Mode::ShowJobs:
      show_jobs();
      break;
    case Mode::CoreStack:
      show_cores();
      break;
    default:
      if (!options_.input_file.empty()) {
        show_file();
        break;
      }
      for (const auto jobs = choose_jobs(); const auto& job : jobs) {
        if (!options_.json && (jobs.size() > 1 || options_.verbose))
          print(fmt::format("\nCollecting information for job '{}'\n\n", printable(job.id)));
        look_at(job);
      }
  }
  return status_;
}

int run(int argc, char** argv) {
  const bool json = std::count(argv, argv + argc, std::string_view("--json")) > 0;
  std::vector<Error> warnings;
  auto options = parse_options(argc, argv, warnings);
  std::ranges::for_each(warnings, complain);
  if (options) return Run(std::move(*options)).perform();
  if (json) write_fully(STDOUT_FILENO, error_json(options.error(), ""));
  complain(options.error());
  return kUsageError;
}

}  // namespace
}  // namespace lockstep::padb

int main(int argc, char** argv) {
  lockstep::fill_closed_standard_streams();
  // A handler and not SIG_IGN, which the daemons would inherit.
  std::signal(SIGPIPE, [](int) {});
  return lockstep::padb::run(argc, argv);
}
