// Kernels in which each thread walks along a row of its own, which the cpu device moves a cache line at a time.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <numeric>

#include "support/device_test.h"

namespace anymetal::test {
namespace {

constexpr uint32_t kRows = 70;

class Rows : public DeviceTest {
 protected:
  /// Rows of every length up to a few lines, back to back.
  static std::vector<uint32_t> row_starts() {
    std::vector<uint32_t> starts{0};
    for (uint32_t row = 0; row < kRows; ++row) starts.push_back(starts.back() + row * 37 % 151);
    return starts;
  }

  template <class Element>
  static std::vector<Element> noise(size_t count) {
    std::vector<Element> elements(count);
    for (size_t index = 0; index < count; ++index) elements[index] = (index + 1) * 0x9e3779b97f4a7c15 >> 7;
    return elements;
  }

  /// Runs `step` for each index `i` of each row, which has a `sum` that starts as 0.
  void walk(const std::string& type, const std::string& step, MTL::Buffer* out, MTL::Buffer* in) {
    const std::string source = "typedef " + type + R"( T;
      kernel void walk(device T* out, device const T* in, device const uint* starts, uint row [[thread_position_in_grid]]) {
        T sum = 0;
        for (uint i = starts[row], end = starts[row + 1]; i < end; ++i) {)" +
                               step + "}}";
    dispatch(pipeline(source), {out, in, buffer(row_starts())}, {kRows, 1, 1}, {64, 1, 1});
  }

  /// Expects walk() to do what `step` does in C++, and to leave all else as it was.
  template <class Element, class Step>
  void expect_alike(const std::string& type, const std::string& text, Step step) {
    const std::vector<uint32_t> starts = row_starts();
    const std::vector<Element> in = noise<Element>(starts.back() + 64);
    std::vector<Element> expected(in.rbegin(), in.rend());
    MTL::Buffer* out = buffer(expected);
    walk(type, text, out, buffer(in));
    for (uint32_t row = 0; row < kRows; ++row) {
      Element sum = 0;
      for (uint32_t i = starts[row]; i < starts[row + 1]; ++i) step(expected.data(), in.data(), sum, i, starts[row]);
    }
    EXPECT_EQ(contents<Element>(out), expected) << type << ": " << text;
  }
};

TEST_P(Rows, OfEachWidthAreReadAndWrittenToTheirEndsAndNoFurther) {
  const auto step = [](auto* out, const auto* in, auto& sum, uint32_t i, uint32_t) { out[i] = sum += in[i]; };
  expect_alike<uint8_t>("uchar", "out[i] = sum += in[i];", step);
  expect_alike<uint16_t>("ushort", "out[i] = sum += in[i];", step);
  expect_alike<uint32_t>("uint", "out[i] = sum += in[i];", step);
  expect_alike<uint64_t>("ulong", "out[i] = sum += in[i];", step);
}

TEST_P(Rows, MayBeUpdatedInPlace) {
  const auto step = [](auto* out, const auto*, auto& sum, uint32_t i, uint32_t) { out[i] = sum += out[i]; };
  expect_alike<uint8_t>("uchar", "out[i] = sum += out[i];", step);
  expect_alike<uint32_t>("uint", "out[i] = sum += out[i];", step);
}

TEST_P(Rows, MayHoldStructs) {
  expect_alike<uint32_t>("uint", R"(
      device const uchar* from = (device const uchar*)&in[i];
      device ushort* to = (device ushort*)&out[i];
      to[0] = from[0] + from[1] + *(device const ushort*)(from + 2);
      to[1] = sum += from[1];)",
                         [](uint32_t* out, const uint32_t* in, uint32_t& sum, uint32_t i, uint32_t) {
                           const uint32_t second = in[i] >> 8 & 0xff;
                           sum += second;
                           out[i] = sum << 16 | (((in[i] & 0xff) + second + (in[i] >> 16)) & 0xffff);
                         });
}

TEST_P(Rows, ShowEarlierStoresToLaterIterations) {
  expect_alike<uint32_t>("uint", "const uint first = starts[row]; out[i] = in[i] + out[first + (i - first) / 2];",
                         [](uint32_t* out, const uint32_t* in, uint32_t&, uint32_t i, uint32_t first) {
                           out[i] = in[i] + out[first + (i - first) / 2];
                         });
}

TEST_P(Rows, KeepWhatAnIterationDoesNotStore) {
  expect_alike<uint32_t>("uint", "if (in[i] % 3 == 0) out[i] = i;",
                         [](uint32_t* out, const uint32_t* in, uint32_t&, uint32_t i, uint32_t) {
                           if (in[i] % 3 == 0) out[i] = i;
                         });
  expect_alike<uint32_t>(
      "uint", "*(device ushort*)&out[i] = i;",
      [](uint32_t* out, const uint32_t*, uint32_t&, uint32_t i, uint32_t) { out[i] = (out[i] & 0xffff0000) | i; });
}

TEST_P(Rows, MayBeSharedByThreadsThatReadMoreOrLessOfThem) {
  const std::vector<uint32_t> in = noise<uint32_t>(16 * 100);
  MTL::Buffer* sums = zeros<uint32_t>(16 * 4);
  dispatch(pipeline(R"(
      kernel void k(device uint* sums, device const uint* in, device const uint* counts, uint2 at [[thread_position_in_grid]]) {
        uint sum = 0;
        for (uint i = 0, count = counts[at.y]; i < count; ++i) sum += in[at.x * 100 + i] * (at.y + 1);
        sums[at.y * 16 + at.x] = sum;
      })"),
           {sums, buffer(in), buffer<uint32_t>({70, 70, 20, 100})}, {16, 4, 1}, {16, 4, 1});
  std::vector<uint32_t> expected;
  for (uint32_t factor = 0; const uint32_t count : {70, 70, 20, 100}) {
    ++factor;
    for (auto row = in.begin(); row != in.end(); row += 100)
      expected.push_back(factor * std::accumulate(row, row + count, 0U));
  }
  EXPECT_EQ(contents<uint32_t>(sums), expected);
}

TEST_P(Rows, MayEndWhereMemoryDoes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t count = row_starts().back();
  const size_t bytes = (count + page - 1) / page * page;
  auto* memory = static_cast<uint8_t*>(mmap(nullptr, bytes + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory, bytes, PROT_READ | PROT_WRITE), 0);
  std::iota(memory, memory + bytes, 0);
  const std::vector<uint8_t> expected(memory + bytes - count, memory + bytes);
  MTL::Buffer* out = zeros<uint8_t>(count);
  {
    const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
    MTL::Buffer* in = device()->newBuffer(memory, bytes, MTL::ResourceStorageModeShared, nullptr)->autorelease();
    walk("uchar", "out[i] = (in + " + std::to_string(bytes - count) + ")[i];", out, in);
  }
  EXPECT_EQ(contents<uint8_t>(out), expected);
  munmap(memory, bytes + page);
}

TEST_P(Rows, WrapWithTheirIndexInABufferOf4GiB) {
  if (GetParam() == "cuda") GTEST_SKIP() << "Only the CPU commits memory as it is touched";
  constexpr size_t kBytes = size_t{1} << 32;
  if (device()->maxBufferLength() < kBytes + 64) GTEST_SKIP() << "Too little memory";
  MTL::Buffer* ring = zeros<uint8_t>(kBytes + 64);
  auto* bytes = static_cast<uint8_t*>(ring->contents());
  bytes[kBytes - 1] = 1;
  bytes[0] = 2;
  bytes[kBytes] = 4;
  MTL::Buffer* sums = zeros<uint32_t>(2);
  dispatch(pipeline(R"(
      kernel void k(device uint2* sums, device const uchar* ring, device const uint2* spans, uint id [[thread_position_in_grid]]) {
        const uint start = spans[id].x, count = spans[id].y;
        uint sum = 0;
        for (uint i = 0; i < count; ++i) sum += ring[start + i];
        sums[id] = uint2(sum, ring[start + 9] + ring[start + 10]);
      })"),
           {sums, ring, buffer<uint32_t>({UINT32_MAX - 9, 40})}, kOne, kOne);
  EXPECT_EQ(contents<uint32_t>(sums), std::vector<uint32_t>({3, 3}));
}

ANYMETAL_ON_EVERY_DEVICE(Rows);

}  // namespace
}  // namespace anymetal::test
