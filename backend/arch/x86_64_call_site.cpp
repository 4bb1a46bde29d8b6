#include <algorithm>
#include <map>

#include "backend/arch/call_site.h"
#include "backend/arch/instruction.h"
#include "backend/arch/x86_64_decoder.h"

namespace lockstep::arch {
namespace {

using Value = std::optional<Address>;
using Operand = ZydisDecodedOperand;

constexpr std::size_t kMostSteps = 96;
constexpr Address kWord = sizeof(Address);
/// The DWARF number of each of the processor's registers, from rax to r15.
constexpr std::array<unsigned, 16> kDwarfNumbers{0, 2, 1,  3,  7,  6,  4,  5,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
constexpr std::array<unsigned, 6> kArgumentRegisters{5, 4, 1, 2, 8, 9};
constexpr unsigned kAccumulator = 0;
constexpr unsigned kData = 1;

std::optional<unsigned> number_of(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64) return std::nullopt;
  return kDwarfNumbers.at(ZydisRegisterGetId(whole));
}

bool writes(const Operand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

Address low_bits(Address value, unsigned bits) {
  return bits < 64 ? value & ((Address{1} << bits) - 1) : value;
}

std::int64_t with_sign(Address value, unsigned bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// How an instruction moves the stack pointer, or nothing if that is not a constant.
std::optional<std::int64_t> stack_change(const X86Instruction& instruction) {
  const auto mnemonic = instruction.info.mnemonic;
  if (mnemonic == ZYDIS_MNEMONIC_PUSH) return -std::int64_t{kWord};
  const bool moves = std::ranges::any_of(instruction.all_operands(), [](const Operand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && writes(operand) &&
           number_of(operand.reg.value) == kStackPointer;
  });
  if (!moves) return 0;
  const Operand& amount = instruction.operands[1];
  if (amount.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
  if (mnemonic == ZYDIS_MNEMONIC_SUB) return -amount.imm.value.s;
  return mnemonic == ZYDIS_MNEMONIC_ADD ? std::optional(amount.imm.value.s) : std::nullopt;
}

/// Runs instructions on values that may be unknown. Memory is as it is now, after all of them.
class Replay {
 public:
  struct Store {
    std::size_t step = 0;
    Value address;
    Address size = 0;
  };

  /// `later` are the stores that an earlier replay found. What they overwrote is unknown.
  Replay(const SteadyReader& read, std::vector<Store> later)
      : read_(read), later_(std::move(later)) {}

  std::array<Value, kRegisterCount> registers;
  std::vector<Store> stores;

  void run(const X86Instruction& instruction, Address address) {
    next_ = address + instruction.info.length;
    const auto changed = stack_change(instruction);
    const Value sp = registers[kStackPointer];
    const Value result = compute(instruction);
    const auto [quotient, remainder] = divide(instruction);
    for (const Operand& operand : instruction.all_operands()) {
      if (!writes(operand)) continue;
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const bool pushes = instruction.info.mnemonic == ZYDIS_MNEMONIC_PUSH;
        const bool repeats = (instruction.info.attributes & ZYDIS_ATTRIB_HAS_REP) != 0;
        const Value at = pushes && sp ? *sp - kWord : address_of(operand);
        stores.push_back({step_, repeats ? Value() : at, operand.size / 8U});
      }
    }
    for (const Operand& operand : instruction.all_operands()) {
      if (!writes(operand) || operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
      const auto number = number_of(operand.reg.value);
      const bool is_result = &operand == instruction.operands.data() && operand.size >= 32;
      if (number)
        registers.at(*number) = is_result && result ? low_bits(*result, operand.size) : Value();
    }
    if (quotient) registers[kAccumulator] = quotient;
    if (quotient) registers[kData] = remainder;
    registers[kStackPointer] = sp && changed ? *sp + *changed : Value();
    ++step_;
  }

 private:
  [[nodiscard]] Value address_of(const Operand& operand) const {
    const auto& memory = operand.mem;
    if (memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS) return {};
    const auto part = [this](ZydisRegister reg) -> Value {
      if (reg == ZYDIS_REGISTER_NONE) return 0;
      if (reg == ZYDIS_REGISTER_RIP) return next_;
      const auto number = number_of(reg);
      return number ? registers.at(*number) : Value();
    };
    const Value base = part(memory.base);
    const Value index = part(memory.index);
    return base && index ? *base + (*index * memory.scale) + memory.disp.value : Value();
  }

  [[nodiscard]] Value value_of(const Operand& operand) const {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return operand.imm.value.u;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const auto number = number_of(operand.reg.value);
      const Value whole = number && operand.size >= 32 ? registers.at(*number) : Value();
      return whole ? low_bits(*whole, operand.size) : Value();
    }
    const Value at = operand.type == ZYDIS_OPERAND_TYPE_MEMORY ? address_of(operand) : Value();
    const Address size = operand.size / 8U;
    if (!at || size > kWord) return {};
    const bool overwritten = std::ranges::any_of(later_, [&](const Store& store) {
      return store.step >= step_ &&
             (!store.address || (*store.address < *at + size && *at < *store.address + store.size));
    });
    return overwritten ? Value() : read_(*at, size);
  }

  /// What the instruction leaves in its first operand.
  [[nodiscard]] Value compute(const X86Instruction& instruction) const {
    const auto& [first, second, third] =
        std::tie(instruction.operands[0], instruction.operands[1], instruction.operands[2]);
    const auto mnemonic = instruction.info.mnemonic;
    if (instruction.info.operand_count < 2 || first.type != ZYDIS_OPERAND_TYPE_REGISTER) return {};
    if (mnemonic == ZYDIS_MNEMONIC_LEA) return address_of(second);
    if (mnemonic == ZYDIS_MNEMONIC_XOR && second.type == first.type &&
        second.reg.value == first.reg.value) {
      return 0;
    }
    const Value right = value_of(second);
    if (!right) return {};
    switch (mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVZX:
        return right;
      case ZYDIS_MNEMONIC_MOVSX:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_CDQE:
        return with_sign(*right, second.size);
      case ZYDIS_MNEMONIC_CDQ:
        return with_sign(*right, second.size) >> 32;
      default:
        break;
    }
    if (mnemonic == ZYDIS_MNEMONIC_IMUL && third.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
      return *right * third.imm.value.u;
    const Value left = value_of(first);
    return left && instruction.info.operand_count_visible == 2
               ? combine(mnemonic, *left, *right, first.size)
               : Value();
  }

  static Value combine(ZydisMnemonic mnemonic, Address left, Address right, unsigned bits) {
    switch (mnemonic) {
      case ZYDIS_MNEMONIC_ADD:
        return left + right;
      case ZYDIS_MNEMONIC_SUB:
        return left - right;
      case ZYDIS_MNEMONIC_IMUL:
        return left * right;
      case ZYDIS_MNEMONIC_AND:
        return left & right;
      case ZYDIS_MNEMONIC_OR:
        return left | right;
      case ZYDIS_MNEMONIC_XOR:
        return left ^ right;
      case ZYDIS_MNEMONIC_SHL:
        return left << (right % bits);
      case ZYDIS_MNEMONIC_SHR:
        return left >> (right % bits);
      case ZYDIS_MNEMONIC_SAR:
        return with_sign(left, bits) >> (right % bits);
      default:
        return {};
    }
  }

  /// A 32-bit signed division, as in `(rank + 1) % size`.
  [[nodiscard]] std::pair<Value, Value> divide(const X86Instruction& instruction) const {
    const Operand& operand = instruction.operands[0];
    if (instruction.info.mnemonic != ZYDIS_MNEMONIC_IDIV || operand.size != 32) return {};
    const Value low = registers[kAccumulator];
    const Value high = registers[kData];
    const std::int64_t divisor = with_sign(value_of(operand).value_or(0), 32);
    if (!low || !high || divisor <= 0) return {};
    const auto dividend = static_cast<std::int64_t>(*high << 32 | low_bits(*low, 32));
    return {low_bits(dividend / divisor, 32), low_bits(dividend % divisor, 32)};
  }

  const SteadyReader& read_;
  std::vector<Store> later_;
  std::size_t step_ = 0;
  Address next_ = 0;
};

}  // namespace

std::optional<CallSite> CallSite::find(std::span<const std::uint8_t> function, Address start,
                                       Address return_address, Address line_start) {
  using Kind = Decoded::Kind;
  std::map<Address, Decoded> listing;
  std::multimap<Address, Address> ways_in;
  bool has_jump_table = false;
  for (std::size_t at = 0; at < function.size();) {
    const auto instruction = decode(function.subspan(at), start + at);
    if (!instruction) return std::nullopt;
    const Address address = start + at;
    at += instruction->length;
    listing[address] = *instruction;
    // Padding after a jump is never run.
    const bool is_reached = address == start || ways_in.contains(address) ||
                            X86Instruction::decode(function.subspan(address - start))
                                    .value_or(X86Instruction{})
                                    .info.mnemonic != ZYDIS_MNEMONIC_NOP;
    if (is_reached && instruction->kind != Kind::Jump && instruction->kind != Kind::Stop)
      ways_in.emplace(start + at, address);
    if (instruction->kind == Kind::Jump || instruction->kind == Kind::Branch) {
      ways_in.emplace(instruction->target, address);
      has_jump_table =
          has_jump_table || (instruction->target == 0 && instruction->pc_relative == 0);
    }
  }
  const auto after = listing.lower_bound(return_address);
  if (after == listing.begin()) return std::nullopt;
  const auto& [call_address, call] = *std::prev(after);
  if (call.kind != Kind::Call || call_address + call.length != return_address) return std::nullopt;

  CallSite site;
  site.target_ = call.target;
  site.slot_ = call.pc_relative;
  for (Address at = call_address; site.steps_.size() < kMostSteps;) {
    if (at == start || ways_in.count(at) != 1 || (has_jump_table && at <= line_start)) break;
    const Address before = ways_in.find(at)->second;
    const Decoded& instruction = listing.at(before);
    if (instruction.kind == Kind::Call || (has_jump_table && before + instruction.length != at))
      break;
    site.steps_.push_back({before, function.subspan(before - start, instruction.length)});
    at = before;
  }
  std::ranges::reverse(site.steps_);
  return site;
}

std::vector<Value> CallSite::arguments(std::size_t count, Address bias, const Registers& caller,
                                       const SteadyReader& read) const {
  std::vector<X86Instruction> instructions;
  instructions.reserve(steps_.size());
  for (const auto& step : steps_)
    instructions.push_back(X86Instruction::decode(step.code).value_or(X86Instruction{}));

  // A preserved register has had its present value since the last instruction that wrote it. The
  // stack pointer can be worked backward.
  std::array<std::size_t, kRegisterCount> settled_from{};
  std::vector<Value> stack_pointers(steps_.size() + 1, caller.sp());
  for (std::size_t i = steps_.size(); i-- > 0;) {
    for (const Operand& operand : instructions[i].all_operands()) {
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || !writes(operand)) continue;
      if (const auto number = number_of(operand.reg.value))
        settled_from.at(*number) = std::max(settled_from.at(*number), i + 1);
    }
    const auto change = stack_change(instructions[i]);
    const Value after = stack_pointers[i + 1];
    stack_pointers[i] = after && change ? *after - *change : Value();
  }
  const auto replay = [&](std::vector<Replay::Store> later) {
    Replay machine(read, std::move(later));
    for (std::size_t i = 0; i <= steps_.size(); ++i) {
      for (unsigned number = 0; number < kRegisterCount; ++number) {
        if (is_preserved_across_calls(number) && settled_from.at(number) == i && caller.get(number))
          machine.registers.at(number) = caller.get(number);
      }
      machine.registers[kStackPointer] = stack_pointers[i];
      if (i < steps_.size()) machine.run(instructions[i], steps_[i].address + bias);
    }
    return machine;
  };
  // The first run only finds what was stored where.
  const Replay machine = replay(replay({}).stores);

  std::vector<Value> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    // The rest are still on the stack.
    values.push_back(i < kArgumentRegisters.size()
                         ? machine.registers.at(kArgumentRegisters.at(i))
                         : read(caller.sp() + ((i - kArgumentRegisters.size()) * kWord), kWord));
  }
  return values;
}

}  // namespace lockstep::arch
