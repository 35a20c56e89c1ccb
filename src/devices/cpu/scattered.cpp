#include "devices/cpu/scattered.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <numeric>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_loop.h"
#include "devices/cpu/masks.h"

namespace anymetal::devices::cpu {

using namespace llvm;
using ir::kSimdWidth;

ScatteredAddresses::ScatteredAddresses(IRBuilder<>& builder, WideValues& values, Value* pointer) : builder_(builder) {
  if (shorten(values, pointer)) return;
  keys_ = values.vector(pointer);
}

bool ScatteredAddresses::shorten(WideValues& values, Value* pointer) {
  const DataLayout& layout = builder_.GetInsertBlock()->getDataLayout();
  SmallMapVector<Value*, APInt, 4> terms;
  APInt constant(64, 0);
  Value* root = pointer;
  for (; !values.shape(root).is_uniform(); root = cast<Operator>(root)->getOperand(0)) {
    if (isa<AddrSpaceCastOperator>(root)) continue;
    if (!isa<GEPOperator>(root) || !cast<GEPOperator>(root)->collectOffset(layout, 64, terms, constant)) return false;
  }
  for (auto& [index, factor] : terms) {
    using namespace PatternMatch;
    Value* rest = nullptr;
    const APInt* added = nullptr;
    if (!index->getType()->isIntegerTy(64) || !match(index, m_Add(m_Value(rest), m_APInt(added)))) continue;
    constant += *added * factor;
    index = rest;
  }
  SmallVector<std::pair<Value*, uint64_t>, 2> varying;
  uint64_t scale = 0;
  for (const auto& [index, factor] : terms) {
    if (values.shape(index).is_uniform()) continue;
    if (!factor.isStrictlyPositive()) return false;
    scale = std::gcd(scale, varying.emplace_back(index, factor.getZExtValue()).second);
  }
  if (varying.empty()) return false;
  // Our own memory is small. Elsewhere the index must have had 32 bits to begin with.
  if (!is_ours_alone(pointer)) {
    Value* index = varying.front().first;
    const Value* narrow = isa<ZExtInst, SExtInst>(index) ? cast<CastInst>(index)->getOperand(0) : index;
    if (varying.size() > 1 || narrow->getType()->getIntegerBitWidth() > 32) return false;
    is_signed_ = !isa<ZExtInst>(index);
  }

  starts_at_zero_ = !is_signed_ && terms.size() == 1 && constant.isZero() && isa<LoadInst, llvm::Argument>(root);
  scale_ = scale;
  greatest_key_ = 0;
  for (const auto& [index, factor] : varying) {
    Value* term = builder_.CreateMul(
        builder_.CreateSExtOrTrunc(values.vector(index), wide(builder_.getInt32Ty())),
        ConstantInt::get(wide(builder_.getInt32Ty()), factor / scale, false, /*ImplicitTrunc=*/true));
    keys_ = keys_ ? builder_.CreateAdd(keys_, term) : term;
    const KnownBits bits = computeKnownBits(index, layout);
    greatest_key_ = SaturatingMultiplyAdd<uint64_t>(
        bits.isNonNegative() ? bits.getMaxValue().getLimitedValue() : UINT64_MAX, factor / scale, greatest_key_);
  }
  base_ = builder_.CreatePtrAdd(builder_.CreateAddrSpaceCast(values.scalar(root), pointer->getType()),
                                builder_.getInt(constant));
  for (const auto& [index, factor] : terms) {
    if (!values.shape(index).is_uniform()) continue;
    Value* wide_index = builder_.CreateSExt(values.scalar(index), builder_.getInt64Ty());
    base_ = builder_.CreatePtrAdd(base_, builder_.CreateMul(wide_index, builder_.getInt(factor)));
  }
  if (is_ours_alone(pointer)) {
    readable_bytes_ = kPaddingBytes;
  } else if (!getObjectSize(base_, readable_bytes_, layout, nullptr)) {
    readable_bytes_ = 0;
  }
  return true;
}

Value* ScatteredAddresses::address(Value* key) const {
  if (!base_) return key;
  return builder_.CreateGEP(ArrayType::get(builder_.getInt8Ty(), scale_), base_,
                            builder_.CreateIntCast(key, builder_.getInt64Ty(), is_signed_));
}

Value* ScatteredAddresses::follow_first(uint64_t bytes) const {
  if (bytes % scale_ != 0) return nullptr;
  Value* keys = builder_.CreateFreeze(keys_);
  Value* first = builder_.CreateExtractElement(keys, uint64_t{0});
  Type* number = wide(base_ ? builder_.getInt32Ty() : builder_.getInt64Ty());
  Value* distances = builder_.CreateMul(builder_.CreateStepVector(number), ConstantInt::get(number, bytes / scale_));
  if (!base_) return builder_.CreateICmpEQ(keys, builder_.CreatePtrAdd(first, distances));
  // Indices that wrap are not neighbours.
  const APInt last_start = (is_signed_ ? APInt::getSignedMaxValue(32) : APInt::getMaxValue(32)) - kSimdWidth * bytes;
  first = builder_.CreateBinaryIntrinsic(is_signed_ ? Intrinsic::smin : Intrinsic::umin, first,
                                         builder_.getInt(last_start));
  return builder_.CreateICmpEQ(keys, builder_.CreateAdd(builder_.CreateVectorSplat(kSimdWidth, first), distances));
}

std::optional<ScatteredAddresses::Spans> ScatteredAddresses::spans(Value* mask) const {
  constexpr unsigned kHalf = kSimdWidth / 2;
  if (4 % scale_ != 0) return std::nullopt;
  const unsigned shift = Log2_64(4 / scale_);
  Value* numbers = builder_.CreateFreeze(base_ ? keys_ : builder_.CreatePtrToInt(keys_, wide(builder_.getInt64Ty())));
  Type* number = numbers->getType()->getScalarType();
  Spans found{.hold = builder_.getTrue()};
  for (const auto [index, span] : enumerate(found.halves)) {
    Value* active = slice(builder_, mask, index * kHalf, kHalf);
    Value* own = slice(builder_, numbers, index * kHalf, kHalf);
    Value* bits = lane_bits(builder_, active);
    const auto zeros = [&](Intrinsic::ID end) {
      return builder_.CreateAnd(builder_.CreateBinaryIntrinsic(end, bits, builder_.getFalse()), kHalf - 1);
    };
    Value* first = builder_.CreateExtractElement(own, is_full(mask) ? builder_.getInt16(0) : zeros(Intrinsic::cttz));
    Value* last = builder_.CreateExtractElement(
        own, builder_.CreateXor(is_full(mask) ? builder_.getInt16(0) : zeros(Intrinsic::ctlz), kHalf - 1));
    Value* is_idle = builder_.CreateIsNull(bits);
    Value* reach = builder_.CreateSelect(is_idle, ConstantInt::get(number, 0), builder_.CreateSub(last, first));
    Value* distances = builder_.CreateSub(own, builder_.CreateVectorSplat(kHalf, first));
    Value* strays = builder_.CreateICmpUGT(distances, builder_.CreateVectorSplat(kHalf, reach));
    if (shift != 0)
      strays = builder_.CreateOr(strays, builder_.CreateIsNotNull(builder_.CreateAnd(distances, (1 << shift) - 1)));
    Value* rises = is_signed_ ? builder_.CreateICmpSLE(first, last) : builder_.CreateICmpULE(first, last);
    found.hold = builder_.CreateAnd({builder_.CreateICmpULT(reach, ConstantInt::get(number, kSimdWidth << shift)),
                                     builder_.CreateOr(rises, is_idle),
                                     builder_.CreateIsNull(lane_bits(builder_, builder_.CreateAnd(strays, active))),
                                     found.hold});
    Value* last_word = builder_.CreateAnd(
        builder_.CreateTrunc(builder_.CreateLShr(reach, shift), builder_.getInt32Ty()), kSimdWidth - 1);
    Value* words = builder_.CreateSelect(
        is_idle, builder_.getInt32(0),
        builder_.CreateSub(builder_.CreateShl(builder_.getInt32(2), last_word), builder_.getInt32(1)));
    span = {base_ ? address(first) : builder_.CreateIntToPtr(first, keys_->getType()->getScalarType()),
            builder_.CreateBitCast(words, mask->getType()),
            builder_.CreateTrunc(builder_.CreateLShr(distances, shift), own->getType()->getWithNewBitWidth(32))};
  }
  return found;
}

unsigned ScatteredAddresses::table_length(Type* element) const {
  const uint64_t bits = element->getPrimitiveSizeInBits();
  const bool fits = !element->isVectorTy() && bits == 8 * scale_ && bits <= 32 && greatest_key_ < kSimdWidth;
  return fits && (greatest_key_ + 1) * scale_ <= readable_bytes_ ? greatest_key_ + 1 : 0;
}

}  // namespace anymetal::devices::cpu
