#include "backend/stacks/fortran_calls.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "backend/gdb/fortran_names.h"
#include "common/base/paths.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

bool makes_call(std::string_view line, const std::string& call) {
  const std::string code = lower_case(line.substr(0, line.find('!')));
  const auto at = code.find(lower_case(call));
  const char next = at != std::string::npos ? code[at + call.size()] : '_';
  return code.find("call") < at && next != '_' &&
         std::isalnum(static_cast<unsigned char>(next)) == 0;
}

/// 0 where the compiler's line stands.
int line_of_call(Module& module, Address address, const std::string& call) {
  const Site& site = module.site(address);
  const Frame& frame = site.frames.front();
  if (!is_fortran_file(frame.file) || site.line.start == 0) return 0;
  std::error_code error;
  namespace fs = std::filesystem;
  if (fs::last_write_time(frame.file, error) > fs::last_write_time(module.path(), error)) return 0;
  const std::string source = read_file(frame.file).value_or("");
  const auto lines = split(source, '\n');
  const auto calls_between = [&](int first, int last) {
    std::vector<int> found;
    for (int line = std::max(first, 1); line <= last && std::cmp_less_equal(line, lines.size());
         ++line) {
      if (makes_call(lines[line - 1], call)) found.push_back(line);
    }
    return found;
  };
  // A statement is known by its last line.
  int first = frame.line;
  while (first > 1 && std::cmp_less_equal(first, lines.size()) &&
         lines[first - 2].find('&') != std::string_view::npos)
    --first;
  if (!calls_between(first, frame.line).empty()) return 0;

  const int before = module.site(site.line.start - 1).frames.front().line;
  const int after = module.site(site.line.end).frames.front().line;
  auto candidates = calls_between(frame.line, static_cast<int>(lines.size()));
  if (candidates.size() > 1 && before <= after && frame.line <= before)
    candidates = calls_between(before, after);
  const bool is_heading = module.site(site.function_start).frames.back().line == frame.line;
  return candidates.size() == 1 && is_heading ? candidates.front() : 0;
}

}  // namespace

void mend_fortran_call_line(Backtrace& trace, AddressSpace& space) {
  if (!trace.mpi_caller) return;
  const Address pc = trace.mpi_caller->pc();
  const auto caller = std::ranges::find(trace.frames, pc, &WalkedFrame::pc);
  const LoadedModule* loaded = space.module_at(pc - 1);
  if (caller == trace.frames.end() || loaded == nullptr || !caller->frame.has_source()) return;
  // Modules last as long as the daemon.
  static std::map<std::tuple<const Module*, Address, std::string>, int> known;
  const std::string call = trace.mpi_call();
  const auto [entry, is_new] = known.try_emplace({loaded->module, pc - loaded->bias, call});
  if (is_new) entry->second = line_of_call(*loaded->module, pc - loaded->bias - 1, call);
  if (entry->second != 0) caller->frame.line = entry->second;
}

}  // namespace lockstep
