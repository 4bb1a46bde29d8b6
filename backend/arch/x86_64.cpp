#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "backend/arch/arch.h"
#include "backend/arch/core_notes.h"
#include "common/base/text.h"

namespace lockstep::arch {
namespace {

// The kernel's ERESTARTNOHAND: restart, unless a real signal handler runs first.
constexpr long long kRestartUnlessHandled = -514;
// signal(7) lists the calls that a mere stop fails. None of them has done anything by then.
constexpr std::array<long long, 10> kFailedByStops{
    SYS_epoll_wait, SYS_epoll_pwait, SYS_semop,   SYS_semtimedop, SYS_rt_sigtimedwait,
    SYS_accept,     SYS_accept4,     SYS_recvmsg, SYS_recvfrom,   SYS_io_getevents};

template <typename Change>
void change_registers(pid_t tid, Change change) {
  user_regs_struct raw{};
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &raw) == 0 && change(raw)) {
    ptrace(PTRACE_SETREGS, tid, nullptr, &raw);
  }
}

Registers from_kernel(const user_regs_struct& raw) {
  Registers registers;
  unsigned number = 0;
  for (const auto value :
       {raw.rax, raw.rdx, raw.rcx, raw.rbx, raw.rsi, raw.rdi, raw.rbp, raw.rsp, raw.r8, raw.r9,
        raw.r10, raw.r11, raw.r12, raw.r13, raw.r14, raw.r15, raw.rip}) {
    registers.set(number++, value);
  }
  return registers;
}

}  // namespace

bool is_preserved_across_calls(unsigned number) {
  return number == 3 || number == kFramePointer || (number >= 12 && number <= 15);
}

std::optional<Registers> read_registers(pid_t tid) {
  user_regs_struct raw{};
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &raw) != 0) return std::nullopt;
  return from_kernel(raw);
}

Registers registers_in(const elf_prstatus& status) {
  return from_kernel(std::bit_cast<user_regs_struct>(status.pr_reg));
}

void set_pc(pid_t tid, Address pc) {
  change_registers(tid, [pc](user_regs_struct& raw) {
    raw.rip = pc;
    return true;
  });
}

void return_from_function(pid_t tid) {
  change_registers(tid, [tid](user_regs_struct& raw) {
    raw.rip = ptrace(PTRACE_PEEKDATA, tid, raw.rsp, nullptr);
    raw.rsp += kCallFrameSize;
    return true;
  });
}

void restart_interrupted_call(pid_t tid) {
  change_registers(tid, [&](user_regs_struct& raw) {
    const bool interrupted =
        static_cast<long long>(raw.rax) == -EINTR &&
        std::ranges::count(kFailedByStops, static_cast<long long>(raw.orig_rax)) > 0;
    raw.rax = kRestartUnlessHandled;
    return interrupted;
  });
}

bool is_old_sleeping_call(long number) { return number == SYS_pause; }

std::string gdb_restart_expression() {
  std::string is_listed = "0";
  for (const auto call : kFailedByStops) is_listed += "||$orig_rax==" + std::to_string(call);
  return "$rax==-" + std::to_string(EINTR) + "&&(" + is_listed +
         ")&&($rax=" + std::to_string(kRestartUnlessHandled) + ")";
}

std::vector<Address> find_references(std::span<const std::uint8_t> code, Address base,
                                     Address target) {
  // lea disp32(%rip), %reg: a REX.W prefix, the opcode, a ModRM byte and the displacement.
  constexpr std::size_t kLength = 7;
  std::vector<Address> found;
  for (std::size_t at = 0; at + kLength <= code.size(); ++at) {
    if (code[at + 1] != 0x8d || (code[at] & 0xfbU) != 0x48 || (code[at + 2] & 0xc7U) != 0x05)
      continue;
    std::int32_t displacement = 0;
    std::memcpy(&displacement, &code[at + 3], sizeof displacement);
    if (base + at + kLength + displacement == target) found.push_back(base + at);
  }
  return found;
}

ControlFlow control_flow_of(std::string_view instruction) {
  using Kind = ControlFlow::Kind;
  // Prefixes such as bnd and notrack come first. A symbol or a comment may follow the operands.
  auto words = split(instruction.substr(0, instruction.find_first_of("<#")), ' ');
  std::erase(words, "");
  for (const auto word : words) {
    if (word.starts_with("call")) return {Kind::Call};
    if (word.find("ret") != std::string_view::npos || word == "(bad)" || word == "ljmp") return {};
    if (!word.starts_with('j') && !word.starts_with("loop") && word != "xbegin") continue;
    const auto target = words.back().starts_with("0x")
                            ? parse_integer<Address>(words.back().substr(2), 16)
                            : std::nullopt;
    if (!target) return {};
    return {word.starts_with("jmp") ? Kind::Jump : Kind::Branch, *target};
  }
  return {Kind::Onward};
}

}  // namespace lockstep::arch
