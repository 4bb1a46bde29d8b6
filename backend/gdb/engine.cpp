#include "backend/gdb/engine.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "backend/custody/traced_process.h"
#include "backend/gdb/fortran_names.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

// Older gdbs lack some of these, and do well without them.
constexpr std::array kSettings{
    "mi-async on",
    "non-stop on",
    "confirm off",
    "style enabled off",
    "width 0",
    "height 0",
    "sysroot /",
    "debuginfod enabled off",
    "auto-solib-add off",
    "auto-load gdb-scripts off",
    "auto-load python-scripts off",
    "auto-load local-gdbinit off",
    "breakpoint always-inserted on",
    "print thread-events off",
    "print inferior-events off",
    "print symbol-loading off",
    "print frame-arguments presence",
    "unwindonsignal on",
};

constexpr std::array kCommands{
    "handle all nostop noprint pass",
    "handle SIGINT nostop noprint pass",
    // Left over from the hand-over, and sent by `RunningSample` to look at a running thread.
    "handle SIGSTOP nostop noprint nopass",
    // For an MPI that has debug information.
    "skip -rfunction ^P?MPI_",
    "skip -rfunction ^(p?mpir?|ompi)_.*(_|_f|_f08|_f08ts)$",
    // A gdb in trouble must die, so that a new one can take over, and not ask what to do.
    "maint set internal-error quit yes",
    "maint set internal-error corefile no",
    "maint set internal-warning quit no",
    "maint set internal-warning corefile no",
};

}  // namespace

Result<> start_tuned(GdbProcess& gdb, const std::string& path) {
  if (auto started = gdb.start(path); !started) return started;
  for (const char* setting : kSettings) gdb.send(fmt::format("-gdb-set {}", setting));
  gdb.send(system_debug_files_command(false));
  for (const char* command : kCommands) gdb.send(console_command("", command));
  gdb.send(console_command("", define_variable_lookup()));
  return {};
}

Engine::Seat::Seat(Engine& owner, std::shared_ptr<Debuggee> debuggee, InferiorListener& rank)
    : engine(owner),
      listener(rank),
      inferior(owner.gdb_, std::move(debuggee)),
      run(owner.loop_, inferior, owner.breakpoints_, owner.exits_, rank, owner.last_heard_) {}

Engine::Engine(EventLoop& loop, Reaper& reaper, Clock::time_point& last_heard, Callback on_death)
    : loop_(loop),
      last_heard_(last_heard),
      on_death_(std::move(on_death)),
      gdb_(loop, reaper,
           {.on_event = [this](const mi::Record& record) { on_event(record); },
            .on_death = [this](const std::string& cause) { this->on_death(cause); }}) {}

Result<> Engine::start(const std::string& gdb_path) {
  if (auto started = start_tuned(gdb_, gdb_path); !started) return started;
  for (const int signal : fatal_signals()) {
    if (signal != SIGTRAP)
      gdb_.send(console_command("", fmt::format("handle {} stop", signal_name(signal))));
  }
  return {};
}

Engine::Seat& Engine::attach(Handover handover, InferiorListener& listener, Then attached) {
  Seat& seat = seats_.emplace_back(*this, handover.debuggee, listener);
  gdb_.send("-add-inferior", [&seat](const GdbReply& reply) {
    seat.inferior.set_group(reply.results["inferior"].text);
  });
  // gdb loses a thread's first stop if anything else reaches it during an attach.
  gdb_.begin_exclusive(
      [this, &seat, handover = std::move(handover), attached = std::move(attached)] {
        begin_attach(seat, handover, attached);
      });
  return seat;
}

void Engine::begin_attach(Seat& seat, const Handover& handover, const Then& attached) {
  if (!handover.release()) {
    seat.inferior.leave();
    return gdb_.end_exclusive();
  }
  attaching_ = {&seat, handover.mpi_helpers, attached};
  const std::string group = "--thread-group " + seat.inferior.group();
  // The loader may know a library by a relative path.
  gdb_.send_exclusive("-environment-cd " +
                      mi::quote(proc::working_folder(handover.debuggee->pid())));
  const LoadedModule* program = handover.debuggee->space.executable();
  const bool system_debug_file = program != nullptr && program->module->uses_system_debug_file();
  if (system_debug_file) {
    gdb_.send_exclusive(system_debug_files_command(true));
    gdb_.send_exclusive(
        fmt::format("-file-exec-and-symbols {} {}", group, mi::quote(program->module->path())));
    gdb_.send_exclusive(system_debug_files_command(false));
  }
  gdb_.send_exclusive(fmt::format("-target-attach {} {}", group, handover.debuggee->pid()),
                      [this, &seat](const GdbReply& reply) {
                        if (!attaching_ || attaching_->seat != &seat) return;
                        attaching_->accepted = true;
                        if (reply.ok) return check_attached();
                        const Then failed = std::exchange(attaching_, std::nullopt)->attached;
                        seat.inferior.leave();
                        gdb_.end_exclusive();
                        failed(fail("gdb cannot attach: " + reply.error()));
                      });
}

