#include "devices/cpu/lane_layout.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include <array>

#include "devices/cpu/permute.h"
#include "ir/intrinsics.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;
using ir::kSimdWidth;

/// Vector registers are made of blocks of four words, and shuffles within blocks are the cheapest.
constexpr unsigned kBlock = 4;

/// The integer as which a lane's few small elements are handled together, or null. Shifts beat shuffles there.
Type* packed_type(Type* element, unsigned spacing) {
  const unsigned bits = element->getScalarSizeInBits() * spacing;
  return spacing > 1 && (bits == 16 || bits == 32) ? IntegerType::get(element->getContext(), bits) : nullptr;
}

/// Applies one shuffle to each block of `a` and the same block of `b`, whose elements count from 4.
Value* shuffle_blocks(IRBuilder<>& builder, Value* a, Value* b, std::array<unsigned, kBlock> pattern) {
  SmallVector<int, kSimdWidth> sources;
  for (unsigned start = 0; start < kSimdWidth; start += kBlock) {
    for (const unsigned source : pattern) sources.push_back(start + source % kBlock + source / kBlock * kSimdWidth);
  }
  return builder.CreateShuffleVector(a, b, sources);
}

/// Transposes each 4x4 matrix that the same block of four vectors makes.
Parts transpose_blocks(IRBuilder<>& builder, const Parts& rows) {
  Parts columns;
  for (const unsigned half : {0U, 2U}) {
    const std::array pattern{half, half + 4, half + 1, half + 5};
    Value* upper = shuffle_blocks(builder, rows[0], rows[1], pattern);
    Value* lower = shuffle_blocks(builder, rows[2], rows[3], pattern);
    columns.push_back(shuffle_blocks(builder, upper, lower, {0, 1, 4, 5}));
    columns.push_back(shuffle_blocks(builder, upper, lower, {2, 3, 6, 7}));
  }
  return columns;
}

bool fills_block(Type* element, unsigned count) {
  return element->getScalarSizeInBits() == 32 && count > 2 && count <= kBlock;
}

/// Keeps LLVM from merging the stages of a transposition, which multiplies its shuffles.
Value* end_stage(IRBuilder<>& builder, Value* words) {
  Type* floats = words->getType()->getWithNewType(builder.getFloatTy());
  return builder.CreateBitCast(builder.CreateArithmeticFence(builder.CreateBitCast(words, floats), floats),
                               words->getType());
}

Parts planar_from_lanes(IRBuilder<>& builder, ArrayRef<Value*> lanes, unsigned count) {
  Parts rows;
  for (unsigned row = 0; row < kBlock; ++row) {
    SmallVector<Value*, kSimdWidth / kBlock> blocks;
    for (unsigned lane = row; lane < kSimdWidth; lane += kBlock)
      blocks.push_back(builder.CreateShuffleVector(lanes[lane], createSequentialMask(0, count, kBlock - count)));
    // LLVM loads three words as scalars, and would transpose those one by one.
    Value* joined = join(builder, blocks);
    rows.push_back(count < kBlock ? end_stage(builder, joined) : joined);
  }
  Parts parts = transpose_blocks(builder, rows);
  parts.truncate(count);
  return parts;
}

/// Whether planes are best parted, and merged, a block at a time.
bool goes_by_blocks(const IRBuilder<>& builder, Type* element, unsigned count) {
  return element->getScalarSizeInBits() == 32 && count % kBlock == 0 && !has_wide_permutes(builder);
}

/// `block_of` gives up to four of a lane's `count` words, from `first` on.
Parts part_by_blocks(IRBuilder<>& builder, unsigned count,
                     function_ref<Value*(unsigned lane, unsigned first)> block_of) {
  Parts parts;
  for (unsigned first = 0; first < count; first += kBlock) {
    Parts lanes;
    for (unsigned lane = 0; lane < kSimdWidth; ++lane) lanes.push_back(block_of(lane, first));
    parts.append(from_lanes(builder, lanes, Order::Planar));
  }
  return parts;
}

Value* merge_by_blocks(IRBuilder<>& builder, const Parts& parts) {
  Parts blocks(kSimdWidth * parts.size() / kBlock);
  for (unsigned first = 0; first < parts.size(); first += kBlock) {
    const Parts four(ArrayRef(parts).slice(first, kBlock));
    for (const auto [lane, block] : enumerate(to_lanes(builder, four, Order::Planar)))
      blocks[(lane * parts.size() + first) / kBlock] = block;
  }
  return join(builder, blocks);
}

/// Whether planes are best parted, and merged, two at a time.
bool goes_by_pairs(const IRBuilder<>& builder, Type* element, unsigned count) {
  return element->getScalarSizeInBits() == 32 && isPowerOf2_32(count) && has_wide_permutes(builder);
}

Parts part_by_pairs(IRBuilder<>& builder, Value* elements, unsigned count) {
  if (count == 1) return {elements};
  const auto every_other = [&](unsigned first) {
    Value* half = builder.CreateShuffleVector(elements, createStrideMask(first, 2, kSimdWidth * count / 2));
    return part_by_pairs(builder, count > 2 ? end_stage(builder, half) : half, count / 2);
  };
  Parts parts;
  for (const auto [even, odd] : zip(every_other(0), every_other(1))) parts.append({even, odd});
  return parts;
}

