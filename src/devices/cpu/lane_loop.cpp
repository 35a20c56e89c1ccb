#include "devices/cpu/lane_loop.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_layout.h"
#include "devices/cpu/masks.h"
#include "ir/intrinsics.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;
using ir::kSimdWidth;

/// About as many as there are registers to spare.
constexpr unsigned kInputsAtOnce = 8;

/// Each operand and each member of the result passes through an array of these, so a lane's elements are adjacent.
FixedVectorType* slot_type(Type* type) {
  return FixedVectorType::get(storage_type(type->getScalarType()), PowerOf2Ceil(part_types(type).size()));
}

Type* storage_of(Type* type) { return type->getWithNewType(storage_type(type->getScalarType())); }

SmallVector<Type*, 2> result_types(const Instruction& instruction) {
  Type* type = instruction.getType();
  if (instruction.use_empty()) return {};
  return type->isStructTy() ? SmallVector<Type*, 2>(type->subtypes()) : SmallVector<Type*, 2>{type};
}

bool is_address(const Use& operand) {
  return isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(operand.getUser()) &&
         operand.getOperandNo() == (isa<StoreInst>(operand.getUser()) ? StoreInst::getPointerOperandIndex() : 0);
}

}  // namespace

Type* storage_type(Type* scalar) {
  if (!scalar->isIntegerTy()) return scalar;
  return IntegerType::get(scalar->getContext(), PowerOf2Ceil(std::max(scalar->getIntegerBitWidth(), 8U)));
}

bool is_ours_alone(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace() == ir::kThreadgroupSpace;
}

/// An array with room for `type` in each lane.
AllocaInst* LaneLoop::lane_array(Type* type) {
  const uint64_t bytes = kSimdWidth * builder_.GetInsertBlock()->getDataLayout().getTypeAllocSize(type);
  auto& arrays = arrays_[bytes];
  const unsigned index = arrays_in_use_[bytes]++;
  if (index == arrays.size()) {
    arrays.push_back(new_variable(builder_, ArrayType::get(builder_.getInt8Ty(), bytes)));
    arrays.back()->setAlignment(Align(kFrameAlignment));
  }
  return arrays[index];
}

Parts LaneLoop::emit(Instruction& instruction, Value* mask) {
  auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  const bool is_contended =
      update && values_.shape(update->getPointerOperand()).is_uniform() && !is_ours_alone(update->getPointerOperand());
  return is_contended ? update_together(*update, mask) : emit_each(instruction, mask, nullptr);
}

/// The lanes take turns on a copy, and one atomic exchange publishes what they have made of it.
Parts LaneLoop::update_together(AtomicRMWInst& update, Value* mask) {
  Value* pointer = values_.scalar(update.getPointerOperand());
  Type* bits = builder_.getIntNTy(update.getType()->getPrimitiveSizeInBits());
  AllocaInst* copy = new_variable(builder_, bits);
  BasicBlock* attempt = BasicBlock::Create(builder_.getContext(), "attempt", builder_.GetInsertBlock()->getParent());
  builder_.CreateBr(attempt);
  builder_.SetInsertPoint(attempt);
  LoadInst* before = builder_.CreateAlignedLoad(bits, pointer, update.getAlign());
  before->setAtomic(AtomicOrdering::Monotonic);
  builder_.CreateStore(before, copy);
  Parts results = emit_each(update, mask, copy);
  Value* exchange = builder_.CreateAtomicCmpXchg(pointer, before, builder_.CreateLoad(bits, copy), update.getAlign(),
                                                 update.getOrdering(), AtomicOrdering::Monotonic);
  BasicBlock* done = BasicBlock::Create(builder_.getContext(), "", attempt->getParent());
  builder_.CreateCondBr(builder_.CreateExtractValue(exchange, 1), done, attempt);
  builder_.SetInsertPoint(done);
  return results;
}

