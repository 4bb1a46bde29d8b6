// Evidence from the recorder behind --track-mpi.
#include <algorithm>
#include <map>

#include "backend/mpi/evidence.h"
#include "backend/mpi/open_mpi.h"
#include "backend/preload/mpi_calls.h"
#include "backend/preload/track_records.h"

namespace lockstep::mpi {
namespace {

using Kind = Operation::Kind;

// Far above real use. They bound what a damaged record can cost.
constexpr std::size_t kLongestList = 65536;
constexpr std::size_t kMostRequests = std::size_t{1} << 22;
constexpr int kThreadMultiple = 3;

class Records {
 public:
  Records(const Memory& memory, const Library& library, RankIdentity identity,
          const track::Root& root)
      : memory_(memory),
        wide_handles_(library.is_open_mpi()),
        identity_(identity),
        null_request_(wide_handles_ ? library.variable(abi::kOpenMpiNullRequest)
                                    : abi::kMpichNullRequest),
        open_mpi_(OpenMpi::open(library, memory, identity.job_size)) {
    for (const auto& record : list(root.communicators))
      communicators_.try_emplace(record.handle, Entry{record, communicators_.empty()});
    for (const auto& request : array(root.requests, root.request_slots)) {
      if (request.handle != 0) requests_[request.handle] = request.transfer;
    }
  }

  template <typename T>
  std::vector<T> list(const T* first) const {
    std::vector<T> items;
    for (const T* at = first; at != nullptr && items.size() < kLongestList;
         at = items.back().next) {
      const auto item = memory_.read<T>(reinterpret_cast<Address>(at));
      if (!item) break;
      items.push_back(*item);
    }
    return items;
  }

  template <typename T>
  std::vector<T> array(const T* first, std::size_t count) const {
    std::vector<T> items(count <= kMostRequests ? count : 0);
    if (!memory_.read(reinterpret_cast<Address>(first), std::as_writable_bytes(std::span(items))))
      items.clear();
    return items;
  }

  /// Nothing for MPI_PROC_NULL.
  std::optional<Operation> operation(const track::Transfer& record, Kind kind) {
    const Signature& call = signature(record);
    Transfer transfer{kind, communicator(record.communicator), record.peer, record.tag};
    const int any_source = wide_handles_ ? abi::kOpenMpiAnySource : abi::kMpichAnySource;
    if (kind != Kind::Collective && record.peer < 0) {
      if (record.peer != any_source) return std::nullopt;
      transfer.peer = kAny;
    }
    if (call.peer < 0) transfer.peer.reset();
    if (kind == Kind::Collective && record.tag == 0) transfer.tag.reset();
    auto size = wide_handles_ ? std::nullopt : mpich_datatype_size(record.datatype);
    if (open_mpi_) size = open_mpi_->datatype_size(record.datatype);
    if (call.count >= 0 && size) transfer.bytes = *size * record.count;
    return transfer.operation();
  }

  std::optional<Operation> operation(const track::Transfer& record) {
    switch (signature(record).role) {
      case Role::Send:
      case Role::Exchange:
      case Role::StartSend:
      case Role::PrepareSend:
        return operation(record, Kind::Send);
      case Role::Receive:
      case Role::Probe:
      case Role::StartReceive:
      case Role::PrepareReceive:
        return operation(record, Kind::Receive);
      default:
        return operation(record, Kind::Collective);
    }
  }

  /// Fills in what a thread's call waits for.
  void explain(const track::Thread& thread, MpiCall& call) {
    const auto add = [&call](std::optional<Operation> awaited) {
      if (awaited) call.awaited.push_back(std::move(*awaited));
    };
    const Signature& current = signature(thread.current);
    if (current.role == Role::Exchange) {
      if (thread.send_done == 0) add(operation(thread.current));
      if (thread.send_done != 0 || current.name != "Sendrecv")
        add(operation(thread.receive, Kind::Receive));
      call.needs_all = current.name == "Sendrecv";
    } else if (current.role == Role::WaitAll || current.role == Role::WaitAny) {
      call.needs_all = current.role == Role::WaitAll;
      for (const track::Word handle : array(thread.awaited, thread.awaited_count)) {
        const auto request = requests_.find(handle);
        if (request != requests_.end()) {
          add(operation(request->second));
        } else if (handle != 0 && !call.needs_all && handle != null_request_) {
          return call.awaited.clear();  // A request of some other kind may end the wait.
        }
      }
    } else if (current.role != Role::Test && current.role != Role::CreateInGroup) {
      add(operation(thread.current));
    }
  }

