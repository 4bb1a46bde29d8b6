#include "backend/gdb/inspection.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

// gdb reads a whole value before it prints the first elements. Locals keep its default of 64 KiB.
constexpr std::size_t kLargestPrintedValue = std::size_t{256} << 20;
// Room for the frames that gdb knows of and the walker does not.
constexpr std::size_t kExtraGdbFrames = 64;

/// How many leading frames share the innermost one's machine frame.
std::size_t innermost_count(const Backtrace& trace) {
  const auto& frames = trace.native_frames();
  std::size_t count = 1;
  while (count < frames.size() && frames[count - 1].frame.inlined) ++count;
  return count;
}

/// Only gdb knows whether the user has stepped into an inlined call that has not begun.
void agree_with_gdb(Backtrace& trace, const mi::Value& shown) {
  const int line = static_cast<int>(shown["line"].number());
  std::size_t level = trace.frames_not_begun;
  int best = 0;
  for (std::size_t i = 0; i < innermost_count(trace); ++i) {
    const Frame& frame = trace.frames[i].frame;
    const auto name = frame.function.substr(frame.function.rfind(':') + 1);
    const int score =
        (shown["func"].text.find(name) != std::string::npos ? 2 : 0) + (frame.line == line ? 1 : 0);
    if (score > best) level = i;
    best = std::max(best, score);
  }
  trace.drop_innermost(level);
  Frame& frame = trace.frames.front().frame;
  if (line > 0 && frame.has_source() && frame.line != line) {
    frame.line = line;
    if (base_name(frame.file) != base_name(shown["fullname"].text))
      frame.file = shown["fullname"].text;
  }
}

/// Asking gdb for registers costs a tenth of a step. /proc has the program counter and the stack
/// pointer, and the frame pointer cannot have changed within one activation.
std::optional<arch::Registers> registers_without_gdb(Debuggee& debuggee, pid_t tid,
                                                     const std::optional<arch::Registers>& before) {
  auto now = proc::resting_registers(debuggee.pid(), tid);
  if (!now || !before || before->sp() != now->sp()) return now;
  const auto frame_pointer = before->get(arch::kFramePointer);
  const Site* from = debuggee.space.site_at(before->pc());
  const Site* to = debuggee.space.site_at(now->pc());
  const auto has_frame = [](const Site* site) {
    return site != nullptr && site->function_start != 0 && site->rule &&
           site->rule->uses_frame_pointer();
  };
  if (frame_pointer && has_frame(from) && has_frame(to) &&
      from->function_start == to->function_start) {
    now->set(arch::kFramePointer, *frame_pointer);
  }
  return now;
}

/// A pointer's type and a reference's address differ between ranks, or say nothing.
std::string plain_value(std::string_view value) {
  if (value.starts_with('(')) {
    int depth = 0;
    const auto close = std::ranges::find_if(value, [&depth](char c) {
      depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
      return depth == 0;
    });
    const auto rest = value.substr(std::min<std::size_t>(close - value.begin() + 1, value.size()));
    if (rest.starts_with(" 0x") || rest.starts_with(" @0x")) value = rest.substr(1);
  }
  if (const auto colon = value.find(": ");
      value.starts_with("@0x") && colon != std::string_view::npos) {
    value.remove_prefix(colon + 2);
  }
  return std::string(value);
}

/// Commands that would read the MI stream as their own input, or take the rank away from us.
Result<> check_gdb_command(std::string_view command) {
  constexpr std::array<std::string_view, 28> kRefused{
      "attach",   "core",      "core-file",    "commands",
      "compile",  "define",    "detach",       "disconnect",
      "document", "exec-file", "file",         "guile",
      "if",       "inferior",  "add-inferior", "remove-inferiors",
      "k",        "kill",      "pi",           "python-interactive",
      "r",        "run",       "start",        "starti",
      "target",   "while",     "shell",        "edit"};
  const auto word = command.substr(0, command.find(' '));
  if (std::ranges::count(kRefused, word) == 0 && !word.starts_with('!') && command != "python" &&
      command != "py") {
    return {};
  }
  return fail(fmt::format("gdb's {} cannot be used here: ddt runs gdb and its ranks itself", word));
}

