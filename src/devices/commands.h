// Commands are plain data, complete and validated by the time a device sees them.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <variant>
#include <vector>

namespace anymetal::devices {

class Memory;
class Program;

/// What the maker of a command keeps with it. Devices ignore it.
using Note = std::shared_ptr<const void>;

/// A range that a dispatch can reach.
struct Use {
  std::shared_ptr<Memory> memory;
  size_t offset = 0;
  size_t size = 0;
  bool written = false;
};

/// A buffer argument given by value. The device puts the bytes where kernels can read them, aligned to 64, and their
/// address in `word`.
struct InlineBytes {
  uint32_t word = 0;
  std::vector<std::byte> bytes;
};

/// All that a pointer made from one binding may reach: a whole buffer or texture, wherever in it the binding starts.
struct Bounds {
  uint32_t word = 0;
  uint64_t start = 0;  ///< An address; 0 for threadgroup memory.
  uint64_t size = 0;
};

/// Runs a kernel over a grid that is not empty.
struct Dispatch {
  std::shared_ptr<Program> program;
  std::vector<uint64_t> words;  ///< The argument block of ir/kernel.h.
  std::vector<InlineBytes> inline_bytes;
  std::vector<Use> uses;
  uint32_t dynamic_threadgroup_bytes = 0;
  bool disjoint = false;                       ///< See ir::Variant.
  std::chrono::duration<double> time_limit{};  ///< Zero for none. Compiling does not count.
  std::stop_token stop;                        ///< A request ends it as the time limit would.
  /// Only if ir::is_compiling_for_checks(), and not for null bindings or inline bytes.
  std::vector<Bounds> bounds;
  Note note;
};

/// Rows of bytes within an allocation.
struct Strided {
  std::shared_ptr<Memory> memory;
  size_t offset = 0;
  size_t row_bytes = 0;
  size_t image_bytes = 0;

  /// From the first byte of `extent`, which is not empty, to its last.
  size_t span(const std::array<size_t, 3>& extent) const {
    return (extent[2] - 1) * image_bytes + (extent[1] - 1) * row_bytes + extent[0];
  }
};

struct Copy {
  Strided source;
  Strided destination;
  std::array<size_t, 3> extent{};  ///< Bytes in a row, rows, images.
  Note note;
};

struct Fill {
  std::shared_ptr<Memory> memory;
  size_t offset = 0;
  size_t size = 0;
  uint8_t value = 0;
  Note note;
};

using Command = std::variant<Dispatch, Copy, Fill>;

}  // namespace anymetal::devices
