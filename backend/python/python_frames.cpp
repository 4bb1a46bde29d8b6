#include "backend/python/python_frames.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "backend/python/code_objects.h"
#include "backend/stacks/code_owner.h"

namespace lockstep::python {
namespace {

constexpr std::size_t kMostThreads = 4096;
constexpr std::size_t kLongestChain = std::size_t{1} << 20;
constexpr std::string_view kEvaluator = "_PyEval_EvalFrameDefault";

/// A frame of the interpreter's, and an address within the native frame that runs it.
struct Placed {
  Address frame = 0;
  Address marker = 0;
};
/// From the innermost outward.
using PlacedFrames = std::vector<Placed>;

Address top_of(const Backtrace& trace) {
  const auto known =
      std::find_if(trace.frames.rbegin(), trace.frames.rend(),
                   [](const WalkedFrame& walked) { return walked.frame_address != 0; });
  return known != trace.frames.rend() ? known->frame_address : 0;
}

/// A signal handler, such as faulthandler's, may run on another stack far away.
Address bottom_of(const Backtrace& trace, Address stack_pointer) {
  constexpr Address kLargestFrame = Address{1} << 30;
  Address bottom = top_of(trace);
  for (const WalkedFrame& walked : std::views::reverse(trace.frames)) {
    if (walked.frame_address == 0) continue;
    if (bottom - walked.frame_address > kLargestFrame) return bottom;
    bottom = walked.frame_address;
  }
  return bottom - stack_pointer > kLargestFrame ? bottom : stack_pointer;
}

/// Finds the frames of the one Python thread whose native stack has been walked. Other threads may
/// run meanwhile, so every list is followed with a limit.
class ThreadFinder {
 public:
  ThreadFinder(const Memory& memory, const Layout& layout, Address runtime, const Backtrace& trace,
               Address stack_pointer)
      : memory_(memory),
        layout_(layout),
        runtime_(runtime),
        trace_(trace),
        bottom_(bottom_of(trace, stack_pointer)),
        top_(top_of(trace)) {}

  [[nodiscard]] PlacedFrames frames() const {
    const auto threads = thread_states();
    if (layout_.minor <= 10) return by_counting(threads);
    for (const Address thread : threads) {
      auto found = layout_.minor == 11 ? by_c_frames(thread) : by_entry_frames(thread);
      if (!found.empty()) return found;
    }
    return {};
  }

 private:
  [[nodiscard]] Address pointer(Address at) const { return memory_.read<Address>(at).value_or(0); }
  [[nodiscard]] bool on_stack(Address address) const {
    return address >= bottom_ && address < top_;
  }

  [[nodiscard]] std::vector<Address> chain(Address first, std::size_t link, std::size_t most,
                                           Address end = 0) const {
    std::vector<Address> items;
    for (Address item = first; item != 0 && item != end && items.size() < most;
         item = pointer(item + link)) {
      items.push_back(item);
    }
    return items;
  }

  [[nodiscard]] std::vector<Address> thread_states() const {
    std::vector<Address> all;
    for (const Address interpreter : chain(pointer(runtime_ + layout_.first_interpreter),
                                           layout_.next_interpreter, kMostThreads)) {
      std::ranges::copy(chain(pointer(interpreter + layout_.first_thread), layout_.next_thread,
                              kMostThreads - all.size()),
                        std::back_inserter(all));
    }
    return all;
  }

  /// In 3.11 each run of the evaluator has a record on the native stack, with its innermost frame.
  [[nodiscard]] PlacedFrames by_c_frames(Address thread) const {
    PlacedFrames placed;
    for (Address record = pointer(thread + layout_.thread_frame); on_stack(record);) {
      const Address outer = pointer(record + layout_.c_frame_previous);
      for (const Address frame :
           chain(pointer(record + layout_.c_frame_frame), layout_.frame_previous,
                 Backtrace::kMostFrames, pointer(outer + layout_.c_frame_frame))) {
        placed.push_back({frame, record});
      }
      if (on_stack(outer) && outer <= record) break;
      record = outer;
    }
    return placed;
  }

  /// From 3.12 each run of the evaluator begins with a frame of no function, on the native stack.
  [[nodiscard]] PlacedFrames by_entry_frames(Address thread) const {
    Address innermost = pointer(thread + layout_.thread_frame);
    if (layout_.minor == 12) innermost = pointer(innermost + layout_.c_frame_frame);
    PlacedFrames placed;
    std::size_t marked = 0;
    for (const Address frame : chain(innermost, layout_.frame_previous, kLongestChain)) {
      if (!on_stack(frame)) placed.push_back({frame});
      for (; on_stack(frame) && marked < placed.size(); ++marked) placed[marked].marker = frame;
    }
    placed.resize(marked);
    return placed;
  }

