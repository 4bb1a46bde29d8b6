#pragma once

#include <string>
#include <string_view>

#include "common/model/frame.h"

/// Tells the user's code from the libraries under it, by name. This decides only which frame is
/// shown first, what `step` passes over and whose symbols are read in advance.
namespace lockstep {

/// `User` for any library that is not known to be part of an MPI or of a language's run time.
[[nodiscard]] CodeOwner owner_of_library(std::string_view file_name);

/// CPython itself, or mpi4py's compiled part.
[[nodiscard]] bool is_python_runtime(std::string_view file_name);

/// Under /usr/lib, /usr/bin and the like.
[[nodiscard]] bool is_system_path(std::string_view path);

/// A header of the compiler or the system, whose inline code is not the user's.
[[nodiscard]] bool is_system_header(std::string_view path);

/// An entry point of MPI in any language binding, or one of a known MPI's internals.
[[nodiscard]] bool is_mpi_function(std::string_view name);

/// The standard's C name for an entry point: `MPI_Recv` for `PMPI_Recv`, `ompi_recv_f` and
/// `pmpi_recv__`. Empty for any other function.
[[nodiscard]] std::string mpi_call_name(std::string_view function);

}  // namespace lockstep
