// Evidence from a job that nobody prepared: the arguments at each call site and, with Open MPI, the
// library's own requests. Each checks and completes the other.
#include <algorithm>

#include "backend/mpi/call_arguments.h"
#include "backend/mpi/evidence.h"
#include "backend/mpi/open_mpi.h"
#include "backend/preload/mpi_calls.h"
#include "backend/process/proc_files.h"

namespace lockstep::mpi {
namespace {

using Kind = Operation::Kind;

constexpr int kMostAwaitedRequests = 1 << 20;
constexpr std::size_t kMostStackBytes = std::size_t{1} << 16;

template <typename T>
bool agree(const std::optional<T>& one, const std::optional<T>& other) {
  return !one || !other || *one == *other;
}

bool could_be(const Operation& known, const Operation& request) {
  return known.kind == request.kind && agree(known.peer, request.peer) &&
         agree(known.tag, request.tag) && agree(known.communicator, request.communicator);
}

bool is_internal(const OpenMpi::Request& request) { return request.operation.tag < kAny; }

class Reader {
 public:
  Reader(Debuggee& debuggee, const Library& library, RankIdentity identity, Evidence& evidence)
      : debuggee_(debuggee),
        library_(library),
        world_(KnownCommunicator::world(identity.job_size)),
        self_(KnownCommunicator::self(identity.rank)) {
    auto open_mpi = OpenMpi::open(library, debuggee.memory, identity.job_size);
    if (open_mpi) open_mpi_ = std::move(*open_mpi);
    auto requests = open_mpi_ ? open_mpi_->requests() : fail(open_mpi.error());
    if (!requests) {
      evidence.limitation = fmt::format(
          "This MPI's pending messages cannot be read, because {}. Run the job under ddt "
          "--track-mpi to record them.",
          requests.error().message);
      return;
    }
    requests_ = std::move(requests->pending);
    evidence.source = Activity::Evidence::Queues;
    evidence.fingerprint = requests->fingerprint;
    for (const auto& request : *requests_) evidence.pending.push_back(request.operation);
  }

  void explain(Evidence::Call& seen, const Backtrace& trace, bool is_alone) {
    arguments_ = CallArguments::read(debuggee_, trace, is_alone).value_or(CallArguments{});
    MpiCall& call = seen.call;
    if (!arguments_.name.empty()) call.name = arguments_.name;
    const Signature* signature = signature_of(call.name);
    if (signature == nullptr) return;
    switch (signature->role) {
      case Role::Send:
        return await(seen, {transfer(*signature, Kind::Send)});
      case Role::Receive:
        return await(seen, {transfer(*signature, Kind::Receive)});
      case Role::Probe:
        // MPI_Mprobe has its request in the list, and MPI_Probe on its stack.
        if (call.name == "MPI_Mprobe") await(seen, {transfer(*signature, Kind::Receive)});
        if (call.awaited.empty())
          call.awaited = {transfer(*signature, Kind::Receive).value_or(Operation{})};
        seen.is_covered = requests_.has_value();  // Probing again and again completes nothing.
        return;
      case Role::Exchange: {
        const Signature second{.peer = signature->communicator - 2,
                               .tag = signature->communicator - 1,
                               .communicator = signature->communicator};
        return await(seen, {transfer(*signature, Kind::Send), transfer(second, Kind::Receive)});
      }
      case Role::Collective:
      case Role::Create:
        return await_collective(seen, *signature, is_alone);
      case Role::WaitAll:
      case Role::WaitAny:
        if (requests_) await_requests(seen, *signature, trace);
        return;
      default:
        return;
    }
  }

