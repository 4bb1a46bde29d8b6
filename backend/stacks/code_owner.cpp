#include "backend/stacks/code_owner.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "common/base/text.h"

namespace lockstep {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [text](auto prefix) { return text.starts_with(prefix); });
}

bool strip_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const auto prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

bool strip_suffix(std::string_view& text, std::initializer_list<std::string_view> suffixes) {
  for (const auto suffix : suffixes) {
    if (!text.ends_with(suffix)) continue;
    text.remove_suffix(suffix.size());
    return true;
  }
  return false;
}

}  // namespace

CodeOwner owner_of_library(std::string_view file_name) {
  if (starts_with_any(
          file_name,
          {"libmpi.",     "libmpi_mpifh.", "libmpi_usempi", "libmpi_cxx.", "libmpi_gnu",
           "libmpi_cray", "libmpi_intel",  "libmpi_abi.",   "libmpich",    "libmpifort",
           "libmpicxx.",  "libopen-pal.",  "libopen-rte.",  "libmca_",     "mca_",
           "libpmi",      "libucp.",       "libuct",        "libucs.",     "libucm.",
           "libucc.",     "libfabric.",    "libpsm",        "libhcoll.",   "liblockstep-track."})) {
    return CodeOwner::Mpi;
  }
  if (starts_with_any(
          file_name,
          {"libc.",      "libc-",      "libm.",     "libm-",        "libmvec.",     "ld-linux",
           "ld-2.",      "libpthread", "libdl.",    "libdl-",       "librt.",       "librt-",
           "libstdc++.", "libc++",     "libgcc_s",  "libgfortran.", "libquadmath.", "libgomp.",
           "libomp.",    "libiomp5.",  "libifcore", "libevent",     "libhwloc.",    "libasan.",
           "libubsan.",  "libtsan.",   "[vdso]"})) {
    return CodeOwner::Runtime;
  }
  return is_python_runtime(file_name) ? CodeOwner::Runtime : CodeOwner::User;
}

bool is_python_runtime(std::string_view file_name) {
  // As in MPI.cpython-311-x86_64-linux-gnu.so.
  if (file_name.starts_with("MPI.") && file_name.ends_with(".so")) return true;
  if (file_name.starts_with("libpython3")) return true;
  return strip_prefix(file_name, {"python"}) &&
         file_name.find_first_not_of("0123456789.dmt") == std::string_view::npos;
}

bool is_system_path(std::string_view path) {
  return starts_with_any(path,
                         {"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib/", "/lib64/", "/bin/"});
}

bool is_system_header(std::string_view path) {
  return starts_with_any(path, {"/usr/include/", "/usr/lib/"}) ||
         path.find("/include/c++/") != std::string_view::npos;
}

bool is_mpi_function(std::string_view name) {
  return starts_with_any(name, {"MPIR_", "MPID", "MPIC_", "ompi_", "opal_"}) ||
         !mpi_call_name(name).empty();
}

std::string mpi_call_name(std::string_view function) {
  // A Fortran binding is told by its suffix, since users do name their own routines mpi_setup.
  const bool is_entry_point =
      strip_prefix(function, {"PMPI_", "MPI_"}) ||
      (function == "ompi_mpi_finalize" && strip_prefix(function, {"ompi_mpi_"})) ||
      (strip_prefix(function, {"pmpir_", "pmpi_", "mpi_", "ompi_"}) &&
       strip_suffix(function, {"_f08ts_", "_f08_", "_f08ts", "_f08", "_f", "__", "_"}));
  if (!is_entry_point || function.empty()) return {};
  strip_suffix(function, {"_f08", "_f"});
  std::string name = lower_case(function);
  name.front() = static_cast<char>(std::toupper(name.front()));
  return "MPI_" + name;
}

}  // namespace lockstep
