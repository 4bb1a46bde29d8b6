#include "backend/cores/core_warnings.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/cores/rank_numbers.h"
#include "common/base/paths.h"

namespace lockstep {
namespace {

using Wording = std::pair<std::string, std::string>;

/// The message follows the names of one or more cores.
std::optional<Error> worst_flaw(const CoreRank& rank, const std::string& program) {
  const CoreImage& image = rank.image();
  const std::string& used = image.program_path();
  const std::string other =
      base_name(used) == base_name(program) ? "another build of " + program : used;
  if (image.program() == CoreImage::Program::Missing) {
    return Error{program.empty()
                     ? fmt::format("dumped by a build of {} that is no longer there", used)
                     : fmt::format("dumped by {}, so the program's frames have no names, lines or "
                                   "values",
                                   other),
                 "Name the very executable that ran."};
  }
  if (image.core().truncated()) {
    return Error{"truncated, so frames and values may be missing",
                 "The disk or the quota may have been full, or ulimit -c too low."};
  }
  if (image.program() == CoreImage::Program::Another) {
    return Error{other == used
                     ? fmt::format("dumped by {}, which is used in place of {}", used, program)
                     : fmt::format("dumped by {}; the one at {} is used", other, used)};
  }
  if (const Module* last = rank.trace().frames.back().module;
      last != nullptr && CoreImage::is_stand_in(*last)) {
    return Error{fmt::format("the stack ends in {}, which is missing here or of another build",
                             last->path()),
                 "Open the cores where the job ran, or copy that file beside the program."};
  }
  if (image.program() == CoreImage::Program::Unchecked) {
    return Error{fmt::format("no build id to check, so {} may be another build", used),
                 "Link with -Wl,--build-id, and keep bit 4 of /proc/PID/coredump_filter set."};
  }
  if (const Frame place = rank.state().place;
      !place.has_source() && place.owner == CodeOwner::User) {
    return Error{fmt::format("{} has no debug information, so there are no lines or variables",
                             place.module),
                 "Compile and link it with -g."};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Error> describe_unusable(const std::vector<UnusableFile>& files) {
  std::map<Wording, std::vector<std::string>> alike;
  for (const auto& [path, why] : files) alike[{why.message, why.remedy}].push_back(path);
  std::vector<Error> errors;
  errors.reserve(alike.size());
  for (const auto& [why, paths] : alike) {
    errors.push_back(
        {fmt::format("{}{} {}", paths.size() > 1 ? "each of " : "", short_list(paths), why.first),
         why.second});
  }
  return errors;
}

Merged<Notice> describe_flaws(const std::map<Rank, std::unique_ptr<CoreRank>>& ranks,
                              const std::string& program) {
  Merged<Wording> flaws;
  for (const auto& [number, rank] : ranks) {
    if (const auto flaw = worst_flaw(*rank, program))
      flaws.add(RankSet::of(number), {flaw->message, flaw->remedy});
  }
  Merged<Notice> notices;
  for (const auto& [flaw, members] : flaws.by_value()) {
    std::vector<std::string> paths;
    for (const Rank rank : members.to_vector())
      paths.push_back(ranks.at(rank)->image().core().path());
    notices.add(members,
                {Notice::Kind::Warning, short_list(paths) + ": " + flaw.first, flaw.second});
  }
  return notices;
}

}  // namespace lockstep
