// NOLINTBEGIN(*-no-malloc, *-owning-memory, *-avoid-non-const-global-variables): no C++ run time.
#include "backend/preload/track_state.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <numeric>
#include <utility>

#include "backend/preload/mpi_calls.h"

extern "C" {
[[gnu::visibility("default")]] lockstep::track::Root lockstep_track_root;
}

namespace lockstep::track {

bool g_wide_handles = false;
bool g_any_thread_calls = false;

namespace {

constexpr int kThreadMultiple = 3;

Root& g_root = lockstep_track_root;
pthread_mutex_t g_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_key_t g_thread_end;
Word g_world = 0;
Word g_null = 0;
std::uint32_t g_request_count = 0;

/// How many communicators have been made with each parent and set of members.
struct Lineage {
  Lineage* next = nullptr;
  std::uint64_t key = 0;
  std::uint64_t count = 0;
};
Lineage* g_lineages = nullptr;

class Lock {
 public:
  explicit Lock(bool needed = g_any_thread_calls) : held_(needed) {
    if (held_) pthread_mutex_lock(&g_mutex);
  }
  ~Lock() {
    if (held_) pthread_mutex_unlock(&g_mutex);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  bool held_;
};

template <typename T>
T* allocate(std::size_t count = 1) {
  return static_cast<T*>(std::calloc(count, sizeof(T)));
}

std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15U;
  return value ^ (value >> 29);
}

/// Python opens MPI privately, where only that library's own handle reaches it.
void* find_in_private_library(const char* name) {
  struct Search {
    std::size_t skip = 0;
    const char* path = nullptr;
  };
  for (std::size_t index = 0;; ++index) {
    Search search{index};
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* data) {
          auto* wanted = static_cast<Search*>(data);
          if (wanted->skip-- == 0) wanted->path = library->dlpi_name;
          return wanted->path != nullptr ? 1 : 0;
        },
        &search);
    if (search.path == nullptr) return nullptr;
    if (std::strstr(search.path, "/libmpi") == nullptr) continue;
    void* library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
    if (void* found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  }
}

Word address_of(const char* variable) {
  void* found = dlsym(RTLD_DEFAULT, variable);  // The program may hold the copy that counts.
  return reinterpret_cast<Word>(found != nullptr ? found : find_in_private_library(variable));
}

Communicator** link_to(Word handle) {
  Communicator** link = &g_root.communicators;
  while (*link != nullptr && (*link)->handle != handle) link = &(*link)->next;
  return link;
}

/// Writes the world ranks of a group's members, and frees the group.
void translate(Word group, int size, std::int32_t* world_ranks) {
  Word world_group = 0;
  LOCKSTEP_PMPI(Comm_group, g_world, &world_group);
  if (auto* ranks = allocate<std::int32_t>(size)) {
    std::iota(ranks, ranks + size, 0);
    LOCKSTEP_PMPI(Group_translate_ranks, group, size, ranks, world_group, world_ranks);
    std::free(ranks);
  }
  LOCKSTEP_PMPI(Group_free, &group);
  LOCKSTEP_PMPI(Group_free, &world_group);
}

Communicator* describe(Word handle) {
  int is_inter = 0;
  int own_side = 0;
  int other_side = 0;
  LOCKSTEP_PMPI(Comm_test_inter, handle, &is_inter);
  LOCKSTEP_PMPI(Comm_size, handle, &own_side);
  if (is_inter != 0) LOCKSTEP_PMPI(Comm_remote_size, handle, &other_side);
  auto* record = static_cast<Communicator*>(
      std::calloc(1, sizeof(Communicator) + (sizeof(std::int32_t) * (own_side + other_side))));
  if (record == nullptr) return nullptr;
  record->handle = handle;
  record->peer_count = is_inter != 0 ? other_side : own_side;
  record->member_count = own_side + other_side;
  record->members = reinterpret_cast<std::int32_t*>(record + 1);
  Word group = 0;
  LOCKSTEP_PMPI(Comm_group, handle, &group);
  translate(group, own_side, record->members + other_side);
  if (is_inter != 0) {
    LOCKSTEP_PMPI(Comm_remote_group, handle, &group);
    translate(group, other_side, record->members);
  }
  return record;
}

/// The daemon knows the world's members, which at a million ranks are not worth listing.
bool start() {
  int initialized = 0;
  LOCKSTEP_PMPI(Initialized, &initialized);
  Dl_info library{};
  dladdr(real_function("PMPI_Initialized"), &library);
  // MPI 5's standard interface has other constants.
  if (initialized == 0 || std::strstr(library.dli_fname, "libmpi_abi") != nullptr) return false;
  auto* world = allocate<Communicator>();
  if (world == nullptr) return false;
  const Word open_mpi_world = address_of(mpi::abi::kOpenMpiWorld);
  g_wide_handles = open_mpi_world != 0;
  g_world = g_wide_handles ? open_mpi_world : mpi::abi::kMpichWorld;
  g_null = g_wide_handles ? address_of(mpi::abi::kOpenMpiNull) : mpi::abi::kMpichNull;
  LOCKSTEP_PMPI(Query_thread, &g_root.thread_level);
  g_any_thread_calls = g_root.thread_level == kThreadMultiple;
  world->handle = g_world;
  g_root.communicators = world;
  pthread_key_create(&g_thread_end, [](void* record) { static_cast<Thread*>(record)->tid = 0; });
  return true;
}

std::uint32_t home_of(Word handle, std::uint32_t slots) { return mix(handle) & (slots - 1); }

Request* slot_for(Word handle, Request* table, std::uint32_t slots) {
  std::uint32_t at = home_of(handle, slots);
  while (table[at].handle != 0 && table[at].handle != handle) at = (at + 1) & (slots - 1);
  return &table[at];
}

bool grow_requests() {
  const std::uint32_t slots = g_root.request_slots == 0 ? 64 : 2 * g_root.request_slots;
  auto* table = allocate<Request>(slots);
  if (table == nullptr) return false;
  for (std::uint32_t i = 0; i < g_root.request_slots; ++i) {
    const Request& request = g_root.requests[i];
    if (request.handle != 0) *slot_for(request.handle, table, slots) = request;
  }
  Request* old = std::exchange(g_root.requests, table);
  g_root.request_slots = slots;
  std::free(old);
  return true;
}

}  // namespace