Parts LaneLoop::emit_each(Instruction& instruction, Value* mask, AllocaInst* stand_in) {
  arrays_in_use_.clear();
  std::optional<ScatteredAddresses> addresses;
  Arrays inputs;
  for (const Use& operand : instruction.operands()) {
    if (values_.shape(operand).is_uniform()) {
      inputs.push_back(nullptr);
    } else if (is_address(operand)) {
      Value* keys = addresses.emplace(builder_, values_, operand).keys();
      inputs.push_back(spill({keys}, Order::Planar, keys->getType()->getScalarType()));
    } else {
      inputs.push_back(spill(values_.parts(operand, order_of(*operand)), order_of(*operand), operand->getType()));
    }
  }
  Arrays outputs;
  for (Type* type : result_types(instruction)) outputs.push_back(lane_array(slot_type(type)));

  const unsigned step =
      is_full(mask) ? kInputsAtOnce / PowerOf2Ceil(std::clamp<size_t>(inputs.size() - count(inputs, nullptr), 1, 4))
                    : 1;
  loop(mask, step, [&](Value* first) {
    // All inputs are read first, or each would have to wait in case the store before it changes it.
    SmallVector<std::pair<Instruction*, Value*>, kInputsAtOnce> copies;
    for (unsigned ahead = 0; ahead < step; ++ahead) {
      Value* lane = builder_.CreateAdd(first, builder_.getInt64(ahead));
      copies.emplace_back(copy_for(instruction, lane, inputs, addresses), lane);
      if (stand_in) copies.back().first->setOperand(AtomicRMWInst::getPointerOperandIndex(), stand_in);
    }
    for (const auto& [copy, lane] : copies) run(*copy, lane, outputs);
  });
  Parts parts;
  for (const auto [type, array] : zip(result_types(instruction), outputs))
    parts.append(read_back(array, type, order_of(instruction)));
  return parts;
}

Parts LaneLoop::load_all(LoadInst& load, const ScatteredAddresses& addresses, Value* mask) {
  arrays_in_use_.clear();
  Value* keys = addresses.keys();
  Type* key = keys->getType()->getScalarType();
  AllocaInst* input = spill({keys}, Order::Planar, key);
  const auto key_of = [&](Value* lane) { return builder_.CreateLoad(key, builder_.CreateGEP(key, input, lane)); };
  if (!is_full(mask)) {
    // Inactive lanes read what an active one does.
    Value* active =
        key_of(builder_.CreateBinaryIntrinsic(Intrinsic::cttz, lane_bits(builder_, mask), builder_.getTrue()));
    builder_.CreateAlignedStore(builder_.CreateSelect(mask, keys, builder_.CreateVectorSplat(kSimdWidth, active)),
                                input, Align(kFrameAlignment));
  }
  if (order_of(load) == Order::Planar && is_loaded_by_blocks(builder_, load.getType()))
    return load_blocks(builder_, load.getType(),
                       [&](unsigned lane) { return addresses.address(key_of(builder_.getInt64(lane))); });
  FixedVectorType* slot = slot_type(load.getType());
  AllocaInst* output = lane_array(slot);
  // Results are stored as whole registers, because a wide load from narrow stores has to wait for them.
  const uint64_t bytes = load.getDataLayout().getTypeAllocSize(slot);
  const unsigned step = bytes < 8 ? 2 * kInputsAtOnce : kInputsAtOnce;
  loop(full_mask(builder_), step, [&](Value* first) {
    Parts lanes;
    for (unsigned ahead = 0; ahead < step; ++ahead) {
      Value* value = builder_.CreateAlignedLoad(
          load.getType(), addresses.address(key_of(builder_.CreateAdd(first, builder_.getInt64(ahead)))), Align(1));
      const unsigned count = part_types(load.getType()).size();
      lanes.push_back(
          value->getType()->isVectorTy()
              ? builder_.CreateShuffleVector(value, createSequentialMask(0, count, slot->getNumElements() - count))
              : builder_.CreateInsertElement(slot, value, uint64_t{0}));
    }
    builder_.CreateAlignedStore(join(builder_, lanes), builder_.CreateGEP(slot, output, first), Align(1));
  });
  return read_back(output, load.getType(), order_of(load));
}

void LaneLoop::move_lines(CallInst& call, Value* mask) {
  arrays_in_use_.clear();
  const auto array_of = [&](unsigned operand) {
    Value* all = values_.vector(call.getArgOperand(operand));
    Value* active = builder_.CreateSelect(mask, all, Constant::getNullValue(all->getType()));
    return spill({active}, Order::Planar, all->getType()->getScalarType());
  };
  Value* lines = values_.scalar(call.getArgOperand(0));
  const FunctionCallee wide_form = call.getModule()->getOrInsertFunction(
      (call.getCalledFunction()->getName() + kWideSuffix).str(), builder_.getVoidTy(), lines->getType(),
      builder_.getPtrTy(), builder_.getPtrTy());
  builder_.CreateCall(wide_form, {lines, array_of(1), array_of(2)})->addFnAttr(llvm::Attribute::Cold);
}

