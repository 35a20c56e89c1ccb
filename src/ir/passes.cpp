#include "ir/passes.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

#include "ir/error.h"
#include "ir/intrinsics.h"

namespace anymetal::ir {
namespace {

/// infer-address-spaces, but for what the target assumes. NVPTX would cast each variable to its local space at once.
/// That hides it from our passes, and the cast goes wrong if instcombine then puts a constant in the variable's place.
struct FollowCasts : llvm::PassInfoMixin<FollowCasts> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    if (analyses.getResult<llvm::TargetIRAnalysis>(function).getFlatAddressSpace() != kThreadSpace)
      return llvm::PreservedAnalyses::all();
    llvm::FunctionAnalysisManager without_target;
    llvm::PassBuilder().registerFunctionAnalyses(without_target);
    return llvm::InferAddressSpacesPass(kThreadSpace).run(function, without_target);
  }
};

}  // namespace

void run_passes(llvm::Module& module, llvm::StringRef pipeline, llvm::TargetMachine* target) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;

  // A kernel has no C library, so LLVM must neither call it nor take a user's function for one of its own.
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });

  llvm::PassBuilder builder(target);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);

  // LLVM's pipeline text has no spelling for this option.
  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::LoopPassManager& passes, auto /*inner*/) {
    if (name != "indvars<no-widen>") return false;
    passes.addPass(llvm::IndVarSimplifyPass(/*WidenIndVars=*/false));
    return true;
  });

  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::FunctionPassManager& passes, auto /*inner*/) {
    if (name != "follow-casts") return false;
    passes.addPass(FollowCasts());
    return true;
  });

  llvm::ModulePassManager passes;
  if (llvm::Error failure = builder.parsePassPipeline(passes, pipeline))
    throw InternalError(toString(std::move(failure)));
  passes.run(module, modules);
}

}  // namespace anymetal::ir
