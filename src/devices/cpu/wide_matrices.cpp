// Interleaved, Apple's layout of an 8x8 matrix is its four quarters in turn, each 4x4 by rows. So a quarter of a
// product takes a shuffle within each four floats of the left factor, and a row of four repeated from the right one.
#include "devices/cpu/wide_matrices.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/expand.h"
#include "devices/cpu/suspend.h"
#include "ir/intrinsics.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

constexpr unsigned kSide = 4;
constexpr unsigned kQuarter = kSide * kSide;
constexpr unsigned kMatrixBits = 4 * kQuarter * 32;

/// Bounds the search for products that share factors.
constexpr size_t kMaxPending = 128;

Value* left_of(const CallInst* product) { return product->getArgOperand(0); }
Value* right_of(const CallInst* product) { return product->getArgOperand(1); }
Value* sum_of(const CallInst* product) { return product->getArgOperand(2); }

}  // namespace

WideMatrices::WideMatrices(IRBuilder<>& builder, WideValues& values, const TargetTransformInfo& target)
    : builder_(builder), values_(values), group_size_(std::max(register_bits(target) / 2 / kMatrixBits, 1U)) {}

bool WideMatrices::take(Instruction& instruction) {
  const bool is_product = ir::multiplies_matrices(instruction);
  // The scratch copies are on the stack, which the other SIMD-groups use too.
  const bool loses_scratch = instruction.isTerminator() ||
                             ir::intrinsic_of(instruction) == ir::Intrinsic::ThreadgroupBarrier ||
                             is_suspension(instruction);
  const auto needs_result = [&](const Use& operand) {
    return !(is_product && operand.getOperandNo() == 2) && isa<CallInst>(operand) &&
           is_contained(pending_, operand.get());
  };
  if (loses_scratch || pending_.size() == kMaxPending || any_of(instruction.operands(), needs_result)) flush();
  if (loses_scratch) staged_.clear();
  if (!is_product) return false;
  pending_.push_back(cast<CallInst>(&instruction));
  stage(left_of(pending_.back()));
  stage(right_of(pending_.back()));
  return true;
}

void WideMatrices::stage_if_factor(Instruction& instruction) {
  const auto is_factor = [&](const Use& use) {
    return use.getOperandNo() < 2 && ir::multiplies_matrices(*use.getUser()) &&
           cast<Instruction>(use.getUser())->getParent() == instruction.getParent();
  };
  if (instruction.getType()->isVectorTy() && any_of(instruction.uses(), is_factor)) stage(&instruction);
}

void WideMatrices::stage(Value* factor) {
  if (staged_.contains(factor)) return;
  const uint32_t start = staged_.size() * 4 * kQuarter;
  staged_[factor] = start;
  Type* room = ArrayType::get(builder_.getFloatTy(), start + 4 * kQuarter);
  if (!scratch_) scratch_ = new_variable(builder_, room);
  if (scratch_->getAllocatedType()->getArrayNumElements() <= start) scratch_->setAllocatedType(room);
  scratch_->setAlignment(Align(kFrameAlignment));
  Value* copy = copy_of(factor);
  for (const auto [index, part] : enumerate(values_.parts(factor, Order::Interleaved))) {
    Type* floats = wide(builder_.getFloatTy());
    Value* numbers = part->getType()->getScalarType()->isBFloatTy() ? bfloat_to_float(builder_, part)
                                                                    : builder_.CreateFPExt(part, floats);
    builder_.CreateAlignedStore(numbers, builder_.CreateConstGEP1_64(floats, copy, index), Align(kFrameAlignment));
  }
}

Value* WideMatrices::copy_of(Value* factor) {
  return builder_.CreateConstGEP1_64(builder_.getFloatTy(), scratch_, staged_.at(factor));
}

void WideMatrices::flush() {
  for (Group group; !pending_.empty();) {
    SmallVector<Group> steps{group = next_group(group)};
    // With one product to a loop, there would be more loops than the processor keeps decoded.
    while (group_size_ == 1 && group.front()->hasOneUse()) {
      auto* next = find(pending_, group.front()->user_back());
      if (next == pending_.end()) break;
      steps.push_back(group = {*next});
      pending_.erase(next);
    }
    multiply(steps);
  }
}

/// Takes products that need none of the others. It prefers those that go on with the sums just made, and then those
/// that share the most factors.
WideMatrices::Group WideMatrices::next_group(const Group& previous) {
  auto ready = filter_to_vector(pending_, [&](CallInst* product) { return !is_contained(pending_, sum_of(product)); });
  Group group;
  const auto merit = [&](const CallInst* product) {
    const auto sharing = [&](auto factor_of) {
      return count_if(group, [&](const CallInst* other) { return factor_of(other) == factor_of(product); });
    };
    const auto lefts = sharing(left_of);
    const auto rights = sharing(right_of);
    // A square of products needs the fewest factors.
    return std::tuple(is_contained(previous, sum_of(product)), (lefts > 0) + (rights > 0), -(lefts + rights));
  };
  while (!ready.empty() && group.size() < group_size_) {
    auto* best = max_element(ready, [&](const CallInst* a, const CallInst* b) { return merit(a) < merit(b); });
    erase(pending_, group.emplace_back(*best));
    ready.erase(best);
  }
  return group;
}

