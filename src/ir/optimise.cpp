#include "ir/optimise.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Target/TargetMachine.h>

#include "ir/accesses.h"
#include "ir/convergence.h"
#include "ir/inlining.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "ir/polls.h"
#include "ir/private_bounds.h"
#include "ir/unrolling.h"
#include "texture_layout.h"

namespace anymetal::ir {
namespace {

/// Much of LLVM's -O3 for one function. It leaves out what makes vectors, library calls or jump tables. It also
/// leaves out partial redundancy elimination, which hides how an index depends on the lane behind a phi. A loop's
/// bound is hoisted before the loop is rotated, or it would become a phi, for which the first iteration is peeled.
constexpr llvm::StringLiteral kSimplify =
    "function(sroa,follow-casts,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm,loop-rotate,licm),loop(indvars<no-widen>,loop-deletion,loop-unroll-full),"
    "sroa,follow-casts,early-cse<memssa>,correlated-propagation,instcombine<no-verify-fixpoint>,jump-threading,"
    "simplifycfg,reassociate,loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop(loop-unroll-full),"
    "sroa,gvn<no-pre>,bdce,instcombine<no-verify-fixpoint>,dse,adce,simplifycfg)";

constexpr llvm::StringLiteral kNormalise =
    "function(lower-switch,unreachableblockelim,mergereturn,fix-irreducible,loop-simplify,lcssa),globaldce";

/// Lets loads from memory that nothing writes move past stores and barriers.
void mark_unchanging_memory(llvm::Function& entry, const Kernel& kernel, const Variant& variant) {
  const auto mark = [&](llvm::Value& pointer) {
    const Accesses accesses = find_accesses(pointer);
    for (llvm::LoadInst* load : accesses.loads) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(entry.getContext(), {}));
    }
    return accesses.loads;
  };
  for (const Binding& binding : kernel.bindings) {
    llvm::Argument& word = *entry.getArg(binding.word);
    const bool is_unchanging = !binding.written && variant.disjoint;
    if (binding.kind == Argument::Kind::Buffer &&
        (is_unchanging || kernel.function.arguments[binding.argument].is_constant))
      mark(word);
    if (binding.kind != Argument::Kind::Texture) continue;
    // Unless the texture is null, its descriptor can be read ahead of the test that guards a pixel, and out of loops.
    if (variant.words[binding.word + 1].value_or(0) != 0) {
      llvm::AttrBuilder readable(entry.getContext());
      word.addAttrs(
          readable.addDereferenceableAttr(sizeof(layout::Texture)).addAlignmentAttr(alignof(layout::Texture)));
    }
    // A texture's descriptor never changes, and the addresses in it lead to the pixels.
    for (llvm::LoadInst* field : mark(word)) {
      for (llvm::User* user : field->users()) {
        if (is_unchanging && llvm::isa<llvm::IntToPtrInst>(user)) mark(*user);
      }
    }
  }
}

}  // namespace

void fix_words(llvm::Function& entry, const Kernel& kernel, const Variant& variant) {
  if (llvm::Function* format_of = entry.getParent()->getFunction("__am_texture_format")) {
    for (const Binding& binding : kernel.bindings) {
      if (binding.kind != Argument::Kind::Texture || !variant.words[binding.word + 1]) continue;
      for (llvm::User* user : llvm::make_early_inc_range(entry.getArg(binding.word)->users())) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(user);
        if (!call || call->getCalledFunction() != format_of) continue;
        call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), *variant.words[binding.word + 1]));
        call->eraseFromParent();
      }
    }
  }
  for (auto [word, value] : llvm::zip(entry.args(), variant.words)) {
    if (value) word.replaceAllUsesWith(llvm::ConstantInt::get(word.getType(), *value));
  }
}

void optimise(llvm::Module& module, const Kernel& kernel, const Variant& variant, llvm::TargetMachine& target) {
  module.setTargetTriple(target.getTargetTriple());
  module.setDataLayout(target.createDataLayout());
  llvm::Function& entry = entry_of(module);

  fix_words(entry, kernel, variant);
  inline_calls(entry, Inlining::Everything);
  run_passes(module, "function(instcombine<no-verify-fixpoint>)", &target);
  mark_unchanging_memory(entry, kernel, variant);
  run_passes(module, kSimplify, &target);
  unroll_loops(entry, target);
  if (confine_private_accesses(entry)) run_passes(module, "function(instcombine<no-verify-fixpoint>,adce)", &target);

  run_passes(module, kNormalise, &target);
  unpin_convergence(module);
  insert_polls(entry);
  llvm::StripDebugInfo(module);
  checkpoint(module, "optimised");
}

}  // namespace anymetal::ir
