#include "common/tree/branch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/base/log.h"
#include "common/base/overloaded.h"

namespace lockstep {
namespace {

// Counted in beats, not time, so that suspending this process loses no child.
constexpr int kMostSilentBeats = 24;
// A look is over in a moment, and to give up on a node then loses nothing but its answer.
constexpr int kMostSilentBeatsInLook = 5;

}  // namespace

Branch::Branch(EventLoop& loop, const std::string& key, std::function<void(Events)> on_events)
    : loop_(loop), tls_(key), on_events_(std::move(on_events)), heartbeat_(loop) {}

Result<NodeAddress> Branch::listen(TcpListener::Reach reach) {
  const auto listening =
      listener_.listen(loop_, reach, [this](UniqueFd socket) { accept(std::move(socket)); });
  if (!listening) return fail(listening.error());
  check_heartbeats();
  NodeAddress address{host_name(), {}, listener_.port()};
  if (reach == TcpListener::Reach::AnyHost) address.ips = local_ips();
  return address;
}

void Branch::request(const Request& request, std::function<void(Reply)> done) {
  const std::uint64_t id = ++last_request_;
  pending_[id] = std::make_shared<ReplyCollector>(request.ranks, std::move(done));
  RankSet unreached = request.ranks;
  for (auto& child : children_) {
    RankSet share = request.ranks & child.ranks;
    if (share.empty()) continue;
    unreached -= share;
    child.link->send(wire::Ask{id, {std::move(share), request.action}});
  }
  collect(id, unreached, Failure::unavailable(Status::Lost));
}

void Branch::shut_down(Callback done) {
  shutting_down_ = true;
  on_shut_down_ = std::move(done);
  for (auto& child : children_) {
    if (child.address) child.link->send(wire::Goodbye{});
  }
  check_shut_down();
}

void Branch::set_paused(bool paused) {
  paused_ = paused;
  for (auto& child : children_) child.link->set_paused(paused);
}

void Branch::accept(UniqueFd socket) {
  const auto child = children_.emplace(children_.end());
  child->link = std::make_unique<Link>(
      loop_, tls_, std::move(socket), TlsStream::Role::Server,
      Link::Handlers{
          .on_open = [] {},
          .on_message = [this, child](wire::Message m) { on_message(child, std::move(m)); },
          .on_drained = [] {},
          .on_close = [this, child] { drop(child); }});
}

void Branch::on_message(ChildRef child, wire::Message message) {
  child->silent_beats = 0;
  std::visit(Overloaded{
                 [&](wire::Join& join) { on_join(*child, std::move(join)); },
                 [&](wire::Tell& tell) { collect(tell.id, std::move(tell.reply)); },
                 [&](Events& events) { on_child_events(*child, std::move(events)); },
                 [](wire::Heartbeat&) {},
                 [&](auto&) { drop(child); },
             },
             message);
}

void Branch::on_join(Child& child, wire::Join join) {
  if (!join.claim.empty() && !shutting_down_) {
    ProcessTable table = assign_ ? assign_(join.claim) : ProcessTable{};
    if (table.processes.empty()) return child.link->send(wire::Goodbye{});
    child.link->send(wire::Assign{std::move(table)});
  }
  std::vector<const NodeAddress*> joined;
  for (const auto& other : children_) {
    if (other.address) joined.push_back(&*other.address);
  }
  if (!shutting_down_ && std::cmp_greater_equal(joined.size(), settings_.fan_out)) {
    child.link->send(wire::Redirect{*joined[redirects_++ % joined.size()]});
    return;
  }
  log::debug("a daemon on {} joined", join.address.host);
  child.address = std::move(join.address);
  child.link->send(shutting_down_ ? wire::Message(wire::Goodbye{}) : wire::Welcome{settings_});
}

void Branch::on_child_events(Child& child, Events events) {
  for (const auto& [state, ranks] : events.states.by_value()) {
    // A rank that was detached may come back under another daemon.
    if (const RankSet arrived = ranks - child.ranks; !arrived.empty()) {
      for (auto& other : children_) other.ranks -= arrived;
    }
    child.ranks |= ranks;
    if (state.held()) {
      child.held |= ranks;
    } else {
      child.held -= ranks;
    }
  }
  on_events_(std::move(events));
}

template <typename... Part>
void Branch::collect(std::uint64_t id, Part&&... part) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return;
  const auto collector = found->second;
  collector->add(std::forward<Part>(part)...);
  if (collector->finished()) pending_.erase(id);
}

void Branch::drop(ChildRef child) {
  const Child lost = std::move(*child);
  children_.erase(child);
  if (!lost.held.empty()) {
    Events events;
    events.states.add(lost.held, {.status = Status::Lost});
    events.notices.add(lost.held, {Notice::Kind::Warning,
                                   fmt::format("lost contact with the daemon on {}",
                                               lost.address.value_or(NodeAddress{}).host),
                                   "Check that the node is up; --log=FILE records the details."});
    on_events_(std::move(events));
  }
  std::vector<std::uint64_t> waiting;
  waiting.reserve(pending_.size());
  for (const auto& [id, collector] : pending_) waiting.push_back(id);
  for (const auto id : waiting) collect(id, lost.ranks, Failure::unavailable(Status::Lost));
  check_shut_down();
}

void Branch::check_heartbeats() {
  heartbeat_.start(kHeartbeatInterval, [this] { check_heartbeats(); });
  for (auto child = children_.begin(); !paused_ && child != children_.end();) {
    const auto current = child++;
    if (++current->silent_beats > (settings_.look_only ? kMostSilentBeatsInLook : kMostSilentBeats))
      drop(current);
  }
}

void Branch::check_shut_down() {
  const auto has_joined = [](const Child& child) { return child.address.has_value(); };
  if (on_shut_down_ && std::ranges::none_of(children_, has_joined)) {
    std::exchange(on_shut_down_, nullptr)();
  }
}

}  // namespace lockstep
