#include "backend/gdb/breakpoint_set.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/base/text.h"

namespace lockstep {
namespace {

struct FileLine {
  std::string_view file;
  int line = 0;
};

std::optional<FileLine> as_file_line(std::string_view location) {
  const auto colon = location.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto line = parse_integer<int>(trim(location.substr(colon + 1)));
  auto file = trim(location.substr(0, colon));
  if (file.size() > 2 && (file.front() == '"' || file.front() == '\''))
    file = file.substr(1, file.size() - 2);
  return line ? std::optional(FileLine{file, *line}) : std::nullopt;
}

/// `relax` for `solver::Grid::relax(int)`. Empty for a line.
std::string function_in(std::string_view location) {
  if (as_file_line(location) || location.starts_with('*')) return {};
  location = trim(location.substr(0, location.find_first_of("(<")));
  return std::string(location.substr(location.rfind(':') + 1));
}

std::string insert_command(const Inferior& inferior, const SetBreakpoint& spec) {
  const auto place = as_file_line(spec.location);
  return fmt::format("-break-insert {} -f {}{}", inferior.option(),
                     spec.condition.empty() ? "" : fmt::format("-c {} ", mi::quote(spec.condition)),
                     place
                         ? fmt::format("--source {} --line {}", mi::quote(place->file), place->line)
                         : "-- " + mi::quote(spec.location));
}

/// gdb's sentence in the form of our errors.
std::string as_clause(std::string_view sentence) {
  sentence = trim(sentence.substr(0, sentence.find('\n')));
  std::string clause(sentence.substr(0, sentence.size() - (sentence.ends_with('.') ? 1 : 0)));
  if (!clause.empty()) clause.front() = static_cast<char>(std::tolower(clause.front()));
  return clause;
}

/// A program that never opens a library cannot gain the location later, so there it is a mistake.
bool opens_libraries(AddressSpace& space) {
  return std::ranges::any_of(space.modules(), [&space](const LoadedModule& loaded) {
    Module& module = *loaded.module;
    return (module.has_source() || &loaded == space.executable()) &&
           (module.imports("dlopen") || module.imports("dlmopen"));
  });
}

}  // namespace

bool BreakpointSet::Entry::wants(const std::string& group) const {
  const auto found = enabled_by_group.find(group);
  return found != enabled_by_group.end() && found->second;
}

bool BreakpointSet::Entry::wants(const Location& location) const {
  // The C library has functions called advance and step too. The user means their own.
  return wants(location.group) && (location.line > 0 || best_location(location.group)->line == 0);
}

bool BreakpointSet::Entry::is_at(const std::string& group, Address pc) const {
  return std::ranges::any_of(locations, [&](const Location& location) {
    return location.address == pc && location.group == group && wants(location);
  });
}

const BreakpointSet::Location* BreakpointSet::Entry::best_location(const std::string& group) const {
  const Location* best = nullptr;
  for (const auto& location : locations) {
    if (location.group == group && (best == nullptr || (best->line == 0 && location.line > 0)))
      best = &location;
  }
  return best;
}

void BreakpointSet::add(Inferior& inferior, const SetBreakpoint& spec,
                        std::function<void(Result<Frame>)> done) {
  inferior.want(function_in(spec.location));
  inferior.catch_library_loads();
  inferior.load_symbols([this, &inferior, spec, done = std::move(done)] {
    // Exclusive, so that the first rank inserts it and the others find it there.
    gdb_.begin_exclusive([this, &inferior, spec, done] {
      insert(inferior, spec, [this, &inferior, done](const Result<Frame>& place) {
        when_in_effect(inferior, [done, place] { done(place); });
        gdb_.end_exclusive();
      });
    });
  });
}

void BreakpointSet::insert(Inferior& inferior, const SetBreakpoint& spec,
                           std::function<void(Result<Frame>)> done) {
  const std::string valid_in = spec.condition.empty() ? "" : inferior.group();
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.spec.id == spec.id && entry.spec.location == spec.location &&
           entry.spec.condition == spec.condition && entry.valid_in == valid_in;
  });
  if (known != entries_.end()) return done(admit(*known, inferior, spec));
  gdb_.send_exclusive(
      insert_command(inferior, spec),
      [this, &inferior, spec, valid_in, done = std::move(done)](const GdbReply& reply) {
        if (!reply.ok) return done(fail(as_clause(reply.error())));
        const auto& breakpoint = reply.results["bkpt"];
        Entry& entry =
            entries_.emplace_back(Entry{spec, valid_in, breakpoint["number"].number(), reply.log});
        read_locations(entry, breakpoint);
        done(admit(entry, inferior, spec));
      });
}

Result<Frame> BreakpointSet::admit(Entry& entry, Inferior& inferior, const SetBreakpoint& spec) {
  AddressSpace& space = inferior.debuggee().space;
  const Location* location = entry.best_location(inferior.group());
  const Site* site = location != nullptr ? space.site_at(location->address) : nullptr;
  const auto wanted = as_file_line(spec.location);
  if (site == nullptr) {
    if (wanted && entry.log.find("line " + std::to_string(wanted->line)) != std::string::npos) {
      return fail(fmt::format("no code at or after line {} of {}", wanted->line, wanted->file));
    }
    if (const auto at = entry.log.find("No symbol"); at != std::string::npos)
      return fail(as_clause(entry.log.substr(at)));
    if (!spec.may_be_pending && !opens_libraries(space)) {
      return fail(wanted ? fmt::format("no source file named {}", wanted->file)
                         : "no function named " + spec.location);
    }
  }
  if (!inferior.left()) entry.enabled_by_group[inferior.group()] = true;
  if (site == nullptr) return Frame{};
  // Inlining puts several functions and lines at one address.
  const auto named = std::ranges::find_if(site->frames, [&](const Frame& frame) {
    return wanted ? frame.line == location->line
                  : frame.function.ends_with(function_in(spec.location));
  });
  if (named != site->frames.end()) return *named;
  Frame place = site->frames.front();
  if (place.has_source() && location->line > 0) place.line = location->line;
  return place;
}

