#pragma once

#include <llvm/IR/Function.h>

namespace anymetal::devices::cpu {

/// Records that `value` is slice `index` of `count`, unless it has a number already.
void note_slice(llvm::Value& value, unsigned index, unsigned count);

/// Where working on all slices by turns would spill many registers, finishes a half or a quarter of the lanes before it
/// starts on the next. No instruction passes a side effect.
void order_by_slice(llvm::Function& function);

}  // namespace anymetal::devices::cpu
