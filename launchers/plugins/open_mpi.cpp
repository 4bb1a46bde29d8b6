// Open MPI's mpirun: ORTE's orterun up to version 4, and PRRTE's prterun from version 5.

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "common/base/paths.h"
#include "common/io/tcp.h"
#include "launchers/linked_mpi.h"
#include "launchers/plugins/list.h"

namespace lockstep::plugins {
namespace {

using enum OptionRole;

constexpr auto kCommonOptions = std::to_array<OptionRule>({
    {"allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous debug-daemons "
     "debug-daemons-file disable-recovery display-allocation display-devel-allocation "
     "display-devel-map display-map enable-recovery get-stack-traces hetero-nodes "
     "leave-session-attached nooversubscribe noprefix output-proctable oversubscribe pernode q "
     "quiet report-bindings report-child-jobs-separately report-state-on-timeout show-progress "
     "use-hwthread-cpus v verbose V version h help"},
    {"am amca bind-to cpu-list cpu-set cpus-per-proc cpus-per-rank launch-agent map-by "
     "max-restarts max-vm-size N npernode npersocket personality ppr prefix rank-by "
     "report-pid report-uri stdin timeout tmpdir tune",
     1},
    {"c n np", 1, Size},
    {"gmca mca", 2},
    {"x", 1, SetsVariable},
    {"wd wdir", 1, WorkingFolder},
    {"path", 1, SearchPath},
    {"nolocal set-cwd-to-session-dir", 0, Elsewhere},
    {"default-hostfile H host hostfile machinefile preload-files rankfile rf", 1, Elsewhere},
    {"merge-stderr-to-stdout tag-output timestamp-output xml", 0, ShapesOutput},
    {"output-filename xterm", 1, ShapesOutput},
    {"app", 1, HidesProgram},
    {"preload-binary s", 0, CopiesProgram},
    {"debug do-not-launch dvm tv", 0, TakesControl},
});

constexpr auto kVersion4Options = std::to_array<OptionRule>({
    {"d debug-devel display-diffable-map display-topo do-not-resolve enable-instant-on-support "
     "fwd-mpirun-port index-argv-by-rank novm use-regexp"},
    {"cartofile cf debugger ompi-server report-events slot-list", 1},
    {"xml-file", 1, ShapesOutput},
    {"hnp", 1, TakesControl},
});

constexpr auto kVersion5Options = std::to_array<OptionRule>({
    {"display-comm display-comm-finalize fwd-environment no-aggregate-help no-app-prefix p "
     "parsable parseable set-sid soft system-server"},
    {"app-pmix-prefix arch bindto display display-topo file forward-signals gpu-support "
     "initial-errhandler keepalive mapby memory-alloc-kinds pmix-prefix pset rankby rtos "
     "runtime-options spawn-timeout stream-buffering unset-env with-ft",
     1},
    {"gomca gpmixmca omca pmixmca prtemca", 2},
    {"append-env prepend-env", 2, SetsVariable},
    {"add-host add-hostfile", 1, Elsewhere},
    {"output output-directory", 1, ShapesOutput},
    {"stop-in-app stop-in-init stop-on-exec", 0, TakesControl},
});

bool contains(std::string_view bytes, std::string_view marker) {
  return bytes.find(marker) != std::string_view::npos;
}

LauncherOption* find_parameter(std::vector<Segment>& segments, std::string_view parameter) {
  for (auto& segment : segments) {
    for (auto& option : segment.options) {
      if (option.name.ends_with("mca") && option.values.size() == 2 &&
          option.values[0] == parameter) {
        return &option;
      }
    }
  }
  return nullptr;
}

/// An MCA parameter as the line or the environment sets it.
std::optional<std::string> parameter_value(std::vector<Segment>& segments,
                                           const std::string& parameter) {
  if (const auto* option = find_parameter(segments, parameter)) return option->values[1];
  const char* value = std::getenv(("OMPI_MCA_" + parameter).c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool exceeds_this_machine(const JobShape& shape) {
  cpu_set_t usable{};
  sched_getaffinity(0, sizeof usable, &usable);
  return long{shape.processes} * std::max(shape.threads, 1) > CPU_COUNT(&usable);
}

class OpenMpi : public Launcher {
 public:
  // Over ssh a rank gets only the variables that its own segment names.
  void forward_variables(const std::vector<std::string>& names,
                         std::vector<Segment>& segments) const override {
    for (auto& segment : segments) {
      for (const auto& name : names) segment.prepend({"-x", name});
    }
  }

  // Version 4 can crash or hang on its way out when ranks are killed inside MPI_Finalize.
  void clean_up_after_crash(pid_t pid) const override {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const std::string host = host_name();
    const fs::path sessions = fs::temp_directory_path(ignored) /
                              fmt::format("ompi.{}.{}", host.substr(0, host.find('.')), getuid());
    if (!fs::is_directory(fs::symlink_status(sessions, ignored))) return;
    fs::remove_all(sessions / fmt::format("pid.{}", pid), ignored);
    fs::remove(sessions, ignored);  // Unless another job has files there.
  }

  [[nodiscard]] std::string rank_variable() const override { return "OMPI_COMM_WORLD_RANK"; }
  [[nodiscard]] std::string size_variable(const std::vector<Segment>& /*segments*/) const override {
    return "OMPI_COMM_WORLD_SIZE";
  }

  [[nodiscard]] std::vector<MpiName> mpi_names() const override {
    return {{"openmpi", "Open MPI 4 or 5"}};
  }
  [[nodiscard]] std::vector<std::string> commands() const override {
    return {"mpiexec", "mpirun", "mpiexec.openmpi"};
  }
  [[nodiscard]] bool runs_library(std::string_view name) const override {
    return is_open_mpi(name);
  }

  // It refuses an option that is given twice, so the user's own take the place of these.
  [[nodiscard]] BuiltLine options_for(const JobShape& shape) const override {
    BuiltLine line;
    line.add_number("-n", shape.processes);
    const bool has_hosts = shape.has_option({"H", "host", "hostfile", "machinefile"});
    const bool has_mapping = shape.has_option({"map-by", "N", "npernode", "rankfile"});
    // Only a build with PBS support reads this file by itself.
    if (!has_hosts && !shape.allocation.host_file.empty())
      line.add({"--hostfile", shape.allocation.host_file});
    if (!has_mapping && shape.processes_per_node > 0)
      line.add({"--map-by", fmt::format("ppr:{}:node", shape.processes_per_node)});
    if (!shape.has_option({"oversubscribe", "nooversubscribe"})) line.add({"--oversubscribe"});

    const bool crowded =
        !has_hosts && shape.allocation.manager.empty() && exceeds_this_machine(shape);
    // By default a rank's threads could all be bound to one core.
    if ((crowded || shape.threads > 1) && !shape.has_option({"bind-to", "map-by"}))
      line.add({"--bind-to", "none"});
    if (crowded && std::ranges::count(shape.arguments, "mpi_yield_when_idle") == 0)
      line.add({"--mca", "mpi_yield_when_idle", "1"});
    return line;
  }
};

class OpenMpi4 final : public OpenMpi {
 public:
  [[nodiscard]] bool owns_path(std::string_view path) const override {
    return base_name(path) == "orterun";
  }

  [[nodiscard]] bool owns_binary(std::string_view bytes) const override {
    return contains(bytes, "orte_submit_job");
  }

  [[nodiscard]] std::optional<OptionRule> option(std::string_view name,
                                                 std::string_view /*first_value*/) const override {
    const auto rule = find_rule(kVersion4Options, name);
    return rule ? rule : find_rule(kCommonOptions, name);
  }

  // This version refuses -x beside its other way to name variables, so that list is extended.
  void forward_variables(const std::vector<std::string>& names,
                         std::vector<Segment>& segments) const override {
    const std::string list = "mca_base_env_list";
    auto listed = parameter_value(segments, list);
    if (!listed) {
      OpenMpi::forward_variables(names, segments);
      return;
    }
    const std::string delimiter = parameter_value(segments, list + "_delimiter").value_or(";");
    *listed += delimiter + joined(names, delimiter);
    if (auto* option = find_parameter(segments, list)) {
      option->words.back() = *listed;
    } else {
      segments.front().prepend({"--mca", list, *listed});
    }
  }
};

class OpenMpi5 final : public OpenMpi {
 public:
  [[nodiscard]] bool owns_path(std::string_view path) const override {
    return base_name(path) == "prterun" || base_name(path) == "prte";
  }

  [[nodiscard]] bool owns_binary(std::string_view bytes) const override {
    return contains(bytes, "PRTE_MCA_schizo_proxy");
  }

  [[nodiscard]] std::optional<OptionRule> option(std::string_view name,
                                                 std::string_view /*first_value*/) const override {
    const auto rule = find_rule(kVersion5Options, name);
    return rule ? rule : find_rule(kCommonOptions, name);
  }
};

}  // namespace

const Launcher& open_mpi_4() {
  static const OpenMpi4 plugin;
  return plugin;
}

const Launcher& open_mpi_5() {
  static const OpenMpi5 plugin;
  return plugin;
}

}  // namespace lockstep::plugins
