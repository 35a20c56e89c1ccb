#pragma once

#include <llvm/Analysis/ScalarEvolution.h>

namespace anymetal::devices::cpu {

/// Where a pointer points, in a form that shows its distance from others.
struct Place {
  /// Absent unless it is a constant of at most 32 bits. It holds if both pointers are then loaded from or stored to.
  std::optional<int64_t> distance_from(const Place& origin, llvm::ScalarEvolution& evolution) const;

  const llvm::SCEV* base;
  const llvm::SCEV* offset;
};

/// `x[i]` and `x[i + 1]` are no neighbours if a `uint` wraps between them, but only a buffer of 4 GiB can hold both
/// then. So in smaller memory the offset is given modulo 2^32, which sees through the index's extension to 64 bits.
Place locate(llvm::Value* pointer, llvm::ScalarEvolution& evolution, bool has_small_buffers);

}  // namespace anymetal::devices::cpu
