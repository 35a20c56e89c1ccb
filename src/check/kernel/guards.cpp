#include "check/kernel/guards.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "check/kernel/provenance.h"
#include "ir/intrinsics.h"
#include "ir/memory_intrinsics.h"
#include "ir/module.h"
#include "ir/parameters.h"
#include "ir/passes.h"

namespace anymetal::check {
namespace {

using namespace llvm;

Function& add_word(Function& old) {
  Function& entry = ir::add_parameter(old, PointerType::get(old.getContext(), ir::kDeviceSpace));
  old.eraseFromParent();
  return entry;
}

class Guards {
 public:
  explicit Guards(Function& entry)
      : module_(*entry.getParent()), buffer_(entry.getArg(entry.arg_size() - 1)), builder_(entry.getContext()) {}

  /// i32 (ptr buffer, i64 address), whose body comes once the sites are counted. Devices inline it.
  Function* finder() {
    return cast<Function>(
        module_.getOrInsertFunction("check.find", builder_.getInt32Ty(), buffer_->getType(), builder_.getInt64Ty())
            .getCallee());
  }

  Value* find(IRBuilder<>& builder, Value* address) { return builder.CreateCall(finder(), {buffer_, address}); }

  void define_finder(size_t sites) {
    objects_offset_ = sizeof(uint64_t) + sites * sizeof(GuardReport);
    Function& function = *finder();
    function.setLinkage(GlobalValue::InternalLinkage);
    const auto block = [&] { return BasicBlock::Create(module_.getContext(), "", &function); };
    BasicBlock* start = block();
    BasicBlock* loop = block();
    BasicBlock* end = block();
    builder_.SetInsertPoint(start);
    builder_.SetCurrentDebugLocation({});
    Value* count = builder_.CreateLoad(builder_.getInt32Ty(), function.getArg(0));
    builder_.CreateBr(loop);

    builder_.SetInsertPoint(loop);
    PHINode* index = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    Value* next = builder_.CreateAdd(index, builder_.getInt32(1));
    index->addIncoming(builder_.getInt32(0), start);
    index->addIncoming(next, loop);
    Value* offset =
        builder_.CreateSub(function.getArg(1), field(function.getArg(0), index, offsetof(GuardedObject, start)));
    Value* holds = builder_.CreateICmpULT(offset, field(function.getArg(0), index, offsetof(GuardedObject, size)));
    builder_.CreateCondBr(builder_.CreateOr(holds, builder_.CreateICmpEQ(next, count)), end, loop);
    builder_.SetInsertPoint(end);
    builder_.CreateRet(builder_.CreateSelect(holds, index, builder_.getInt32(0)));
  }

  /// Lets the finder recognise a pointer into `word`'s bytes that has been kept in memory.
  void place(Argument& word, uint32_t object) {
    BasicBlock& start = word.getParent()->getEntryBlock();
    const auto last_variable = find_if(reverse(start), IsaPred<AllocaInst>);
    builder_.SetInsertPoint(last_variable == start.rend() ? &start.front() : last_variable->getNextNode());
    Value* slot = address_of(buffer_, builder_.getInt32(object), offsetof(GuardedObject, start));
    Value* is_unplaced = builder_.CreateICmpEQ(builder_.CreateLoad(builder_.getInt64Ty(), slot),
                                               builder_.getInt64(GuardedObject::kUnplaced));
    builder_.SetInsertPoint(SplitBlockAndInsertIfThen(is_unplaced, builder_.GetInsertPoint(), /*Unreachable=*/false));
    builder_.CreateStore(builder_.CreatePtrToInt(&word, builder_.getInt64Ty()), slot);
  }

  void guard(const Access& access, const Site& site) {
    Instruction& instruction = *access.instruction;
    builder_.SetInsertPoint(&instruction);
    // On a GPU a pointer to threadgroup memory has another value once it is cast to the thread space.
    Value* pointer = access.pointer_operand();
    if (site.space == Space::Threadgroup)
      pointer = builder_.CreateAddrSpaceCast(pointer, builder_.getPtrTy(ir::kThreadgroupSpace));
    Value* address = builder_.CreatePtrToInt(pointer, builder_.getInt64Ty());
    const auto of_object = [&](size_t member) { return field(buffer_, access.object, member); };
    Value* offset = builder_.CreateSub(address, access.base);
    if (site.space == Space::Device) {
      offset = builder_.CreateSelect(builder_.CreateIsNull(access.base),
                                     builder_.CreateSub(address, of_object(offsetof(GuardedObject, start))),
                                     builder_.CreateAdd(offset, of_object(offsetof(GuardedObject, first))));
    }
    Value* size = of_object(offsetof(GuardedObject, size));
    Value* is_good =
        builder_.CreateAnd(builder_.CreateICmpULT(offset, size),
                           builder_.CreateICmpUGE(builder_.CreateSub(size, offset), builder_.getInt64(site.bytes)));
    if (site.space != Space::Private)
      is_good = builder_.CreateAnd(is_good, builder_.CreateIsNull(builder_.CreateAnd(address, site.alignment - 1)));
    if (site.space != Space::Device) is_good = builder_.CreateOr(is_good, builder_.CreateIsNull(access.object));

    Instruction* good = nullptr;
    Instruction* bad = nullptr;
    SplitBlockAndInsertIfThenElse(builder_.CreateFreeze(is_good), &instruction, &good, &bad,
                                  MDBuilder(module_.getContext()).createLikelyBranchWeights());
    BasicBlock* after = instruction.getParent();
    instruction.moveBefore(good->getIterator());
    if (!instruction.use_empty()) {
      PHINode* result = PHINode::Create(instruction.getType(), 2, "", after->begin());
      instruction.replaceAllUsesWith(result);
      result->addIncoming(&instruction, good->getParent());
      result->addIncoming(Constant::getNullValue(instruction.getType()), bad->getParent());
    }
    builder_.SetInsertPoint(bad);
    report(access, offset);
  }

