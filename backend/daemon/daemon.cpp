#include "backend/daemon/daemon.h"

#include <fcntl.h>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <utility>

#include "backend/starter/rendezvous.h"
#include "common/base/log.h"
#include "common/base/paths.h"

namespace lockstep {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToStop = 5s;
constexpr auto kTimeForRanksToDie = 2s;
constexpr auto kTimeToDetach = 20s;
constexpr auto kTimeToLeave = 5s;

}  // namespace

Daemon::Daemon(EventLoop& loop, Ticket ticket, UniqueFd listener, Guardian* guardian)
    : loop_(loop),
      ticket_(std::move(ticket)),
      listener_(std::move(listener)),
      guardian_(guardian),
      reaper_(loop),
      branch_(loop, ticket_.key, [this](Events events) { on_child_events(std::move(events)); }),
      deadline_(loop) {
  // A scheduler signals all of a job's processes, just when an unattended one is to be looked at.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}) {
    terminations_.emplace_back(loop, signal, [this] {
      if (!settings_.unattended) shut_down({});
    });
  }
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
  fcntl(listener_.get(), F_SETFD, FD_CLOEXEC);
}

Daemon::Daemon(EventLoop& loop, Ticket ticket, std::string host, Guardian& guardian)
    : Daemon(loop, std::move(ticket), UniqueFd(), &guardian) {
  host_ = std::move(host);
}

void Daemon::start() {
  const auto address = branch_.listen(ticket_.front_end.ips.empty() ? TcpListener::Reach::ThisHost
                                                                    : TcpListener::Reach::AnyHost);
  uplink_.emplace(
      loop_, branch_.tls(), address.value_or(NodeAddress{}),
      Uplink::Handlers{
          .on_joined = [this](RunSettings settings,
                              const ProcessTable& table) { on_joined(std::move(settings), table); },
          .on_request = [this](std::uint64_t id, const Request& r) { on_request(id, r); },
          .on_congested = [this](bool congested) { set_congested(congested); },
          .on_end = [this](const Result<>& reason) { shut_down(reason); }});
  if (!address) return shut_down(fail(address.error()));
  uplink_->join(ticket_.front_end, host_);
}

void Daemon::on_joined(RunSettings settings, const ProcessTable& table) {
  settings_ = std::move(settings);
  // A node that cannot reach the log's folder works without it.
  if (!settings_.log_file.empty()) {
    static_cast<void>(
        log::open(settings_.log_file, fmt::format("daemon {}:{}", host_name(), getpid())));
  }
  branch_.set_settings(settings_);
  pool_.emplace(loop_, reaper_, settings_.gdb);
  services_.emplace(NodeServices{loop_, reaper_, modules_, *pool_, turnstile_, settings_,
                                 listener_ ? Origin::Launched : Origin::Attached,
                                 [this](Events events) { emit(std::move(events)); }});
  if (!listener_) return attach(table);
  listener_watch_.emplace(loop_, listener_.get(), [this] { accept_starter(); });
}

RankController& Daemon::add_rank(Rank rank, pid_t pid, UniqueFd out, UniqueFd err) {
  own_ranks_.add(rank);
  auto& added = ranks_[rank] =
      std::make_unique<RankController>(*services_, rank, pid, std::move(out), std::move(err));
  return *added;
}

void Daemon::attach(const ProcessTable& table) {
  services_->job_size = table.size;
  for (const auto& [rank, host, started] : table.processes) {
    const pid_t pid = table.may_be_wrappers ? find_rank_below(started, modules_) : started;
    if (add_rank(rank, pid, {}, {}).start()) guardian_->protect(pid);
  }
  deadline_.start(kTimeToStop, [this] {
    for (const auto& [number, rank] : ranks_) rank->stop_waiting_for_start();
  });
}

void Daemon::accept_starter() {
  UniqueFd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  const auto pid = rendezvous::trusted_peer(socket.get());
  if (!pid) return;
  // The starter lets this process and its descendants trace it.
  rendezvous::send_text(socket.get(), std::to_string(guardian_ != nullptr ? getppid() : getpid()));
  const auto visitor = visitors_.emplace(visitors_.end());
  visitor->socket = std::move(socket);
  visitor->pid = *pid;
  visitor->watch.emplace(loop_, visitor->socket.get(), [this, visitor] {
    if (!hear(*visitor)) visitors_.erase(visitor);
  });
}

