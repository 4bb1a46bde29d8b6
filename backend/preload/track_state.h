#pragma once

#include "backend/preload/track_records.h"

/// The recorder's tables. It is built once for every MPI, so it has no mpi.h, and it needs nothing
/// but the C library. If memory runs out it records less, and the program carries on.
namespace lockstep::track {

/// True where handles are pointers, as in Open MPI, and not 32-bit numbers. Set by `join`.
extern bool g_wide_handles;
extern bool g_any_thread_calls;

/// The definition that the program would have used without us.
[[nodiscard]] void* real_function(const char* name);

/// Calls a function of the MPI library that the recorder does not wrap, or wants unwrapped.
#define LOCKSTEP_PMPI(name, ...)                                                         \
  [&](auto... arguments) {                                                               \
    static void* function = nullptr;                                                     \
    if (function == nullptr) function = ::lockstep::track::real_function("PMPI_" #name); \
    return reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...);    \
  }(__VA_ARGS__)

/// The calling thread's record, or null when nothing can be recorded yet or at all.
[[nodiscard]] Thread* join();

[[nodiscard]] inline Word as_handle(Word argument) {
  return g_wide_handles ? argument : static_cast<std::uint32_t>(argument);
}

[[nodiscard]] inline Word handle_at(Word array, int index) {
  return g_wide_handles ? reinterpret_cast<const Word*>(array)[index]
                        : reinterpret_cast<const std::uint32_t*>(array)[index];
}

void add_request(Word handle, const Transfer& transfer);
void remove_request(Word handle);

/// `parent` is 0 where the members need not have had the same one.
void add_communicator(Word handle, Word parent);
void remove_communicator(Word handle);
void name_communicator(Word handle, const char* name);
/// Counts a collective, and gives its number. 0 on a communicator that is not known.
[[nodiscard]] std::int32_t count_collective(Word communicator);

void note_finalized();

}  // namespace lockstep::track
