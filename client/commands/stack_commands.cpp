#include <utility>

#include "client/commands/handlers.h"
#include "common/base/text.h"

namespace lockstep::handlers {
namespace {

using Origin = SelectFrame::Origin;

void select(Context& context, SelectFrame selection, const Finish& finish) {
  context.listed.reset();
  context.session.request(context.session.focus(), selection, [finish](Reply reply) {
    auto error = overall_error(reply.answers);
    finish({SelectedFrames{std::move(reply.answers)}, std::move(error)});
  });
}

void move_by(int direction, Context& context, const Invocation& call, const Finish& finish) {
  const auto count = parse_count(call, call.argument);
  if (!count) return finish(failed(count.error()));
  select(context, {Origin::Selected, direction * *count}, finish);
}

}  // namespace

void where(Context& context, const Invocation& call, const Finish& finish) {
  const bool all = call.argument == "--all";
  if (!all && !call.argument.empty()) {
    return finish(failed(call.misuse(fmt::format("unexpected '{}'", call.argument))));
  }
  context.session.request(context.session.focus(), GetStack{}, [finish, all](Reply reply) {
    auto error = overall_error(reply.answers);
    finish({Stacks{std::move(reply.answers), all}, std::move(error)});
  });
}

void why(Context& context, const Invocation& /*call*/, const Finish& finish) {
  if (context.session.has_cores()) {
    return finish(failed("why needs a live process, since it watches ranks over time",
                         "On core files, use where and queues."));
  }
  const auto& states = context.session.states();
  if (states.ranks_where([](const RankState& state) { return state.held(); }).empty())
    return finish(failed("no rank is left to look at"));
  const RankSet stopped = context.session.ranks_that_are(Status::Stopped);
  context.hangs.diagnose([&context, stopped, finish](Diagnosis diagnosis) {
    context.stops.hand_over(stopped & context.session.ranks_that_are(Status::Stopped));
    finish({std::move(diagnosis)});
  });
}

void up(Context& context, const Invocation& call, const Finish& finish) {
  move_by(1, context, call, finish);
}

void down(Context& context, const Invocation& call, const Finish& finish) {
  move_by(-1, context, call, finish);
}

void frame(Context& context, const Invocation& call, const Finish& finish) {
  if (call.argument.empty()) return select(context, {}, finish);
  const auto level = parse_integer<int>(call.argument);
  if (!level || *level < 0) {
    return finish(failed(call.misuse(fmt::format("'{}' is not a frame number", call.argument))));
  }
  select(context, {Origin::Innermost, *level}, finish);
}

}  // namespace lockstep::handlers
