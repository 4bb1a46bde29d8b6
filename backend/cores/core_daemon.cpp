#include "backend/cores/core_daemon.h"

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>

#include "backend/cores/rank_numbers.h"
#include "common/base/log.h"
#include "common/tree/reply_collector.h"

namespace lockstep {
namespace {

/// Nothing is resumed or detached here, so a gdb takes more cores than it would live ranks.
std::size_t gdbs_for(std::size_t cores) {
  constexpr std::size_t kMostPerGdb = 32;
  constexpr std::size_t kFewestPerGdb = 8;
  return std::max(
      (cores + kMostPerGdb - 1) / kMostPerGdb,
      std::min<std::size_t>(std::thread::hardware_concurrency(), cores / kFewestPerGdb));
}

}  // namespace

CoreDaemon::CoreDaemon(EventLoop& loop, Ticket ticket, std::string program,
                       std::vector<std::string> paths)
    : loop_(loop),
      ticket_(std::move(ticket)),
      program_(std::move(program)),
      paths_(std::move(paths)),
      reaper_(loop),
      tls_(ticket_.key),
      uplink_(loop, tls_, {},
              {.on_joined =
                   [this](RunSettings settings, const ProcessTable&) {
                     settings_ = std::move(settings);
                     if (!settings_.log_file.empty())
                       static_cast<void>(log::open(settings_.log_file, "cores"));
                     search_ = search_for_cores(paths_);
                     open_next();
                   },
               .on_request = [this](std::uint64_t id, const Request& r) { on_request(id, r); },
               .on_congested = [](bool) {},
               .on_end = [this](const Result<>& why) { why ? leave() : give_up(why.error()); }}) {}

void CoreDaemon::start() {
  if (!program_.empty() && files_.open(program_) == nullptr) {
    return loop_.post([this] {
      give_up({program_ + (CoreFile::is_core(program_) ? " is a core file, not the program"
                                                       : " cannot be read as an executable"),
               "Name the executable that dumped the cores, after them. For a script, that is its "
               "interpreter."});
    });
  }
  uplink_.join(ticket_.front_end);
}

void CoreDaemon::open_next() {
  const std::size_t next = images_.size() + unusable_.size();
  if (next == search_.files.size()) return announce();
  const std::string& path = search_.files[next];
  if (auto core = CoreFile::open(path)) {
    images_.push_back(std::make_unique<CoreImage>(std::move(*core), program_, files_));
  } else {
    unusable_.push_back({path, core.error()});
  }
  // One at a time, so that heartbeats go on while a slow file system is read.
  loop_.post([this] { open_next(); });
}

void CoreDaemon::announce() {
  std::vector<Error> warnings = search_.problems;
  std::ranges::move(describe_unusable(unusable_), std::back_inserter(warnings));
  if (images_.empty()) {
    Error error = warnings.empty() ? Error{"no core file is named"} : warnings.front();
    for (std::size_t i = 1; i < warnings.size(); ++i) error.message += "; " + warnings[i].message;
    return give_up(error);
  }
  for (std::size_t i = search_.problems.size(); i < warnings.size(); ++i)
    warnings[i].message += ", and is left out";

  std::vector<CoreClaim> claims;
  claims.reserve(images_.size());
  for (const auto& image : images_) {
    const bool given = image->program() == CoreImage::Program::Given ||
                       image->program() == CoreImage::Program::Unchecked;
    claims.push_back(CoreClaim::of(image->core(), given));
  }
  RankNumbers numbers = number_cores(claims);
  std::ranges::move(numbers.remarks, std::back_inserter(warnings));

  Events events{.job_size = numbers.job_size};
  const std::size_t count = images_.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Rank rank = numbers.ranks[i];
    ranks_[rank] = std::make_unique<CoreRank>(
        rank, claims[i].job_size != 0 ? claims[i].job_size : numbers.job_size,
        std::move(images_[i]), [this, slot = i * gdbs_for(count) / count] { return gdb_in(slot); });
    events.states.add(RankSet::of(rank), ranks_[rank]->state());
  }
  events.notices = describe_flaws(ranks_, program_);
  for (const Error& warning : warnings)
    events.output.push_back({{}, OutputStream::Stderr, warning.text()});
  uplink_.emit(std::move(events));
  uplink_.flush();
}

void CoreDaemon::on_request(std::uint64_t id, const Request& request) {
  const auto collector = std::make_shared<ReplyCollector>(
      request.ranks, [this, id](Reply reply) { uplink_.reply(id, std::move(reply)); });
  for (const Rank rank : request.ranks.to_vector()) {
    ranks_.at(rank)->handle(request.action,
                            [collector](Reply part) { collector->add(std::move(part)); });
  }
}

Result<CoreGdb*> CoreDaemon::gdb_in(std::size_t slot) {
  if (leaving_) return fail("the cores are being closed");
  if (!gdbs_.contains(slot)) {
    auto gdb = std::make_shared<CoreGdb>(loop_, reaper_, [this, slot] {
      // It is still telling its ranks, so it is destroyed from the loop.
      loop_.post([this, dead = std::move(gdbs_.extract(slot).mapped())] {
        if (leaving_) leave();
      });
    });
    if (const auto started = gdb->start(settings_.gdb); !started) return fail(started.error());
    gdbs_[slot] = std::move(gdb);
  }
  return gdbs_[slot].get();
}

void CoreDaemon::give_up(const Error& error) {
  std::fprintf(stderr, "%s\n%s\n", error.message.c_str(), error.remedy.c_str());
  leave();
}

void CoreDaemon::leave() {
  leaving_ = true;
  for (const auto& [slot, gdb] : gdbs_) gdb->kill();
  if (gdbs_.empty()) loop_.stop();
}

}  // namespace lockstep
