#include "backend/queues/queue_host.h"

#include <dlfcn.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>

#include "backend/queues/queue_interface.h"
#include "common/base/text.h"

namespace lockstep::mqs {
namespace {

constexpr std::size_t kMostItems = std::size_t{1} << 20;

struct Type {
  TypeLayouts* layouts;
  std::string name;
};

/// Stands for both the image and the process.
struct Host {
  const Target& target;
  void* image_info = nullptr;
  void* process_info = nullptr;
  std::list<Type> types;
};

Host& host_of(void* handle) { return *static_cast<Host*>(handle); }

int find_symbol(void* image, char* name, TargetAddress* address) {
  const Address found = host_of(image).target.find_symbol(name);
  if (address != nullptr) *address = found;
  return found != 0 ? kOk : kNoInformation;
}

void* find_type(void* image, char* name, int /*language*/) {
  Host& host = host_of(image);
  for (TypeLayouts* layouts : host.target.types) {
    if (layouts->size_of(name)) return &host.types.emplace_back(Type{layouts, name});
  }
  return nullptr;
}

int field_offset(void* handle, char* field) {
  const auto* type = static_cast<Type*>(handle);
  const auto member = type->layouts->member(type->name, field);
  return member ? static_cast<int>(member->offset) : -1;
}

int size_of(void* handle) {
  const auto* type = static_cast<Type*>(handle);
  return static_cast<int>(type->layouts->size_of(type->name).value_or(0));
}

int fetch_data(void* process, TargetAddress address, int size, void* into) {
  const std::span bytes(static_cast<std::byte*>(into), std::max(size, 0));
  return host_of(process).target.memory.read(address, bytes) ? kOk : kNoInformation;
}

constexpr BasicCallbacks kBasicCallbacks{
    // Zeroed, because libraries leave parts of their records unset.
    [](std::size_t size) { return std::calloc(1, size); },  // NOLINT(*-no-malloc)
    [](void* block) { std::free(block); },                  // NOLINT(*-no-malloc)
    [](const char*) {},
    [](int) { return "the debugger could not find or read something"; },
    [](void* image, void* info) { host_of(image).image_info = info; },
    [](void* image) { return host_of(image).image_info; },
    [](void* process, void* info) { host_of(process).process_info = info; },
    [](void* process) { return host_of(process).process_info; }};

constexpr ImageCallbacks kImageCallbacks{
    [](void*, TypeSizes* sizes) {
      *sizes = {sizeof(short), sizeof(int), sizeof(long), sizeof(long long), sizeof(void*)};
    },
    [](void* image, char* name, int, TargetAddress* at) { return find_symbol(image, name, at); },
    find_symbol,
    find_type,
    field_offset,
    size_of};

constexpr ProcessCallbacks kProcessCallbacks{
    [](void* process) { return static_cast<int>(host_of(process).target.rank); },
    [](void* process) { return process; }, fetch_data,
    [](void*, const void* from, void* into, int size) { std::memmove(into, from, size); }};

/// Drives one library through the interface's sequence of calls.
class Reader {
 public:
  Reader(void* library, const Target& target) : library_(library), host_{target} {}

  Result<MessageQueues> read() {
    if (const auto ready = set_up(); !ready) return fail(ready.error());
    MessageQueues queues;
    for (auto* list : {&queues.sends, &queues.receives, &queues.unexpected}) list->emplace();
    int code = call("mqs_update_communicator_list", &host_);
    if (code == kOk) code = call("mqs_setup_communicator_iterator", &host_);
    std::size_t count = 0;
    for (; code == kOk && count < kMostItems; ++count) {
      Communicator current{};
      code = call("mqs_get_communicator", &host_, &current);
      if (code != kOk) break;
      const auto communicator = describe(current);
      read_list(kSends, communicator, queues.sends);
      read_list(kReceives, communicator, queues.receives);
      read_list(kUnexpected, communicator, queues.unexpected);
      code = call("mqs_next_communicator", &host_);
    }
    if (code != kEndOfList) return fail(error(code));
    if (count == 0) return fail("it found no communicator");
    return queues;
  }

