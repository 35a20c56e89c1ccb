#include "devices/cpu/streaming.h"

#include <llvm/IR/InstIterator.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_loop.h"
#include "ir/kernel.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

/// A smaller result may still be in the last cache when the next dispatch reads it.
constexpr uint64_t kLeastStreamedBytes = 16 << 20;

bool is_relaxed(const Instruction& atomic) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&atomic)) return !isReleaseOrStronger(update->getOrdering());
  if (const auto* store = dyn_cast<StoreInst>(&atomic)) return !isReleaseOrStronger(store->getOrdering());
  return isa<LoadInst>(atomic);
}

/// Whether `instruction` may read what the dispatch stores in device memory, or show it to someone else.
bool looks_at_results(const Instruction& instruction) {
  const auto* load = dyn_cast<LoadInst>(&instruction);
  if (load && !load->isAtomic())
    return !is_ours_alone(load->getPointerOperand()) && !load->hasMetadata(LLVMContext::MD_invariant_load);
  return isa<FenceInst>(instruction) || (instruction.isAtomic() && !is_relaxed(instruction));
}

}  // namespace

StreamingStores::StreamingStores(IRBuilder<>& builder, WideValues& values, Function& thread)
    : builder_(builder),
      values_(values),
      thread_(thread),
      is_allowed_(none_of(instructions(thread), looks_at_results)) {}

Value* StreamingStores::suit(StoreInst& store, ArrayRef<Value*> addresses, uint64_t bytes) {
  if (!is_allowed_ || is_ours_alone(store.getPointerOperand()) || bytes % kCacheLine != 0) return builder_.getFalse();
  // Those cores stream more slowly than they store, which shows when a loop does little else.
  if (is_skylake_server(builder_) && values_.divergence().loops()[store.getParent()]) return builder_.getFalse();
  Value* total = builder_.getInt64(store.getDataLayout().getTypeStoreSize(getLoadStoreType(&store)));
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    total = builder_.CreateMul(total, values_.scalar(thread_.getArg(ir::kGridWord + dimension)));
  Value* bits = builder_.getInt64(0);
  for (Value* address : addresses) bits = builder_.CreateOr(builder_.CreatePtrToInt(address, bits->getType()), bits);
  return builder_.CreateAnd(builder_.CreateICmpUGE(total, builder_.getInt64(kLeastStreamedBytes)),
                            builder_.CreateIsNull(builder_.CreateAnd(bits, kCacheLine - 1)));
}

void StreamingStores::emit(Value* value, Value* address) {
  // LLVM takes a longer vector for a misaligned one, and stores it in words.
  const auto* type = cast<FixedVectorType>(value->getType());
  const unsigned count = kCacheLine / thread_.getDataLayout().getTypeStoreSize(type->getElementType());
  for (unsigned first = 0; first < type->getNumElements(); first += count) {
    StoreInst* store = builder_.CreateAlignedStore(slice(builder_, value, first, count),
                                                   builder_.CreateConstGEP1_64(type->getElementType(), address, first),
                                                   Align(kCacheLine));
    store->setMetadata(LLVMContext::MD_nontemporal,
                       MDNode::get(builder_.getContext(), ConstantAsMetadata::get(builder_.getInt32(1))));
  }
}

}  // namespace anymetal::devices::cpu