void* real_function(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  if (found == nullptr) found = find_in_private_library(name);
  if (found != nullptr) return found;
  std::fprintf(stderr, "ddt: --track-mpi cannot find %s in any MPI library. Run without it.\n",
               name);
  std::abort();
}

Thread* join() {
  const Lock lock(true);
  if (g_root.finalized != 0 || (g_world == 0 && !start())) return nullptr;
  Thread* record = g_root.threads;
  while (record != nullptr && record->tid != 0) record = record->next;
  if (record == nullptr) {
    record = allocate<Thread>();
    if (record == nullptr) return nullptr;
    record->next = g_root.threads;
    g_root.threads = record;
  }
  record->tid = static_cast<std::int32_t>(syscall(SYS_gettid));
  record->current.call = 0;
  pthread_setspecific(g_thread_end, record);
  return record;
}

void add_request(Word handle, const Transfer& transfer) {
  const Lock lock;
  if (2 * g_request_count >= g_root.request_slots && !grow_requests()) return;
  Request* slot = slot_for(handle, g_root.requests, g_root.request_slots);
  if (slot->handle == 0) ++g_request_count;
  *slot = {handle, transfer};
}

void remove_request(Word handle) {
  const Lock lock;
  if (g_request_count == 0) return;
  Request* const table = g_root.requests;
  const std::uint32_t mask = g_root.request_slots - 1;
  auto hole = static_cast<std::uint32_t>(slot_for(handle, table, mask + 1) - table);
  if (table[hole].handle == 0) return;
  --g_request_count;
  // Entries that had to pass this slot move back, so that a search still finds them.
  for (std::uint32_t at = (hole + 1) & mask; table[at].handle != 0; at = (at + 1) & mask) {
    if (((at - home_of(table[at].handle, mask + 1)) & mask) < ((at - hole) & mask)) continue;
    table[std::exchange(hole, at)] = table[at];
  }
  table[hole].handle = 0;
}

void add_communicator(Word handle, Word parent) {
  Communicator* record = handle != g_null ? describe(handle) : nullptr;
  if (record == nullptr) return;
  const Lock lock;
  // Members create communicators in the same order, so they arrive at the same id without a word.
  const Communicator* elder = *link_to(parent);
  std::uint64_t key = elder != nullptr ? mix(elder->id + 1) : 0;
  for (int i = 0; i < record->member_count; ++i) key += mix(record->members[i] + 1);
  Lineage* lineage = g_lineages;
  while (lineage != nullptr && lineage->key != key) lineage = lineage->next;
  if (lineage == nullptr) {
    lineage = allocate<Lineage>();
    if (lineage == nullptr) return std::free(record);
    *lineage = {g_lineages, key};
    g_lineages = lineage;
  }
  record->id = mix(key + ++lineage->count);
  record->next = g_root.communicators->next;  // The world stays first.
  g_root.communicators->next = record;
}

void remove_communicator(Word handle) {
  const Lock lock;
  Communicator** link = link_to(handle);
  if (*link != nullptr && handle != g_world) std::free(std::exchange(*link, (*link)->next));
}

void name_communicator(Word handle, const char* name) {
  const Lock lock;
  if (Communicator* record = *link_to(handle))
    std::snprintf(record->name.data(), record->name.size(), "%s", name);
}

std::int32_t count_collective(Word communicator) {
  const Lock lock;
  Communicator* record = *link_to(communicator);
  if (record == nullptr) return 0;
  record->collectives = record->collectives == INT32_MAX ? 1 : record->collectives + 1;
  return record->collectives;
}

void note_finalized() { g_root.finalized = 1; }

}  // namespace lockstep::track
// NOLINTEND(*-no-malloc, *-owning-memory, *-avoid-non-const-global-variables)