Value* merge_by_pairs(IRBuilder<>& builder, const Parts& parts) {
  if (parts.size() == 1) return parts.front();
  std::array<Parts, 2> halves;
  for (const auto [index, part] : enumerate(parts)) halves[index % 2].push_back(part);
  const auto merged = [&](const Parts& half) {
    return half.size() > 1 ? end_stage(builder, merge_by_pairs(builder, half)) : half.front();
  };
  Value* even = merged(halves[0]);
  return builder.CreateShuffleVector(even, merged(halves[1]), createInterleaveMask(kSimdWidth * parts.size() / 2, 2));
}

bool is_wanted_interleaved(const Value& value) {
  return any_of(value.users(), [](const User* user) {
    return isa<BitCastInst>(user) && user->getType()->isVectorTy() ? is_wanted_interleaved(*user)
                                                                   : !isa<ExtractElementInst>(user);
  });
}

}  // namespace

VectorType* wide(Type* scalar) { return FixedVectorType::get(scalar, kSimdWidth); }

SmallVector<Type*, 4> part_types(Type* type) {
  if (auto* vector = dyn_cast<FixedVectorType>(type))
    return SmallVector<Type*, 4>(vector->getNumElements(), vector->getElementType());
  return type->isStructTy() ? SmallVector<Type*, 4>(type->subtypes()) : SmallVector<Type*, 4>{type};
}

bool can_interleave(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector && is_contained({2U, 4U, 8U}, vector->getNumElements()) && !type->isPtrOrPtrVectorTy();
}

bool is_elementwise(const Instruction& instruction) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) return isTriviallyVectorizable(call->getIntrinsicID());
  if (isa<BitCastInst>(instruction))
    return part_types(instruction.getType()).size() == part_types(instruction.getOperand(0)->getType()).size();
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, PHINode>(instruction) &&
         !instruction.isIntDivRem();
}

Order order_of(const Value& value) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || !can_interleave(value.getType())) return Order::Planar;
  if (isa<BitCastInst>(value)) {
    const Value& source = *instruction->getOperand(0);
    return source.getType()->isVectorTy() || value.getType()->getScalarSizeInBits() < 8 ? order_of(source)
                                                                                        : Order::Interleaved;
  }
  const bool interleaves = isa<LoadInst>(value) ? is_wanted_interleaved(value)
                                                : is_elementwise(*instruction) || ir::multiplies_matrices(value);
  return interleaves ? Order::Interleaved : Order::Planar;
}

Value* join(IRBuilder<>& builder, ArrayRef<Value*> pieces) {
  return pieces.size() == 1 ? pieces[0] : concatenateVectors(builder, pieces);
}

Value* slice(IRBuilder<>& builder, Value* vector, unsigned start, unsigned length) {
  return builder.CreateShuffleVector(vector, createSequentialMask(start, length, 0));
}

Parts reinterpret(IRBuilder<>& builder, const Parts& parts, Type* to) {
  const unsigned from_bits = parts.front()->getType()->getScalarSizeInBits();
  const unsigned to_bits = to->getScalarSizeInBits();
  if (from_bits % to_bits != 0 && to_bits % from_bits != 0) {
    return reinterpret(builder, reinterpret(builder, parts, builder.getIntNTy(from_bits * parts.size())), to);
  }
  Type* bits = wide(builder.getIntNTy(to_bits));
  Parts result;
  for (unsigned position = 0; position < from_bits * parts.size(); position += std::min(from_bits, to_bits)) {
    Value* source = builder.CreateBitCast(parts[position / from_bits], wide(builder.getIntNTy(from_bits)));
    Value* piece = builder.CreateZExtOrTrunc(builder.CreateLShr(source, position % from_bits), bits);
    if (position % to_bits == 0) {
      result.push_back(piece);
    } else {
      result.back() = builder.CreateOr(result.back(), builder.CreateShl(piece, position % to_bits));
    }
  }
  for (Value*& part : result) part = builder.CreateBitCast(part, wide(to->getScalarType()));
  return result;
}

Parts from_memory(IRBuilder<>& builder, Value* elements, unsigned spacing, unsigned count, Order order) {
  Type* element = elements->getType()->getScalarType();
  const unsigned bits = element->getScalarSizeInBits();
  Parts parts;
  if (order == Order::Interleaved) {
    SmallVector<int> sources;
    for (unsigned lane = 0; lane < kSimdWidth; ++lane)
      append_range(sources, createSequentialMask(lane * spacing, count, 0));
    for (unsigned part = 0; part < count; ++part)
      parts.push_back(builder.CreateShuffleVector(elements, ArrayRef(sources).slice(part * kSimdWidth, kSimdWidth)));
  } else if (Type* packed = packed_type(element, spacing)) {
    parts =
        reinterpret(builder, {builder.CreateBitCast(elements, wide(packed))}, FixedVectorType::get(element, spacing));
  } else if (const unsigned words = bits * spacing / 32; (bits == 8 || bits == 16) && words * 32 == bits * spacing) {
    Value* as_words = builder.CreateBitCast(elements, FixedVectorType::get(builder.getInt32Ty(), kSimdWidth * words));
    parts = reinterpret(builder, from_memory(builder, as_words, words, words, order),
                        FixedVectorType::get(element, spacing));
  } else if (count > 2 && goes_by_pairs(builder, element, spacing)) {
    parts = part_by_pairs(builder, elements, spacing);
  } else if (count > 2 && goes_by_blocks(builder, element, spacing)) {
    parts = part_by_blocks(builder, count, [&](unsigned lane, unsigned first) {
      return slice(builder, elements, lane * spacing + first, kBlock);
    });
  } else {
    for (unsigned part = 0; part < count; ++part)
      parts.push_back(builder.CreateShuffleVector(elements, createStrideMask(part, spacing, kSimdWidth)));
  }
  parts.truncate(count);
  return parts;
}

