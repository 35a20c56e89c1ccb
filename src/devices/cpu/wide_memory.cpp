#include "devices/cpu/wide_memory.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_layout.h"
#include "devices/cpu/masks.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;
using ir::kSimdWidth;

constexpr size_t kMaxStretches = 8;
constexpr size_t kMaxShuffled = 64;
constexpr size_t kMaxWindowBytes = 512;

/// Absent unless whole stretches, and shuffles between them, take fewer instructions than each lane on its own.
std::optional<Stretches> stretches_of(const Instruction& access, const LanePattern& pattern) {
  Type* type = getLoadStoreType(&access);
  const unsigned count = part_types(type).size();
  const std::optional<Stretches> found =
      find_stretches(pattern, access.getDataLayout().getTypeStoreSize(type->getScalarType()), count);
  const bool pays =
      found && found->first_lanes.size() <= kMaxStretches && found->first_lanes.size() * found->length <= kMaxShuffled;
  return pays ? found : std::nullopt;
}

}  // namespace

bool WideMemory::has_plain_type(const Instruction& access) {
  Type* element = getLoadStoreType(&access)->getScalarType();
  return !element->isAggregateType() && storage_type(element) == element;
}

unsigned WideMemory::spacing_of(const Instruction& access, ir::LaneShape address) {
  Type* type = getLoadStoreType(&access);
  const int64_t element = access.getDataLayout().getTypeStoreSize(type->getScalarType());
  const int64_t count = part_types(type).size();
  const bool is_near =
      address.stride >= count * element && address.stride <= std::max<int64_t>(count, kMaxSpacing) * element;
  return is_near && address.stride % element == 0 ? address.stride / element : 0;
}

std::optional<Stretches> WideMemory::window_of(const Instruction& access, const LanePattern& pattern) {
  Type* type = getLoadStoreType(&access);
  const unsigned count = part_types(type).size();
  const int64_t element = access.getDataLayout().getTypeStoreSize(type->getScalarType());
  if (!is_ours_alone(getLoadStorePointerOperand(&access)) || pattern.row_length) return std::nullopt;
  const auto [first, last] = std::ranges::minmax_element(pattern.offsets);
  const uint64_t length = PowerOf2Ceil((*last - *first) / element + count);
  if (length > 2 * kSimdWidth * count || length * element > kMaxWindowBytes) return std::nullopt;
  Stretches window{{static_cast<unsigned>(first - pattern.offsets.begin())}, static_cast<unsigned>(length)};
  BitVector taken(length);
  for (const auto [offset, place] : zip(pattern.offsets, window.places)) {
    place = (offset - *first) / element;
    if ((offset - *first) % element != 0 || (isa<StoreInst>(access) && taken.find_first_in(place, place + count) >= 0))
      return std::nullopt;
    taken.set(place, place + count);
  }
  return window;
}

std::optional<Stretches> WideMemory::pieces_of(const Instruction& access, const LanePattern& pattern) {
  const std::optional<Stretches> window = window_of(access, pattern);
  return window ? window : stretches_of(access, pattern);
}

std::pair<unsigned, unsigned> WideMemory::place_in(Order order, unsigned index, unsigned count) {
  return order == Order::Planar ? std::pair(index % kSimdWidth, index / kSimdWidth)
                                : std::pair(index / count, index % count);
}

Parts WideMemory::branch(Value* condition, Path then, Path otherwise, bool is_likely) {
  if (const auto* known = dyn_cast<ConstantInt>(condition)) return known->isOne() ? then() : otherwise();
  LLVMContext& context = builder_.getContext();
  Function* function = builder_.GetInsertBlock()->getParent();
  BasicBlock* fast = BasicBlock::Create(context, "fast", function);
  BasicBlock* slow = BasicBlock::Create(context, "slow", function);
  BasicBlock* end = BasicBlock::Create(context, "", function);
  builder_.CreateCondBr(builder_.CreateFreeze(condition), fast, slow,
                        is_likely ? MDBuilder(context).createLikelyBranchWeights() : nullptr);

  Parts merged;
  for (const auto& [block, path] : {std::pair(fast, then), std::pair(slow, otherwise)}) {
    builder_.SetInsertPoint(block);
    for (const auto [index, part] : enumerate(path())) {
      if (index == merged.size()) merged.push_back(PHINode::Create(part->getType(), 2, "", end));
      cast<PHINode>(merged[index])->addIncoming(part, builder_.GetInsertBlock());
    }
    builder_.CreateBr(end);
  }
  builder_.SetInsertPoint(end);
  return merged;
}

bool WideMemory::has_masked_form(Instruction& access) const {
  Type* type = getLoadStoreType(&access);
  // LLVM pads a run of less than 16 bytes by an instruction that its register allocator takes for a copy of the mask.
  const unsigned run = values_.shape(getLoadStorePointerOperand(&access)).run;
  if (type->isVectorTy() || run * access.getDataLayout().getTypeStoreSize(type) < 16) return false;
  const Align alignment = getLoadStoreAlignment(&access);
  const unsigned space = getLoadStoreAddressSpace(&access);
  return isa<LoadInst>(access) ? target_.isLegalMaskedLoad(wide(type), alignment, space)
                               : target_.isLegalMaskedStore(wide(type), alignment, space);
}

/// Whether one valid lane of `pointer` makes it harmless to read, and write back, at all the others.
bool WideMemory::is_padded(Value* pointer) const {
  const ir::LaneShape address = values_.shape(pointer);
  return is_ours_alone(pointer) && address.run == kSimdWidth &&
         std::abs(address.stride) * kSimdWidth <= int64_t{kPaddingBytes};
}

/// Addresses with no known shape often turn out consecutive, above all when a stride is an argument. Returns that of
/// the first lane, and whether all lanes are active and follow it.
std::pair<Value*, Value*> WideMemory::test_consecutive(Instruction& access, const ScatteredAddresses& addresses,
                                                       Value* mask) {
  Value* follow = addresses.follow_first(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
  if (!follow) return {nullptr, builder_.getFalse()};
  return {addresses.address(builder_.CreateExtractElement(addresses.keys(), uint64_t{0})),
          all_lanes(builder_, builder_.CreateAnd(follow, mask))};
}

/// The pattern of an access's addresses, if that serves better than their shape.
std::optional<LanePattern> WideMemory::better_pattern(Instruction& access, Value* mask) {
  Value* pointer = getLoadStorePointerOperand(&access);
  const ir::LaneShape address = values_.shape(pointer);
  if (address.run == kSimdWidth) return std::nullopt;
  const std::optional<LanePattern> pattern = find_pattern(builder_, values_, pointer);
  if (!pattern || address.is_varying()) return pattern;
  if (pattern->is_clamped) return std::nullopt;
  if (address.run < kSimdWidth / 2 && address.stride != 0 && window_of(access, *pattern)) return pattern;
  // Runs cope better with a mask, unless they are short.
  if (!is_full(mask) && address.run > ir::LaneShape::kShortestRun) return std::nullopt;
  const std::optional<Stretches> stretches = stretches_of(access, *pattern);
  return stretches && stretches->first_lanes.size() < kSimdWidth / address.run ? pattern : std::nullopt;
}

}  // namespace anymetal::devices::cpu