 private:
  [[nodiscard]] const KnownCommunicator* communicator(int position) {
    const auto number = arguments_.integer(position);
    if (!number) return nullptr;
    if (!library_.is_open_mpi()) {
      if (std::cmp_equal(*number, abi::kMpichSelf)) return &self_;
      return std::cmp_equal(*number, abi::kMpichWorld) ? &world_ : nullptr;
    }
    if (arguments_.is_fortran && *number == abi::kOpenMpiFortranWorld) return &world_;
    const Address handle = arguments_.raw(position).value_or(0);
    if (handle == library_.variable(abi::kOpenMpiWorld)) return &world_;
    if (!open_mpi_) return nullptr;
    return open_mpi_->communicator(
        arguments_.is_fortran ? open_mpi_->communicator_from_fortran(*number) : handle);
  }

  [[nodiscard]] std::optional<std::uint64_t> bytes(const Signature& call) const {
    const auto count = arguments_.integer(call.count);
    const auto datatype = arguments_.integer(call.datatype);
    std::optional<std::uint64_t> size;
    if (datatype && !library_.is_open_mpi()) size = mpich_datatype_size(*datatype);
    if (datatype && open_mpi_) {
      size = open_mpi_->datatype_size(arguments_.is_fortran
                                          ? open_mpi_->datatype_from_fortran(*datatype)
                                          : arguments_.raw(call.datatype).value_or(0));
    }
    return size && count >= 0 ? std::optional(*size * *count) : std::nullopt;
  }

  /// Nothing for MPI_PROC_NULL.
  [[nodiscard]] std::optional<Operation> transfer(const Signature& call, Kind kind) {
    Transfer made{kind, communicator(call.communicator), arguments_.integer(call.peer),
                  arguments_.integer(call.tag), bytes(call)};
    if (kind != Kind::Collective && made.peer && *made.peer < 0) {
      if (made.peer != (library_.is_open_mpi() ? abi::kOpenMpiAnySource : abi::kMpichAnySource))
        return std::nullopt;
      made.peer = kAny;
    }
    return made.operation();
  }

  /// A blocking call, of which `halves` is what the arguments say.
  void await(Evidence::Call& seen, const std::vector<std::optional<Operation>>& halves) const {
    MpiCall& call = seen.call;
    for (const auto& half : halves) {
      if (!half) continue;
      const auto before = call.awaited.size();
      if (!requests_) call.awaited.push_back(*half);
      for (const auto& request : requests_.value_or(std::vector<OpenMpi::Request>{})) {
        if (!request.is_complete && !is_internal(request) && could_be(*half, request.operation) &&
            std::ranges::count(call.awaited, request.operation) == 0) {
          call.awaited.push_back(request.operation);
        }
      }
      // Which of several it is, or which half of an exchange is done, is not known.
      if (call.awaited.size() > before + 1 || (!requests_ && before > 0)) call.needs_all = false;
    }
    seen.is_covered = requests_ && !call.awaited.empty();
  }

  void await_collective(Evidence::Call& seen, const Signature& signature, bool is_alone) {
    Operation awaited = transfer(signature, Kind::Collective).value_or(Operation{});
    std::vector<Communicator> in_use;
    for (const auto& request : requests_.value_or(std::vector<OpenMpi::Request>{})) {
      const auto& on = request.operation.communicator;
      if (is_internal(request) && on && std::ranges::count(in_use, *on) == 0) in_use.push_back(*on);
    }
    if (!awaited.communicator && is_alone && in_use.size() == 1)
      awaited.communicator = in_use.front();
    // Other kinds of collective, as through shared memory, make no requests.
    seen.is_covered = awaited.communicator && std::ranges::count(in_use, *awaited.communicator) > 0;
    seen.call.awaited = {awaited};
  }

  /// The handles that a wait was given.
  [[nodiscard]] std::optional<std::vector<Address>> handles(const Signature& call) const {
    const int count = call.count < 0 ? 1 : arguments_.integer(call.count).value_or(-1);
    const auto array = arguments_.raw(call.peer);
    if (!array || count < 0 || count > kMostAwaitedRequests || !open_mpi_) return std::nullopt;
    std::vector<Address> found(count);
    std::vector<int> numbers(arguments_.is_fortran ? count : 0);
    if (!debuggee_.memory.read(*array, arguments_.is_fortran
                                           ? std::as_writable_bytes(std::span(numbers))
                                           : std::as_writable_bytes(std::span(found)))) {
      return std::nullopt;
    }
    std::ranges::transform(numbers, found.begin(),
                           [this](int number) { return open_mpi_->request_from_fortran(number); });
    return found;
  }