Value* to_memory(IRBuilder<>& builder, const Parts& parts, Order order) {
  if (order == Order::Interleaved) return join(builder, parts);
  Type* element = parts.front()->getType()->getScalarType();
  if (Type* packed = packed_type(element, parts.size())) {
    return builder.CreateBitCast(reinterpret(builder, parts, packed).front(),
                                 FixedVectorType::get(element, kSimdWidth * parts.size()));
  }
  if (goes_by_pairs(builder, element, parts.size())) return merge_by_pairs(builder, parts);
  if (goes_by_blocks(builder, element, parts.size())) return merge_by_blocks(builder, parts);
  Parts padded = parts;
  padded.resize(PowerOf2Ceil(parts.size()), parts.back());
  Value* planes = join(builder, padded);
  const SmallVector<int> sources = createInterleaveMask(kSimdWidth, parts.size());
  if (padded.size() == parts.size()) return builder.CreateShuffleVector(planes, sources);
  Parts pieces;
  for (unsigned first = 0; first < sources.size(); first += kSimdWidth)
    pieces.push_back(builder.CreateShuffleVector(planes, ArrayRef(sources).slice(first, kSimdWidth)));
  return join(builder, pieces);
}

Parts reorder(IRBuilder<>& builder, const Parts& parts, Order from, Order to) {
  const unsigned count = parts.size();
  if (from == to || count == 1) return parts;
  if (from == Order::Interleaved || !all_equal(parts))
    return from_memory(builder, to_memory(builder, parts, from), count, count, to);
  const SmallVector<int, 16> sources = createReplicatedMask(count, kSimdWidth);
  Parts repeated;
  for (unsigned part = 0; part < count; ++part)
    repeated.push_back(
        builder.CreateShuffleVector(parts.front(), ArrayRef(sources).slice(part * kSimdWidth, kSimdWidth)));
  return repeated;
}

Parts from_lanes(IRBuilder<>& builder, ArrayRef<Value*> lanes, Order order) {
  Type* type = lanes.front()->getType();
  if (!type->isVectorTy()) {
    Value* all = PoisonValue::get(wide(type));
    for (const auto [lane, value] : enumerate(lanes)) all = builder.CreateInsertElement(all, value, lane);
    return {all};
  }
  const unsigned count = part_types(type).size();
  return order == Order::Planar && fills_block(type, count)
             ? planar_from_lanes(builder, lanes, count)
             : from_memory(builder, join(builder, lanes), count, count, order);
}

bool is_loaded_by_blocks(const IRBuilder<>& builder, Type* type) {
  const unsigned count = part_types(type).size();
  return goes_by_blocks(builder, type, fills_block(type, count) ? kBlock : count);
}

Parts load_blocks(IRBuilder<>& builder, Type* type, function_ref<Value*(unsigned)> address_of) {
  const unsigned count = part_types(type).size();
  Type* block = FixedVectorType::get(type->getScalarType(), std::min(count, kBlock));
  return part_by_blocks(builder, count, [&](unsigned lane, unsigned first) {
    return builder.CreateAlignedLoad(block, builder.CreateConstGEP1_64(type->getScalarType(), address_of(lane), first),
                                     Align(1));
  });
}

SmallVector<Value*, kSimdWidth> to_lanes(IRBuilder<>& builder, const Parts& parts, Order order) {
  SmallVector<Value*, kSimdWidth> lanes;
  const unsigned count = parts.size();
  if (count == 1) {
    for (uint64_t lane = 0; lane < kSimdWidth; ++lane) lanes.push_back(builder.CreateExtractElement(parts[0], lane));
  } else if (order == Order::Planar && fills_block(parts[0]->getType(), count)) {
    const Parts rows = transpose_blocks(builder, {parts[0], parts[1], parts[2], parts.back()});
    for (unsigned lane = 0; lane < kSimdWidth; ++lane)
      lanes.push_back(slice(builder, rows[lane % kBlock], lane / kBlock * kBlock, count));
  } else {
    Value* elements = to_memory(builder, parts, order);
    for (unsigned lane = 0; lane < kSimdWidth; ++lane) lanes.push_back(slice(builder, elements, lane * count, count));
  }
  return lanes;
}

}  // namespace anymetal::devices::cpu
