#include "devices/cpu/wide_values.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

namespace anymetal::devices::cpu {

using namespace llvm;
using ir::kSimdWidth;

AllocaInst* new_variable(IRBuilder<>& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

unsigned register_bits(const TargetTransformInfo& target) {
  return target.getNumberOfRegisters(target.getRegisterClassForType(/*Vector=*/true)) *
         target.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector);
}

bool is_skylake_server(const IRBuilder<>& builder) {
  return is_contained({"skylake-avx512", "cascadelake", "cooperlake"},
                      builder.GetInsertBlock()->getParent()->getFnAttribute("target-cpu").getValueAsString());
}

Value* WideValues::scalar(Value* value) const {
  // An uninitialised value must not make a mask or an address undefined.
  if (isa<UndefValue>(value)) return Constant::getNullValue(value->getType());
  const auto found = forms_.find(value);
  return found == forms_.end() ? value : found->second.front();
}

Value* WideValues::advance(Value* first, int64_t distance) {
  if (distance == 0) return first;
  if (first->getType()->isPointerTy()) return builder_.CreatePtrAdd(first, builder_.getInt64(distance));
  return builder_.CreateAdd(first, ConstantInt::getSigned(first->getType(), distance, /*ImplicitTrunc=*/true));
}

Value* WideValues::in_lane(Value* value, unsigned lane) {
  const ir::LaneShape known = shape(value);
  if (known.is_uniform()) return scalar(value);
  return advance(forms_.at(value)[lane / known.run], known.stride * (lane % known.run));
}

Value* WideValues::holds(Value* value) const { return shape(value).is_guess ? guards_.at(value) : builder_.getTrue(); }

Value* WideValues::surely(Value* condition) {
  const ir::LaneShape known = shape(condition);
  if (known.is_varying() || known.stride != 0) return builder_.getFalse();
  Value* all = holds(condition);
  for (Value* first : in_form(condition, known)) all = builder_.CreateAnd(all, first);
  return builder_.CreateFreeze(all);
}

Parts WideValues::parts(Value* value, Order order) {
  const ir::LaneShape known = shape(value);
  if (known.is_varying() && order == order_of(*value)) return forms_.at(value);
  const std::tuple key(value, builder_.GetInsertBlock(), order);
  if (const auto found = on_demand_.find(key); found != on_demand_.end()) return found->second;

  Parts built;
  if (known.is_varying()) {
    built = reorder(builder_, forms_.at(value), order_of(*value), order);
  } else if (known.is_uniform()) {
    built = splat(scalar(value), order);
  } else if (!known.is_guess && (known.run == kSimdWidth || isa<PHINode>(value))) {
    built = {spread_runs(value)};
  } else {
    built = widen(*cast<Instruction>(value)).value_or(Parts());
    if (built.empty()) built = {spread_runs(value)};
  }
  return on_demand_[key] = built;
}

Parts WideValues::in_form(Value* value, ir::LaneShape shape, Order order) {
  if (shape.is_varying()) return parts(value, order);
  Parts firsts;
  for (unsigned lane = 0; lane < kSimdWidth; lane += shape.run) firsts.push_back(in_lane(value, lane));
  return firsts;
}

Parts WideValues::splat(Value* scalar, Order order) {
  if (order == Order::Interleaved && scalar->getType()->isVectorTy()) {
    const unsigned count = part_types(scalar->getType()).size();
    std::array<int, kSimdWidth> sources{};
    for (auto [index, source] : enumerate(sources)) source = index % count;
    return Parts(count, builder_.CreateShuffleVector(scalar, sources));
  }
  Parts result;
  for (unsigned part = 0; part < part_types(scalar->getType()).size(); ++part) {
    Value* element = scalar;
    if (scalar->getType()->isVectorTy()) element = builder_.CreateExtractElement(scalar, part);
    if (scalar->getType()->isStructTy()) element = builder_.CreateExtractValue(scalar, part);
    result.push_back(builder_.CreateVectorSplat(kSimdWidth, element));
  }
  return result;
}

Value* WideValues::spread_runs(Value* value) {
  const ir::LaneShape known = shape(value);
  const bool is_pointer = value->getType()->isPointerTy();
  if (value->getType()->isIntegerTy(1) && known.stride == 0 && known.run < kSimdWidth) {
    // LLVM would insert the bits one at a time.
    Value* bits = builder_.getInt32(0);
    for (const auto [index, first] : enumerate(forms_.at(value))) {
      Value* own = builder_.getInt(APInt::getBitsSet(kSimdWidth, index * known.run, (index + 1) * known.run));
      bits = builder_.CreateOr(builder_.CreateSelect(builder_.CreateFreeze(first), own, builder_.getInt32(0)), bits);
    }
    return builder_.CreateBitCast(bits, wide(value->getType()));
  }
  Parts runs;
  for (Value* first : forms_.at(value)) runs.push_back(builder_.CreateVectorSplat(known.run, first));
  Value* firsts = runs.size() == 1 ? runs.front() : concatenateVectors(builder_, runs);
  if (known.stride == 0) return firsts;
  SmallVector<Constant*, kSimdWidth> steps;
  for (unsigned lane = 0; lane < kSimdWidth; ++lane) {
    steps.push_back(ConstantInt::getSigned(is_pointer ? builder_.getInt64Ty() : value->getType(),
                                           known.stride * (lane % known.run), /*ImplicitTrunc=*/true));
  }
  return is_pointer ? builder_.CreatePtrAdd(firsts, ConstantVector::get(steps))
                    : builder_.CreateAdd(firsts, ConstantVector::get(steps));
}

bool WideValues::emit(Instruction& instruction) {
  const ir::LaneShape known = shape(&instruction);
  if (known.is_uniform() &&
      all_of(instruction.operand_values(), [&](Value* operand) { return shape(operand).is_uniform(); })) {
    Instruction* copy = instruction.clone();
    for (Use& operand : copy->operands()) operand.set(scalar(operand));
    define(&instruction, {builder_.Insert(copy, instruction.getName())});
    return true;
  }
  if (instruction.getType()->isVoidTy()) return false;
  if (!known.is_varying()) {
    emit_runs(instruction);
  } else if (std::optional<Parts> widened = widen(instruction)) {
    define(&instruction, std::move(*widened));
  } else {
    return false;
  }
  return true;
}

Value* WideValues::clone_for_lane(const Instruction& instruction, unsigned lane) {
  Instruction* copy = instruction.clone();
  for (Use& operand : copy->operands()) operand.set(in_lane(operand, lane));
  // The lane may be inactive, and what LLVM knew held only for active ones.
  copy->dropPoisonGeneratingAnnotations();
  builder_.Insert(copy, instruction.getName());
  Constant* folded = ConstantFoldInstruction(copy, instruction.getDataLayout());
  return folded ? static_cast<Value*>(folded) : copy;
}

void WideValues::emit_runs(Instruction& instruction) {
  const ir::LaneShape known = shape(&instruction);
  Parts firsts;
  Value* guard = builder_.getTrue();
  for (Value* operand : instruction.operand_values()) guard = builder_.CreateAnd(holds(operand), guard);
  for (unsigned lane = 0; lane < kSimdWidth; lane += known.run) {
    firsts.push_back(clone_for_lane(instruction, lane));
    if (known.is_guess) guard = builder_.CreateAnd(guess_holds_for_run(instruction, lane, firsts.back()), guard);
  }
  define(&instruction, std::move(firsts));
  if (known.is_guess) guards_[&instruction] = guard;
}

Value* WideValues::guess_holds_for_run(Instruction& instruction, unsigned lane, Value* first) {
  const auto* stepping = find_if(instruction.operands(), [&](Value* operand) { return shape(operand).stride != 0; });
  if (stepping == instruction.op_end()) return builder_.getTrue();
  const ir::LaneShape known = shape(&instruction);
  if (instruction.isBitwiseLogicOp()) {
    Value* other = instruction.getOperand(1 - stepping->getOperandNo());
    // The guess is about the bits that count the lanes off: that they all pass through, or are all lost.
    const bool is_sum = instruction.getOpcode() == Instruction::Or && shape(other).stride != 0;
    const ir::LaneShape counted = shape(*stepping);
    if (is_sum || counted.carry_free_run() < known.run || known.stride < 0) return builder_.getTrue();
    Value* lane_bits = ConstantInt::get(other->getType(), counted.stride * (known.run - 1));
    const bool needs_ones = (instruction.getOpcode() == Instruction::And) == (known.stride != 0);
    return builder_.CreateICmpEQ(builder_.CreateAnd(in_lane(other, lane), lane_bits),
                                 needs_ones ? lane_bits : Constant::getNullValue(other->getType()));
  }

  // The rest rise or fall with their operand. So if that does not wrap, and the run ends as guessed, all of it is so.
  const auto* clamp = dyn_cast<MinMaxIntrinsic>(&instruction);
  const auto* comparison = dyn_cast<ICmpInst>(&instruction);
  if (!clamp && !comparison && !instruction.isIntDivRem() && !isa<ZExtInst, SExtInst>(instruction))
    return builder_.getTrue();
  const unsigned last = lane + known.run - 1;
  Value* low = in_lane(*stepping, lane);
  Value* high = in_lane(*stepping, last);
  if (shape(*stepping).stride < 0) std::swap(low, high);
  const bool is_signed = clamp        ? clamp->isSigned()
                         : comparison ? comparison->isSigned()
                                      : is_contained({Instruction::SDiv, Instruction::SRem}, instruction.getOpcode()) ||
                                            isa<SExtInst>(instruction);
  Value* in_order = is_signed ? builder_.CreateICmpSLT(low, high) : builder_.CreateICmpULT(low, high);
  if (isa<CastInst>(instruction)) return in_order;
  return builder_.CreateAnd(
      builder_.CreateICmpEQ(clone_for_lane(instruction, last), advance(first, known.stride * (known.run - 1))),
      in_order);
}

std::optional<Parts> WideValues::widen(Instruction& instruction) {
  const auto constant_index = [&](unsigned operand) { return dyn_cast<ConstantInt>(instruction.getOperand(operand)); };
  if (isa<BitCastInst>(instruction)) {
    Value* source = instruction.getOperand(0);
    const Order order = order_of(instruction);
    if (order == Order::Planar && order_of(*source) == Order::Planar)
      return reinterpret(builder_, parts(source), instruction.getType());
    const unsigned count = part_types(instruction.getType()).size();
    Type* type = FixedVectorType::get(instruction.getType()->getScalarType(), kSimdWidth * count);
    return from_memory(builder_, builder_.CreateBitCast(elements(source), type), count, count, order);
  }
  if (const auto* member = dyn_cast<ExtractValueInst>(&instruction))
    return Parts{parts(instruction.getOperand(0))[member->getIndices()[0]]};
  if (isa<ExtractElementInst>(instruction) && constant_index(1)) {
    const Parts elements = parts(instruction.getOperand(0));
    return Parts{elements[constant_index(1)->getZExtValue() % elements.size()]};
  }
  if (isa<InsertElementInst>(instruction) && constant_index(2)) {
    Parts elements = parts(instruction.getOperand(0));
    elements[constant_index(2)->getZExtValue() % elements.size()] = vector(instruction.getOperand(1));
    return elements;
  }
  if (instruction.getType()->isStructTy()) return std::nullopt;

  Parts result;
  for (unsigned part = 0; part < part_types(instruction.getType()).size(); ++part) {
    result.push_back(widen_part(instruction, part));
    if (!result.back()) return std::nullopt;
  }
  return result;
}

/// Null if there is no vector form.
Value* WideValues::widen_part(Instruction& instruction, unsigned part) {
  const auto operand = [&](unsigned index) {
    const Parts all = parts(instruction.getOperand(index), order_of(instruction));
    return all[part % all.size()];
  };
  const auto scalar_if_uniform = [&](const Use& use) {
    return shape(use).is_uniform() && !use->getType()->isVectorTy() ? scalar(use) : operand(use.getOperandNo());
  };
  const IRBuilderBase::FastMathFlagGuard restore(builder_);
  if (isa<FPMathOperator>(instruction)) builder_.setFastMathFlags(instruction.getFastMathFlags());
  Type* type = wide(instruction.getType()->getScalarType());

  if (auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    Value* left = operand(0);
    Value* right = operand(1);
    return binary->isIntDivRem() ? divide(*binary, left, right)
                                 : builder_.CreateBinOp(binary->getOpcode(), left, right);
  }
  if (auto* unary = dyn_cast<UnaryOperator>(&instruction)) return builder_.CreateUnOp(unary->getOpcode(), operand(0));
  if (auto* cast = dyn_cast<CastInst>(&instruction)) return builder_.CreateCast(cast->getOpcode(), operand(0), type);
  if (auto* comparison = dyn_cast<CmpInst>(&instruction))
    return builder_.CreateCmp(comparison->getPredicate(), operand(0), operand(1));
  if (isa<FreezeInst>(instruction)) return builder_.CreateFreeze(operand(0));
  if (isa<SelectInst>(instruction))
    return builder_.CreateSelect(scalar_if_uniform(instruction.getOperandUse(0)), operand(1), operand(2));
  if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    const auto operands = map_to_vector(address->operands(), scalar_if_uniform);
    return builder_.CreateGEP(address->getSourceElementType(), operands.front(), ArrayRef(operands).drop_front());
  }
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call || !isTriviallyVectorizable(call->getIntrinsicID())) return nullptr;
  SmallVector<Value*, 3> arguments;
  for (const Use& argument : call->args()) {
    const bool stays_scalar =
        isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), argument.getOperandNo(), nullptr);
    if (stays_scalar && !shape(argument).is_uniform()) return nullptr;
    arguments.push_back(stays_scalar ? scalar(argument) : operand(argument.getOperandNo()));
  }
  return builder_.CreateIntrinsic(type, call->getIntrinsicID(), arguments);
}

/// Processors have no vector instruction for it, and an inactive lane's divisor may be anything.
Value* WideValues::divide(BinaryOperator& division, Value* dividend, Value* divisor) {
  const Instruction::BinaryOps opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  const auto* constant = dyn_cast<ConstantInt>(division.getOperand(1));
  const bool is_long = division.getType()->getScalarSizeInBits() > 32;
  if ((constant && !constant->isMinusOne()) || (is_long && !shape(&division).is_varying())) {
    return builder_.CreateBinOp(opcode, dividend, divisor);
  }
  if (is_long) return nullptr;

  // A double holds both operands exactly, and is close enough to their quotient to truncate to the right integer.
  const IRBuilderBase::FastMathFlagGuard restore(builder_);
  builder_.clearFastMathFlags();
  const auto to_double = [&](Value* value) {
    return builder_.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, value,
                               wide(builder_.getDoubleTy()));
  };
  Value* quotient =
      builder_.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                          builder_.CreateFDiv(to_double(dividend), to_double(divisor)), dividend->getType());
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder_.CreateSub(dividend, builder_.CreateMul(quotient, divisor));
}

}  // namespace anymetal::devices::cpu
