// liblockstep-track.so notes what each thread's MPI call waits for. It wraps both names of a call,
// since Fortran bindings go straight to the PMPI one. A call made within another is passed on.
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "backend/preload/mpi_calls.h"
#include "backend/preload/track_state.h"

namespace lockstep::track {
namespace {

using mpi::kSignatures;
using mpi::Role;

[[gnu::tls_model("initial-exec")]] thread_local Thread* t_record =
    nullptr;  // NOLINT(*-non-const-*)

/// Null for a call that is not to be recorded.
Thread* begin_call() {
  if (t_record == nullptr) [[unlikely]]
    t_record = join();
  return t_record != nullptr && t_record->current.call == 0 ? t_record : nullptr;
}

/// A copy of a call's requests, which the call itself overwrites as they complete.
class RequestList {
 public:
  RequestList(Word array, int count) : array_(array), count_(std::max(count, 0)) {
    if (count_ > kFew)
      handles_ = static_cast<Word*>(std::malloc(2 * count_ * sizeof(Word)));  // NOLINT(*-no-malloc)
    if (handles_ == nullptr) count_ = 0;
    for (std::size_t i = 0; i < count_; ++i)
      handles_[i] = handles_[count_ + i] = handle_at(array, static_cast<int>(i));
  }
  ~RequestList() {
    if (handles_ != room_.data()) std::free(handles_);  // NOLINT(*-no-malloc)
  }
  RequestList(const RequestList&) = delete;
  RequestList& operator=(const RequestList&) = delete;

  [[nodiscard]] std::span<Word> incomplete() const { return {handles_ + count_, count_}; }

  /// After the call. True if any has gone.
  [[nodiscard]] bool forget_completed() const {
    bool any = false;
    for (std::size_t i = 0; i < count_; ++i) {
      if (handle_at(array_, static_cast<int>(i)) == handles_[i]) continue;
      remove_request(handles_[i]);
      any = true;
    }
    return any;
  }

