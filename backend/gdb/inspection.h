#pragma once

#include <functional>
#include <string>

#include "backend/custody/stop.h"
#include "backend/gdb/inferior.h"
#include "common/model/answer.h"
#include "common/model/request.h"

/// Questions about a stopped inferior. A `stop` must stay as it is until the callback is called.
namespace lockstep {

/// Walks a stopped thread's stack, keeping the inlined frames that gdb shows. `same_frame` holds
/// the thread's earlier registers if it has only stepped over lines since.
void capture_stack(Inferior& inferior, int thread, const std::optional<arch::Registers>& same_frame,
                   std::function<void(Stop)> done);

/// Gives gdb's number for one of the walker's native frames. gdb numbers frames differently
/// where it knows of more, such as tail calls, so they are matched by address.
void find_gdb_frame(Inferior& inferior, const Stop& stop, std::size_t level,
                    std::function<void(Result<std::size_t>)> done);

void evaluate(Inferior& inferior, const Stop& stop, std::size_t level, const Evaluate& request,
              std::function<void(Answer)> done);

/// In the frame that a thread has just stopped in. The question goes to gdb before this returns, so
/// the caller can resume the thread without waiting for the answer.
void evaluate_at_once(Inferior& inferior, const Inferior::Thread& thread, const Frame& frame,
                      const Evaluate& request, std::function<void(Answer)> done);

struct Local {
  std::string name;
  Answer value;
  bool is_argument = false;
};
/// Arguments first.
void read_locals(Inferior& inferior, const Stop& stop, std::size_t level,
                 std::function<void(Result<std::vector<Local>>)> done);

}  // namespace lockstep
