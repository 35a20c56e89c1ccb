#pragma once

#include <cstddef>

namespace llvm {
class Function;
}  // namespace llvm

namespace anymetal::devices::cpu {

/// Where each thread walks along a row of its own, a SIMD-group would take one element from each of 32 cache lines at
/// every step. This moves the row through the frame instead, a line at a time, which costs one transposition. It
/// returns how many bytes of the frame are then in use, given how many were.
size_t stage_rows(llvm::Function& thread, size_t frame_bytes, bool has_small_buffers);

}  // namespace anymetal::devices::cpu
