#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/kernel.h"

namespace anymetal::ir {

/// What may be assumed about a dispatch. Devices compile a kernel once for each variant that they meet.
struct Variant {
  /// For each word of the argument block, its value if it is fixed.
  std::vector<std::optional<uint64_t>> words;
  /// No binding that the kernel writes overlaps one that it only reads.
  bool disjoint = false;
  /// No two bytes of a buffer are 2^32 apart, or nearly so.
  bool has_small_buffers = false;

  auto operator<=>(const Variant&) const = default;
};

/// The variant for a dispatch with this argument block. It fixes the facts that take few values in one program and
/// pay for a compilation: texture formats, samplers, the edges, and the threadgroup size if that is whole SIMD-groups.
Variant choose_variant(const Kernel& kernel, std::span<const uint64_t> words, bool disjoint);

}  // namespace anymetal::ir
