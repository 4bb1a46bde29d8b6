#include "backend/stacks/thread_view.h"

#include "common/model/answer.h"
#include "common/model/request.h"

namespace lockstep {

ThreadStacks stacks_of(const ThreadViews& threads, const SampleStacks& request) {
  ThreadStacks answer;
  for (const auto& [tid, number, trace] : threads) {
    if (request.threads == SampleStacks::Threads::Own && number > 1 && trace.is_mpi_helper())
      continue;
    auto& frames = answer.stacks.emplace_back(trace.stack(number)).frames;
    if (request.beyond_main)
      frames.insert(frames.end(), trace.start_up.begin(), trace.start_up.end());
  }
  return answer;
}

}  // namespace lockstep
