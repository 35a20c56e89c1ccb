// Kernels whose lanes go their own ways, or read where they like, which the cpu device moves between registers.
#include <cstdint>
#include <numeric>

#include "support/device_test.h"

namespace anymetal::test {
namespace {

class Lanes : public DeviceTest {
 protected:
  static constexpr uint32_t kThreads = 96;

  static std::vector<uint32_t> counting(size_t count) {
    std::vector<uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 1);
    return numbers;
  }

  /// Expects `out[i]` to be `expected(i)` after `body`, for which `in` counts from 1.
  template <class Expected>
  void expect_each(const std::string& body, Expected expected) {
    MTL::Buffer* out = zeros<uint32_t>(kThreads);
    dispatch(pipeline("kernel void k(device uint* out, device const uint* in, uint i [[thread_position_in_grid]]) {" +
                      body + "}"),
             {out, buffer(counting(size_t{16} * kThreads))}, {kThreads, 1, 1}, {32, 1, 1});
    std::vector<uint32_t> all(kThreads);
    for (uint32_t i = 0; i < kThreads; ++i) all[i] = expected(i);
    EXPECT_EQ(contents<uint32_t>(out), all) << body;
  }
};

TEST_P(Lanes, ThatAreIdleDoNotReadAtTheirWildCoordinates) {
  const auto expected = [](uint32_t i) { return i % 3 == 0 ? 0 : i + 2; };
  const std::string coordinate = "const float x = i % 3 == 0 ? 2e9f : float(in[i]); if (in[i] % 3 != 1) out[i] = ";
  expect_each(coordinate + "in[uint(x)];", expected);
  expect_each(coordinate + "in[int(x)];", expected);
  // The start of the array plus the shared term lies far outside it.
  expect_each(coordinate + "(in - in[0] * 0x400000L)[uint(x) + 0x400000];", expected);
}

TEST_P(Lanes, ReadScatteredRecordsOfEachSize) {
  for (const uint32_t words : {3, 4, 8, 12, 16}) {
    const std::string record = "struct Record { uint words[" + std::to_string(words) + "]; };";
    expect_each(record + R"(
      if (i % 5 == 0) return;
      const Record record = ((device const Record*)in)[in[i] * 7 % 96];
      uint hash = 0;
      for (uint word : record.words) hash = 31 * hash ^ word;
      out[i] = hash;)",
                [&](uint32_t i) {
                  uint32_t hash = 0;
                  for (uint32_t word = 1; word <= words; ++word)
                    hash = 31 * hash ^ ((i + 1) * 7 % kThreads * words + word);
                  return i % 5 == 0 ? 0 : hash;
                });
  }
}

TEST_P(Lanes, KeepAValueThatSeveralBranchesLeaveAlone) {
  expect_each(R"(
    uint value = i;
    for (uint round = 0; round < in[i % 7]; ++round) {
      const uint choice = in[(i + round) % 64];
      if (choice % 2 == 0) {
        if (in[choice] % 3 == 0) value = 5 * value + in[round];
      } else if (in[choice + 1] % 5 == 0) {
        value ^= in[choice + 2];
      }
    }
    out[i] = value;)",
              [](uint32_t i) {
                uint32_t value = i;
                for (uint32_t round = 0; round <= i % 7; ++round) {
                  const uint32_t choice = (i + round) % 64 + 1;
                  if (choice % 2 == 0 && (choice + 1) % 3 == 0) value = 5 * value + round + 1;
                  if (choice % 2 == 1 && (choice + 2) % 5 == 0) value ^= choice + 3;
                }
                return value;
              });
}

TEST_P(Lanes, SeeASumOfMatrixProductsHalfWay) {
  // Each product of matrices that are filled with a and b adds 8ab.
  expect_each(R"(
    const auto filled = [&](uint n) { return make_filled_simdgroup_matrix<float, 8, 8>(float(in[n])); };
    simdgroup_float8x8 early = filled(0), late;
    simdgroup_multiply_accumulate(early, filled(1), filled(2), early);
    simdgroup_multiply_accumulate(early, filled(3), filled(4), early);
    simdgroup_multiply_accumulate(late, filled(5), filled(6), early);
    simdgroup_multiply_accumulate(late, filled(7), filled(1), late);
    out[i] = uint(early.thread_elements()[0]) * 1000 + uint(late.thread_elements()[1]);)",
              [](uint32_t) { return (1 + 8 * (2 * 3 + 4 * 5)) * 1001 + 8 * (6 * 7 + 8 * 2); });
}

TEST_P(Lanes, FilterWhiteToExactlyOne) {
  MTL::Texture* white =
      device()
          ->newTexture(MTL::TextureDescriptor::texture2DDescriptor(MTL::PixelFormatRGBA8Unorm, 5, 3, false))
          ->autorelease();
  white->replaceRegion(MTL::Region(0, 0, 5, 3), 0, std::vector<uint32_t>(15, UINT32_MAX).data(), 20);
  MTL::ComputePipelineState* filter = pipeline(R"(
    kernel void k(device float4* out, texture2d<float> white, uint i [[thread_position_in_grid]]) {
      out[i] = white.sample(sampler(filter::linear), float2(0.0103f, 0.0071f) * i);
    })");
  MTL::Buffer* out = zeros<float>(size_t{4} * kThreads);
  EXPECT_EQ(compute([&](MTL::ComputeCommandEncoder* encoder) {
              encoder->setComputePipelineState(filter);
              encoder->setBuffer(out, 0, 0);
              encoder->setTexture(white, 0);
              encoder->dispatchThreads({kThreads, 1, 1}, {32, 1, 1});
            }),
            "");
  EXPECT_EQ(contents<float>(out), std::vector<float>(size_t{4} * kThreads, 1));
}

ANYMETAL_ON_EVERY_DEVICE(Lanes);

}  // namespace
}  // namespace anymetal::test
