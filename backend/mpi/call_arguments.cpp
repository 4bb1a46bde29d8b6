#include "backend/mpi/call_arguments.h"

#include <algorithm>
#include <map>

#include "backend/arch/call_site.h"
#include "backend/arch/instruction.h"
#include "backend/preload/mpi_calls.h"
#include "backend/stacks/code_owner.h"

namespace lockstep::mpi {
namespace {

const std::optional<arch::CallSite>& call_site(Module& module, Address return_address) {
  // Modules last as long as the daemon.
  static std::map<std::pair<const Module*, Address>, std::optional<arch::CallSite>> known;
  auto [entry, is_new] = known.try_emplace({&module, return_address});
  if (!is_new) return entry->second;
  const Site& site = module.site(return_address - 1);
  const auto code = module.elf().contents(".text");
  if (site.function_start >= code.address &&
      site.function_end <= code.address + code.bytes.size() && site.function_end != 0) {
    entry->second = arch::CallSite::find(
        code.bytes.subspan(site.function_start - code.address,
                           site.function_end - site.function_start),
        site.function_start, return_address, site.line.end != 0 ? site.line.start : return_address);
  }
  return entry->second;
}

/// Follows a call through the linker's stubs to the function itself.
Address function_called(Debuggee& debuggee, const arch::CallSite& site, Address bias) {
  const auto through = [&](Address slot) {
    return debuggee.memory.read<Address>(slot).value_or(0);
  };
  if (site.target() == 0) return site.target_slot() != 0 ? through(bias + site.target_slot()) : 0;
  const Address target = bias + site.target();
  const Site* known = debuggee.space.site_at(target);
  if (known == nullptr || known->function_start != 0) return target;
  using Stub = std::array<std::uint8_t, arch::kLongestInstruction>;
  const Stub stub = debuggee.memory.read<Stub>(target).value_or(Stub{});
  for (std::size_t at = 0; at < stub.size();) {
    const auto instruction = arch::decode(std::span(stub).subspan(at), target + at);
    if (!instruction) break;
    if (instruction->kind != arch::Decoded::Kind::Onward) return through(instruction->pc_relative);
    at += instruction->length;
  }
  return 0;
}

}  // namespace

std::optional<CallArguments> CallArguments::read(Debuggee& debuggee, const Backtrace& trace,
                                                 bool is_alone) {
  if (!trace.mpi_caller) return std::nullopt;
  const arch::Registers& caller = *trace.mpi_caller;
  const LoadedModule* loaded = debuggee.space.module_at(caller.pc());
  if (loaded == nullptr) return std::nullopt;
  const Address bias = loaded->bias;
  const auto& site = call_site(*loaded->module, caller.pc() - bias);
  const Address function = site ? function_called(debuggee, *site, bias) : 0;
  const LoadedModule* callee = function != 0 ? debuggee.space.module_at(function) : nullptr;
  if (!site || callee == nullptr) return std::nullopt;

  // A function of the user's that ends by jumping to MPI leaves no frame, and is refused here.
  CallArguments call{
      .name = mpi_call_name(callee->module->site(function - callee->bias).frames.back().function),
      .memory = &debuggee.memory,
      .is_alone = is_alone,
      .frame_start = caller.sp(),
      .space = &debuggee.space};
  if (call.name.empty()) return std::nullopt;
  const auto is_named = [&](const std::string& name) {
    return callee->module->symbol(name) == function - callee->bias;
  };
  call.is_fortran = !is_named(call.name) && !is_named("P" + call.name);
  const auto frame = std::ranges::find_if(trace.frames, [&](const WalkedFrame& walked) {
    return walked.pc == caller.pc() && walked.frame_address > caller.sp();
  });
  if (frame != trace.frames.end()) call.frame_end = frame->frame_address;

  const Signature* signature = signature_of(call.name);
  if (signature == nullptr) return call;
  call.values = site->arguments(
      signature->arity, bias, caller,
      [&call](Address address, std::size_t size) { return call.steady_memory(address, size); });
  return call;
}

std::optional<Address> CallArguments::steady_memory(Address address, std::size_t size) const {
  const auto is_constant = [&](const LoadedModule& loaded) {
    return std::ranges::any_of(std::array{".rodata", ".got"}, [&](const char* section_name) {
      const auto section = loaded.module->elf().contents(section_name);
      return address - loaded.bias - section.address < section.bytes.size();
    });
  };
  const bool is_steady = is_alone || (address >= frame_start && address < frame_end) ||
                         std::ranges::any_of(space->modules(), is_constant);
  Address value = 0;
  if (!is_steady ||
      !memory->read(address, std::as_writable_bytes(std::span(&value, 1)).first(size)))
    return std::nullopt;
  return value;
}

std::optional<Address> CallArguments::raw(int position) const {
  return position >= 0 && std::cmp_less(position, values.size()) ? values[position] : std::nullopt;
}

std::optional<int> CallArguments::integer(int position) const {
  auto value = raw(position);
  if (value && is_fortran) value = steady_memory(*value, sizeof(int));
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

}  // namespace lockstep::mpi
