#include <memory>
#include <utility>

#include "client/commands/handlers.h"

namespace lockstep::handlers {
namespace {

using Change = ChangeBreakpoint::Change;

void add(Context& context, Result<BreakpointSpec> spec, bool temporary, const Finish& finish) {
  if (!spec) return finish(failed(spec.error()));
  spec->temporary = temporary;
  const RankSet& focus = context.session.focus();
  context.session.add_breakpoint(
      focus, std::move(*spec), [focus, finish](const Result<Breakpoint>& added) {
        finish(added ? Outcome{NewBreakpoint{*added, focus - added->ranks}}
                     : failed(added.error()));
      });
}

void change(Context& context, const Invocation& call, Change how, const Finish& finish) {
  std::vector<int> known;
  for (const auto& breakpoint : context.session.breakpoints()) known.push_back(breakpoint.id);
  const auto ids = parse_numbers(call, known, "breakpoint");
  if (!ids) return finish(failed(ids.error()));
  if (ids->empty()) return finish({});

  struct Progress {
    std::size_t owed = 0;
    Outcome outcome;
  };
  const auto progress = std::make_shared<Progress>(Progress{ids->size()});
  for (const int id : *ids) {
    context.session.change_breakpoint(id, how, [progress, finish](const Result<>& changed) {
      if (!changed) progress->outcome.error = changed.error();
      if (--progress->owed == 0) finish(progress->outcome);
    });
  }
}

}  // namespace

void set_breakpoint(Context& context, const Invocation& call, const Finish& finish) {
  add(context, parse_breakpoint(call), false, finish);
}

void set_temporary_breakpoint(Context& context, const Invocation& call, const Finish& finish) {
  add(context, parse_breakpoint(call), true, finish);
}

void set_tracepoint(Context& context, const Invocation& call, const Finish& finish) {
  add(context, parse_breakpoint(call, true), false, finish);
}

void breakpoints(Context& context, const Invocation& /*call*/, const Finish& finish) {
  finish({Breakpoints{context.session.breakpoints()}});
}

void enable(Context& context, const Invocation& call, const Finish& finish) {
  change(context, call, Change::Enable, finish);
}

void disable(Context& context, const Invocation& call, const Finish& finish) {
  change(context, call, Change::Disable, finish);
}

void remove(Context& context, const Invocation& call, const Finish& finish) {
  change(context, call, Change::Delete, finish);
}

}  // namespace lockstep::handlers
