#pragma once

#include <string>
#include <string_view>

#include "client/report/report.h"

/// How a report speaks of a failure.
namespace lockstep {

/// `Rank 1 crashed with SIGSEGV (invalid memory access) in solve at wave.c:21`
[[nodiscard]] std::string describe_failure(const Subject& subject);

/// What MPI or a run-time library said about such a failure, if `output` has it.
[[nodiscard]] std::string failure_message(const Subject& subject, std::string_view output);

/// The last few whole lines.
[[nodiscard]] std::string last_lines(std::string_view output);

}  // namespace lockstep
