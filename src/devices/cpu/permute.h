// Shuffles whose pattern is known only when running. LLVM has no portable form for them.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace llvm {
class TargetMachine;
}

namespace anymetal::devices::cpu {

/// Notes in `function` what the functions below need to know about the processor.
void note_permutes(llvm::Function& function, const llvm::TargetMachine& target);

/// Whether one instruction can pick any 16 words out of two registers.
bool has_wide_permutes(const llvm::Function& function);
bool has_wide_permutes(const llvm::IRBuilder<>& builder);

/// Gives each lane the word of `table`, which has up to 32, at its index. An index past the end gives any of them.
llvm::Value* look_up(llvm::IRBuilder<>& builder, llvm::Value* table, llvm::Value* indices);

}  // namespace anymetal::devices::cpu
