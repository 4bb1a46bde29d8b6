#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace lockstep::arch {

/// An instruction with all its operands, the implied ones too.
struct X86Instruction {
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  [[nodiscard]] static std::optional<X86Instruction> decode(std::span<const std::uint8_t> code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    X86Instruction instruction{};
    const ZyanStatus status = ZydisDecoderDecodeFull(
        &decoder, code.data(), code.size(), &instruction.info, instruction.operands.data());
    return ZYAN_SUCCESS(status) ? std::optional(instruction) : std::nullopt;
  }

  [[nodiscard]] std::span<const ZydisDecodedOperand> all_operands() const {
    return std::span(operands).first(info.operand_count);
  }
};

}  // namespace lockstep::arch