void Engine::check_attached() {
  if (!attaching_ || !attaching_->accepted || !attaching_->seat->inferior.all_stopped()) return;
  const Attaching done = *std::exchange(attaching_, std::nullopt);
  gdb_.end_exclusive();
  done.seat->inferior.refresh_threads([done] {
    for (auto& thread : done.seat->inferior.threads) {
      thread.is_mpi_helper = std::ranges::count(done.mpi_helpers, thread.tid) > 0;
    }
    done.attached({});
  });
}

void Engine::detach(Seat& seat, Then detached) {
  forget(seat);
  seat.detaching = true;
  gdb_.send("-target-detach " + seat.inferior.group(),
            [&seat, detached = std::move(detached)](const GdbReply& reply) {
              seat.detaching = false;
              detached(reply.ok ? Result<>() : fail("gdb cannot detach: " + reply.error()));
            });
}

void Engine::on_event(const mi::Record& record) {
  last_heard_ = Clock::now();
  const mi::Value& event = record.body;
  if (record.kind == mi::Record::Kind::Result) {
    // A second answer to a command that had begun to run a thread, and then failed.
    for (auto& seat : seats_) seat.run.audit();
  } else if (event.name == "breakpoint-modified") {
    breakpoints_.on_modified(event["bkpt"]);
  } else if (event.name.starts_with("library-")) {
    Seat* seat = seat_of_group(event["thread-group"].text);
    if (seat == nullptr) return;
    if (event.name == "library-loaded") return seat->inferior.on_library_loaded(event);
    seat->inferior.on_library_unloaded(event);
  } else if (event.name == "thread-group-exited") {
    Seat* seat = seat_of_group(event["id"].text);
    const auto code = parse_integer<int>(event["exit-code"].text, 8);
    exiting_ = code ? nullptr : seat;
    if (seat != nullptr && code) on_exited(*seat, *code, 0);
  } else if (event["reason"].text == "exited-signalled") {
    const int signal = signal_number(event["signal-name"].text).value_or(SIGKILL);
    if (Seat* seat = std::exchange(exiting_, nullptr)) on_exited(*seat, 0, signal);
  } else {
    on_thread_event(event);
  }
}

void Engine::on_thread_event(const mi::Value& event) {
  if (event.name == "thread-created") {
    if (Seat* seat = seat_of_group(event["group-id"].text)) {
      by_thread_[event["id"].number()] = seat;
      seat->inferior.threads.push_back({static_cast<int>(event["id"].number())});
    }
    return;
  }
  const bool exited = event.name == "thread-exited";
  const int id = static_cast<int>(event[exited ? "id" : "thread-id"].number());
  const auto found = by_thread_.find(id);
  if (found == by_thread_.end()) return;
  Seat& seat = *found->second;
  if (exited) by_thread_.erase(found);
  Inferior::Thread* thread = seat.inferior.thread(id);
  if (thread == nullptr || seat.inferior.left()) return;
  if (exited) {
    seat.run.on_thread_exited(id);
  } else if (attaching_ && attaching_->seat == &seat) {
    if (event.name == "stopped") thread->state = Inferior::Thread::State::Stopped;
    thread->frame = event["frame"];
    check_attached();
  } else if (event.name == "stopped") {
    seat.run.on_stopped(*thread, event);
  } else if (event.name == "running") {
    seat.run.on_running(*thread);
  }
}

void Engine::forget(Seat& seat) {
  seat.inferior.leave();
  breakpoints_.forget(seat.inferior);
  if (attaching_ && attaching_->seat == &seat) {
    attaching_.reset();
    gdb_.end_exclusive();
  }
}

void Engine::on_exited(Seat& seat, int code, int signal) {
  forget(seat);
  seat.listener.on_exit(code, signal);
}

void Engine::on_death(const std::string& cause) {
  on_death_();
  for (auto& seat : seats_) {
    if (seat.inferior.left() && !seat.detaching) continue;
    seat.inferior.leave();
    seat.listener.on_gdb_lost(cause);
  }
}

Engine::Seat* Engine::seat_of_group(const std::string& group) {
  const auto found = std::ranges::find_if(seats_, [&group](const Seat& seat) {
    return seat.inferior.group() == group && !seat.inferior.left();
  });
  return found != seats_.end() ? &*found : nullptr;
}

}  // namespace lockstep
