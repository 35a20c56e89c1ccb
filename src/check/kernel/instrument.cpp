#include "check/kernel/instrument.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "check/kernel/annotate.h"
#include "check/kernel/call_hook.h"
#include "check/kernel/follow_undefined.h"
#include "check/kernel/overflow.h"
#include "devices/reference/lower.h"
#include "devices/reference/services.h"
#include "ir/accesses.h"
#include "ir/inlining.h"
#include "ir/intrinsics.h"
#include "ir/memory_intrinsics.h"
#include "ir/module.h"
#include "ir/optimise.h"

namespace anymetal::check {
namespace {

using namespace llvm;

/// Inlining gives each site its callers, and shows where its pointer comes from.
void flatten(Module& module, const ir::Kernel& kernel, const ir::Variant& variant) {
  for (Function& function : module) {
    // It keeps loads from running ahead of the tests that guard them.
    if (!function.isDeclaration()) function.addFnAttr(Attribute::SanitizeThread);
  }
  Function& entry = ir::entry_of(module);
  ir::inline_calls(entry, ir::Inlining::Early);
  ir::fix_words(entry, kernel, variant);
  ir::inline_calls(entry, ir::Inlining::Everything);
  // The descriptor of a texture that is bound needs no checks.
  for (const ir::Binding& binding : kernel.bindings) {
    if (binding.kind != ir::Argument::Kind::Texture || variant.words[binding.word + 1].value_or(0) == 0) continue;
    for (LoadInst* load : ir::find_accesses(*entry.getArg(binding.word)).loads)
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module.getContext(), {}));
  }
  ir::run_passes(module, "function(early-cse,adce),globaldce", nullptr);
}

bool fills_within_variable(const MemIntrinsic& call) {
  int64_t offset = 0;
  const DataLayout& layout = call.getDataLayout();
  const auto* variable = dyn_cast<AllocaInst>(GetPointerBaseWithConstantOffset(call.getRawDest(), offset, layout));
  const std::optional<APInt> length = call.getLengthInBytes();
  return isa<MemSetInst>(call) && variable && length && offset >= 0 &&
         offset + length->getZExtValue() <= variable->getAllocationSize(layout)->getFixedValue();
}

void count_instructions(Function& entry) {
  IRBuilder<> builder(&*entry.getEntryBlock().begin());
  Value* count = builder.CreateAlloca(builder.getInt64Ty());
  for (BasicBlock& block : entry) {
    // Calls here are mostly ours.
    const auto is_work = [](const Instruction& instruction) {
      return isa<BinaryOperator, CmpInst, LoadInst, StoreInst, AtomicRMWInst, IntrinsicInst>(instruction);
    };
    Value* more = builder.getInt64(1 + count_if(block, is_work));
    builder.SetInsertPoint(block.getTerminator());
    Value* total =
        block.isEntryBlock() ? more : builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), count), more);
    builder.CreateStore(total, count);
    if (isa<ReturnInst>(block.getTerminator())) call_hook(builder, hooks::kCount, total);
  }
}

void hook_access(const Access& access, const Site& site) {
  IRBuilder<> builder(access.instruction);
  if (access.may_stray) {
    Value* address =
        call_hook(builder, hooks::kAccess,
                  {builder.getInt32(access.site), builder.CreatePtrToInt(access.pointer, builder.getInt64Ty()),
                   access.object, access.base},
                  builder.getInt64Ty());
    access.pointer_operand().set(builder.CreateIntToPtr(address, access.pointer->getType()));
  }
  if (site.space == Space::Private || !(site.writes || site.is_signal)) return;
  builder.SetInsertPoint(access.instruction->getNextNode());
  call_hook(builder, hooks::kAccessed, builder.getInt64(0));
}

void hook_synchronisation(Instruction& instruction, Surveyor& surveyor) {
  IRBuilder<> builder(&instruction);
  if (const auto* fence = dyn_cast<FenceInst>(&instruction)) {
    call_hook(builder, hooks::kFence,
              {builder.getInt32(isAcquireOrStronger(fence->getOrdering())),
               builder.getInt32(isReleaseOrStronger(fence->getOrdering()))});
  }
  const std::optional<ir::Intrinsic> intrinsic = ir::intrinsic_of(instruction);
  if (!intrinsic || !ir::is_collective(*intrinsic) || intrinsic == ir::Intrinsic::SimdgroupBarrier) return;
  call_hook(builder, hooks::kOffer,
            {builder.getInt32(surveyor.add_site(instruction)), builder.getInt32(0), builder.getInt32(0),
             builder.getInt64(0)});
}

void rank_sites(Function& function, Inventory& inventory) {
  uint32_t rank = 0;
  for (Instruction& instruction : instructions(function)) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    const StringRef name = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
    if (name == hooks::kAccess || name == hooks::kOffer)
      inventory.sites[cast<ConstantInt>(call->getArgOperand(0))->getZExtValue()].rank = ++rank;
  }
}

void hook_notes(Module& module, Surveyor& surveyor) {
  Function* pending = module.getFunction(kPendingNote);
  if (!pending) return;
  for (User* user : make_early_inc_range(pending->users())) {
    auto* note = cast<CallInst>(user);
    IRBuilder<> builder(note);
    make_conditional(call_hook(builder, hooks::kNote,
                               {builder.getInt32(surveyor.add_site(*note)), note->getArgOperand(0),
                                note->getArgOperand(2), note->getArgOperand(3)}),
                     note->getArgOperand(1));
    note->eraseFromParent();
  }
}

/// Returns the offset of private masks.
uint64_t add_hooks(Function& function, Surveyor& surveyor) {
  removeUnreachableBlocks(function);
  ir::expand_memory_intrinsics(function, fills_within_variable);
  mark_uncaptured_variables(function);
  const std::vector<Access> accesses = trace_accesses(function, surveyor, [](IRBuilder<>& builder, Value* address) {
    return call_hook(builder, hooks::kFind, address, builder.getInt32Ty());
  });
  if (function.getName() == ir::kEntryName) count_instructions(function);
  note_overflows(accesses);
  for (const Access& access : accesses) hook_access(access, surveyor.inventory().sites[access.site]);
  for (Instruction& instruction : instructions(function)) hook_synchronisation(instruction, surveyor);
  rank_sites(function, surveyor.inventory());
  return follow_undefined(function, accesses, surveyor);
}

}  // namespace

CheckedCode instrument(const ir::Kernel& kernel, const ir::Variant& variant, std::map<std::string, void*> hooks) {
  namespace reference = devices::reference;
  LLVMContext context;
  const std::unique_ptr<Module> module = ir::read_module(kernel.bitcode, context);
  const std::unique_ptr<TargetMachine> target = devices::make_host_target(CodeGenOptLevel::Less);
  CheckedCode code{.launch = {.title = kernel.title()}};
  Surveyor surveyor(kernel, code.inventory);
  annotate(*module, surveyor);
  code.launch.frame_bytes = reference::lower(*module, kernel, *target, [&] {
    flatten(*module, kernel, variant);
    for (Function& function : *module) {
      if (!function.isDeclaration())
        code.private_mask_offset = std::max(code.private_mask_offset, add_hooks(function, surveyor));
    }
    hook_notes(*module, surveyor);
    ir::checkpoint(*module, "checked");
  });
  hooks.insert(reference::services().begin(), reference::services().end());
  code.native = std::make_unique<devices::NativeCode>(devices::emit_object(*module, *target), hooks);
  code.launch.thread = reinterpret_cast<decltype(code.launch.thread)>(code.native->find(reference::kThreadFunction));
  return code;
}

}  // namespace anymetal::check
