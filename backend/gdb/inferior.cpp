#include "backend/gdb/inferior.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/base/text.h"

namespace lockstep {
namespace {

/// From `Thread 0x7f12 (LWP 345)`, `LWP 345` or `process 345`.
pid_t kernel_id(std::string_view target_id) {
  const auto end = target_id.find_last_of("0123456789") + 1;
  const auto start = target_id.rfind(' ', end - 1) + 1;
  return parse_integer<pid_t>(target_id.substr(start, end - start)).value_or(0);
}

std::string exact_pattern(std::string_view name) {
  std::string pattern = "^";
  for (const char c : name) {
    if (std::string_view(".[]*^$\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern + '$';
}

}  // namespace

Inferior::Inferior(GdbProcess& gdb, std::shared_ptr<Debuggee> debuggee)
    : gdb_(gdb), debuggee_(std::move(debuggee)) {}

void Inferior::send(std::string command, GdbProcess::OnReply on_reply) {
  gdb_.send(std::move(command), [this, on_reply = std::move(on_reply)](const GdbReply& reply) {
    if (on_reply && !left_) on_reply(reply);
  });
}

Inferior::Thread* Inferior::thread(int id) {
  const auto found = std::ranges::find(threads, id, &Thread::id);
  return found != threads.end() ? &*found : nullptr;
}

Inferior::Thread* Inferior::thread_with_tid(pid_t tid) {
  const auto found = std::ranges::find(threads, tid, &Thread::tid);
  return found != threads.end() ? &*found : nullptr;
}

bool Inferior::all_stopped() const {
  return std::ranges::all_of(threads,
                             [](const Thread& t) { return t.state == Thread::State::Stopped; });
}

void Inferior::refresh_threads(Callback then) {
  send("-list-thread-groups " + group_, [this, then = std::move(then)](const GdbReply& reply) {
    for (const auto& listed : reply.results["threads"].items) {
      Thread* known = thread(static_cast<int>(listed["id"].number()));
      if (known == nullptr) continue;
      known->tid = kernel_id(listed["target-id"].text);
      if (known->state == Thread::State::Interrupted && listed["state"].text == "running") {
        known->state = Thread::State::Running;
      } else if (known->state != Thread::State::Stopped && listed["state"].text == "stopped") {
        known->state = Thread::State::Stopped;
        known->frame = listed["frame"];
      }
    }
    then();
  });
}

void Inferior::on_library_loaded(const mi::Value& event) {
  const auto& ranges = event["ranges"].items;
  libraries_.push_back({event["host-name"].text, ranges.empty() ? 0 : ranges[0]["from"].number()});
  symbols_current_ = false;
  debuggee_->space.invalidate();
}

void Inferior::on_library_unloaded(const mi::Value& event) {
  std::erase_if(libraries_,
                [&](const Library& library) { return library.name == event["host-name"].text; });
  debuggee_->space.invalidate();
}

void Inferior::load_symbols(Callback then) {
  if (std::exchange(symbols_current_, true)) return then();
  debuggee_->watch_for_mpi_failure();
  if (uses_cpp()) load_cpp_printers();
  load_where(
      [this](Module& module) {
        return module.has_source() || std::ranges::any_of(identifiers_, [&](const auto& name) {
                 return module.defines_identifier(name);
               });
      },
      std::move(then));
}

bool Inferior::want(const std::string& identifier) {
  if (identifier.empty() || std::ranges::count(identifiers_, identifier) > 0) return false;
  identifiers_.push_back(identifier);
  symbols_current_ = false;
  return true;
}

void Inferior::load_symbols_for(const Backtrace& trace, std::size_t level, Callback then) {
  std::vector<const Module*> on_stack;
  for (std::size_t i = 0; i <= level && i < trace.native_frames().size(); ++i) {
    const Module* module = trace.native_frames()[i].module;
    if (module != nullptr && !module->has_source()) on_stack.push_back(module);
  }
  if (on_stack.empty()) return load_symbols(std::move(then));
  load_symbols([this, on_stack = std::move(on_stack), then = std::move(then)] {
    load_where([&](Module& module) { return std::ranges::count(on_stack, &module) > 0; }, then);
  });
}

void Inferior::catch_library_loads() {
  // Any file name that does not begin with "mca". MPI_Init opens dozens of those.
  constexpr std::string_view kPattern = R"(\(^\|/\)\([^m/]\|m[^c/]\|mc[^a/]\)[^/]*$)";
  if (!std::exchange(catches_loads_, true))
    send(fmt::format("-catch-load {} {}", option(), mi::quote(kPattern)));
}

void Inferior::load_where(const std::function<bool(Module&)>& wanted, Callback then) {
  std::string patterns;
  bool needs_system_files = false;
  for (auto& library : libraries_) {
    if (library.module == nullptr) {
      const LoadedModule* loaded = debuggee_->space.module_at(library.code);
      library.module = loaded != nullptr ? loaded->module : nullptr;
    }
    if (library.loaded || library.module == nullptr || !wanted(*library.module)) continue;
    library.loaded = true;
    needs_system_files = needs_system_files || library.module->uses_system_debug_file();
    patterns += (patterns.empty() ? "" : "\\|") + exact_pattern(library.name);
  }
  if (patterns.empty()) return then();
  if (needs_system_files) send(system_debug_files_command(true));
  send(console_command(option(), "sharedlibrary " + patterns),
       [then = std::move(then)](const GdbReply&) { then(); });
  if (needs_system_files) send(system_debug_files_command(false));
}

bool Inferior::uses_cpp() const {
  return std::ranges::any_of(debuggee_->space.modules(), [](const LoadedModule& loaded) {
    Module& module = *loaded.module;
    return module.has_source() &&
           (module.imports("__gxx_personality_v0") || module.imports("_Znwm"));
  });
}

void Inferior::load_cpp_printers() {
  const auto is_cpp_library = [](const Module& module) {
    return module.name().starts_with("libstdc++.");
  };
  const auto& modules = debuggee_->space.modules();
  const auto library = std::ranges::find_if(
      modules, [&](const auto& loaded) { return is_cpp_library(*loaded.module); });
  if (library == modules.end() || !gdb_.first_time("libstdc++ printers")) return;
  for (const char* prefix : {"", "/usr/share/gdb/auto-load"}) {
    const std::string script = fmt::format("{}{}-gdb.py", prefix, library->module->path());
    std::error_code unreadable;
    if (!std::filesystem::exists(script, unreadable)) continue;
    // The script finds its Python package only when it is auto-loaded. Run again by hand, it
    // registers the printers for every inferior. Auto-loading is otherwise off, so that nothing
    // runs from the user's folders unasked.
    send(console_command("", "add-auto-load-safe-path " + script));
    send("-gdb-set auto-load python-scripts on");
    load_where(is_cpp_library, [] {});
    send("-gdb-set auto-load python-scripts off");
    return send(console_command("", "source " + script));
  }
}

std::string system_debug_files_command(bool allowed) {
  return fmt::format("-gdb-set debug-file-directory {}",
                     allowed ? Module::kSystemDebugFolder : "/dev/null");
}

}  // namespace lockstep
