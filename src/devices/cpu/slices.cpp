#include "devices/cpu/slices.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>
#include <unordered_map>

#include "devices/cpu/lane_layout.h"
#include "devices/cpu/slice_order.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

constexpr int kSliceLanes = 8;

bool is_mask(const Value* value) { return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1); }

/// 0 for what cannot be cut.
unsigned slice_count(const Value* value) {
  const auto* vector = dyn_cast<FixedVectorType>(value->getType());
  return vector && vector->getNumElements() % kSliceLanes == 0 ? vector->getNumElements() / kSliceLanes : 0;
}

/// Whether it works on short integers alone, which are better left in whole registers.
bool is_short(const Instruction& instruction) {
  SmallVector<const Value*> values(instruction.operand_values());
  values.push_back(&instruction);
  bool has_short = false;
  for (const Value* value : values) {
    const Type* element = value->getType()->getScalarType();
    if (!value->getType()->isVectorTy() || is_mask(value)) continue;
    if (element->isPointerTy() || element->isHalfTy() || element->getScalarSizeInBits() >= 32) return false;
    has_short = true;
  }
  return has_short;
}

Type* slice_type(Type* type) { return FixedVectorType::get(type->getScalarType(), kSliceLanes); }

class Slicer {
 public:
  explicit Slicer(Function& function) : function_(function), builder_(function.getContext()) {}

  void run() {
    SmallVector<Instruction*> originals;
    for (BasicBlock* block : ReversePostOrderTraversal(&function_)) append_range(originals, make_pointer_range(*block));
    for (Instruction* original : originals) {
      builder_.SetInsertPoint(original);
      if (std::optional<Parts> slices = cut(*original)) {
        slices_[original] = std::move(*slices);
        replaced_.insert(original);
      } else if (Value* scalar = reduce(*original)) {
        original->replaceAllUsesWith(scalar);
        replaced_.insert(original);
      } else if (!isa<PHINode>(original)) {
        for (Use& use : original->operands()) join_again(use);
      }
    }
    for (Instruction* original : originals) {
      if (auto* phi = dyn_cast<PHINode>(original)) connect(*phi);
    }
    for (Value* original : replaced_) cast<Instruction>(original)->dropAllReferences();
    for (Value* original : replaced_) cast<Instruction>(original)->eraseFromParent();
  }

 private:
  void join_again(Use& use) {
    if (!replaced_.contains(use)) return;
    Value* whole = join(builder_, slices_.at(use));
    use.set(is_mask(use) ? builder_.CreateIsNeg(whole) : whole);
  }

  void connect(PHINode& phi) {
    for (auto [incoming, block] : zip(phi.incoming_values(), phi.blocks())) {
      builder_.SetInsertPoint(block->getTerminator());
      if (replaced_.contains(&phi)) {
        for (const auto [index, each] : enumerate(slices_.at(&phi)))
          cast<PHINode>(each)->addIncoming(kept(incoming, index), block);
      } else {
        join_again(incoming);
        phi.setIncomingValueForBlock(block, incoming);
      }
    }
  }

  /// A slice of `value` as it is kept: a mask has a word for each lane, whose sign counts.
  Value* kept(Value* value, unsigned index) {
    Parts& slices = slices_[value];
    if (slices.empty()) {
      const IRBuilderBase::InsertPointGuard restore(builder_);
      if (auto* instruction = dyn_cast<Instruction>(value))
        builder_.SetInsertPoint(*instruction->getInsertionPointAfterDef());
      Value* whole = is_mask(value) ? to_words(value) : value;
      for (const unsigned each : seq(slice_count(value)))
        slices.push_back(slice(builder_, whole, each * kSliceLanes, kSliceLanes));
    }
    return slices[index];
  }

  Value* to_words(Value* mask) { return builder_.CreateSExt(mask, mask->getType()->getWithNewBitWidth(32)); }

  /// A slice in its own type. A scalar serves all slices.
  Value* operand(Value* value, unsigned index) {
    if (!value->getType()->isVectorTy()) return value;
    Value* form = kept(value, index);
    if (!is_mask(value)) return form;
    const auto* words = dyn_cast<SExtInst>(form);
    return words && words->getParent() == builder_.GetInsertBlock() ? words->getOperand(0) : builder_.CreateIsNeg(form);
  }

