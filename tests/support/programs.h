#pragma once

#include <cstdint>
#include <string>

#include "tests/support/child_process.h"

/// Where the built programs are, and how to start them.
namespace lockstep::testing {

enum class Mpi : std::uint8_t { OpenMpi, Mpich };

[[nodiscard]] std::string ddt_path();
[[nodiscard]] std::string padb_path();

/// An example or one of tests/programs, as built for `mpi`. Throws when it is not built.
[[nodiscard]] std::string program(const std::string& name, Mpi mpi = Mpi::OpenMpi);

/// The launcher with its options, up to where the program goes.
[[nodiscard]] Words launcher(Mpi mpi, int ranks);

/// `ranks` of the program `name`.
[[nodiscard]] Words job(Mpi mpi, int ranks, const std::string& name, const Words& arguments = {});

/// The path of a source file in tests/programs or examples.
[[nodiscard]] std::string source_path(const std::string& file);

/// `file:line` for the one line of `file` that contains `marker`, which is `@name` in a comment or,
/// in the examples, a piece of code. Throws unless there is exactly one.
[[nodiscard]] std::string line_of(const std::string& file, const std::string& marker);

}  // namespace lockstep::testing
