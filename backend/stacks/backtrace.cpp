#include "backend/stacks/backtrace.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backend/python/python_frames.h"
#include "backend/stacks/code_owner.h"
#include "backend/stacks/fortran_calls.h"

namespace lockstep {
namespace {

/// Reads words a block at a time, since a walk moves steadily up one stack.
class StackReader {
 public:
  explicit StackReader(const Memory& memory) : memory_(memory) {}  // NOLINT(*-member-init)

  std::optional<Address> operator()(Address address) {
    const Address start = address & ~(kBlockSize - 1);
    if (address - start > kBlockSize - sizeof(Address)) return memory_.read<Address>(address);
    if (start_ != start) start_ = memory_.read(start, block_) ? std::optional(start) : std::nullopt;
    if (!start_) return std::nullopt;
    Address word = 0;
    std::memcpy(&word, &block_[address - start], sizeof word);
    return word;
  }

 private:
  static constexpr Address kBlockSize = 4096;
  const Memory& memory_;
  std::optional<Address> start_;
  std::array<std::byte, kBlockSize> block_;
};

bool is_users_line(const Frame& frame) {
  return frame.owner == CodeOwner::User && frame.has_source() && !is_system_header(frame.file);
}

}  // namespace

Backtrace Backtrace::walk(AddressSpace& space, const Memory& memory, const arch::Registers& start) {
  static const UnwindRule at_entry = UnwindRule::at_function_entry();
  static const Site nowhere{.frames = {Frame{.owner = CodeOwner::Runtime}}};
  StackReader stack(memory);
  const WordReader read = std::ref(stack);
  Backtrace trace{.truncated = true};
  arch::Registers registers = start;
  // An outer frame's return address may already belong to the next line, or the next function.
  bool at_return_address = false;
  CodeOwner callee = CodeOwner::Runtime;
  bool met_user = false;
  std::optional<std::size_t> program_frames;

  while (trace.frames.size() < kMostFrames) {
    const Address pc = registers.pc();
    const Address inside = at_return_address ? pc - 1 : pc;
    const LoadedModule* loaded = space.module_at(inside);
    const Site& site = loaded != nullptr ? loaded->module->site(inside - loaded->bias) : nowhere;
    const UnwindRule* rule = site.rule ? &*site.rule : nullptr;
    // Only a call through a wild pointer leaves a thread at an address that holds no code.
    if (loaded == nullptr && !at_return_address && !memory.read<arch::Instruction>(pc))
      rule = &at_entry;
    const Address frame_address =
        rule != nullptr ? rule->frame_address(registers, read).value_or(0) : 0;

    if (trace.frames.empty()) trace.frames_not_begun = site.frames_not_begun;
    const CodeOwner owner = site.frames.back().owner;
    if (std::exchange(callee, owner) == CodeOwner::Mpi && owner != CodeOwner::Mpi && !met_user)
      trace.mpi_caller = registers;
    met_user = met_user || owner == CodeOwner::User;
    for (const Frame& frame : site.frames) {
      trace.frames.push_back(
          {frame, pc, frame_address, loaded != nullptr ? loaded->module : nullptr});
    }
    if (frame_address == 0) break;
    if (!program_frames && (rule->is_outermost() || site.frames.back().function == "main")) {
      const bool hides = site.is_start_up && trace.frames.size() > trace.frames_not_begun + 1;
      program_frames = trace.frames.size() - (hides ? 1 : 0);
      trace.truncated = false;
    }
    if (rule->is_outermost()) break;
    const auto caller = rule->caller(registers, frame_address, read);
    // A signal handler may run on a stack of its own. Any other caller lies further up.
    if (!caller.get(arch::kProgramCounter) ||
        (!rule->is_signal_frame() && caller.sp() <= registers.sp())) {
      break;
    }
    at_return_address = !rule->is_signal_frame();
    registers = caller;
  }
  while (trace.frames.size() > program_frames.value_or(trace.frames.size())) trace.drop_outermost();
  python::weave_frames(trace, space, memory, start.sp());
  mend_fortran_call_line(trace, space);
  return trace;
}

void Backtrace::drop_outermost() {
  start_up.insert(start_up.begin(), std::move(frames.back().frame));
  frames.pop_back();
}

std::size_t Backtrace::native_level(std::size_t level) const {
  if (unwoven.empty() || level == 0) return level;
  const WalkedFrame& wanted = frames[level];
  const auto found = std::ranges::find_if(unwoven, [&wanted](const WalkedFrame& walked) {
    return walked.frame_address == wanted.frame_address && walked.frame == wanted.frame;
  });
  return found != unwoven.end() ? found - unwoven.begin() : 0;
}

Stack Backtrace::stack(int thread) const {
  Stack stack{.thread = thread, .truncated = truncated};
  stack.frames.reserve(frames.size());
  for (const auto& walked : frames) stack.frames.push_back(walked.frame);
  return stack;
}

std::size_t Backtrace::user_level() const {
  auto found = std::ranges::find_if(frames, is_users_line, &WalkedFrame::frame);
  if (found == frames.end()) {
    found = std::ranges::find_if(frames,
                                 [](const auto& f) { return f.frame.owner == CodeOwner::User; });
  }
  return found != frames.end() ? found - frames.begin() : 0;
}

std::string Backtrace::mpi_call() const {
  std::string call;
  for (const auto& walked : frames) {
    if (is_users_line(walked.frame)) break;
    if (walked.frame.owner != CodeOwner::Mpi) continue;
    const std::string name = mpi_call_name(walked.frame.function);
    if (!name.empty() || call.empty()) call = name.empty() ? "MPI" : name;
  }
  return call;
}

bool Backtrace::has_frame_of(CodeOwner owner) const {
  return std::ranges::any_of(frames, [owner](const auto& f) { return f.frame.owner == owner; });
}

bool Backtrace::is_mpi_helper() const {
  return !truncated && has_frame_of(CodeOwner::Mpi) && !has_frame_of(CodeOwner::User);
}

}  // namespace lockstep