 private:
  /// A function that the library lacks has no information.
  template <typename Return = int, typename... Arguments>
  Return call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<Return (*)(Arguments...)>(dlsym(library_, name));
    if (function != nullptr) return function(arguments...);
    if constexpr (std::is_same_v<Return, int>) return kNoInformation;
    return Return();
  }

  /// `message` may have a `%s` for the program's name.
  [[nodiscard]] Error error(int code, const char* message = nullptr) const {
    if (message == nullptr) message = call<const char*>("mqs_dll_error_string", code);
    std::string text(trim(message != nullptr ? message : "it failed"));
    if (const auto at = text.find("%s"); at != std::string::npos)
      text.replace(at, 2, "the program");
    std::ranges::replace(text, '\n', ' ');
    return {fmt::format("it says \"{}\"", text)};
  }

  Result<> set_up() {
    if (call("mqs_version_compatibility") != kCompatibility ||
        call("mqs_dll_taddr_width") != sizeof(TargetAddress)) {
      return fail("it is for another version of the interface");
    }
    call<void>("mqs_setup_basic_callbacks", &kBasicCallbacks);
    char* message = nullptr;
    int code = call("mqs_setup_image", &host_, &kImageCallbacks);
    if (code == kOk) code = call("mqs_image_has_queues", &host_, &message);
    if (code == kOk) message = nullptr;
    if (code == kOk) code = call("mqs_setup_process", &host_, &kProcessCallbacks);
    if (code == kOk) code = call("mqs_process_has_queues", &host_, &message);
    return code == kOk ? Result<>() : fail(error(code, message));
  }

  [[nodiscard]] bool is_world_rank(TargetWord rank) const {
    return rank >= 0 && rank < TargetWord{host_.target.job_size};
  }

  std::optional<lockstep::Communicator> describe(const Communicator& current) {
    if (current.size <= 0 || current.size > TargetWord{host_.target.job_size}) return std::nullopt;
    std::vector<int> members(host_.target.job_size, -1);
    if (call("mqs_get_comm_group", &host_, members.data()) != kOk) return std::nullopt;
    lockstep::Communicator known{
        .id = current.unique_id,
        .name = {current.name.begin(), std::ranges::find(current.name, '\0')}};
    for (const int member : std::span(members).first(current.size)) {
      if (!is_world_rank(member)) return std::nullopt;
      known.members.add(member);
    }
    return known;
  }

  [[nodiscard]] lockstep::Operation describe(int queue, const Operation& found) const {
    // Once a receive has met its message, the message says more than the call did.
    const bool met = queue == kReceives && found.status == kMatched;
    const TargetWord peer = met ? found.actual_global_rank : found.desired_global_rank;
    const TargetWord bytes = met ? found.actual_length : found.desired_length;
    lockstep::Operation operation{
        .kind =
            queue == kSends ? lockstep::Operation::Kind::Send : lockstep::Operation::Kind::Receive,
        .tag = static_cast<int>(met ? found.actual_tag : found.desired_tag)};
    if (is_world_rank(peer)) operation.peer = static_cast<int>(peer);
    if (bytes >= 0) operation.bytes = bytes;
    if (!met && static_cast<int>(found.desired_local_rank) == -1) operation.peer = kAny;
    if (!met && found.tag_wild != 0) operation.tag = kAny;
    return operation;
  }

  /// A list that one communicator cannot give is not known at all.
  void read_list(int queue, const std::optional<lockstep::Communicator>& communicator,
                 std::optional<std::vector<lockstep::Operation>>& list) {
    if (!list) return;
    int code = call("mqs_setup_operation_iterator", &host_, queue);
    for (std::size_t count = 0; code == kOk && count < kMostItems; ++count) {
      Operation found{};
      code = call("mqs_next_operation", &host_, &found);
      if (code != kOk || (queue != kUnexpected && found.status == kComplete)) continue;
      list->emplace_back(describe(queue, found)).communicator = communicator;
    }
    if (code != kEndOfList) list.reset();
  }

  void* library_;
  Host host_;
};

}  // namespace

Result<MessageQueues> read_queues(const std::string& path, const Target& target) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return fail(fmt::format("it cannot be loaded ({})", dlerror()));
  return Reader(library, target).read();
}

}  // namespace lockstep::mqs
