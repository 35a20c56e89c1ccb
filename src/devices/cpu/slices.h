#pragma once

#include <llvm/IR/Function.h>

namespace anymetal::devices::cpu {

/// For processors without AVX-512, whose 16 registers hold just four values of 32 lanes and which have none for masks.
/// Cuts vectors into slices of eight lanes, and keeps a mask as a word for each lane. A later pass that simplifies
/// instructions would undo that.
void slice_vectors(llvm::Function& simdgroup);

}  // namespace anymetal::devices::cpu
