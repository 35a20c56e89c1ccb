#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace anymetal::ir {

/// Runs LLVM passes, named as `opt -passes=` takes them, or "follow-casts", which gives accesses through a generic
/// pointer the address space that it came from. `target` may be null.
void run_passes(llvm::Module& module, llvm::StringRef pipeline, llvm::TargetMachine* target);

}  // namespace anymetal::ir
