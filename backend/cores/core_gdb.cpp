#include "backend/cores/core_gdb.h"

#include <filesystem>
#include <utility>

#include "backend/gdb/engine.h"

namespace lockstep {

CoreGdb::CoreGdb(EventLoop& loop, Reaper& reaper, std::function<void()> on_death)
    : on_death_(std::move(on_death)),
      gdb_(loop, reaper,
           {.on_event = [this](const mi::Record& record) { on_event(record.body); },
            .on_death = [this](const std::string& cause) { this->on_death(cause); }}) {}

Result<> CoreGdb::start(const std::string& gdb_path) {
  if (auto started = start_tuned(gdb_, gdb_path); !started) return started;
  // Otherwise an assignment fails as if its address were bad, or changes gdb's copy of a register.
  gdb_.send("-gdb-set may-write-memory off");
  gdb_.send("-gdb-set may-write-registers off");
  return {};
}

void CoreGdb::load(Guest guest, std::function<void(Result<Inferior*>)> loaded) {
  const auto debuggee = guest.debuggee;
  Seat& seat = seats_.emplace_back(Seat{std::move(guest), Inferior(gdb_, debuggee)});
  // Inferior 1 stays empty.
  gdb_.begin_exclusive([this, &seat, number = seats_.size() + 1, loaded = std::move(loaded)] {
    begin_load(seat, number, loaded);
  });
}

void CoreGdb::begin_load(Seat& seat, std::size_t number,
                         const std::function<void(Result<Inferior*>)>& loaded) {
  loading_ = &seat;
  seat.inferior.set_group(fmt::format("i{}", number));
  const CoreImage& image = seat.guest.image;
  // gdb 13 crashes if the new inferior inherits the connection to another's core.
  gdb_.send_exclusive(console_command("", "add-inferior -no-connection"));
  gdb_.send_exclusive(console_command("", fmt::format("inferior {}", number)));
  // A library may lie beside the program, and the loader may know it by a relative path.
  gdb_.send_exclusive("-gdb-set solib-search-path " + image.library_folders());
  const LoadedModule* program = seat.guest.debuggee->space.executable();
  const bool system_debug_file = program != nullptr && program->module->uses_system_debug_file();
  if (system_debug_file) gdb_.send_exclusive(system_debug_files_command(true));
  gdb_.send_exclusive("-file-exec-and-symbols " + mi::quote(image.program_path()));
  if (system_debug_file) gdb_.send_exclusive(system_debug_files_command(false));
  gdb_.send_exclusive("-target-select core " + image.core().plain_path(),
                      [this, &seat, loaded](const GdbReply& reply) {
                        loading_ = nullptr;
                        gdb_.end_exclusive();
                        if (!reply.ok)
                          return loaded(fail("gdb cannot read the core: " + reply.error()));
                        seat.inferior.refresh_threads([&seat, loaded] { loaded(&seat.inferior); });
                      });
}

void CoreGdb::on_event(const mi::Value& event) {
  if (loading_ == nullptr) return;
  Inferior& inferior = loading_->inferior;
  if (event.name == "thread-created") {
    inferior.threads.push_back(
        {.id = static_cast<int>(event["id"].number()), .state = Inferior::Thread::State::Stopped});
  } else if (event.name == "library-loaded") {
    // gdb goes by the name alone, and would read the symbols of another build.
    const auto& ranges = event["ranges"].items;
    const LoadedModule* ours =
        ranges.empty() ? nullptr : inferior.debuggee().space.module_at(ranges[0]["from"].number());
    std::error_code missing;
    if (ours != nullptr && !CoreImage::is_stand_in(*ours->module) &&
        std::filesystem::equivalent(event["host-name"].text, ours->module->path(), missing)) {
      inferior.on_library_loaded(event);
    }
  }
}

void CoreGdb::on_death(const std::string& cause) {
  on_death_();
  for (auto& seat : seats_) {
    seat.inferior.leave();
    seat.guest.on_lost(cause, &seat == loading_, loading_ != nullptr && &seat != loading_);
  }
}

}  // namespace lockstep
