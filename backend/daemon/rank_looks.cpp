#include "backend/daemon/rank_controller.h"
namespace lockstep {
void RankController::perform(const SampleStacks& /*request*/) { finish(Error{"not built yet"}); }
void RankController::perform(const Observe& /*request*/) { finish(Error{"not built yet"}); }
void RankController::perform(const GetQueues& /*request*/) { finish(Error{"not built yet"}); }
}  // namespace lockstep
