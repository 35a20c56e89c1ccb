#include "devices/cpu/lines.h"

#include <algorithm>
#include <cstring>
#include <utility>

#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace anymetal::devices::cpu {
namespace {

constexpr size_t kSide = kCacheLine / sizeof(uint32_t);
constexpr uintptr_t kSmallestPage = 4096;

using Line [[gnu::vector_size(kCacheLine)]] = uint32_t;
using Square = std::array<Line, kSide>;

/// In each block of `2 * Distance` words on a side, swaps the two quarters that are off the diagonal.
template <size_t Distance, size_t... Index>
[[gnu::always_inline]] inline void swap_corners(Square& square, std::index_sequence<Index...>) {
#pragma unroll
  for (size_t row = 0; row < kSide; ++row) {
    if ((row & Distance) != 0) continue;
    const Line upper = square[row];
    const Line lower = square[row + Distance];
    square[row] = __builtin_shufflevector(upper, lower, (Index & Distance ? kSide + Index - Distance : Index)...);
    square[row + Distance] =
        __builtin_shufflevector(upper, lower, (Index & Distance ? kSide + Index : Index + Distance)...);
  }
  if constexpr (Distance > 1) swap_corners<Distance / 2>(square, std::index_sequence<Index...>());
}

[[gnu::always_inline]] inline void transpose(Square& square) {
  swap_corners<kSide / 2>(square, std::make_index_sequence<kSide>());
}

[[gnu::always_inline]] inline uint32_t shortest(const uint32_t* bytes) {
  Line counts;
  std::memcpy(&counts, bytes, sizeof counts);
  return __builtin_reduce_min(counts);
}

/// Processors follow fewer streams than there are lanes.
[[gnu::always_inline]] inline void prefetch_rows(std::byte* const* addresses, uint32_t bytes) {
  if (bytes <= kCacheLine) return;
#pragma unroll
  for (size_t lane = 0; lane < kSide; ++lane) __builtin_prefetch(addresses[lane] + kCacheLine, 0, 2);
}

/// Where a whole line can be read that starts with the `count` bytes at `address`.
std::byte* whole_line(std::byte* address, uint32_t count, Line& spare) {
  const bool is_in_page = reinterpret_cast<uintptr_t>(address) % kSmallestPage <= kSmallestPage - kCacheLine;
  if (count >= (is_in_page ? 1 : kCacheLine)) return address;
  if (count != 0) std::memcpy(&spare, address, count);
  return reinterpret_cast<std::byte*>(&spare);
}

FOR_EACH_VECTOR_WIDTH void read_lines(Lines& lines, std::byte* const* addresses, const uint32_t* bytes) {
  // In a threadgroup 16 wide, both halves read the same rows if those depend on x alone.
  const bool repeats = addresses[0] == addresses[kSide] &&
                       std::equal(addresses, addresses + kSide, addresses + kSide) &&
                       std::equal(bytes, bytes + kSide, bytes + kSide);
  for (size_t first = 0; first < (repeats ? kSide : ir::kSimdWidth); first += kSide) {
    std::byte* const* sources = addresses + first;
    const uint32_t least = shortest(bytes + first);
    prefetch_rows(sources, least);
    Square spares;
    std::array<std::byte*, kSide> ends;
    if (least < kCacheLine) {
      for (size_t lane = 0; lane < kSide; ++lane)
        ends[lane] = whole_line(sources[lane], bytes[first + lane], spares[lane]);
      sources = ends.data();
    }
    Square square;
#pragma unroll
    for (size_t lane = 0; lane < kSide; ++lane) std::memcpy(&square[lane], sources[lane], sizeof(Line));
    transpose(square);
#pragma unroll
    for (size_t word = 0; word < kSide; ++word) std::memcpy(&lines[word][first], &square[word], sizeof(Line));
    if (!repeats) continue;
#pragma unroll
    for (size_t word = 0; word < kSide; ++word) std::memcpy(&lines[word][kSide], &square[word], sizeof(Line));
  }
}

FOR_EACH_VECTOR_WIDTH void write_lines(Lines& lines, std::byte* const* addresses, const uint32_t* bytes) {
  for (size_t first = 0; first < ir::kSimdWidth; first += kSide) {
    const uint32_t least = shortest(bytes + first);
    prefetch_rows(addresses + first, least);
    Square square;
#pragma unroll
    for (size_t word = 0; word < kSide; ++word) std::memcpy(&square[word], &lines[word][first], sizeof(Line));
    transpose(square);
    if (least >= kCacheLine) {
#pragma unroll
      for (size_t lane = 0; lane < kSide; ++lane) std::memcpy(addresses[first + lane], &square[lane], sizeof(Line));
      continue;
    }
    const Square ends = square;
    for (size_t lane = 0; lane < kSide; ++lane) {
      const size_t count = std::min<size_t>(bytes[first + lane], kCacheLine);
      if (count != 0) std::memcpy(addresses[first + lane], &ends[lane], count);
    }
  }
}

}  // namespace

const std::map<std::string, void*>& line_functions() {
  const auto entry = [](const char* name, MoveLines* function) {
    return std::pair(std::string(name) + kWideSuffix, reinterpret_cast<void*>(function));
  };
  static const std::map<std::string, void*> functions{entry(kReadLinesName, read_lines),
                                                      entry(kWriteLinesName, write_lines)};
  return functions;
}

}  // namespace anymetal::devices::cpu

#undef FOR_EACH_VECTOR_WIDTH