void LaneLoop::loop(Value* mask, unsigned step, function_ref<void(Value*)> body) {
  // With every lane active, the loop counts them. Otherwise it takes them out of the mask one by one.
  const bool counts = is_full(mask);
  Value* start = counts ? builder_.getInt32(0) : lane_bits(builder_, mask);
  BasicBlock* before = builder_.GetInsertBlock();
  BasicBlock* loop = BasicBlock::Create(builder_.getContext(), "each_lane", before->getParent());
  BasicBlock* after = BasicBlock::Create(builder_.getContext(), "", before->getParent());
  builder_.CreateBr(loop);
  builder_.SetInsertPoint(loop);
  PHINode* state = builder_.CreatePHI(builder_.getInt32Ty(), 2);
  body(builder_.CreateZExt(counts ? state : builder_.CreateBinaryIntrinsic(Intrinsic::cttz, state, builder_.getTrue()),
                           builder_.getInt64Ty()));
  Value* next = counts ? builder_.CreateAdd(state, builder_.getInt32(step))
                       : builder_.CreateAnd(state, builder_.CreateSub(state, builder_.getInt32(1)));
  state->addIncoming(start, before);
  state->addIncoming(next, loop);
  builder_.CreateCondBr(builder_.CreateICmpNE(next, builder_.getInt32(counts ? kSimdWidth : 0)), loop, after);
  builder_.SetInsertPoint(after);
}

Parts LaneLoop::read_back(AllocaInst* array, Type* type, Order order) {
  const unsigned spacing = slot_type(type)->getNumElements();
  Value* elements = builder_.CreateAlignedLoad(
      FixedVectorType::get(storage_of(type)->getScalarType(), kSimdWidth * spacing), array, Align(kFrameAlignment));
  Parts parts = from_memory(builder_, elements, spacing, part_types(type).size(), order);
  for (Value*& part : parts) part = builder_.CreateTrunc(part, wide(type->getScalarType()));
  return parts;
}

AllocaInst* LaneLoop::spill(Parts parts, Order order, Type* type) {
  FixedVectorType* slot = slot_type(type);
  for (Value*& part : parts) part = builder_.CreateZExt(part, wide(slot->getElementType()));
  parts.resize(slot->getNumElements(), parts.back());
  AllocaInst* array = lane_array(slot);
  builder_.CreateAlignedStore(to_memory(builder_, parts, order), array, Align(kFrameAlignment));
  return array;
}

Instruction* LaneLoop::copy_for(Instruction& instruction, Value* lane, const Arrays& inputs,
                                const std::optional<ScatteredAddresses>& addresses) {
  Instruction* copy = instruction.clone();
  for (auto [operand, input] : zip(copy->operands(), inputs)) {
    if (!input) {
      operand.set(values_.scalar(operand));
      continue;
    }
    Type* type = is_address(operand) ? addresses->keys()->getType()->getScalarType() : operand->getType();
    Value* stored =
        builder_.CreateAlignedLoad(storage_of(type), builder_.CreateGEP(slot_type(type), input, lane), Align(1));
    operand.set(is_address(operand) ? addresses->address(stored) : builder_.CreateTrunc(stored, type));
  }
  return copy;
}

void LaneLoop::run(Instruction& instruction, Value* lane, const Arrays& outputs) {
  // Stores reach the cache one after another, so each would wait for its line alone.
  if (auto* store = dyn_cast<StoreInst>(&instruction); store && !is_ours_alone(store->getPointerOperand())) {
    builder_.CreateIntrinsic(Intrinsic::prefetch, {store->getPointerOperandType()},
                             {store->getPointerOperand(), /*write*/ builder_.getInt32(1),
                              /*to level 1*/ builder_.getInt32(3), /*data*/ builder_.getInt32(1)});
  }
  Instruction* copy = builder_.Insert(&instruction);
  for (const auto [member, output] : enumerate(outputs)) {
    Value* result = copy->getType()->isStructTy() ? builder_.CreateExtractValue(copy, member) : copy;
    Type* type = result->getType();
    builder_.CreateAlignedStore(builder_.CreateZExt(result, storage_of(type)),
                                builder_.CreateGEP(slot_type(type), output, lane), Align(1));
  }
  auto* update = dyn_cast<AtomicRMWInst>(copy);
  if (update && (is_ours_alone(update->getPointerOperand()) || isa<AllocaInst>(update->getPointerOperand())))
    lowerAtomicRMWInst(update);
}

}  // namespace anymetal::devices::cpu
