#include "backend/process/proc_files.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <climits>
#include <cstring>
#include <filesystem>
#include <string_view>

#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/base/unique_fd.h"

namespace lockstep::proc {
namespace {

std::string path_of(pid_t pid, std::string_view file) {
  return fmt::format("/proc/{}/{}", pid, file);
}

std::string contents(pid_t pid, std::string_view file) {
  return read_file(path_of(pid, file)).value_or("");
}

/// Takes the text up to `separator` off the front of `rest`.
std::string_view take_field(std::string_view& rest, char separator) {
  const auto field = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

Address hexadecimal(std::string_view text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  return parse_integer<Address>(text, 16).value_or(0);
}

std::string status_field(pid_t pid, std::string_view name) {
  const std::string status = contents(pid, "status");
  for (auto line : split(status, '\n')) {
    if (take_field(line, ':') == name) return std::string(trim(line));
  }
  return {};
}

}  // namespace

std::vector<Mapping> code_mappings(pid_t pid) {
  std::vector<Mapping> mappings;
  const std::string maps = contents(pid, "maps");
  for (auto line : split(maps, '\n')) {
    const auto start = take_field(line, '-');
    const auto end = take_field(line, ' ');
    if (take_field(line, ' ').find('x') == std::string_view::npos) continue;
    const auto offset = take_field(line, ' ');
    take_field(line, ' ');  // The device.
    const auto inode = parse_integer<std::uint64_t>(take_field(line, ' ')).value_or(0);
    mappings.push_back({hexadecimal(start), hexadecimal(end), hexadecimal(offset), inode,
                        std::string(trim(line))});
  }
  return mappings;
}

std::vector<std::string> shared_memory_files(pid_t pid) {
  std::vector<std::string> paths;

  const std::string maps = contents(pid, "maps");
  for (const auto line : split(maps, '\n')) {
    if (const auto at = line.find(" /dev/shm/"); at != std::string_view::npos)
      paths.emplace_back(line.substr(at + 1));
  }
  return paths;
}

std::optional<Mapping> code_mapping_at(pid_t pid, Address address) {
  // The kernel's struct procmap_query, which older headers lack.
  struct Query {
    std::uint64_t size, query_flags, address, start, end, flags, page_size, offset, inode;
    std::uint32_t device_major, device_minor, name_size, build_id_size;
    std::uint64_t name, build_id;
  };
  constexpr std::uint64_t kOnlyExecutable = 0x04;
  std::array<char, PATH_MAX> name{};
  Query query{.size = sizeof query,
              .query_flags = kOnlyExecutable,
              .address = address,
              .name_size = name.size(),
              .name = reinterpret_cast<std::uint64_t>(name.data())};
  const UniqueFd maps(open(path_of(pid, "maps").c_str(), O_RDONLY | O_CLOEXEC));
  if (ioctl(maps.get(), _IOWR('f', 17, Query), &query) != 0) return std::nullopt;
  return Mapping{query.start, query.end, query.offset, query.inode, name.data()};
}

std::vector<pid_t> threads(pid_t pid) {
  std::vector<pid_t> tids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_of(pid, "task"), error), end;
       !error && entry != end; entry.increment(error)) {
    tids.push_back(parse_integer<pid_t>(entry->path().filename().string()).value_or(0));
  }
  return tids;
}

std::vector<pid_t> children(pid_t pid) {
  // Those of the main thread, which is where wrappers fork.
  const std::string list = contents(pid, fmt::format("task/{}/children", pid));
  std::vector<pid_t> pids;
  for (const auto word : split(list, ' ')) {
    if (const auto child = parse_integer<pid_t>(word)) pids.push_back(*child);
  }
  return pids;
}

std::string working_folder(pid_t pid) {
  std::error_code gone;
  return std::filesystem::read_symlink(path_of(pid, "cwd"), gone);
}

Address auxiliary_value(pid_t pid, Address type) {
  const std::string vector = contents(pid, "auxv");
  std::array<Address, 2> entry{};
  for (std::size_t at = 0; at + sizeof entry <= vector.size(); at += sizeof entry) {
    std::memcpy(entry.data(), &vector[at], sizeof entry);
    if (entry[0] == type) return entry[1];
  }
  return 0;
}

bool has_signal_handler(pid_t pid, int signal) {
  return ((hexadecimal(status_field(pid, "SigCgt")) >> (signal - 1)) & 1U) != 0;
}

bool is_dead(pid_t tid) {
  const std::string state = status_field(tid, "State");
  return state.empty() || state.starts_with('Z') || state.starts_with('X');
}

bool is_stopped(pid_t tid) { return status_field(tid, "State").find("stop") != std::string::npos; }

pid_t tracer(pid_t pid) { return parse_integer<pid_t>(status_field(pid, "TracerPid")).value_or(0); }

std::optional<arch::Registers> resting_registers(pid_t pid, pid_t tid) {
  // The system call and its arguments come first. A running thread has the one word "running".
  const std::string line = contents(pid, fmt::format("task/{}/syscall", tid));
  const auto fields = split(trim(line), ' ');
  if (fields.size() < 3) return std::nullopt;
  arch::Registers registers;
  registers.set(arch::kStackPointer, hexadecimal(fields[fields.size() - 2]));
  registers.set(arch::kProgramCounter, hexadecimal(fields.back()));
  return registers;
}

std::vector<Address> written_pages(pid_t pid, const Mapping& mapping) {
  constexpr std::uint64_t kPresentOrSwapped = std::uint64_t{3} << 62;
  constexpr std::uint64_t kFromFile = std::uint64_t{1} << 61;
  const Address page_size = getpagesize();
  std::vector<std::uint64_t> entries((mapping.end - mapping.start) / page_size);
  const UniqueFd pagemap(open(path_of(pid, "pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  std::vector<Address> pages;
  if (pread(pagemap.get(), entries.data(), entries.size() * sizeof entries[0],
            static_cast<off_t>(mapping.start / page_size * sizeof entries[0])) < 0) {
    return pages;
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if ((entries[i] & kPresentOrSwapped) != 0 && (entries[i] & kFromFile) == 0) {
      pages.push_back(mapping.start + (i * page_size));
    }
  }
  return pages;
}

}  // namespace lockstep::proc