  std::optional<Parts> cut(Instruction& original) {
    const Value* vector = isa<StoreInst>(original) ? original.getOperand(0) : &original;
    const unsigned count = slice_count(vector);
    if (count == 0 || is_short(original)) return std::nullopt;
    const auto each = [&](auto make) {
      Parts slices;
      for (const unsigned index : seq(count)) note_slice(*slices.emplace_back(make(index)), index, count);
      return slices;
    };

    if (isa<PHINode>(original)) {
      Type* form = slice_type(is_mask(vector) ? builder_.getInt32Ty() : vector->getType());
      return each([&](unsigned) { return builder_.CreatePHI(form, original.getNumOperands()); });
    }
    if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&original)) {
      if (is_mask(vector) && slice_count(shuffle->getOperand(0)) == 0) return std::nullopt;
      const ArrayRef<int> picks = shuffle->getShuffleMask();
      if (picks.drop_front(kSliceLanes) == picks.drop_back(kSliceLanes)) return Parts(count, cut_shuffle(*shuffle, 0));
      return each([&](unsigned index) { return cut_shuffle(*shuffle, index); });
    }
    if (isa<LoadInst, StoreInst>(original)) {
      if (is_mask(vector) || original.isVolatile() || vector->getType()->getScalarSizeInBits() % 8 != 0)
        return std::nullopt;
      return each([&](unsigned index) { return cut_access(original, index); });
    }
    if (isa<InsertElementInst>(original) && isa<ConstantInt>(original.getOperand(2))) {
      const uint64_t lane = cast<ConstantInt>(original.getOperand(2))->getZExtValue();
      Value* element = is_mask(vector) ? to_words(original.getOperand(1)) : original.getOperand(1);
      return each([&](unsigned index) {
        Value* before = kept(original.getOperand(0), index);
        return index == lane / kSliceLanes ? builder_.CreateInsertElement(before, element, lane % kSliceLanes) : before;
      });
    }
    if (is_mask(vector) && isa<BitCastInst>(original) && original.getOperand(0)->getType()->isIntegerTy(32))
      return each([&](unsigned index) { return test_bits(original.getOperand(0), index); });
    const bool is_fence = PatternMatch::match(&original, PatternMatch::m_Intrinsic<Intrinsic::arithmetic_fence>());
    const bool casts_scalar = isa<CastInst>(original) && !original.getOperand(0)->getType()->isVectorTy();
    if ((!is_elementwise(original) && !is_fence && !isa<GetElementPtrInst>(original)) || casts_scalar)
      return std::nullopt;
    return each([&](unsigned index) {
      Value* combined = is_mask(vector) ? combine_masks(original, index) : nullptr;
      return combined ? combined : cut_elementwise(original, index);
    });
  }

  /// Null unless `original` makes a mask of masks.
  Value* combine_masks(Instruction& original, unsigned index) {
    using namespace PatternMatch;
    Value* a = nullptr;
    Value* b = nullptr;
    // In a select, the second operand may be poison where the first decides.
    const auto second = [&] {
      return isa<SelectInst>(original) ? builder_.CreateFreeze(kept(b, index)) : kept(b, index);
    };
    if (match(&original, m_LogicalAnd(m_Value(a), m_Value(b)))) return builder_.CreateAnd(kept(a, index), second());
    if (match(&original, m_LogicalOr(m_Value(a), m_Value(b)))) return builder_.CreateOr(kept(a, index), second());
    if (match(&original, m_Xor(m_Value(a), m_Value(b)))) return builder_.CreateXor(kept(a, index), kept(b, index));
    if (match(&original, m_Freeze(m_Value(a)))) return builder_.CreateFreeze(kept(a, index));
    if (!match(&original, m_Select(m_Value(), m_Value(a), m_Value(b)))) return nullptr;
    return builder_.CreateSelect(operand(original.getOperand(0), index), kept(a, index), kept(b, index));
  }

  Value* cut_elementwise(Instruction& original, unsigned index) {
    Value* result = nullptr;
    if (auto* call = dyn_cast<IntrinsicInst>(&original)) {
      const auto arguments = map_to_vector(call->args(), [&](Value* argument) { return operand(argument, index); });
      result = builder_.CreateIntrinsic(slice_type(call->getType()), call->getIntrinsicID(), arguments,
                                        isa<FPMathOperator>(call) ? call : nullptr);
    } else {
      Instruction* copy = original.clone();
      copy->mutateType(slice_type(original.getType()));
      for (Use& use : copy->operands()) use.set(operand(use, index));
      result = builder_.Insert(copy);
    }
    return is_mask(result) ? to_words(result) : result;
  }

  Value* test_bits(Value* bits, unsigned index) {
    const auto own =
        map_to_vector(seq(kSliceLanes), [&](int lane) { return uint32_t{1} << (index * kSliceLanes + lane); });
    Constant* tested = ConstantDataVector::get(builder_.getContext(), own);
    return to_words(
        builder_.CreateICmpEQ(builder_.CreateAnd(builder_.CreateVectorSplat(kSliceLanes, bits), tested), tested));
  }

  Value* cut_access(Instruction& original, unsigned index) {
    Type* type = slice_type(getLoadStoreType(&original));
    const uint64_t offset = index * original.getDataLayout().getTypeStoreSize(type);
    Instruction* copy = original.clone();
    isa<LoadInst>(copy) ? copy->mutateType(type) : copy->setOperand(0, kept(original.getOperand(0), index));
    copy->setOperand(copy->getNumOperands() - 1,
                     builder_.CreatePtrAdd(getLoadStorePointerOperand(&original), builder_.getInt64(offset)));
    setLoadStoreAlignment(copy, commonAlignment(getLoadStoreAlignment(&original), offset));
    return builder_.Insert(copy);
  }

  /// Takes in one source slice after another, so that it waits for no others.
  Value* cut_shuffle(ShuffleVectorInst& shuffle, unsigned index) {
    const ArrayRef<int> wanted = shuffle.getShuffleMask().slice(index * kSliceLanes, kSliceLanes);
    const unsigned count = slice_count(shuffle.getOperand(0));
    if (count == 0) return builder_.CreateShuffleVector(shuffle.getOperand(0), shuffle.getOperand(1), wanted);
    SmallSetVector<int, 4> sources;
    for (const int element : wanted) {
      if (element != PoisonMaskElem) sources.insert(element / kSliceLanes);
    }
    if (sources.empty()) sources.insert(0);
    const auto source = [&](unsigned number) { return kept(shuffle.getOperand(number / count), number % count); };
    Value* result = source(sources.front());
    auto picks = map_to_vector(wanted, [](int element) { return element % kSliceLanes; });
    if (sources.size() == 1)
      return ShuffleVectorInst::isIdentityMask(picks, kSliceLanes) ? result
                                                                   : builder_.CreateShuffleVector(result, picks);
    for (const int next : drop_begin(sources)) {
      for (auto [pick, element] : zip(picks, wanted)) {
        if (element != PoisonMaskElem && element / kSliceLanes == next) pick = kSliceLanes + element % kSliceLanes;
      }
      result = builder_.CreateShuffleVector(result, source(next), picks);
      std::iota(picks.begin(), picks.end(), 0);
    }
    return result;
  }

  /// Null unless `original` makes a scalar or short vector that needs no whole one.
  Value* reduce(Instruction& original) {
    if (!isa<BitCastInst, ExtractElementInst, ShuffleVectorInst>(original)) return nullptr;
    Value* vector = original.getOperand(0);
    if (!replaced_.contains(vector)) return nullptr;
    if (isa<BitCastInst>(original))
      return is_mask(vector) && original.getType()->isIntegerTy() ? to_bits(original) : nullptr;
    if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&original)) {
      int first = 0;
      const int length = shuffle->getShuffleMask().size();
      if (!shuffle->isExtractSubvectorMask(first) || first % kSliceLanes + length > kSliceLanes) return nullptr;
      return slice(builder_, operand(vector, first / kSliceLanes), first % kSliceLanes, length);
    }
    const auto* lane = dyn_cast<ConstantInt>(original.getOperand(1));
    if (!lane || lane->uge(slice_count(vector) * kSliceLanes)) return nullptr;
    return builder_.CreateExtractElement(operand(vector, lane->getZExtValue() / kSliceLanes),
                                         lane->getZExtValue() % kSliceLanes);
  }

  /// Tests for no lanes and for all lanes are made to do without the bits.
  Value* to_bits(Instruction& cast) {
    const auto signs = [&](Value* words) {
      return builder_.CreateBitCast(builder_.CreateIsNeg(words), builder_.getInt8Ty());
    };
    const Parts& slices = slices_.at(cast.getOperand(0));
    for (User* user : SmallVector<User*>(cast.users())) {
      auto* test = dyn_cast<ICmpInst>(user);
      auto* with = test && test->isEquality() ? dyn_cast<ConstantInt>(test->getOperand(1)) : nullptr;
      if (!with || !(with->isZero() || with->isMinusOne())) continue;
      test->setOperand(0, signs(with->isZero() ? builder_.CreateOr(slices) : builder_.CreateAnd(slices)));
      test->setOperand(1, builder_.CreateTrunc(with, builder_.getInt8Ty()));
    }
    Parts bits;
    for (const auto [index, words] : enumerate(slices))
      bits.push_back(builder_.CreateShl(builder_.CreateZExt(signs(words), cast.getType()), index * kSliceLanes));
    return builder_.CreateOr(bits);
  }

  Function& function_;
  IRBuilder<> builder_;
  std::unordered_map<const Value*, Parts> slices_;  ///< References to its elements outlast insertions.
  SetVector<Value*> replaced_;
};

}  // namespace

void slice_vectors(Function& simdgroup) {
  EliminateUnreachableBlocks(simdgroup);
  Slicer(simdgroup).run();
}

}  // namespace anymetal::devices::cpu
