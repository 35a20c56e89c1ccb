// The part of WideMemory that stores.
#include <llvm/Analysis/VectorUtils.h>

#include <bit>

#include "devices/cpu/lane_layout.h"
#include "devices/cpu/masks.h"
#include "devices/cpu/wide_memory.h"

namespace anymetal::devices::cpu {

using namespace llvm;
using ir::kSimdWidth;

void WideMemory::store(StoreInst& store, Value* mask) {
  Value* pointer = store.getPointerOperand();
  const ir::LaneShape address = values_.shape(pointer);
  const auto scattered = [&] { return lanes_.emit(store, mask); };
  if (address.is_uniform() && !getLoadStoreType(&store)->isVectorTy() && has_plain_type(store)) {
    store_last_lane(store, mask);
    return;
  }
  const bool is_plain = store.isSimple() && has_plain_type(store);
  if (const std::optional<LanePattern> pattern = is_plain ? better_pattern(store, mask) : std::nullopt) {
    const auto by_pattern = [&] {
      store_pattern(store, *pattern, mask);
      return Parts();
    };
    branch(window_of(store, *pattern) ? pattern->holds : builder_.CreateAnd(pattern->holds, all_lanes(builder_, mask)),
           by_pattern, scattered);
    return;
  }
  if (is_plain && address.is_varying()) {
    const auto [first, is_consecutive] = test_consecutive(store, ScatteredAddresses(builder_, values_, pointer), mask);
    const auto whole = [&, first = first] {
      store_whole(store, first);
      return Parts();
    };
    branch(is_consecutive, whole, scattered, /*is_likely=*/false);
    return;
  }
  if (!is_plain || address.stride == 0) {
    scattered();
    return;
  }
  const bool is_dense = spacing_of(store, address) == part_types(getLoadStoreType(&store)).size();
  const auto by_shape = [&](Value* lanes, bool may_rewrite) {
    return [=, this, &store] {
      is_dense ? store_runs(store, lanes, may_rewrite)
               : store_apart(store, [&](unsigned lane) { return values_.in_lane(pointer, lane); });
      return Parts();
    };
  };
  Value* holds = values_.holds(pointer);
  if (is_dense && is_padded(pointer)) {
    branch(holds, by_shape(mask, /*may_rewrite=*/true), scattered);
    return;
  }
  // Masked stores are slow on some processors, so a full mask has a path of its own.
  branch(builder_.CreateAnd(holds, all_lanes(builder_, mask)), by_shape(full_mask(builder_), false), [&] {
    return is_dense && has_masked_form(store) && !is_full(mask) ? branch(holds, by_shape(mask, false), scattered)
                                                                : scattered();
  });
}

/// All lanes store to one place, most often because only one is active.
void WideMemory::store_last_lane(StoreInst& store, Value* mask) {
  Value* value = store.getValueOperand();
  Instruction* copy = store.clone();
  copy->setOperand(StoreInst::getPointerOperandIndex(), values_.scalar(store.getPointerOperand()));
  Value* above = builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, lane_bits(builder_, mask), builder_.getTrue());
  copy->setOperand(
      0, values_.shape(value).is_uniform()
             ? values_.scalar(value)
             : builder_.CreateExtractElement(values_.vector(value), builder_.CreateXor(above, kSimdWidth - 1)));
  builder_.Insert(copy);
}

