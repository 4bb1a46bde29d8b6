#pragma once

#include <sys/types.h>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/arch/arch.h"
#include "backend/process/proc_files.h"
#include "common/base/result.h"
#include "common/base/unique_fd.h"

namespace lockstep {

/// One core file, the kernel's or gcore's. Only its headers and notes are held in memory, and none
/// of them is trusted to be whole.
class CoreFile {
 public:
  struct Thread {
    pid_t tid = 0;
    arch::Registers registers;
  };

  /// An error's message follows the file's name: `is not a core file`.
  [[nodiscard]] static Result<std::unique_ptr<CoreFile>> open(const std::string& path);
  /// Whether the file begins as a core does, for any processor.
  [[nodiscard]] static bool is_core(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// A name under which a child of this process can open the same file, and that needs no quoting.
  [[nodiscard]] std::string plain_path() const;
  /// Nanoseconds since the epoch.
  [[nodiscard]] std::int64_t written() const { return written_; }
  [[nodiscard]] bool is_older_than(const std::string& path) const;
  [[nodiscard]] bool truncated() const { return truncated_; }

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// The signal that ended the process. 0 if it was dumped alive.
  [[nodiscard]] int signal() const { return signal_; }
  [[nodiscard]] pid_t signalled_thread() const { return signalled_thread_; }
  /// Never empty. The main thread comes first.
  [[nodiscard]] const std::vector<Thread>& threads() const { return threads_; }
  /// Every mapping of a file, in ascending order.
  [[nodiscard]] const std::vector<proc::Mapping>& files() const { return files_; }
  /// An entry of the auxiliary vector, or 0.
  [[nodiscard]] Address auxiliary_value(Address type) const;
  /// As the process began. Empty if the top of its stack is missing.
  [[nodiscard]] std::map<std::string, std::string, std::less<>> environment() const;

  /// Reads as far as the core has the memory, and says how far that was.
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const;
  [[nodiscard]] std::string read_up_to(Address address, std::size_t size) const;

 private:
  struct Segment {
    Address start = 0;
    Address size = 0;
    std::uint64_t offset = 0;
  };

  CoreFile(std::string path, UniqueFd fd) : path_(std::move(path)), fd_(std::move(fd)) {}
  Result<> read_headers(std::uint64_t file_size);
  void read_notes(std::string_view segment, std::uint64_t alignment);
  void read_file_list(std::string_view note);
  [[nodiscard]] const Segment* segment_at(Address address) const;

  std::string path_;
  UniqueFd fd_;
  std::int64_t written_ = 0;
  bool truncated_ = false;
  pid_t pid_ = 0;
  int signal_ = 0;
  pid_t signalled_thread_ = 0;
  std::vector<Segment> segments_;
  std::vector<Thread> threads_;
  std::vector<proc::Mapping> files_;
  std::map<Address, Address> auxiliary_;
};

}  // namespace lockstep