/// Where the half of one of `factors` starts that the loop needs in this round. Halves are `distance` floats apart.
Value* WideMatrices::half_of(ArrayRef<Value*> factors, unsigned distance, Value* round) {
  Type* number = builder_.getFloatTy();
  if (factors.size() == 1) return builder_.CreateGEP(ArrayType::get(number, distance), copy_of(factors.front()), round);
  SmallVector<uint32_t> starts;
  for (Value* factor : factors) starts.append({staged_.at(factor), staged_.at(factor) + distance});
  Constant* contents = ConstantDataArray::get(builder_.getContext(), starts);
  auto* table = new GlobalVariable(*scratch_->getModule(), contents->getType(), /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage, contents);
  Type* word = builder_.getInt32Ty();
  return builder_.CreateGEP(number, scratch_, builder_.CreateLoad(word, builder_.CreateGEP(word, table, round)));
}

/// Each step adds to the sums of the one before. The loop goes round twice for it, for the halves of the inner
/// dimension.
void WideMatrices::multiply(ArrayRef<Group> steps) {
  const Group& group = steps.front();
  Parts sums;
  for (const CallInst* product : group) {
    for (Value* half : values_.parts(sum_of(product), Order::Interleaved))
      sums.append({slice(builder_, half, 0, kQuarter), slice(builder_, half, kQuarter, kQuarter)});
  }
  BasicBlock* before = builder_.GetInsertBlock();
  BasicBlock* loop = BasicBlock::Create(builder_.getContext(), "multiply", before->getParent());
  builder_.CreateBr(loop);
  builder_.SetInsertPoint(loop);
  const auto carry = [&](Value* start) {
    PHINode* phi = builder_.CreatePHI(start->getType(), 2);
    phi->addIncoming(start, before);
    return phi;
  };
  PHINode* inner = carry(builder_.getInt64(0));
  const auto carried = map_to_vector(sums, carry);
  sums.assign(carried.begin(), carried.end());

  const auto halves_of = [&](auto factor_of, unsigned quarters_apart) {
    return map_to_vector(seq(group.size()), [&](size_t member) {
      const auto factors = map_to_vector(steps, [&](const Group& step) { return factor_of(step[member]); });
      return half_of(factors, quarters_apart * kQuarter, inner);
    });
  };
  const auto lefts = halves_of(left_of, 1);
  const auto rights = halves_of(right_of, 2);
  const auto read = [&](Value* half, unsigned offset, unsigned length) {
    return builder_.CreateAlignedLoad(FixedVectorType::get(builder_.getFloatTy(), length),
                                      builder_.CreateConstGEP1_64(builder_.getFloatTy(), half, offset),
                                      Align(4 * length));
  };
  for (unsigned k = 0; k < kSide; ++k) {
    std::array<int, kQuarter> column{};
    std::array<int, kQuarter> row{};
    for (unsigned element = 0; element < kQuarter; ++element) {
      column[element] = element / kSide * kSide + k;
      row[element] = element % kSide;
    }
    for (auto [index, sum] : enumerate(sums)) {
      Value* left = read(lefts[index / 4], index / 2 % 2 * 2 * kQuarter, kQuarter);
      Value* right = read(rights[index / 4], index % 2 * kQuarter + k * kSide, kSide);
      sum = builder_.CreateIntrinsic(
          Intrinsic::fmuladd, {sum->getType()},
          {builder_.CreateShuffleVector(left, column), builder_.CreateShuffleVector(right, row), sum});
    }
  }
  for (const auto [phi, sum] : zip(carried, sums)) phi->addIncoming(sum, loop);
  inner->addIncoming(builder_.CreateAdd(inner, builder_.getInt64(1)), loop);
  BasicBlock* after = BasicBlock::Create(builder_.getContext(), "", before->getParent());
  builder_.CreateCondBr(builder_.CreateICmpNE(inner, builder_.getInt64(2 * steps.size() - 1)), loop, after);

  builder_.SetInsertPoint(after);
  for (const auto [index, product] : enumerate(steps.back())) {
    const ArrayRef<Value*> quarters = ArrayRef(sums).slice(4 * index, 4);
    values_.define(product, {join(builder_, quarters.take_front(2)), join(builder_, quarters.take_back(2))});
  }
}

}  // namespace anymetal::devices::cpu