void WideMemory::store_pattern(StoreInst& store, const LanePattern& pattern, Value* mask) {
  const auto address_of = [&](unsigned lane) { return address_in(builder_, pattern, lane); };
  const std::optional<Stretches> stretches = pieces_of(store, pattern);
  if (!stretches) {
    store_apart(store, address_of);
    return;
  }
  const Order order = order_of(*store.getValueOperand());
  const Parts parts = values_.parts(store.getValueOperand(), order);
  SmallVector<int> sources(stretches->first_lanes.size() * stretches->length, PoisonMaskElem);
  SmallVector<int> owners(sources.size(), kSimdWidth);
  for (unsigned index = 0; index < kSimdWidth * parts.size(); ++index) {
    const auto [lane, element] = place_in(order, index, parts.size());
    sources[stretches->places[lane] + element] = index;
    owners[stretches->places[lane] + element] = lane;
  }
  Value* elements = join(builder_, parts);
  for (const auto [index, lane] : enumerate(stretches->first_lanes)) {
    Value* piece =
        builder_.CreateShuffleVector(elements, ArrayRef(sources).slice(index * stretches->length, stretches->length));
    if (window_of(store, pattern)) {
      Value* written = builder_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()), owners);
      piece = builder_.CreateSelect(written, piece,
                                    builder_.CreateAlignedLoad(piece->getType(), address_of(lane), Align(1)));
    }
    builder_.CreateAlignedStore(piece, address_of(lane), Align(1));
  }
}

void WideMemory::store_apart(StoreInst& store, Addresses address_of) {
  const Order order = order_of(*store.getValueOperand());
  for (const auto [lane, value] : enumerate(to_lanes(builder_, values_.parts(store.getValueOperand(), order), order)))
    builder_.CreateAlignedStore(value, address_of(lane), Align(1));
}

/// Stores all lanes' elements, an equal share at each of `addresses`.
void WideMemory::store_whole(StoreInst& store, ArrayRef<Value*> addresses) {
  Value* elements = values_.elements(store.getValueOperand());
  const unsigned share = cast<FixedVectorType>(elements->getType())->getNumElements() / addresses.size();
  // LLVM would take a vector of any other length apart, element by element.
  const unsigned length = 1U << std::countr_zero(share);
  const auto path = [&](bool streams) {
    return [&, streams] {
      if (!streams) prefetches_.emit(store);
      for (const auto [index, address] : enumerate(addresses)) {
        for (unsigned first = 0; first < share; first += length) {
          Value* piece = slice(builder_, elements, index * share + first, length);
          Value* to = builder_.CreateConstGEP1_64(piece->getType()->getScalarType(), address, first);
          streams ? streaming_.emit(piece, to) : static_cast<void>(builder_.CreateAlignedStore(piece, to, Align(1)));
        }
      }
      return Parts();
    };
  };
  const uint64_t bytes = length * store.getDataLayout().getTypeStoreSize(elements->getType()->getScalarType());
  branch(streaming_.suit(store, addresses, bytes), path(true), path(false), /*is_likely=*/false);
}

/// With `may_rewrite`, inactive lanes store what is there already.
void WideMemory::store_runs(StoreInst& store, Value* mask, bool may_rewrite) {
  const unsigned run = values_.shape(store.getPointerOperand()).run;
  const unsigned count = part_types(getLoadStoreType(&store)).size();
  if (is_full(mask)) {
    Parts addresses;
    for (unsigned lane = 0; lane < kSimdWidth; lane += run)
      addresses.push_back(values_.in_lane(store.getPointerOperand(), lane));
    store_whole(store, addresses);
    return;
  }
  Value* elements = values_.elements(store.getValueOperand());
  Value* element_mask = builder_.CreateShuffleVector(mask, createReplicatedMask(count, kSimdWidth));
  for (unsigned lane = 0; lane < kSimdWidth; lane += run) {
    Value* first = values_.in_lane(store.getPointerOperand(), lane);
    Value* value = slice(builder_, elements, lane * count, run * count);
    Value* active = slice(builder_, element_mask, lane * count, run * count);
    if (may_rewrite) {
      builder_.CreateAlignedStore(
          builder_.CreateSelect(active, value, builder_.CreateAlignedLoad(value->getType(), first, Align(1))), first,
          Align(1));
    } else {
      builder_.CreateMaskedStore(value, first, Align(1), active);
    }
  }
}

}  // namespace anymetal::devices::cpu
