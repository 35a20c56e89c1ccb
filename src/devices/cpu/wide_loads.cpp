// The part of WideMemory that loads.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_layout.h"
#include "devices/cpu/masks.h"
#include "devices/cpu/permute.h"
#include "devices/cpu/wide_memory.h"

namespace anymetal::devices::cpu {

using namespace llvm;
using ir::kSimdWidth;

namespace {

/// Whether `value` is made from a real number in a few steps, as the address of a sampled pixel is.
bool comes_from_real(const Value* value, unsigned steps = 8) {
  if (value->getType()->isFPOrFPVectorTy()) return true;
  if (steps == 0 || !isa<GetElementPtrInst, CastInst, BinaryOperator, IntrinsicInst>(value)) return false;
  return any_of(cast<User>(value)->operand_values(),
                [&](const Value* operand) { return comes_from_real(operand, steps - 1); });
}

}  // namespace

Parts WideMemory::load(LoadInst& load, Value* mask) {
  Value* pointer = load.getPointerOperand();
  const bool is_varying = values_.shape(pointer).is_varying();
  if (!load.isSimple() || !has_plain_type(load)) return lanes_.emit(load, mask);
  prefetches_.emit(load);
  const std::optional<LanePattern> pattern = better_pattern(load, mask);
  if (!pattern) return is_varying ? load_scattered(load, mask) : load_by_shape(load, mask);
  Value* fits =
      window_of(load, *pattern) ? pattern->holds : builder_.CreateAnd(pattern->holds, all_lanes(builder_, mask));
  const auto otherwise = [&] { return pattern->is_clamped ? load_scattered(load, mask) : lanes_.emit(load, mask); };
  return branch(fits, [&] { return load_pattern(load, *pattern); }, otherwise);
}

Parts WideMemory::load_by_shape(LoadInst& load, Value* mask) {
  Value* pointer = load.getPointerOperand();
  const ir::LaneShape address = values_.shape(pointer);
  // In a loop, an edge is met often enough to matter.
  const auto scattered = [&] {
    const auto one_by_one = [&] { return lanes_.emit(load, mask); };
    const bool may_be_near = values_.is_made_in_loop(pointer) && address.run >= kSimdWidth / 2 && address.stride == 4;
    return may_be_near ? load_if_near(load, ScatteredAddresses(builder_, values_, pointer), mask, one_by_one)
                       : one_by_one();
  };
  Value* holds = values_.holds(pointer);
  if (address.stride == 0) {
    const auto for_lanes = [&](Value* lanes) {
      return [=, this, &load] { return load_one_for_each_run(load, lanes); };
    };
    // Many short runs are cheaper to load than to test one by one.
    if (is_full(mask) || address.run >= kSimdWidth / 2) return branch(holds, for_lanes(mask), scattered);
    return branch(builder_.CreateAnd(holds, all_lanes(builder_, mask)), for_lanes(full_mask(builder_)), scattered);
  }
  const unsigned spacing = spacing_of(load, address);
  const auto address_of = [&](unsigned lane) { return values_.in_lane(pointer, lane); };
  const auto every_lane = [&] {
    return spacing == 0 ? load_apart(load, address_of) : load_runs(load, full_mask(builder_));
  };
  if (is_padded(pointer)) return branch(holds, every_lane, scattered);
  if (spacing == 1 && has_masked_form(load)) return branch(holds, [&] { return load_runs(load, mask); }, scattered);
  return branch(builder_.CreateAnd(holds, all_lanes(builder_, mask)), every_lane, scattered);
}

Value* WideMemory::load_like(LoadInst& original, Type* type, Value* address) {
  // The lane may be inactive, so nothing is known of its address.
  LoadInst* load = builder_.CreateAlignedLoad(type, address, Align(1));
  load->copyMetadata(original, LLVMContext::MD_invariant_load);
  return load;
}

/// For lanes that are inactive: the padding around the frame.
Value* WideMemory::harmless_address(LoadInst& load) {
  return builder_.CreateAddrSpaceCast(builder_.GetInsertBlock()->getParent()->getArg(kFrame),
                                      load.getPointerOperandType());
}

Parts WideMemory::load_pattern(LoadInst& load, const LanePattern& pattern) {
  const auto address_of = [&](unsigned lane) { return address_in(builder_, pattern, lane); };
  const std::optional<Stretches> stretches = pieces_of(load, pattern);
  if (!stretches) return load_apart(load, address_of);
  Type* type = FixedVectorType::get(load.getType()->getScalarType(), stretches->length);
  Parts pieces;
  for (const unsigned lane : stretches->first_lanes) pieces.push_back(load_like(load, type, address_of(lane)));
  Value* elements = join(builder_, pieces);
  const unsigned count = part_types(load.getType()).size();
  SmallVector<int> sources(kSimdWidth * count);
  for (unsigned index = 0; index < sources.size(); ++index) {
    const auto [lane, element] = place_in(order_of(load), index, count);
    sources[index] = stretches->places[lane] + element;
  }
  Parts parts;
  for (unsigned part = 0; part < count; ++part)
    parts.push_back(builder_.CreateShuffleVector(elements, ArrayRef(sources).slice(part * kSimdWidth, kSimdWidth)));
  return parts;
}

Parts WideMemory::load_runs(LoadInst& load, Value* mask) {
  const ir::LaneShape address = values_.shape(load.getPointerOperand());
  const unsigned spacing = spacing_of(load, address);
  const unsigned count = part_types(load.getType()).size();
  Type* element = load.getType()->getScalarType();
  Parts pieces;
  for (unsigned lane = 0; lane < kSimdWidth; lane += address.run) {
    Type* type = FixedVectorType::get(element, address.run * spacing);
    Value* first = values_.in_lane(load.getPointerOperand(), lane);
    if (!is_full(mask)) {
      pieces.push_back(builder_.CreateMaskedLoad(type, first, Align(1), slice(builder_, mask, lane, address.run),
                                                 Constant::getNullValue(type)));
    } else if (const unsigned gap = spacing - count; gap == 0 || is_ours_alone(load.getPointerOperand())) {
      pieces.push_back(load_like(load, type, first));
    } else {
      // The buffer may end with the last lane's element, so the second half of a run loads the gaps before its lanes.
      const unsigned half = address.run / 2 * spacing;
      type = FixedVectorType::get(element, half);
      pieces.push_back(load_like(load, type, first));
      Value* early = load_like(load, type, builder_.CreateConstGEP1_64(element, first, half - gap));
      pieces.push_back(builder_.CreateShuffleVector(early, createSequentialMask(gap, half - gap, gap)));
    }
  }
  return from_memory(builder_, join(builder_, pieces), spacing, count, order_of(load));
}

Parts WideMemory::load_apart(LoadInst& load, Addresses address_of) {
  SmallVector<Value*, kSimdWidth> lanes;
  for (unsigned lane = 0; lane < kSimdWidth; ++lane) lanes.push_back(load_like(load, load.getType(), address_of(lane)));
  return from_lanes(builder_, lanes, order_of(load));
}

Parts WideMemory::load_one_for_each_run(LoadInst& load, Value* mask) {
  const unsigned run = values_.shape(load.getPointerOperand()).run;
  SmallVector<Parts, 4> runs(part_types(load.getType()).size());
  for (unsigned lane = 0; lane < kSimdWidth; lane += run) {
    Value* address = values_.in_lane(load.getPointerOperand(), lane);
    if (run < kSimdWidth && !is_full(mask)) {
      address =
          builder_.CreateSelect(any_lane(builder_, slice(builder_, mask, lane, run)), address, harmless_address(load));
    }
    Value* value = builder_.CreateAlignedLoad(load.getType(), address, Align(1));
    for (const auto [part, pieces] : enumerate(runs)) {
      pieces.push_back(builder_.CreateVectorSplat(
          run, load.getType()->isVectorTy() ? builder_.CreateExtractElement(value, part) : value));
    }
  }
  Parts parts;
  for (const Parts& pieces : runs) parts.push_back(join(builder_, pieces));
  return reorder(builder_, parts, Order::Planar, order_of(load));
}

Parts WideMemory::load_scattered(LoadInst& load, Value* mask) {
  const ScatteredAddresses addresses(builder_, values_, load.getPointerOperand());
  Type* type = load.getType();
  if (const unsigned length = addresses.table_length(type)) {
    Type* bits = builder_.getIntNTy(type->getPrimitiveSizeInBits());
    Value* table = load_like(load, FixedVectorType::get(bits, length), addresses.address(builder_.getInt32(0)));
    Value* words =
        look_up(builder_, builder_.CreateZExt(table, table->getType()->getWithNewBitWidth(32)), addresses.keys());
    return {builder_.CreateBitCast(builder_.CreateTrunc(words, wide(bits)), wide(type))};
  }
  const auto apart = [&] { return lanes_.load_all(load, addresses, mask); };
  if (can_load_near(load)) return load_if_near(load, addresses, mask, apart);
  if (!has_wide_permutes(builder_) && !type->isVectorTy() && comes_from_real(load.getPointerOperand()))
    return load_sampled(load, addresses, mask);
  const auto [first, is_consecutive] = test_consecutive(load, addresses, mask);
  const auto whole = [&] {
    const unsigned count = part_types(type).size();
    Value* elements = load_like(load, FixedVectorType::get(type->getScalarType(), kSimdWidth * count), first);
    return from_memory(builder_, elements, count, count, order_of(load));
  };
  return branch(is_consecutive, whole, apart, /*is_likely=*/false);
}

/// Such addresses are seldom consecutive, and with no branch or loop a whole filter can stay in registers.
Parts WideMemory::load_sampled(LoadInst& load, const ScatteredAddresses& addresses, Value* mask) {
  const bool has_keys = is_full(mask) || addresses.starts_at_zero();
  Value* places = has_keys ? addresses.keys() : values_.vector(load.getPointerOperand());
  places = builder_.CreateSelect(mask, places,
                                 has_keys ? Constant::getNullValue(places->getType())
                                          : builder_.CreateVectorSplat(kSimdWidth, harmless_address(load)));
  return load_apart(load, [&](unsigned lane) {
    Value* place = builder_.CreateExtractElement(places, lane);
    Value* address = has_keys ? addresses.address(place) : place;
    if (lane % (kSimdWidth / 2) == 0) prefetches_.emit_beyond(load, address);
    return address;
  });
}

bool WideMemory::can_load_near(LoadInst& load) const {
  Type* type = load.getType();
  return has_wide_permutes(builder_) && !type->isVectorTy() && type->getPrimitiveSizeInBits() == 32 &&
         load.getAlign() >= 4;
}

/// A picture that is sampled, or clamped at its edge, is read at rising addresses that lie close together.
Parts WideMemory::load_if_near(LoadInst& load, const ScatteredAddresses& addresses, Value* mask, Path otherwise) {
  const std::optional<ScatteredAddresses::Spans> spans = can_load_near(load) ? addresses.spans(mask) : std::nullopt;
  if (!spans) return otherwise();
  const auto near = [&] {
    Parts halves;
    for (const ScatteredAddresses::Span& span : spans->halves) {
      Type* words = wide(builder_.getInt32Ty());
      Value* table = builder_.CreateMaskedLoad(words, span.start, Align(1), span.words, Constant::getNullValue(words));
      prefetches_.emit_beyond(load, span.start);
      halves.push_back(look_up(builder_, table, span.indices));
    }
    return Parts{builder_.CreateBitCast(join(builder_, halves), wide(load.getType()))};
  };
  return branch(spans->hold, near, otherwise, /*is_likely=*/false);
}

}  // namespace anymetal::devices::cpu