  void await_requests(Evidence::Call& seen, const Signature& signature, const Backtrace& trace) {
    if (!requests_ || !open_mpi_) return;
    MpiCall& call = seen.call;
    call.needs_all = signature.role == Role::WaitAll;
    if (const auto given = handles(signature)) {
      std::map<Address, const OpenMpi::Request*> by_address;
      for (const auto& request : *requests_) by_address[request.address] = &request;
      for (const Address handle : *given) {
        const auto request = by_address.find(handle);
        if (request == by_address.end()) {
          if (auto other = open_mpi_->other_request(handle))
            call.awaited.push_back(std::move(*other));
        } else if (!request->second->is_complete) {
          call.awaited.push_back(request->second->operation);
        }
      }
    } else if (trace.mpi_caller) {
      await_requests_on_stack(seen, signature.count < 0, trace.mpi_caller->sp());
    }
    seen.is_covered = std::ranges::any_of(
        call.awaited, [](const Operation& awaited) { return awaited.communicator.has_value(); });
  }

  /// A wait for several requests points each to a mark on its stack. A wait for one has that one's
  /// address there, though perhaps among stale ones.
  void await_requests_on_stack(Evidence::Call& seen, bool is_single, Address top) const {
    const auto registers = proc::resting_registers(debuggee_.pid(), seen.tid);
    if (!registers || !requests_ || top - registers->sp() > kMostStackBytes) return;
    std::vector<Address> stack((top - registers->sp()) / sizeof(Address));
    if (!debuggee_.memory.read(registers->sp(), std::as_writable_bytes(std::span(stack)))) return;
    for (const auto& request : *requests_) {
      const bool is_marked = request.waiter >= registers->sp() && request.waiter < top;
      if (!request.is_complete && !is_internal(request) &&
          (is_marked || (is_single && std::ranges::count(stack, request.address) > 0))) {
        seen.call.awaited.push_back(request.operation);
      }
    }
    if (is_single) seen.call.needs_all = false;
    // A request of another kind leaves no mark, and may be the one that ends the wait.
    if (!seen.call.needs_all && std::ranges::any_of(*requests_, is_internal))
      seen.call.awaited.clear();
  }

  Debuggee& debuggee_;
  const Library& library_;
  KnownCommunicator world_;
  KnownCommunicator self_;
  std::optional<OpenMpi> open_mpi_;
  std::optional<std::vector<OpenMpi::Request>> requests_;
  CallArguments arguments_;
};

}  // namespace

void read_unprepared(Debuggee& debuggee, const Library& library, const ThreadViews& threads,
                     RankIdentity identity, Evidence& evidence) {
  Reader reader(debuggee, library, identity, evidence);
  const bool is_alone =
      std::ranges::count_if(threads, [](const ThreadView& thread) {
        return thread.trace.truncated || thread.trace.has_frame_of(CodeOwner::User);
      }) <= 1;
  for (auto& seen : evidence.calls)
    reader.explain(seen, std::ranges::find(threads, seen.tid, &ThreadView::tid)->trace, is_alone);
  const auto has_peer = [](const Evidence::Call& seen) {
    return !seen.call.awaited.empty() && seen.call.awaited.front().communicator;
  };
  if (std::ranges::any_of(evidence.calls, has_peer))
    evidence.source = std::max(evidence.source, Activity::Evidence::Arguments);
  if (const auto flag =
          debuggee.memory.read<std::uint8_t>(library.variable("ompi_mpi_thread_multiple")))
    evidence.is_multithreaded = *flag != 0;
}

}  // namespace lockstep::mpi