std::string gdb_command_for(const Evaluate& request) {
  switch (request.kind) {
    case Evaluate::Kind::WhatIs:
      return "whatis " + request.text;
    case Evaluate::Kind::FullType:
      return "ptype " + request.text;
    case Evaluate::Kind::GdbCommand:
      return request.text;
    default:
      // Unlike print, output keeps no history, which would grow with every request.
      return request.format != 0 ? fmt::format("output/{} {}", request.format, request.text)
                                 : "output " + request.text;
  }
}

Answer answer_from(const GdbReply& reply, Evaluate::Kind kind, const Frame& frame) {
  if (!reply.ok) {
    std::string message(trim(reply.error()));
    if (message.find("while in a function called from GDB") != std::string::npos) {
      // gdb's own paragraph explains settings that the user does not have.
      const bool undone = message.find("has restored the context") != std::string::npos;
      message = undone ? "the call did not return: it crashed or was interrupted, and the rank is "
                         "back where it was"
                       : "the call did not return: the rank stopped inside it";
    }
    std::ranges::replace(message, '\n', ' ');
    if (message.starts_with("No symbol") && !frame.has_source()) {
      message += " This frame has no debug information: select another, or compile with -g.";
    }
    return Failure::rejected(std::move(message));
  }
  std::string_view text = reply.console;
  while (text.ends_with('\n')) text.remove_suffix(1);
  if (kind == Evaluate::Kind::Value) return Text{plain_value(text)};
  constexpr std::string_view kTypePrefix = "type = ";
  if (kind != Evaluate::Kind::GdbCommand && text.starts_with(kTypePrefix))
    text.remove_prefix(kTypePrefix.size());
  return Text{std::string(text)};
}

/// Whether an expression can be evaluated twice without harm.
bool is_plain_read(const Evaluate& request) {
  const std::string& text = request.text;
  return request.kind == Evaluate::Kind::Value && request.format == 0 &&
         text.find_first_of("(=") == std::string::npos && text.find("++") == std::string::npos &&
         text.find("--") == std::string::npos;
}

/// Runs the command, and once more if it failed only for want of something that we hold back.
void evaluate_in(Inferior& inferior, const std::string& context, const Evaluate& request,
                 const GdbProcess::OnReply& done) {
  const std::string command = gdb_command_for(request);
  inferior.send(console_command(context, command), [=, &inferior](const GdbReply& reply) {
    const auto quoted = split(reply.error(), '"');
    if (reply.error().find("max-value-size") != std::string::npos) {
      inferior.send(console_command(context, fmt::format("with max-value-size {} -- {}",
                                                         kLargestPrintedValue, command)),
                    done);
    } else if (reply.error().starts_with("No symbol \"") && inferior.want(std::string(quoted[1]))) {
      inferior.load_symbols([=, &inferior] { evaluate_in(inferior, context, request, done); });
    } else {
      done(reply);
    }
  });
}

/// Gives the MI options that select one of the walker's frames.
void select_frame(Inferior& inferior, const Stop& stop, std::size_t level,
                  std::function<void(Result<std::string>)> done) {
  find_gdb_frame(
      inferior, stop, stop.trace.native_level(level),
      [&inferior, tid = stop.tid, done = std::move(done)](const Result<std::size_t>& number) {
        const Inferior::Thread* thread = inferior.thread_with_tid(tid);
        if (thread == nullptr) return done(fail("the thread has ended"));
        done(number.map([thread](std::size_t frame) {
          return fmt::format("{} --frame {}", thread->option(), frame);
        }));
      });
}

