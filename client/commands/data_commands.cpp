#include <memory>
#include <utility>

#include "client/commands/handlers.h"

namespace lockstep {
namespace {

constexpr std::size_t kMostValues = 1024;

void add_remedy(Error& error, const Evaluate& question) {
  if (question.kind == Evaluate::Kind::GdbCommand) return;
  if (names_unknown_symbol(error.message)) {
    error.remedy = "See the names here with locals, or select another frame with up.";
  } else if (error.message.find("syntax error") != std::string::npos) {
    error.remedy = "Write the expression in the language of the selected frame.";
  }
  if (!error.remedy.empty() && error.message.ends_with('.')) error.message.pop_back();
}

void ask(Context& context, const Evaluate& question, const Finish& finish, bool all = false) {
  context.session.request(context.session.focus(), question, [question, all, finish](Reply reply) {
    auto error = overall_error(reply.answers);
    if (error) add_remedy(*error, question);
    Values values{question, std::move(reply.answers)};
    if (!all) summarise(values, kMostValues);
    finish({std::move(values), std::move(error)});
  });
}

void evaluate_on(Context& context, const RankSet& ranks, std::function<void(Displays)> done) {
  struct Progress {
    Displays displays;
    std::size_t owed = 0;
    std::function<void(Displays)> done;
  };
  const auto progress = std::make_shared<Progress>(Progress{.done = std::move(done)});
  for (const auto& [number, display] : context.displays) {
    const RankSet wanted = ranks & display.ranks;
    if (wanted.empty()) continue;
    progress->displays.values.push_back({.question = display.question, .display = number});
    const std::size_t index = progress->owed++;
    context.session.request(wanted, display.question, [progress, index](Reply reply) {
      Values& values = progress->displays.values[index];
      values.answers = std::move(reply.answers);
      summarise(values, kMostValues);
      if (--progress->owed == 0) progress->done(std::move(progress->displays));
    });
  }
  if (progress->owed == 0) progress->done({});
}

}  // namespace

void evaluate_displays(Context& context, std::function<void(Displays)> done) {
  const RankSet ranks = std::exchange(context.undisplayed, {});
  evaluate_on(context, ranks & context.session.ranks_that_are(Status::Stopped), std::move(done));
}

namespace handlers {

void print(Context& context, const Invocation& call, const Finish& finish) {
  std::string_view text = call.argument;
  bool all = take_flag(text, "--all");
  auto question = parse_expression(call, text);
  if (!question) return finish(failed(question.error()));
  if (text = question->text; take_flag(text, "--all")) {  // As in `print/x --all`.
    all = true;
    question->text = std::string(text);
  }
  ask(context, *question, finish, all);
}

void display(Context& context, const Invocation& call, const Finish& finish) {
  if (call.argument.empty()) {
    if (context.displays.empty()) return finish({Message{"No displays. Add one: display EXPR"}});
    return evaluate_on(context, context.session.focus(),
                       [finish](Displays displays) { finish({std::move(displays)}); });
  }
  const auto question = parse_expression(call, call.argument);
  if (!question) return finish(failed(question.error()));
  ask(context, *question, [&context, finish](Outcome outcome) {
    if (!outcome.error) {
      auto& values = std::get<Values>(outcome.body);
      values.display = ++context.last_display;
      context.displays[values.display] = {values.question, context.session.focus()};
    }
    finish(std::move(outcome));
  });
}

void undisplay(Context& context, const Invocation& call, const Finish& finish) {
  std::vector<int> known;
  known.reserve(context.displays.size());
  for (const auto& [number, display] : context.displays) known.push_back(number);
  const auto numbers = parse_numbers(call, known, "display");
  if (!numbers) return finish(failed(numbers.error()));
  for (const int number : *numbers) context.displays.erase(number);
  finish({});
}

void whatis(Context& context, const Invocation& call, const Finish& finish) {
  ask(context, {Evaluate::Kind::WhatIs, call.argument}, finish);
}

void ptype(Context& context, const Invocation& call, const Finish& finish) {
  ask(context, {Evaluate::Kind::FullType, call.argument}, finish);
}

void set_var(Context& context, const Invocation& call, const Finish& finish) {
  if (call.argument.find('=') == std::string::npos) {
    return finish(failed(call.misuse(fmt::format("'{}' assigns nothing", call.argument))));
  }
  ask(context, {Evaluate::Kind::Value, call.argument}, finish);
}

void gdb(Context& context, const Invocation& call, const Finish& finish) {
  ask(context, {Evaluate::Kind::GdbCommand, call.argument}, finish);
}

void locals(Context& context, const Invocation& /*call*/, const Finish& finish) {
  context.session.request(context.session.focus(), GetLocals{}, [finish](Reply reply) {
    auto error = overall_error(reply.answers);
    finish({Locals{std::move(reply)}, std::move(error)});
  });
}

void queues(Context& context, const Invocation& /*call*/, const Finish& finish) {
  context.session.request(context.session.focus(), GetQueues{}, [finish](Reply reply) {
    auto error = overall_error(reply.answers);
    finish({Queues{std::move(reply.answers)}, std::move(error)});
  });
}

}  // namespace handlers
}  // namespace lockstep
