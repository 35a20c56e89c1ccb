// The part of StatementWriter that writes the loops of real kernels, which compilers treat specially and which random
// statements seldom form.
#include "statements.h"

namespace anymetal::differential {
namespace {

// clang-format off
constexpr std::string_view kFilters[] = {
R"(const int width = $same % 200 + 1, height = $same % 40 + 1, radius = $same % 4;
const int2 centre = int2(pos.xy) + int2($lane, $small) - 4;
for (int y = -radius; y <= radius; ++y) {
  for (int x = -$small; x <= $small; ++x) {
    const int2 at = clamp(centre + int2(x, y), int2(0), int2(width, height) - 1);
    hash = hash * 3 + in[at.y * width + at.x];
  }
})",
R"(const uint width = $same % 300, start = pos.x + $lane;
for (uint at = start - $small, taps = $same % 12; taps != 0; --taps, ++at) {
  if (at < width) hash = hash * 3 + in[at];
})",
R"(const int2 size = int2($same % 150 + 1, $small * 5);
for (int y = int(pos.y) - 2; y <= int(pos.y) + 2; ++y) {
  for (int x = int(pos.x) + $small; x >= int(pos.x) - $small; x -= $small % 2 + 1) {
    if (x < 0 || y < 0 || x >= size.x || y >= size.y) continue;
    hash += in[y * size.x + x] * uint(x - y);
  }
})",
R"(const uint last = $uint % 400, from = $bool ? id : 0xffffffff - $lane;
for (uint tap = 0, taps = $uint % 9; tap < taps; ++tap) hash = hash * 5 + in[min(from + tap, last)];)",
R"(const short start = short(id) - $lane, last = $same % 300;
for (short tap = 0, taps = $same % 20; tap < taps; ++tap) {
  hash += ((device const uchar*)in)[min(max(short(start + tap), short(0)), last)];
})"};

constexpr std::string_view kSums[] = {
R"(uint sums[16] = {};
device const uint* from = in + id * $small;
for (uint k = 0, end = $same % 9; k < end; ++k) {
#pragma unroll
  for (uint i = 0; i < 16; ++i) sums[i] += from[k * 40 + i / 4] * in[k * 4 + i % 4];
}
for (uint i = 0; i < 16; ++i) hash = hash * 7 + sums[i];)",
R"(uint4 a = hash, b = 1, c = id, d = 0;
for (uint k = lane, end = $same % 200; k < end; k += 32) {
  const uint4 x = ((device const uint4*)in)[k], y = ((device const uint4*)in)[k / $small + sg];
  a += x * y; b ^= x + y.x; c = max(c, x >> $small); d += y * in[k];
}
a += b * 3 + c * 5 + d.wzyx;
hash = a.x + a.y * 3 + a.z * 5 + a.w * 7;)",
R"(const float scale = $uint % 16;
const float4 x = float4(((device const uchar4*)in)[id + $lane]), y = float4(((device const char4*)in)[id * $small]);
vectors[id] = uint4(abs(x * scale + y * float4(1, 2, 3, $small)));
hash += uint(abs(dot(x, y)));)",
R"(device const uchar* block = (device const uchar*)in + (id / (1 << $small % 6)) * 18;
float sum = 0;
for (uint i = 0; i < 8; ++i) {
  const uchar both = block[2 + lane % 2 * 8 + i];
  sum += float(both & 15) * (i + 1) - float(both >> 4) * $small;
}
hash += uint(int(sum)) * *(device const ushort*)block;)"};

constexpr std::string_view kWalks[] = {
R"(const uint width = $same % 70;
for (uint k = 0; k < width; ++k) hash = hash * 3 + in[id * width + k] * in[k];)",
R"(device const uchar* text = (device const uchar*)in + $uint % 5000;
for (uint left = $uint % 150; left != 0; --left) hash = hash * 31 + *text++;)",
R"(for (uint start = $uint % 9000, k = start, end = start + $uint % 50; k < end; ++k) {
  const short2 pair = ((device const short2*)in)[k];
  if (pair.x > pair.y) hash += ((device const ushort*)in)[k + $lane];
})",
R"(for (uint block = 0, blocks = $same % 3; block < blocks; ++block) {
  const uint at = (id * $small + block) * 16;
  for (uint k = 0; k < 16; ++k) hash = hash * 5 + in[at + k];
})",
"for (uint k = 0, end = $uint % 9; k < end; ++k) rows[id * 8 + k] += hash *= 3;"};

constexpr std::string_view kGathers[] = {
    "constexpr uint table[] = {9, 8, 70, 6, 500, 4, 3000, 2};\nhash += table[$uint % 8];",
    "constexpr short table[16] = {-127, 104, -83, 65, -49, 35, -22, 10, 1, 13};\nhash += table[in[id] >> 28];",
    "hash += in[(id * $lane + $same % 9) / ($small + 8)];",
    "hash += in[min(id + $uint % 3, $same % 500)] ^ in[uint(id * 0.75f) + $lane];",
    "hash += in[int(id) - int($uint % 2 * $lane)];"};

// These stand where a barrier may. Of each pair of elements, only one thread touches either.
constexpr std::string_view kButterflies[] = {
R"(for (uint stride = 1; stride < count; stride *= 2) {
  const uint partner = tid ^ stride;
  if (partner > tid && partner < count) {
    const uint a = tile[tid], b = tile[partner];
    tile[tid] = min(a, b);
    tile[partner] = max(a, b) + $small;
  }
  SYNC_tile;
})",
R"(for (uint stride = 1 << levels; stride > 0; stride /= 2) {
  const uint low = 2 * tid - (tid & (stride - 1)), high = low + stride;
  if (high < count && (tile[low] > tile[high]) == ((tid & $lane) == 0)) {
    const uint a = tile[low];
    tile[low] = tile[high];
    tile[high] = a;
  }
  SYNC_tile;
})",
R"(for (uint level = 0; level < levels; ++level) {
  const uint stride = 1 << level, high = (tid + 1) * 2 * stride - 1;
  if (high < count) tile[high] += tile[high - stride];
  SYNC_tile;
})",
R"(for (uint stride = 1; stride < count; stride <<= 1) {
  const uint other = tile[min(tid ^ stride, count - 1)];
  SYNC_tile;
  tile[tid] = tile[tid] * 3 + other;
  SYNC_tile;
})"};
// clang-format on

}  // namespace

Statement StatementWriter::idiom(const Context& context) {
  std::string pattern(
      random_.pick({random_.pick(kFilters), random_.pick(kSums), random_.pick(kWalks), random_.pick(kGathers)}));
  if (features_.barriers && context.flow == Flow::Uniform && random_.percent(40))
    pattern = "const uint levels = $same % 8;\nSYNC_tile;\n" + std::string(random_.pick(kButterflies));
  return {"{", {{expressions_.expand(pattern, {.depth = 0})}}, "}"};
}

}  // namespace anymetal::differential