/// MI's own command takes half the time of the console's, but gives only a reference's address.
void evaluate_quickly(Inferior& inferior, const std::string& context, const Evaluate& request,
                      GdbProcess::OnReply done) {
  if (!is_plain_read(request)) return evaluate_in(inferior, context, request, done);
  inferior.send(fmt::format("-data-evaluate-expression {} {}", context, mi::quote(request.text)),
                [&inferior, context, request, done = std::move(done)](const GdbReply& reply) {
                  const std::string& value = reply.results["value"].text;
                  if (!reply.ok || value.starts_with('@'))
                    return evaluate_in(inferior, context, request, done);
                  done({.ok = true, .console = value});
                });
}

Answer local_value(const std::string& value) {
  constexpr std::string_view kError = "<error reading variable";
  if (!value.starts_with(kError)) return Text{plain_value(value)};
  if (value.find("max-value-size") != std::string::npos)
    return Text{"<too large for this list: print it>"};
  const auto colon = value.find(": ");
  return Failure::rejected(
      colon == std::string::npos ? value : value.substr(colon + 2, value.size() - colon - 3));
}

}  // namespace

void capture_stack(Inferior& inferior, int thread, const std::optional<arch::Registers>& same_frame,
                   std::function<void(Stop)> done) {
  const Inferior::Thread* stopped = inferior.thread(thread);
  if (stopped == nullptr) return;  // The process is dying, and its exit is next.
  if (stopped->tid == 0) {
    return inferior.refresh_threads([=, &inferior] {
      if (auto* again = inferior.thread(thread); again != nullptr && again->tid == 0)
        again->tid = -1;
      capture_stack(inferior, thread, same_frame, done);
    });
  }
  Stop stop{.tid = stopped->tid, .thread = static_cast<int>(stopped - inferior.threads.data()) + 1};
  const auto finish = [shown = stopped->frame, done](Stop walked) {
    agree_with_gdb(walked.trace, shown);
    done(std::move(walked));
  };
  if (const auto registers = registers_without_gdb(inferior.debuggee(), stop.tid, same_frame)) {
    stop.registers = *registers;
    stop.trace = inferior.debuggee().walk(*registers);
    if (!stop.trace.truncated) return finish(std::move(stop));
  }
  std::string command = fmt::format("-data-list-register-values {} --frame 0 x", stopped->option());
  for (const unsigned number : arch::kGdbNumbers) command += fmt::format(" {}", number);
  inferior.send(command,
                [&inferior, stop = std::move(stop), finish](const GdbReply& reply) mutable {
                  const auto& values = reply.results["register-values"].items;
                  for (unsigned i = 0; i < values.size() && i < arch::kRegisterCount; ++i) {
                    stop.registers.set(i, values[i]["value"].number());
                  }
                  stop.trace = inferior.debuggee().walk(stop.registers);
                  finish(std::move(stop));
                });
}

void find_gdb_frame(Inferior& inferior, const Stop& stop, std::size_t level,
                    std::function<void(Result<std::size_t>)> done) {
  inferior.load_symbols_for(stop.trace, level, [&inferior, &stop, level, done = std::move(done)] {
    const Inferior::Thread* thread = inferior.thread_with_tid(stop.tid);
    if (thread == nullptr) return done(fail("the thread has ended"));
    const Address pc = stop.trace.native_frames()[level].pc;
    const Site* site = inferior.debuggee().space.site_at(pc);
    if (level == 0 && (site == nullptr || site->frames.size() == 1)) return done(0);

    const auto command =
        fmt::format("-stack-list-frames {} 0 {}", thread->option(), level + kExtraGdbFrames);
    inferior.send(command, [&stop, level, pc, done](const GdbReply& reply) {
      // Recursion and inlining repeat an address, so count its occurrences on both sides. Only
      // the innermost inlined calls can differ, so they are counted from their outer end.
      std::vector<std::size_t> theirs;
      const auto& listed = reply.results["stack"].items;
      for (std::size_t i = 0; i < listed.size(); ++i) {
        if (listed[i]["addr"].number() == pc) theirs.push_back(i);
      }
      if (theirs.empty()) return done(fail("gdb cannot unwind the stack to this frame"));
      const auto& ours = stop.trace.native_frames();
      auto index = std::ranges::count(std::span(ours).first(level), pc, &WalkedFrame::pc);
      if (const auto inner = innermost_count(stop.trace); level < inner) {
        std::size_t their_inner = 0;
        while (their_inner < theirs.size() && theirs[their_inner] == their_inner) ++their_inner;
        const bool recursive = inner < ours.size() && ours[inner].pc == pc;
        if (!recursive) index += static_cast<std::ptrdiff_t>(their_inner - inner);
      }
      done(theirs[std::clamp<std::ptrdiff_t>(index, 0, std::ssize(theirs) - 1)]);
    });
  });
}

