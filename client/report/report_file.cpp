#include "client/report/report_file.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "client/report/report_forms.h"
#include "common/base/text.h"
#include "common/io/pipe.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

bool is_full_disk(int error) { return error == ENOSPC || error == EDQUOT; }

std::string render(const std::string& path, const Report& report, SourceFiles& sources) {
  const std::string name = lower_case(path);
  if (name.ends_with(".html") || name.ends_with(".htm")) return report_html(report, sources);
  return name.ends_with(".json") ? report_json(report, sources) : report_text(report, sources);
}

Error cannot_write(const std::string& path, int error) {
  return {fmt::format("cannot write the report {}: {}", path, errno_text(error)),
          is_full_disk(error) ? "Free some space, or name a file on another disk with -o."
                              : "Name a file in a folder that you can write to, with -o."};
}

/// A new file beside `target` that only its owner can read. Sets `errno` on failure.
UniqueFd create_draft(const std::string& target, std::string& draft) {
  draft = fs::path(target).replace_filename(".ddt-report-XXXXXX");
  return UniqueFd(mkostemp(draft.data(), O_CLOEXEC));
}

/// Creates the file, so that jobs that start in the same second do not share a name.
std::string claim_new_name(const std::string& program) {
  const std::string stem =
      fmt::format("{}_{:%Y-%m-%d_%H-%M-%S}", program, fmt::localtime(std::time(nullptr)));
  for (int number = 1;; ++number) {
    std::string path = fmt::format("{}{}.html", stem, number > 1 ? fmt::format("_{}", number) : "");
    const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file || errno != EEXIST) return path;
  }
}

/// Our standard output or error if `file` is that, as `/dev/stdout` is. Otherwise -1.
int own_stream(const struct stat& file) {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream{};
    if (fstat(fd, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino)
      return fd;
  }
  return -1;
}

}  // namespace

Result<ReportFile> ReportFile::create(const std::string& path, const std::string& program) {
  ReportFile file;
  file.named_by_us_ = path.empty();
  file.path_ = path.empty() ? claim_new_name(program) : path;
  const char* name = file.path_.c_str();
  const auto refusal = [&file](int error) { return fail(cannot_write(file.path_, error)); };
  if (struct stat existing{}; stat(name, &existing) == 0) {
    if (const int fd = own_stream(existing); fd >= 0 || !S_ISREG(existing.st_mode)) {
      file.stream_ = UniqueFd(fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0)
                                      : open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY));
      if (!file.stream_) return refusal(errno);
      return file;
    }
    if (access(name, W_OK) != 0) return refusal(errno);
  } else if (errno != ENOENT) {
    return refusal(errno);
  }
  std::error_code error;
  file.target_ = fs::weakly_canonical(fs::absolute(file.path_, error), error);
  if (error) return refusal(error.value());
  std::string draft;
  if (create_draft(file.target_, draft)) {
    unlink(draft.c_str());
  } else if (!is_full_disk(errno)) {
    return refusal(errno);
  }
  return file;
}

Result<> ReportFile::save(const Report& report, SourceFiles& sources) const {
  if (stream_) {
    if (!report.finished || write_fully(stream_.get(), render(path_, report, sources))) return {};
    return fail(cannot_write(path_, errno));
  }
  const std::string bytes = render(path_, report, sources);
  std::string draft;
  UniqueFd file = create_draft(target_, draft);
  if (!file) return fail(cannot_write(path_, errno));
  // A network file system may not say that it is full until the file is closed.
  if (write_fully(file.get(), bytes) && close(file.release()) == 0 &&
      rename(draft.c_str(), target_.c_str()) == 0) {
    return {};
  }
  const int error = errno;
  unlink(draft.c_str());
  return fail(cannot_write(path_, error));
}

void ReportFile::discard() const {
  if (named_by_us_) unlink(target_.c_str());
}

}  // namespace lockstep
