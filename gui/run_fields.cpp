#include "gui/run_fields.h"

#include <QDir>
#include <QRegularExpression>
#include <utility>

#include "client/compatibility_launch.h"
#include "gui/launch_text.h"

namespace lockstep::gui {
namespace {

using Environment = std::map<std::string, std::string>;

QString with_home(const QString& typed) {
  const QString path = typed.trimmed();
  return path == "~" || path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path;
}

Result<Environment> read_environment(const QString& text) {
  static const QRegularExpression setting(R"(\A([A-Za-z_]\w*)=(.*)\z)");
  Environment environment;
  for (const QString& typed : text.split(u'\n')) {
    const QString line = typed.trimmed();
    if (line.isEmpty()) continue;
    const auto parts = setting.match(line);
    if (!parts.hasMatch()) {
      return fail(fmt::format("'{}' does not set a variable", line.toStdString()),
                  "Write NAME=VALUE on each line of Environment.");
    }
    environment[parts.captured(1).toStdString()] = parts.captured(2).toStdString();
  }
  return environment;
}

Result<> set_files(const RunFields& fields, LaunchSpec& spec) {
  spec.cwd = typed_path(fields.folder).toStdString();
  if (!QFileInfo(typed_path(fields.folder)).isDir()) {
    return fail(fmt::format("there is no folder {}", spec.cwd), "Choose another working folder.");
  }
  if (spec.input == JobInput::File) spec.input = JobInput::Typed;
  if (fields.input_file.trimmed().isEmpty()) return {};
  const QFileInfo input(typed_path(fields.input_file, fields.folder));
  spec.input = JobInput::File;
  spec.input_file = input.filePath().toStdString();
  if (input.isReadable() && !input.isDir()) return {};
  return fail(fmt::format("cannot read {}", spec.input_file),
              "Choose another file for standard input, or none.");
}

Result<> set_line(const RunFields& fields, Environment environment, LaunchSpec& spec) {
  const bool own_line = fields.mpi == kOwnLine;
  auto words = split_launch_line((own_line ? fields.line : fields.arguments).toStdString());
  if (!words) return fail(words.error());
  if (own_line) {
    if (words->empty()) return fail("the line is empty", "Type it as you would in a shell.");
    return build_launch_line({.program = std::move(*words),
                              .openmp_threads = fields.openmp_threads,
                              .environment = std::move(environment)},
                             spec);
  }
  if (fields.program.trimmed().isEmpty()) return fail("choose a program");
  words->insert(words->begin(), with_home(fields.program).toStdString());
  CompatibilitySpec wanted{.program = std::move(*words),
                           .openmp_threads = fields.openmp_threads,
                           .environment = std::move(environment),
                           .no_mpi = fields.mpi == kNoMpi};
  if (!wanted.no_mpi) {
    wanted.processes = fields.processes;
    wanted.nodes = fields.nodes;
    wanted.processes_per_node = fields.processes_per_node;
    wanted.mpi = fields.mpi.toStdString();
    wanted.mpiexec = with_home(fields.launcher).toStdString();
    wanted.mpi_arguments = fields.launcher_arguments.toStdString();
  }
  return build_launch_line(wanted, spec);
}

void take_compatibility_options(const CompatibilitySpec& wanted, RunFields& fields) {
  if (wanted.needs_launcher() || wanted.no_mpi) {
    fields.mpi = wanted.no_mpi ? kNoMpi : QString::fromStdString(wanted.mpi);
    fields.processes = wanted.processes;
    fields.nodes = wanted.nodes;
    fields.processes_per_node = wanted.processes_per_node;
    fields.launcher = QString::fromStdString(wanted.mpiexec);
    fields.launcher_arguments = QString::fromStdString(wanted.mpi_arguments);
  }
  if (wanted.openmp_threads > 0) fields.openmp_threads = wanted.openmp_threads;
  for (const auto& [name, value] : wanted.environment) {
    if (!fields.environment.isEmpty()) fields.environment += u'\n';
    fields.environment += QString::fromStdString(fmt::format("{}={}", name, value));
  }
}

/// 0 when only the launcher can tell.
Rank job_size(const RunFields& fields) {
  if (fields.mpi == kOwnLine) return 0;
  return fields.mpi == kNoMpi ? 1 : static_cast<Rank>(fields.processes);
}

}  // namespace

QString typed_path(const QString& typed, const QString& folder) {
  const QDir base(folder.trimmed().isEmpty() ? QDir::currentPath() : typed_path(folder));
  return typed.trimmed().isEmpty() ? base.path() : base.absoluteFilePath(with_home(typed));
}

RunFields overridden_by(RunFields fields, const Options& options) {
  const LaunchSpec& given = options.launch;
  const CompatibilitySpec wanted = options.compatibility.value_or(CompatibilitySpec());
  // What was remembered for another job does not belong to one that is named.
  if (!given.line.empty() || !wanted.program.empty()) {
    fields = {.processes = 0};
    if (wanted.needs_launcher() || wanted.no_mpi) {
      fields.program = QString::fromStdString(wanted.program.front());
      fields.arguments = QString::fromStdString(
          shell_line(std::vector(wanted.program.begin() + 1, wanted.program.end())));
    } else {
      fields.mpi = kOwnLine;
      fields.line = QString::fromStdString(shell_line(given.line));
    }
  }
  take_compatibility_options(wanted, fields);
  if (!given.cwd.empty()) fields.folder = typed_path(QString::fromStdString(given.cwd));
  if (given.input == JobInput::File) {
    fields.input_file = typed_path(QString::fromStdString(given.input_file));
  }
  if (!given.subset.empty()) fields.subset = QString::fromStdString(given.subset.to_string());
  if (given.first_stop == FirstStop::Main) fields.first_stop = "main";
  fields.track_mpi = fields.track_mpi || given.track_mpi;
  return fields;
}

Result<LaunchSpec> launch_for(const RunFields& fields, const LaunchSpec& given) {
  LaunchSpec spec = given;
  spec.first_stop = fields.first_stop == "main" ? FirstStop::Main : FirstStop::AfterMpiInit;
  spec.track_mpi = fields.track_mpi && fields.mpi != kNoMpi;
  return set_files(fields, spec)
      .and_then([&] { return read_environment(fields.environment); })
      .and_then([&](Environment variables) { return set_line(fields, std::move(variables), spec); })
      .and_then([&] { return read_subset(fields.subset, job_size(fields)); })
      .map([&](RankSet subset) {
        spec.subset = std::move(subset);
        return spec;
      });
}

}  // namespace lockstep::gui