void BreakpointSet::change(const Inferior& inferior, int id, ChangeBreakpoint::Change change) {
  for (auto& entry : entries_) {
    const auto member = entry.enabled_by_group.find(inferior.group());
    if (entry.spec.id != id || member == entry.enabled_by_group.end()) continue;
    member->second = change == ChangeBreakpoint::Change::Enable;
    if (change == ChangeBreakpoint::Change::Delete) entry.enabled_by_group.erase(member);
  }
}

void BreakpointSet::forget(const Inferior& inferior) {
  for (auto& entry : entries_) entry.enabled_by_group.erase(inferior.group());
}

void BreakpointSet::when_in_effect(Inferior& inferior, Callback then) {
  auto guarded = [&inferior, then = std::move(then)] {
    if (!inferior.left()) then();
  };
  if (awaiting_effect_.empty() && in_effect()) return guarded();
  awaiting_effect_.emplace_back(std::move(guarded));
  if (awaiting_effect_.size() > 1) return;
  // Exclusive, because reading symbols or attaching renumbers the locations.
  gdb_.begin_exclusive([this] {
    const auto waiting = std::exchange(awaiting_effect_, {});
    for (const auto& command : corrections()) gdb_.send_exclusive(command);
    gdb_.send_exclusive("-gdb-show confirm", [this, waiting](const GdbReply&) {
      gdb_.end_exclusive();
      for (const auto& callback : waiting) callback();
    });
  });
}

std::optional<int> BreakpointSet::identify(const Inferior& inferior, std::uint64_t number,
                                           Address pc) const {
  const auto hit = std::ranges::find(entries_, number, &Entry::number);
  if (hit == entries_.end()) {
    return std::ranges::count(deleted_, number) > 0 ? std::nullopt : std::optional(0);
  }
  // gdb names only one of the breakpoints at an address. A temporary one must not stay behind.
  for (const auto& entry : entries_) {
    if (entry.spec.temporary && entry.spec.id != kUntil && entry.spec.condition.empty() &&
        entry.spec.visits == Visits{} && entry.is_at(inferior.group(), pc)) {
      return entry.spec.id;
    }
  }
  if (!hit->wants(inferior.group()) || hit->spec.id == kCatch) return std::nullopt;
  return hit->spec.id;
}

std::vector<BreakpointSet::Hit> BreakpointSet::hits(const Inferior& inferior, std::uint64_t number,
                                                    Address pc) {
  std::vector<Hit> found{{number}};
  for (auto& entry : entries_) {
    if (entry.number != number && !entry.is_at(inferior.group(), pc)) continue;
    const bool was_counted = std::exchange(entry.times_seen, entry.times) != entry.times;
    if (entry.number == number) {
      if (entry.wants(inferior.group())) found.front().id = entry.spec.id;
    } else if (entry.spec.condition.empty() || was_counted) {
      found.push_back({entry.number, entry.spec.id});
    }
  }
  return found;
}

bool BreakpointSet::has_one_at(const Inferior& inferior, Address pc) const {
  return std::ranges::any_of(entries_,
                             [&](const Entry& e) { return e.is_at(inferior.group(), pc); });
}

void BreakpointSet::on_modified(const mi::Value& breakpoint) {
  const auto entry = std::ranges::find(entries_, breakpoint["number"].number(), &Entry::number);
  if (entry != entries_.end()) read_locations(*entry, breakpoint);
}

void BreakpointSet::read_locations(Entry& entry, const mi::Value& breakpoint) {
  entry.locations.clear();
  entry.times = breakpoint["times"].number();
  const auto read = [&entry](const mi::Value& location, std::string number) {
    const auto& groups = location["thread-groups"].items;
    // "N" is a location at which the condition makes no sense. It cannot be enabled.
    if (groups.empty() || location["enabled"].text.starts_with('N')) return;
    entry.locations.push_back({std::move(number), groups[0].text, location["addr"].number(),
                               static_cast<int>(location["line"].number()),
                               location["enabled"].text == "y"});
  };
  const auto& several = breakpoint["locations"].items;
  if (several.empty()) read(breakpoint, breakpoint["number"].text + ".1");
  for (const auto& location : several) read(location, location["number"].text);
}

std::vector<std::string> BreakpointSet::corrections() {
  std::vector<std::string> commands;
  std::erase_if(entries_, [&](const Entry& entry) {
    if (!entry.enabled_by_group.empty()) return false;
    commands.push_back(fmt::format("-break-delete {}", entry.number));
    deleted_.push_back(entry.number);
    return true;
  });
  for (auto& entry : entries_) {
    for (auto& location : entry.locations) {
      if (location.enabled == entry.wants(location)) continue;
      location.enabled = !location.enabled;
      commands.push_back(
          fmt::format("-break-{} {}", location.enabled ? "enable" : "disable", location.number));
    }
  }
  return commands;
}

bool BreakpointSet::in_effect() const {
  return std::ranges::all_of(entries_, [](const Entry& entry) {
    return !entry.enabled_by_group.empty() &&
           std::ranges::all_of(entry.locations, [&entry](const Location& location) {
             return location.enabled == entry.wants(location);
           });
  });
}

}  // namespace lockstep