  /// Earlier, nothing leads to the native stack, but each frame has a run of the evaluator.
  [[nodiscard]] PlacedFrames by_counting(const std::vector<Address>& threads) const {
    std::vector<Address> markers;
    for (const auto& walked : trace_.frames) {
      if (walked.frame.function.starts_with(kEvaluator))
        markers.push_back(walked.frame_address - 1);
    }
    const Address thread = markers.empty() ? 0 : thread_by_id(threads);
    if (thread == 0) return {};
    const auto frames =
        chain(pointer(thread + layout_.thread_frame), layout_.frame_previous, kLongestChain);
    PlacedFrames placed;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      // The innermost run may not have linked its frame in yet, so they pair from the outside.
      const std::size_t from_outside = std::min(frames.size() - i, markers.size());
      placed.push_back({frames[i], markers[markers.size() - from_outside]});
    }
    return placed;
  }

  /// A thread's id is the address of its descriptor, which the C library puts just above the stack
  /// of every thread but the first.
  [[nodiscard]] Address thread_by_id(const std::vector<Address>& threads) const {
    if (trace_.truncated) return 0;
    const bool is_main = std::ranges::any_of(trace_.frames, [](const WalkedFrame& walked) {
      return walked.frame.function == "main" || walked.frame.function == "__libc_start_main";
    });
    const Address main_id = pointer(runtime_ + layout_.main_thread);
    std::pair<Address, Address> nearest{~Address{0}, 0};
    for (const Address thread : threads) {
      const Address id = pointer(thread + layout_.thread_id);
      if (is_main ? id == main_id : id != main_id && id >= top_)
        nearest = std::min(nearest, {id, thread});
    }
    return nearest.second;
  }

  const Memory& memory_;
  const Layout& layout_;
  Address runtime_;
  const Backtrace& trace_;
  Address bottom_;
  Address top_;
};

bool is_glue(const WalkedFrame& walked) { return is_python_runtime(walked.frame.module); }

/// The program may only be a front for `libpython`.
bool is_interpreter(const WalkedFrame& walked) {
  return is_glue(walked) && walked.module != nullptr && walked.module->symbol("_PyRuntime");
}

/// Each Python frame goes just outside the native frame that runs it.
std::vector<WalkedFrame> woven(const std::vector<WalkedFrame>& native,
                               const std::vector<std::pair<Frame, Address>>& python) {
  std::vector<WalkedFrame> frames;
  auto next = python.begin();
  bool leading = true;
  for (const WalkedFrame& walked : native) {
    leading = leading && is_glue(walked);
    if (leading || !is_glue(walked)) frames.push_back(walked);
    for (; next != python.end() && next->second < walked.frame_address; ++next) {
      frames.push_back({next->first});
      leading = false;
    }
  }
  return frames;
}

}  // namespace

void weave_frames(Backtrace& trace, AddressSpace& space, const Memory& memory,
                  Address stack_pointer) {
  const auto inside = std::ranges::find_if(trace.frames, is_interpreter);
  const LoadedModule* loaded = inside != trace.frames.end() ? space.module_at(inside->pc) : nullptr;
  if (loaded == nullptr) return;
  const Address runtime = loaded->bias + loaded->module->symbol("_PyRuntime").value_or(0);
  const auto& layout = layout_of(*loaded->module, memory, runtime);
  if (!layout) {
    const Frame note{.function = "<no Python frames: " + layout.error().message + '>',
                     .module = Frame::kPythonModule,
                     .owner = CodeOwner::Runtime};
    trace.unwoven = trace.frames;
    trace.frames.insert(inside + 1, {note});
    return;
  }
  auto placed = ThreadFinder(memory, *layout, runtime, trace, stack_pointer).frames();
  const bool too_deep = placed.size() >= Backtrace::kMostFrames;
  if (too_deep) placed.resize(Backtrace::kMostFrames);
  std::vector<std::pair<Frame, Address>> python;
  for (const auto& [address, marker] : placed) {
    if (auto frame = read_frame(memory, *layout, address))
      python.emplace_back(std::move(*frame), marker);
  }
  if (python.empty()) return;
  trace.unwoven = std::exchange(trace.frames, woven(trace.frames, python));
  trace.truncated = trace.truncated || too_deep;
  // As in C, what only starts the program or the thread is left out.
  const auto is_start_up = [too_deep](const Frame& frame) {
    return !frame.is_python() && (too_deep || frame.owner == CodeOwner::Runtime);
  };
  while (trace.frames.size() > 1 && is_start_up(trace.frames.back().frame)) trace.drop_outermost();
}

}  // namespace lockstep::python
