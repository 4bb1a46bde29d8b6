#include "tests/support/programs.h"

#include <stdexcept>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep::testing {
namespace {

std::string look_up(std::string_view top, const std::string& name) {
  for (const auto* folder : {"tests/programs", "examples"}) {
    auto path = fmt::format("{}/{}/{}", top, folder, name);
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  throw std::runtime_error(
      fmt::format("{} is not in {}. Run ./dev build, which installs both MPIs.", name, top));
}

}  // namespace

std::string ddt_path() { return LOCKSTEP_BINARY_DIR "/bin/ddt"; }

std::string padb_path() { return LOCKSTEP_BINARY_DIR "/bin/padb"; }

std::string program(const std::string& name, Mpi mpi) {
  return look_up(LOCKSTEP_BINARY_DIR, mpi == Mpi::Mpich ? "mpich/" + name : name);
}

Words launcher(Mpi mpi, int ranks) {
  const Words size{"-n", std::to_string(ranks)};
  if (mpi == Mpi::Mpich) return Words{"mpiexec.mpich"} + size;
  return Words{"mpiexec.openmpi", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1"} + size;
}

Words job(Mpi mpi, int ranks, const std::string& name, const Words& arguments) {
  return launcher(mpi, ranks) + Words{program(name, mpi)} + arguments;
}

std::string source_path(const std::string& file) { return look_up(LOCKSTEP_SOURCE_DIR, file); }

std::string line_of(const std::string& file, const std::string& marker) {
  const auto text = read_file(source_path(file)).value();
  const auto at = text.find(marker);
  if (at == std::string::npos || at != text.rfind(marker)) {
    throw std::runtime_error(fmt::format("{} must have '{}' exactly once", file, marker));
  }
  return fmt::format("{}:{}", file, split(std::string_view(text).substr(0, at), '\n').size());
}

}  // namespace lockstep::testing