void evaluate(Inferior& inferior, const Stop& stop, std::size_t level, const Evaluate& request,
              std::function<void(Answer)> done) {
  if (request.text.find_first_of("\n\r") != std::string::npos) {
    return done(Failure::rejected("an expression or command must be on one line"));
  }
  if (request.kind == Evaluate::Kind::GdbCommand) {
    if (const auto allowed = check_gdb_command(trim(request.text)); !allowed) {
      return done(Failure::rejected(allowed.error().text()));
    }
  }
  const auto run = [&inferior, &stop, level, request, done = std::move(done)] {
    select_frame(inferior, stop, level,
                 [&inferior, frame = stop.trace.frames[level].frame, request,
                  done](const Result<std::string>& context) {
                   if (!context) return done(Failure::rejected(context.error().text()));
                   evaluate_quickly(inferior, *context, request,
                                    [frame, kind = request.kind, done](const GdbReply& reply) {
                                      done(answer_from(reply, kind, frame));
                                    });
                 });
  };
  // A command of the user's may look at any frame.
  const bool whole_stack = request.kind == Evaluate::Kind::GdbCommand;
  inferior.load_symbols_for(stop.trace, whole_stack ? Backtrace::kMostFrames : 0, run);
}

void evaluate_at_once(Inferior& inferior, const Inferior::Thread& thread, const Frame& frame,
                      const Evaluate& request, std::function<void(Answer)> done) {
  // gdb loses track of a call if any other thread stops meanwhile.
  const std::string command = "with may-call-functions off -- " + gdb_command_for(request);
  inferior.send(console_command(thread.option() + " --frame 0", command),
                [frame, kind = request.kind, done = std::move(done)](const GdbReply& reply) {
                  const bool calls = reply.error().find("may-call-functions") != std::string::npos;
                  done(calls ? Failure::rejected("a tracepoint cannot call the program's functions")
                             : answer_from(reply, kind, frame));
                });
}

void read_locals(Inferior& inferior, const Stop& stop, std::size_t level,
                 std::function<void(Result<std::vector<Local>>)> done) {
  select_frame(inferior, stop, level,
               [&inferior, done = std::move(done)](const Result<std::string>& context) {
                 if (!context) return done(fail(context.error()));
                 inferior.send(
                     fmt::format("-stack-list-variables {} --all-values", *context),
                     [done](const GdbReply& reply) {
                       if (!reply.ok) return done(fail(reply.error()));
                       std::vector<Local> locals;
                       std::size_t arguments = 0;
                       // Inner blocks come first, and hide variables of the same name
                       // further out.
                       for (const auto& variable : reply.results["variables"].items) {
                         const std::string& name = variable["name"].text;
                         if (std::ranges::count(locals, name, &Local::name) > 0) continue;
                         const bool is_argument = variable["arg"].number() != 0;
                         const std::size_t position = is_argument ? arguments++ : locals.size();
                         locals.insert(locals.begin() + static_cast<std::ptrdiff_t>(position),
                                       {name, local_value(variable["value"].text), is_argument});
                       }
                       done(std::move(locals));
                     });
               });
}

}  // namespace lockstep
