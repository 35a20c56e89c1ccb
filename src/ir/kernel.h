// One kernel cut out of its library, and the argument block through which every device calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ir/library.h"

namespace anymetal::ir {

inline constexpr uint32_t kSimdWidth = 32;
inline constexpr uint32_t kMaxThreadsPerThreadgroup = 1024;
inline constexpr uint32_t kMaxThreadgroupBytes = 32768;

/// The argument block is an array of 64-bit words. It starts with these, and the bindings follow.
enum Word : uint32_t {
  kStatusWord = 0,      ///< The address of a Status. The device fills it in.
  kGridWord = 1,        ///< Threads in the grid: x, y, z.
  kGroupSizeWord = 4,   ///< Threads in a whole threadgroup: x, y, z.
  kGroupCountWord = 7,  ///< Threadgroups in the grid: x, y, z.
  kEdgesWord = 10,      ///< Bit d is set if the last threadgroup along dimension d is smaller.
  kHeaderWords = 11,
};

/// How the host stops a running dispatch.
struct Status {
  uint32_t cancel = 0;  ///< Set by the host. Threads then leave at their next poll.
  uint32_t line = 0;    ///< The source line of a loop that a thread left that way.
};

/// One resource that the host binds. Its word holds
///  - for a buffer, the address;
///  - for threadgroup memory, the offset into the dispatch's dynamic threadgroup memory, a multiple of 16;
///  - for a sampler, the resource ID;
///  - for a texture, the resource ID, and the next word holds its format (see texture_layout.h).
struct Binding {
  /// Whether it lies beyond the indices that a program can use, as the log and the rasteriser's own do.
  bool is_reserved() const { return index >= kIndexCounts.at(static_cast<size_t>(kind)); }

  uint32_t argument = 0;  ///< Position in Function::arguments.
  Argument::Kind kind = Argument::Kind::Buffer;
  uint32_t index = 0;
  uint32_t word = 0;
  bool used = true;      ///< False only if the kernel certainly never touches it.
  bool written = false;  ///< False only if the kernel certainly never writes to it.
};

struct Kernel {
  /// For messages: "kernel 'blur'", or in a draw "fragment function 'shade'".
  std::string title() const;

  Function function;
  Function::Kind stage = Function::Kind::Kernel;  ///< As in Library.
  std::vector<Binding> bindings;                  ///< Arguments that function constants switch off are absent.
  uint32_t words = kHeaderWords;
  uint32_t threadgroup_bytes = 0;  ///< Of the variables that the kernel declares, a multiple of 16.

  /// A module with the entry point of intrinsics.h and all that it calls, function constants filled in. Nothing is
  /// optimised, and each function's blocks stand in source order.
  std::string bitcode;
  /// The same with its convergence pinned and most calls inlined: where optimise() starts from.
  std::string inlined_bitcode;
};

/// The bytes of each function constant that the host has set, by index.
using ConstantValues = std::map<uint32_t, std::vector<std::byte>>;

/// Cuts `function`, which must be a kernel, out of `library`. Throws Error if it cannot run: it calls something that
/// is undefined or unsupported, needs a function constant that has no value, or passes a limit.
Kernel link_kernel(const Library& library, const Function& function, const ConstantValues& constants);

}  // namespace anymetal::ir