bool Daemon::hear(Visitor& visitor) {
  if (visitor.rank) {
    // The socket closes at the exec, unless that fails.
    const std::string complaint = rendezvous::receive_text(visitor.socket.get());
    if (!complaint.empty()) {
      fail_start(*visitor.rank, {fmt::format("{} (on {})", complaint, host_name()),
                                 "Check the path, and that every node can reach it."});
    }
    return false;
  }
  std::vector<UniqueFd> output;
  const auto hello = rendezvous::receive_hello(visitor.socket.get(), output);
  if (!hello || hello->rank >= hello->size || ranks_.contains(hello->rank)) return false;
  visitor.rank = hello->rank;
  RankController& rank =
      add_rank(hello->rank, visitor.pid, std::move(output[0]), std::move(output[1]));
  services_->job_size = hello->size;
  emit({.job_size = hello->size});
  if (ranks_.size() == 1 && !find_executable(settings_.gdb)) {
    fail_start(hello->rank, {fmt::format("{} has no {}", host_name(), settings_.gdb),
                             "Name a gdb that every node has with --gdb=PATH."});
  }
  if (!rank.start()) return false;
  if (guardian_ != nullptr) guardian_->protect(visitor.pid);
  rendezvous::send_text(visitor.socket.get(), rendezvous::kGo);
  return true;
}

void Daemon::on_request(std::uint64_t id, const Request& request) {
  const auto collector = std::make_shared<ReplyCollector>(
      request.ranks, [this, id](Reply reply) { uplink_->reply(id, std::move(reply)); });
  const auto collect = [collector](Reply part) { collector->add(std::move(part)); };
  branch_.request({request.ranks - own_ranks_, request.action}, collect);
  for (const Rank rank : (request.ranks & own_ranks_).to_vector()) {
    ranks_.at(rank)->handle(request.action, collect);
  }
}

void Daemon::on_child_events(Events events) {
  own_ranks_ -= events.states.ranks();  // We detached from it, and a daemon below has attached.
  emit(std::move(events));
}

void Daemon::emit(Events events) {
  for (const auto& [state, ranks] : events.states.by_value()) {
    if (guardian_ != nullptr) tell_guardian(ranks & own_ranks_, state);
    if (state.status == Status::Starting || state.status == Status::Running) {
      busy_ranks_ |= ranks;
    } else {
      busy_ranks_ -= ranks;
    }
  }
  // We may be killed right after the ranks.
  const bool urgent =
      (!events.states.empty() && busy_ranks_.empty()) || !events.last_stacks.empty();
  uplink_->emit(std::move(events));
  if (urgent) uplink_->flush();
  if (shutting_down_) loop_.post([this] { leave_when_ranks_are_gone(); });
}

void Daemon::tell_guardian(const RankSet& ranks, const RankState& state) {
  for (const Rank number : ranks.to_vector()) {
    const RankController& rank = *ranks_.at(number);
    if (state.reason == StopReason::Start) guardian_->protect(rank.rank_pid());
    if (state.status != Status::Detached && state.status != Status::Exited) continue;
    guardian_->release(rank.pid());
    guardian_->release(rank.rank_pid());
  }
}

void Daemon::fail_start(Rank rank, const Error& error) {
  Events events;
  events.notices.add(RankSet::of(rank), {Notice::Kind::StartFailure, error.message, error.remedy});
  emit(std::move(events));
  uplink_->flush();
}

void Daemon::set_congested(bool congested) {
  branch_.set_paused(congested);
  for (const auto& [number, rank] : ranks_) rank->output().set_paused(congested);
}

void Daemon::shut_down(const Result<>& reason) {
  if (std::exchange(shutting_down_, true)) return;
  listener_watch_.reset();
  visitors_.clear();
  // With no link, the reason goes through the command that started us, or through a starter.
  if (!reason) std::fprintf(stderr, "%s\n", reason.error().text().c_str());
  while (const UniqueFd starter{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    if (!reason && rendezvous::trusted_peer(starter.get())) {
      rendezvous::send_text(starter.get(), reason.error().text());
    }
  }
  branch_.shut_down([] {});
  for (const auto& [number, rank] : ranks_) rank->end();
  deadline_.start(guardian_ != nullptr ? kTimeToDetach : kTimeForRanksToDie, [this] { leave(); });
  leave_when_ranks_are_gone();
}

void Daemon::leave_when_ranks_are_gone() {
  if (std::ranges::none_of(ranks_, [](const auto& entry) { return entry.second->state().held(); }))
    leave();
}

void Daemon::leave() {
  if (std::exchange(leaving_, true)) return;
  deadline_.start(kTimeToLeave, [this] { loop_.stop(); });
  const auto after_gdbs = [this] {
    for (const auto& [number, rank] : ranks_) rank->output().drain();
    branch_.shut_down([this] { uplink_->drain([this] { loop_.stop(); }); });
  };
  if (pool_) {
    pool_->shut_down(after_gdbs);
  } else {
    after_gdbs();
  }
}

}  // namespace lockstep
