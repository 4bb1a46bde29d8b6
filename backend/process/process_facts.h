#pragma once

#include <sys/types.h>

#include "common/model/answer.h"
#include "common/model/request.h"

namespace lockstep {

/// What /proc says of a process and its node, under padb's names. Empty once the process is gone.
[[nodiscard]] ProcessFacts read_process_facts(pid_t pid, const GetProcessFacts& wanted);

}  // namespace lockstep
