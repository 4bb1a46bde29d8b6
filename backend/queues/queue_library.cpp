#include "backend/queues/queue_library.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <array>
#include <chrono>
#include <set>

#include "backend/queues/queue_host.h"
#include "common/base/text.h"
#include "common/io/pipe.h"
#include "common/wire/message.h"

namespace lockstep::mqs {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeLimit{3};

std::string string_at(const Memory& memory, Address address) {
  constexpr std::size_t kLongestPath = 4096;
  std::string text;
  for (char c = 0; text.size() < kLongestPath; text += c) {
    c = memory.read<char>(address + text.size()).value_or(0);
    if (c == 0) break;
  }
  return text;
}

/// Loading what another user's process names would run that user's code as us.
bool is_own_process(pid_t pid) {
  struct stat folder{};
  return stat(fmt::format("/proc/{}", pid).c_str(), &folder) == 0 && folder.st_uid == geteuid();
}

/// In the child. Symbols and types may be in the program or in any of MPI's libraries.
Result<MessageQueues> read_in_child(const std::string& path, Debuggee& debuggee,
                                    const mpi::Library& library, mpi::RankIdentity identity) {
  std::vector<LoadedModule> modules;
  if (const LoadedModule* program = debuggee.space.executable()) modules.push_back(*program);
  std::ranges::copy_if(debuggee.space.modules(), std::back_inserter(modules),
                       [](const auto& one) { return one.module->owner() == CodeOwner::Mpi; });
  const auto find_symbol = [&modules](const std::string& name) -> Address {
    for (const auto& loaded : modules) {
      if (const auto found = loaded.module->symbol(name)) return loaded.bias + *found;
    }
    return 0;
  };
  Target target{identity.rank, identity.job_size, debuggee.memory, find_symbol};
  if (const auto layouts = library.layouts()) target.types.push_back(*layouts);
  std::vector<std::unique_ptr<TypeLayouts>> opened;
  for (const auto& loaded : modules) {
    if (!loaded.module->symbol("MPIR_dll_name")) continue;
    auto types = TypeLayouts::open(loaded.module->debug_file_path());
    if (types) target.types.push_back(opened.emplace_back(std::move(types)).get());
  }
  return read_queues(path, target);
}

[[noreturn]] void answer_and_exit(int output, const std::function<Result<MessageQueues>()>& read) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  auto queues = read();
  wire::Tell tell;
  tell.reply.answers.add(RankSet::of(0), queues ? Answer(std::move(*queues))
                                                : Failure::rejected(queues.error().message));
  _exit(write_fully(output, wire::encode(tell)) ? 0 : 1);
}

/// Nothing if the time runs out first.
std::optional<std::string> read_to_end(int input) {
  const auto deadline = Clock::now() + kTimeLimit;
  std::string bytes;
  std::array<char, 16384> block{};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    pollfd wanted{input, POLLIN, 0};
    if (left.count() <= 0) return std::nullopt;
    if (poll(&wanted, 1, static_cast<int>(left.count())) <= 0) continue;
    const auto count = TEMP_FAILURE_RETRY(read(input, block.data(), block.size()));
    if (count <= 0) return bytes;
    bytes.append(block.data(), count);
  }
}

Result<MessageQueues> decode_answer(const std::string& bytes) {
  const auto message = wire::decode(bytes);
  const auto* tell = message ? std::get_if<wire::Tell>(&*message) : nullptr;
  const Answer* answer = tell != nullptr ? tell->reply.answers.find(0) : nullptr;
  if (const auto* queues = std::get_if<MessageQueues>(answer)) return *queues;
  if (const auto* failure = std::get_if<Failure>(answer)) return fail(failure->message);
  return fail("it ended without an answer");
}

Result<MessageQueues> run_library(const std::string& path,
                                  const std::function<Result<MessageQueues>()>& read) {
  static std::set<std::string> too_slow;
  const Error late{fmt::format("it gave no answer in {} s", kTimeLimit.count())};
  if (too_slow.contains(path)) return fail(late);
  auto pipe = Pipe::create();
  if (!pipe) return fail(pipe.error());
  const pid_t child = fork();
  if (child < 0) return fail(errno_text(errno));
  if (child == 0) answer_and_exit(pipe->write.get(), read);
  pipe->write.reset();
  const auto bytes = read_to_end(pipe->read.get());
  if (!bytes) too_slow.insert(path);
  kill(child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (!bytes) return fail(late);
  if (bytes->empty() && WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
    return fail("it died of " + signal_name(WTERMSIG(status)));
  return decode_answer(*bytes);
}

}  // namespace

std::optional<Result<MessageQueues>> ask_queue_library(Debuggee& debuggee,
                                                       const mpi::Library& library,
                                                       mpi::RankIdentity identity) {
  const Address name = library.variable("MPIR_dll_name");
  const std::string path = name != 0 ? string_at(debuggee.memory, name) : "";
  if (path.empty()) return std::nullopt;
  auto queues =
      is_own_process(debuggee.pid())
          ? run_library(path, [&] { return read_in_child(path, debuggee, library, identity); })
          : fail("it is run only on a live job of your own");
  return queues.map_error([&path](const Error& error) {
    return Error{fmt::format("The message-queue library {} failed: {}.", path, error.message)};
  });
}

MessageQueues with_queue_library(MessageQueues own, Debuggee& debuggee, const mpi::Library& library,
                                 mpi::RankIdentity identity) {
  auto asked = ask_queue_library(debuggee, library, identity);
  if (!asked) return own;
  if (!*asked) {
    if (!own.receives) own.limitation.insert(0, asked->error().message + ' ');
    return own;
  }
  MessageQueues& queues = **asked;
  // Open MPI's library takes a request that MPI_Waitall waits for to be complete, and finds
  // nothing pending under any transport but ob1.
  if (own.receives || library.is_open_mpi()) {
    queues.sends = std::move(own.sends);
    queues.receives = std::move(own.receives);
    queues.limitation = std::move(own.limitation);
  } else {
    queues.limitation = "This MPI's message-queue library does not show them.";
  }
  if (queues.sends && queues.receives && queues.unexpected) queues.limitation.clear();
  return std::move(queues);
}

}  // namespace lockstep::mqs
