#include "backend/arch/instruction.h"
#include "backend/arch/x86_64_decoder.h"

namespace lockstep::arch {
namespace {

Decoded::Kind kind_of(const ZydisDecodedInstruction& info) {
  using Kind = Decoded::Kind;
  if (info.mnemonic == ZYDIS_MNEMONIC_UD2 || info.mnemonic == ZYDIS_MNEMONIC_HLT) return Kind::Stop;
  switch (info.meta.category) {
    case ZYDIS_CATEGORY_CALL:
      return Kind::Call;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return Kind::Jump;
    case ZYDIS_CATEGORY_COND_BR:
      return Kind::Branch;
    case ZYDIS_CATEGORY_RET:
      return Kind::Stop;
    default:
      return Kind::Onward;
  }
}

}  // namespace

std::optional<Decoded> decode(std::span<const std::uint8_t> code, Address address) {
  const auto instruction = X86Instruction::decode(code);
  if (!instruction) return std::nullopt;
  Decoded decoded{kind_of(instruction->info), instruction->info.length};
  const Address next = address + decoded.length;
  for (const auto& operand : instruction->all_operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
      decoded.target = next + operand.imm.value.u;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
               operand.mem.base == ZYDIS_REGISTER_RIP) {
      decoded.pc_relative = next + operand.mem.disp.value;
    }
  }
  return decoded;
}

}  // namespace lockstep::arch
