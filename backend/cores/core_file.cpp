#include "backend/cores/core_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "backend/arch/core_notes.h"
#include "backend/cores/elf_notes.h"
#include "common/base/text.h"

namespace lockstep {
namespace {

using namespace std::string_view_literals;

// Bounds on what a damaged header can make us read.
constexpr std::uint64_t kMostSegments = std::uint64_t{1} << 22;
constexpr std::uint64_t kLargestNotes = std::uint64_t{1} << 28;
constexpr std::uint64_t kLargestEnvironment = std::uint64_t{1} << 24;

// gcore records whichever signal stopped the process for it.
constexpr std::array kSignalsThatDump{SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                                      SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};

/// Without blocking, since the name may be a pipe's.
UniqueFd open_to_read(const std::string& path) {
  return UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::string bytes_at(const UniqueFd& fd, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(
      std::max<ssize_t>(pread(fd.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

std::int64_t time_written(const struct stat& status) {
  return (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec;
}

bool begins_as_core(std::string_view start) {
  return start.starts_with(ELFMAG) && struct_at<Elf64_Half>(start, EI_NIDENT) == ET_CORE;
}

Error not_a_core(std::string_view start) {
  if (start.empty()) {
    return {"is empty", "The disk or the quota may have been full, or ulimit -c too low."};
  }
  for (const auto& [magic, tool] : {std::pair("\x28\xb5\x2f\xfd"sv, "unzstd"),
                                    {"\x04\x22\x4d\x18"sv, "unlz4"},
                                    {"\xfd\x37\x7a\x58"sv, "unxz"},
                                    {"\x1f\x8b"sv, "gunzip"}}) {
    if (start.starts_with(magic)) return {"is compressed", fmt::format("Unpack it with {}.", tool)};
  }
  return {start.starts_with(ELFMAG) ? "is a program or a library, not a core file"
                                    : "is not a core file"};
}

}  // namespace

bool CoreFile::is_core(const std::string& path) {
  return begins_as_core(bytes_at(open_to_read(path), 0, sizeof(Elf64_Ehdr)));
}

Result<std::unique_ptr<CoreFile>> CoreFile::open(const std::string& path) {
  UniqueFd fd = open_to_read(path);
  struct stat status{};
  if (!fd || fstat(fd.get(), &status) != 0) {
    return fail(fmt::format("cannot be read ({})", errno_text(errno)),
                errno == EMFILE ? "Raise ulimit -n, or open fewer cores." : "");
  }
  if (!S_ISREG(status.st_mode)) return fail("is not a core file");
  std::unique_ptr<CoreFile> core(new CoreFile(path, std::move(fd)));
  core->written_ = time_written(status);
  if (auto read = core->read_headers(status.st_size); !read) return fail(read.error());
  if (core->threads_.empty() || core->files_.empty()) {
    if (!core->truncated_) return fail("is damaged: it does not list its threads and files");
    return fail("is truncated before its list of threads and files",
                "The disk or the quota may have been full, or ulimit -c too low.");
  }
  std::ranges::sort(core->segments_, {}, &Segment::start);
  std::ranges::sort(core->files_, {}, &proc::Mapping::start);
  std::ranges::sort(core->threads_, {}, [pid = core->pid_](const Thread& thread) {
    return std::pair(thread.tid != pid, thread.tid);
  });
  return core;
}

Result<> CoreFile::read_headers(std::uint64_t file_size) {
  const std::string start = bytes_at(fd_, 0, sizeof(Elf64_Ehdr));
  if (!begins_as_core(start)) return fail(not_a_core(start));
  const auto header = struct_at<Elf64_Ehdr>(start);
  truncated_ = !header;
  if (!header) return {};
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != arch::kElfMachine)
    return fail("is the core of another kind of processor");

  std::uint64_t count = header->e_phnum;
  if (count == PN_XNUM) {
    const auto first = struct_at<Elf64_Shdr>(bytes_at(fd_, header->e_shoff, sizeof(Elf64_Shdr)));
    if (first) count = std::min<std::uint64_t>(first->sh_info, kMostSegments);
  }
  const std::string table = bytes_at(fd_, header->e_phoff, count * sizeof(Elf64_Phdr));
  truncated_ = table.size() < count * sizeof(Elf64_Phdr);
  for (std::size_t at = 0; const auto segment = struct_at<Elf64_Phdr>(table, at);
       at += sizeof(Elf64_Phdr)) {
    if (segment->p_filesz == 0) continue;
    if (segment->p_offset > file_size || segment->p_filesz > file_size - segment->p_offset)
      truncated_ = true;
    if (segment->p_type == PT_LOAD) {
      segments_.push_back({segment->p_vaddr, segment->p_filesz, segment->p_offset});
    } else if (segment->p_type == PT_NOTE) {
      const auto size = std::min({segment->p_filesz, file_size, kLargestNotes});
      read_notes(bytes_at(fd_, segment->p_offset, size), segment->p_align);
    }
  }
  return {};
}

void CoreFile::read_notes(std::string_view segment, std::uint64_t alignment) {
  for (const auto& [owner, type, data] : split_notes(segment, alignment)) {
    if (owner != "CORE") continue;
    if (type == NT_FILE) {
      read_file_list(data);
    } else if (type == NT_PRPSINFO) {
      pid_ = struct_at<elf_prpsinfo>(data).value_or(elf_prpsinfo{}).pr_pid;
    } else if (type == NT_AUXV) {
      for (std::size_t at = 0; const auto entry = struct_at<Elf64_auxv_t>(data, at);
           at += sizeof(Elf64_auxv_t)) {
        auxiliary_.emplace(entry->a_type, entry->a_un.a_val);
      }
    } else if (const auto status = struct_at<elf_prstatus>(data); status && type == NT_PRSTATUS) {
      // The thread that took the signal is written first.
      if (threads_.empty() && std::ranges::count(kSignalsThatDump, status->pr_cursig) > 0) {
        signal_ = status->pr_cursig;
        signalled_thread_ = status->pr_pid;
      }
      threads_.push_back({status->pr_pid, arch::registers_in(*status)});
    }
  }
}

void CoreFile::read_file_list(std::string_view note) {
  struct Head {
    std::uint64_t count, page_size;
  };
  struct Row {
    Address start, end, page;
  };
  const auto head = struct_at<Head>(note);
  if (!head || head->count > (note.size() - sizeof(Head)) / sizeof(Row)) return;
  const auto names = split(note.substr(sizeof(Head) + (head->count * sizeof(Row))), '\0');
  for (std::size_t i = 0; i < head->count && i < names.size(); ++i) {
    const Row row = *struct_at<Row>(note, sizeof(Head) + (i * sizeof(Row)));
    constexpr std::string_view kReplaced = " (deleted)";
    std::string_view name = names[i];
    if (name.ends_with(kReplaced)) name.remove_suffix(kReplaced.size());
    files_.push_back({row.start, row.end, row.page * head->page_size, 0, std::string(name)});
  }
}

std::string CoreFile::plain_path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), fd_.get());
}

bool CoreFile::is_older_than(const std::string& path) const {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && written_ < time_written(status);
}

Address CoreFile::auxiliary_value(Address type) const {
  const auto found = auxiliary_.find(type);
  return found != auxiliary_.end() ? found->second : 0;
}

std::map<std::string, std::string, std::less<>> CoreFile::environment() const {
  // From the kernel's random bytes up to the program's name lie the arguments and then the
  // variables, so a variable wins over an argument that looks like one.
  const Address start = auxiliary_value(AT_RANDOM);
  const Address size = auxiliary_value(AT_EXECFN) - start;
  std::map<std::string, std::string, std::less<>> variables;
  if (size > kLargestEnvironment) return variables;
  const std::string strings = read_up_to(start, size);
  auto entries = split(strings, '\0');
  entries.pop_back();  // Empty, or cut short.
  for (const auto entry : entries) {
    if (const auto equals = entry.find('='); equals != std::string_view::npos)
      variables[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
  }
  return variables;
}

const CoreFile::Segment* CoreFile::segment_at(Address address) const {
  const auto after = std::ranges::upper_bound(segments_, address, {}, &Segment::start);
  if (after == segments_.begin()) return nullptr;
  const Segment& segment = *std::prev(after);
  return address - segment.start < segment.size ? &segment : nullptr;
}

std::size_t CoreFile::read_some(Address address, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const Segment* segment = segment_at(address + done);
    if (segment == nullptr) break;
    const Address within = address + done - segment->start;
    const ssize_t got =
        pread(fd_.get(), &into[done], std::min(into.size() - done, segment->size - within),
              static_cast<off_t>(segment->offset + within));
    if (got <= 0) break;
    done += got;
  }
  return done;
}

std::string CoreFile::read_up_to(Address address, std::size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read_some(address, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

}  // namespace lockstep