 private:
  Value* address_of(Value* buffer, Value* object, size_t member) {
    Value* offset = builder_.CreateMul(builder_.CreateZExt(object, builder_.getInt64Ty()),
                                       builder_.getInt64(sizeof(GuardedObject)));
    return builder_.CreatePtrAdd(buffer, builder_.CreateAdd(offset, builder_.getInt64(objects_offset_ + member)));
  }

  Value* field(Value* buffer, Value* object, size_t member) {
    return builder_.CreateLoad(builder_.getInt64Ty(), address_of(buffer, object, member));
  }

  void report(const Access& access, Value* offset) {
    const auto slot = [&](size_t member) {
      return builder_.CreatePtrAdd(buffer_,
                                   builder_.getInt64(sizeof(uint64_t) + access.site * sizeof(GuardReport) + member));
    };
    Value* earlier = builder_.CreateAtomicRMW(AtomicRMWInst::Add, slot(offsetof(GuardReport, count)),
                                              builder_.getInt32(1), Align(4), AtomicOrdering::Monotonic);
    builder_.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder_.CreateIsNull(earlier), builder_.GetInsertPoint(), /*Unreachable=*/false));
    const auto ask = [&](ir::Intrinsic intrinsic, ArrayRef<Value*> arguments = {}) {
      return builder_.CreateCall(ir::declare(module_, intrinsic), arguments);
    };
    builder_.CreateStore(access.object, slot(offsetof(GuardReport, object)));
    builder_.CreateStore(offset, slot(offsetof(GuardReport, offset)));
    for (uint32_t d = 0; d < 3; ++d)
      builder_.CreateStore(ask(ir::Intrinsic::GroupPosition, builder_.getInt32(d)),
                           slot(offsetof(GuardReport, group) + d * sizeof(uint32_t)));
    builder_.CreateStore(
        builder_.CreateAdd(builder_.CreateMul(ask(ir::Intrinsic::Simdgroup), builder_.getInt32(ir::kSimdWidth)),
                           ask(ir::Intrinsic::Lane)),
        slot(offsetof(GuardReport, thread)));
  }

  Module& module_;
  Value* buffer_;
  IRBuilder<> builder_;
  size_t objects_offset_ = 0;
};

}  // namespace

ir::Kernel add_guards(ir::Kernel kernel, Inventory& inventory) {
  LLVMContext context;
  const std::unique_ptr<Module> module = ir::read_module(kernel.inlined_bitcode, context);
  ir::run_passes(*module, "function(adce)", nullptr);
  Function& entry = add_word(ir::entry_of(*module));
  removeUnreachableBlocks(entry);
  ir::expand_memory_intrinsics(entry);

  Surveyor surveyor(kernel, inventory);
  Guards guards(entry);
  const std::vector<Access> accesses = trace_accesses(
      entry, surveyor, [&](IRBuilder<>& builder, Value* address) { return guards.find(builder, address); });
  guards.define_finder(inventory.sites.size());
  for (const ir::Binding& binding : kernel.bindings) {
    Argument& word = *entry.getArg(binding.word);
    if (binding.kind == ir::Argument::Kind::Buffer && binding.used && !guards.finder()->use_empty())
      guards.place(word, surveyor.variable_of(word));
  }
  for (const Access& access : accesses) {
    if (access.may_stray) guards.guard(access, inventory.sites[access.site]);
  }
  ir::checkpoint(*module, "guarded");

  kernel.inlined_bitcode = ir::write_module(*module);
  kernel.bitcode.clear();
  kernel.bindings.push_back(
      {.argument = static_cast<uint32_t>(kernel.function.arguments.size()), .word = kernel.words++, .written = true});
  kernel.function.arguments.push_back({.name = "guards", .access = ir::Access::ReadWrite});
  return kernel;
}

}  // namespace anymetal::check