  /// Requests that were started, and how many collectives each communicator has had.
  void add_pending(std::vector<Operation>& pending) {
    for (const auto& [handle, record] : requests_) {
      const Role role = signature(record).role;
      if (role != Role::StartSend && role != Role::StartReceive) continue;
      if (auto started = operation(record)) pending.push_back(std::move(*started));
    }
    for (const auto& [handle, entry] : communicators_) {
      if (entry.record.collectives == 0) continue;
      pending.push_back(
          Transfer{Kind::Collective, communicator(handle), {}, entry.record.collectives}
              .operation());
    }
  }

  static const Signature& signature(const track::Transfer& record) {
    static constexpr Signature kUnknown{.role = Role::Test};
    return record.call - 1 < kSignatures.size() ? kSignatures.at(record.call - 1) : kUnknown;
  }

 private:
  struct Entry {
    track::Communicator record;
    bool is_world = false;
    std::optional<KnownCommunicator> known;
  };

  const KnownCommunicator* communicator(track::Word handle) {
    const auto found = communicators_.find(wide_handles_ ? handle : handle & UINT32_MAX);
    if (found == communicators_.end()) return nullptr;
    auto& [record, is_world, known] = found->second;
    if (known) return &*known;
    if (is_world) return &known.emplace(KnownCommunicator::world(identity_.job_size));
    KnownCommunicator made{.is_inter = record.peer_count != record.member_count};
    made.communicator.id = record.id;
    made.communicator.name = {record.name.begin(), std::ranges::find(record.name, '\0')};
    for (const std::int32_t member : array(record.members, record.member_count)) {
      if (member < 0 || std::cmp_greater_equal(member, identity_.job_size)) return nullptr;
      made.communicator.members.add(member);
      if (std::cmp_less(made.peers.size(), record.peer_count)) made.peers.push_back(member);
    }
    return made.peers.empty() ? nullptr : &known.emplace(std::move(made));
  }

  const Memory& memory_;
  bool wide_handles_;
  RankIdentity identity_;
  track::Word null_request_;
  Result<OpenMpi> open_mpi_;  // Only for the sizes of datatypes.
  std::map<track::Word, Entry> communicators_;
  std::map<track::Word, track::Transfer> requests_;
};

}  // namespace

bool read_recorder(const Memory& memory, const Library& library, RankIdentity identity,
                   Evidence& evidence) {
  const auto root = memory.read<track::Root>(library.recorder_root());
  if (!root || root->version != track::kVersion) return false;
  // It starts with the first call that it wraps. Until then, only a wrapped call would show that it
  // has declined to work with this MPI.
  const auto is_wrapped = [](const Evidence::Call& seen) {
    return signature_of(seen.call.name) != nullptr;
  };
  if (root->threads == nullptr && std::ranges::any_of(evidence.calls, is_wrapped)) return false;

  Records records(memory, library, identity, *root);
  evidence.source = Activity::Evidence::Recorder;
  if (root->threads != nullptr) evidence.is_multithreaded = root->thread_level == kThreadMultiple;
  evidence.finalized = root->finalized != 0;
  records.add_pending(evidence.pending);
  std::uint64_t completed = 0;
  for (const auto& thread : records.list(root->threads)) {
    completed += thread.completed;
    const std::uint32_t room = thread.recent_sends.size();
    for (std::uint32_t age = 1; age <= std::min(thread.sends, room); ++age) {
      if (auto sent = records.operation(thread.recent_sends.at((thread.sends - age) % room)))
        evidence.recent_sends.push_back(std::move(*sent));
    }
    const auto seen = std::ranges::find(evidence.calls, thread.tid, &Evidence::Call::tid);
    const Signature& current = Records::signature(thread.current);
    if (seen == evidence.calls.end() || signature_of(seen->call.name) != &current) continue;
    seen->is_covered = true;
    records.explain(thread, seen->call);
    if (current.role > Role::Exchange || current.role == Role::Probe) continue;
    evidence.pending.insert(evidence.pending.end(), seen->call.awaited.begin(),
                            seen->call.awaited.end());
    if (current.name != "Sendrecv" || thread.send_done != 0) continue;
    if (auto receive = records.operation(thread.receive, Kind::Receive))
      evidence.pending.push_back(std::move(*receive));
  }
  evidence.fingerprint = completed;
  return true;
}

}  // namespace lockstep::mpi
