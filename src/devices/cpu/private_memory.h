#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstddef>
#include <cstdint>

namespace anymetal::devices::cpu {

/// `name` is kThreadgroupMemoryName or kFrameName.
llvm::Value* call_for_memory(llvm::IRBuilder<>& builder, const char* name);

/// Moves threadgroup variables to the threadgroup's block, and private variables that are still in memory to the start
/// of the SIMD-group's frame. Returns the bytes that those take there. Private arrays are interleaved where possible,
/// so that 32 lanes which use the same index touch consecutive addresses.
size_t place_memory(llvm::Function& thread, uint32_t static_threadgroup_bytes);

/// Makes the atomic and volatile loads and stores of those blocks plain ones, since one CPU thread makes them all.
/// Waiting loops must yield already.
void simplify_own_accesses(llvm::Function& thread);

}  // namespace anymetal::devices::cpu