 private:
  static constexpr std::size_t kFew = 32;
  std::array<Word, 2 * kFew> room_;  // NOLINT(*-member-init)
  Word* handles_ = room_.data();
  Word array_;
  std::size_t count_;
};

/// MPI_Waitall does not show which requests it still waits for, so a long one is watched here
/// first. True if it is over, with `status` as its result.
bool wait_for_all_visibly(std::span<Word> incomplete, Word count, Word requests, Word statuses,
                          int& status) {
  constexpr int kQuickTries = 4096;
  int done = 0;
  for (int tries = kQuickTries / static_cast<int>(incomplete.size() + 1); tries > 0; --tries) {
    status = LOCKSTEP_PMPI(Testall, count, requests, &done, statuses);
    if (status != 0 || done != 0) return true;
  }
  std::array<Word, 8> ignored{};  // Room for any MPI's status.
  for (bool waiting = true; std::exchange(waiting, false); sched_yield()) {
    for (Word& handle : incomplete) {
      if (handle == 0) continue;
      if (LOCKSTEP_PMPI(Request_get_status, handle, &done, ignored.data()) != 0) return false;
      if (done != 0) handle = 0;
      waiting = waiting || done == 0;
    }
  }
  return false;
}

/// In the steps that MPI itself takes, so that it is plain which half is still awaited.
int exchange_visibly(Thread& thread, const std::array<Word, 12>& all) {
  const auto& [from, send_count, send_type, destination, send_tag, into, count, type, source, tag,
               communicator, status] = all;
  Word receive = 0;
  const int posted = LOCKSTEP_PMPI(Irecv, into, count, type, source, tag, communicator, &receive);
  if (posted != 0) return posted;
  const int sent =
      LOCKSTEP_PMPI(Send, from, send_count, send_type, destination, send_tag, communicator);
  if (sent != 0) LOCKSTEP_PMPI(Cancel, &receive);
  thread.send_done = 1;
  const int received = LOCKSTEP_PMPI(Wait, &receive, status);
  return sent != 0 ? sent : received;
}

template <std::uint32_t Number, std::size_t Arity>
Transfer transfer_of(const std::array<Word, Arity>& all) {
  constexpr mpi::Signature kCall = kSignatures[Number];
  const auto at = [&](int position) { return position < 0 ? 0 : all[position]; };
  return {Number + 1,
          static_cast<std::int32_t>(at(kCall.count)),
          static_cast<std::int32_t>(at(kCall.peer)),
          static_cast<std::int32_t>(at(kCall.tag)),
          at(kCall.datatype),
          at(kCall.communicator)};
}

template <std::uint32_t Number, std::size_t Arity, typename Call>
int complete_requests(Thread& thread, const std::array<Word, Arity>& all, Call call) {
  constexpr mpi::Signature kCall = kSignatures[Number];
  if (all[kCall.peer] == 0) return call();
  const RequestList requests(all[kCall.peer], kCall.count < 0 ? 1 : thread.current.count);
  thread.awaited = requests.incomplete().data();
  thread.awaited_count = requests.incomplete().size();
  int status = 0;
  if constexpr (kCall.name == "Waitall") {
    if (!wait_for_all_visibly(requests.incomplete(), all[0], all[1], all[2], status))
      status = call();
  } else {
    status = call();
  }
  thread.awaited_count = 0;
  if (!requests.forget_completed() && kCall.role == Role::Test) --thread.completed;
  return status;
}

template <std::uint32_t Number, typename... Words>
[[gnu::always_inline]] inline int record(void*& function, const char* name, Words... arguments) {
  constexpr mpi::Signature kCall = kSignatures[Number];
  constexpr Role kRole = kCall.role;
  if (function == nullptr) [[unlikely]]
    function = real_function(name);
  const auto call = [&] { return reinterpret_cast<int (*)(Words...)>(function)(arguments...); };
  Thread* const thread = begin_call();
  if (thread == nullptr) [[unlikely]]
    return call();

  const std::array<Word, sizeof...(Words)> all{arguments...};
  Transfer transfer = transfer_of<Number>(all);
  if constexpr (kRole == Role::Collective || kRole == Role::StartCollective ||
                kRole == Role::Create)
    transfer.tag = count_collective(as_handle(transfer.communicator));
  if constexpr (kRole == Role::Exchange) {
    thread->receive = transfer;
    thread->receive.peer = static_cast<std::int32_t>(all[kCall.communicator - 2]);
    thread->receive.tag = static_cast<std::int32_t>(all[kCall.communicator - 1]);
    thread->send_done = 0;
  }
  thread->current = transfer;

  int status = 0;
  if constexpr (kCall.name == "Sendrecv") {
    thread->receive.count = static_cast<std::int32_t>(all[6]);
    thread->receive.datatype = all[7];
    // With MPI_PROC_NULL on one side, there is only one half.
    const int nobody = g_wide_handles ? mpi::abi::kOpenMpiNobody : mpi::abi::kMpichNobody;
    thread->send_done = transfer.peer == nobody ? 1 : 0;
    status = transfer.peer == nobody || thread->receive.peer == nobody
                 ? call()
                 : exchange_visibly(*thread, all);
  } else if constexpr (kRole >= Role::WaitAll) {
    status = complete_requests<Number>(*thread, all, call);
  } else {
    status = call();
  }

  if constexpr (kRole == Role::Send || kRole == Role::StartSend || kRole == Role::Exchange)
    thread->recent_sends[thread->sends++ % thread->recent_sends.size()] = thread->current;
  if constexpr (kRole >= Role::StartSend && kRole <= Role::PrepareReceive) {
    if (status == 0) add_request(handle_at(all.back(), 0), transfer);
  } else if constexpr (kRole == Role::Create || kRole == Role::CreateInGroup) {
    if (status == 0) add_communicator(handle_at(all.back(), 0), as_handle(transfer.communicator));
  }
  thread->current.call = 0;
  ++thread->completed;
  return status;
}

template <typename... Words>
int pass_on(void*& function, const char* name, Words... arguments) {
  if (function == nullptr) function = real_function(name);
  return reinterpret_cast<int (*)(Words...)>(function)(arguments...);
}

int free_communicator(void*& function, const char* name, Word pointer) {
  if (pointer != 0 && begin_call() != nullptr) remove_communicator(handle_at(pointer, 0));
  return pass_on(function, name, pointer);
}

int set_name(void*& function, const char* name, Word communicator, Word text) {
  if (text != 0 && begin_call() != nullptr)
    name_communicator(as_handle(communicator), reinterpret_cast<const char*>(text));
  return pass_on(function, name, communicator, text);
}

int finalize(void*& function, const char* name) {
  const int status = pass_on(function, name);
  note_finalized();
  return status;
}

}  // namespace

// clang-format off
#define WORDS_0(T)
#define WORDS_1(T) T a
#define WORDS_2(T) WORDS_1(T), T b
#define WORDS_3(T) WORDS_2(T), T c
#define WORDS_4(T) WORDS_3(T), T d
#define WORDS_5(T) WORDS_4(T), T e
#define WORDS_6(T) WORDS_5(T), T f
#define WORDS_7(T) WORDS_6(T), T g
#define WORDS_8(T) WORDS_7(T), T h
#define WORDS_9(T) WORDS_8(T), T i
#define WORDS_10(T) WORDS_9(T), T j
#define WORDS_11(T) WORDS_10(T), T k
#define WORDS_12(T) WORDS_11(T), T l
#define FORWARD(handler, function, name, ...) handler(function, name __VA_OPT__(,) __VA_ARGS__)
#define EXPORT(name, arity, handler) \
  extern "C" [[gnu::visibility("default")]] int name(WORDS_##arity(Word)) { \
    static void* function = nullptr; \
    return FORWARD(handler, function, #name, WORDS_##arity()); \
  }
#define WRAP(name, arity, handler) EXPORT(MPI_##name, arity, handler) EXPORT(PMPI_##name, arity, handler)
#define RECORD(name, arity, ...) WRAP(name, arity, record<mpi::call_number(#name)>)
// clang-format on

LOCKSTEP_MPI_CALLS(RECORD)
WRAP(Comm_free, 1, free_communicator)
WRAP(Comm_disconnect, 1, free_communicator)
WRAP(Comm_set_name, 2, set_name)
WRAP(Finalize, 0, finalize)

}  // namespace lockstep::track
