#include "devices/cpu/private_memory.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_loop.h"
#include "ir/error.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/threadgroup_memory.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

constexpr uint64_t kMaxPrivateBytes = 512 * 1024;

/// All loads and stores of `variable`; absent if its address goes anywhere else, or mixes with another's.
std::optional<SmallVector<Instruction*>> accesses_of(AllocaInst& variable) {
  SmallVector<Instruction*> accesses;
  SetVector<Value*> pointers;
  pointers.insert(&variable);
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (const Use& use : pointers[next]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      const bool is_access =
          isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex());
      if (is_access && !getLoadStoreType(user)->isAggregateType() &&
          getLoadStoreType(user)->getScalarType()->getPrimitiveSizeInBits() % 8 == 0) {
        accesses.push_back(user);
      } else if (isa<GetElementPtrInst, PHINode, SelectInst>(user)) {
        pointers.insert(user);
      } else if (!isa<ICmpInst>(user)) {
        return std::nullopt;
      }
    }
  }
  for (Value* pointer : pointers) {
    const auto is_foreign = [&](Value* operand) {
      return operand->getType()->isPointerTy() && !pointers.contains(operand);
    };
    if (any_of(cast<Instruction>(pointer)->operand_values(), is_foreign)) return std::nullopt;
  }
  return accesses;
}

/// Stores a variable in granules: first every lane's granule 0, then every lane's granule 1, and so on.
class Interleaver {
 public:
  Interleaver(Value* region, Value* lane, ArrayRef<Instruction*> accesses) : region_(region), lane_(lane) {
    for (Instruction* access : accesses) {
      const uint64_t element = access->getDataLayout().getTypeStoreSize(getLoadStoreType(access)->getScalarType());
      granule_ = commonAlignment(std::min(granule_, getLoadStoreAlignment(access)), element);
    }
  }

  /// `access` must point into the region as if one copy of the variable started there.
  void rewrite(Instruction& access) const {
    IRBuilder<> builder(&access);
    Type* type = getLoadStoreType(&access);
    Type* bits = type->isPtrOrPtrVectorTy() ? access.getDataLayout().getIntPtrType(type) : type;
    const unsigned count = access.getDataLayout().getTypeStoreSize(type) / granule_.value();
    const bool keeps_elements = bits->getScalarSizeInBits() == granule_.value() * 8;
    Type* piece = keeps_elements ? bits->getScalarType() : builder.getIntNTy(granule_.value() * 8);
    Type* pieces = FixedVectorType::get(piece, count);

    Value* offset = offset_of(builder, getLoadStorePointerOperand(&access));
    Value* row = builder.CreatePtrAdd(region_, builder.CreateMul(offset, builder.getInt64(ir::kSimdWidth)));
    Value* first = builder.CreateGEP(piece, row, lane_);
    const auto address = [&](unsigned index) {
      return builder.CreateConstGEP1_64(piece, first, index * ir::kSimdWidth);
    };

    if (auto* store = dyn_cast<StoreInst>(&access)) {
      Value* value = builder.CreateBitCast(builder.CreateBitOrPointerCast(store->getValueOperand(), bits), pieces);
      for (unsigned index = 0; index < count; ++index)
        builder.CreateAlignedStore(builder.CreateExtractElement(value, index), address(index), granule_);
    } else {
      Value* value = PoisonValue::get(pieces);
      for (unsigned index = 0; index < count; ++index)
        value = builder.CreateInsertElement(value, builder.CreateAlignedLoad(piece, address(index), granule_), index);
      access.replaceAllUsesWith(builder.CreateBitOrPointerCast(builder.CreateBitCast(value, bits), type));
    }
    access.eraseFromParent();
  }

 private:
  /// Made of the indices where it can be, which unlike addresses may stay 32 bits wide.
  Value* offset_of(IRBuilder<>& builder, Value* pointer) const {
    if (isa<AddrSpaceCastInst>(pointer)) return builder.getInt64(0);
    if (auto* step = dyn_cast<GetElementPtrInst>(pointer)) {
      Value* before = offset_of(builder, step->getPointerOperand());
      Value* own = emitGEPOffset(&builder, step->getDataLayout(), step, /*NoAssumptions=*/true);
      return PatternMatch::match(before, PatternMatch::m_Zero()) ? own : builder.CreateAdd(own, before);
    }
    return builder.CreateSub(builder.CreatePtrToInt(pointer, builder.getInt64Ty()),
                             builder.CreatePtrToInt(region_, builder.getInt64Ty()));
  }

  Value* region_;
  Value* lane_;
  Align granule_{8};
};

}  // namespace

Value* call_for_memory(IRBuilder<>& builder, const char* name) {
  Module& module = *builder.GetInsertBlock()->getModule();
  FunctionCallee callee = module.getOrInsertFunction(name, builder.getPtrTy(ir::kThreadgroupSpace));
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return builder.CreateCall(callee);
}

size_t place_memory(Function& thread, uint32_t static_threadgroup_bytes) {
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : instructions(thread)) {
    if (auto* variable = dyn_cast<AllocaInst>(&instruction)) variables.push_back(variable);
  }
  IRBuilder<> builder(&*thread.getEntryBlock().begin());
  Value* shared = call_for_memory(builder, kThreadgroupMemoryName);
  Value* frame = call_for_memory(builder, kFrameName);
  Value* lane = builder.CreateZExt(builder.CreateCall(ir::declare(*thread.getParent(), ir::Intrinsic::Lane)),
                                   builder.getInt64Ty());

  uint64_t bytes = 0;
  for (AllocaInst* variable : variables) {
    const uint64_t size = alignTo(*variable->getAllocationSize(thread.getDataLayout()), variable->getAlign());
    builder.SetInsertPoint(variable);
    Value* region = builder.CreatePtrAdd(frame, builder.getInt64(bytes));
    bytes += alignTo(size * ir::kSimdWidth, kFrameAlignment);
    if (bytes > kMaxPrivateBytes * ir::kSimdWidth) {
      throw Error("a thread's private variables take more than the limit of " + std::to_string(kMaxPrivateBytes) +
                  " bytes");
    }

    const auto accesses = accesses_of(*variable);
    Value* start = accesses ? region : builder.CreatePtrAdd(region, builder.CreateMul(lane, builder.getInt64(size)));
    variable->replaceAllUsesWith(builder.CreateAddrSpaceCast(start, variable->getType()));
    variable->eraseFromParent();
    if (!accesses) continue;
    const Interleaver interleaver(region, lane, *accesses);
    for (Instruction* access : *accesses) interleaver.rewrite(*access);
  }
  ir::place_threadgroup_variables(*thread.getParent(), static_threadgroup_bytes, [&](Function&) { return shared; });
  return bytes;
}

void simplify_own_accesses(Function& thread) {
  const auto simplify = [](auto* access) {
    if (!access || !is_ours_alone(access->getPointerOperand())) return;
    access->setAtomic(AtomicOrdering::NotAtomic);
    access->setVolatile(false);
  };
  for (Instruction& instruction : instructions(thread)) {
    simplify(dyn_cast<LoadInst>(&instruction));
    simplify(dyn_cast<StoreInst>(&instruction));
  }
}

}  // namespace anymetal::devices::cpu
