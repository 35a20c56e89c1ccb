#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace anymetal::devices::cpu {

/// Merges a thread's loads, and its stores, of neighbouring scalars into accesses of up to a cache line, wherever lanes
/// would otherwise fetch each scalar separately. Vector accesses must have been split.
void merge_accesses(llvm::Function& thread, bool has_small_buffers);

}  // namespace anymetal::devices::cpu
