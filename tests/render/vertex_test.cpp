// Which vertices a draw runs, and what reaches them.
#include <cstddef>

#include "render/rig.h"

namespace anymetal::test {
namespace {

class Vertices : public DrawingTest {
 protected:
  /// For a function that returns nothing.
  Description* describe_alone(const char* vertex, const std::string& source) const {
    Description* description = describe(vertex, nullptr, source);
    description->setRasterizationEnabled(false);
    return description;
  }

  static void add_attribute(const Description* description, size_t index, MTL::VertexFormat format, size_t buffer,
                            size_t offset) {
    MTL::VertexAttributeDescriptor* attribute = description->vertexDescriptor()->attributes()->object(index);
    attribute->setFormat(format);
    attribute->setBufferIndex(buffer);
    attribute->setOffset(offset);
  }

  static void add_layout(const Description* description, size_t buffer, size_t stride,
                         MTL::VertexStepFunction step = MTL::VertexStepFunctionPerVertex, size_t rate = 1) {
    MTL::VertexBufferLayoutDescriptor* layout = description->vertexDescriptor()->layouts()->object(buffer);
    layout->setStride(stride);
    layout->setStepFunction(step);
    layout->setStepRate(rate);
  }

  /// Covers one pixel of the top row.
  Corners speck(float x) const { return {at(x, 0), at(x + 1.25f, 0), at(x, 1.25f)}; }
};

TEST_P(Vertices, IdsCountFromTheFirstVertexAndTheBaseInstance) {
  const Image image = render([&] {
    show(Shown::kIds);
    step_instances(0, 1);
    bind(speck(0) + speck(1) + speck(2));
    encoder_->drawPrimitives(MTL::PrimitiveTypeTriangle, 3, 6, 3, 5);
  });
  image.expect(
      [](float x, float y) { return x > 1 && x < 3 && y < 3 ? Four{3 * (x - 0.5f), 4.5f + y, 3, 5} : all(0); });
}

TEST_P(Vertices, IndicesStartAtTheirOffsetAndHaveTheBaseVertexAdded) {
  const auto ids = [&](MTL::IndexType type, MTL::Buffer* indices, NS::Integer base) {
    return render([&] {
      show(Shown::kIds);
      step_instances(0, 1);
      bind(speck(0) + speck(1) + speck(2));
      encoder_->drawIndexedPrimitives(MTL::PrimitiveTypeTriangle, 6, type, indices, 4, 2, base, 7);
    });
  };
  const Image narrow = ids(MTL::IndexTypeUInt16, buffer<uint16_t>({9, 9, 5, 3, 4, 1, 2, 0}), 3);
  narrow.expect(
      [](float x, float y) { return x > 1 && x < 3 && y < 2 ? Four{x < 2 ? 4.f : 8.f, 6.5f + y, 3, 7} : all(0); });
  const Image wide = ids(MTL::IndexTypeUInt32, buffer<uint32_t>({9, 70008, 70006, 70007, 70001, 70002, 70000}), -70000);
  EXPECT_EQ(wide.rows(0)[0], "1.8.....");
  EXPECT_EQ(wide.rows(1)[1], "8.8.....");
}

TEST_P(Vertices, PrimitivesAreNumberedAfreshInEachInstanceAndInstancesComeInOrder) {
  resize(8, 1);
  const Image image = render([&] {
    show(Shown::kPrimitive);
    encoder_->setBlendColor(1, 0, 0, 0);
    step_instances(2, 0);
    bind(speck(0) + speck(1) + speck(2));
    encoder_->drawPrimitives(MTL::PrimitiveTypeTriangle, 0, 9, 3);
  });
  EXPECT_EQ(image.rows(0), Rows({"1121211."}));
  EXPECT_EQ(image.rows(1), Rows({"1212123."}));
}

TEST_P(Vertices, EachOfManyInstancesIsDrawn) {
  resize(300, 1);
  const Image image = render([&] {
    show(Shown::kIds);
    step_instances(1, 0);
    bind({at(0, 1), at(0, 0), at(1, 1), at(1, 0)});
    encoder_->drawPrimitives(MTL::PrimitiveTypeTriangleStrip, 0, 4, 300, 1);
  });
  for (size_t x = 0; x < 300; ++x) ASSERT_EQ(image.at(x, 0)[1], x + 1);
}

TEST_P(Vertices, AnIndirectDrawTakesItsCountsFromABuffer) {
  const Image image = render([&] {
    show(Shown::kIds);
    step_instances(0, 1);
    bind(speck(0) + speck(1) + speck(2));
    encoder_->drawPrimitives(MTL::PrimitiveTypeTriangle, buffer<uint32_t>({9, 3, 2, 6, 4}), 4);
    encoder_->drawIndexedPrimitives(MTL::PrimitiveTypeTriangle, MTL::IndexTypeUInt16, buffer<uint16_t>({9, 0, 1, 2}), 0,
                                    buffer<uint32_t>({3, 1, 1, 3, 8}), 0);
  });
  EXPECT_EQ(image.at(2, 0), Four({6, 4, 6, 4}));
  EXPECT_EQ(image.at(2, 1), Four({6, 5, 6, 4}));
  EXPECT_EQ(image.at(1, 0), Four({3, 8, 3, 8}));
}

TEST_P(Vertices, LayoutsStepWithVerticesWithInstancesOrNotAtAll) {
  const Description* description = describe_alone("record", R"(
    struct Stepped {
      int each [[attribute(0)]];
      uint instance [[attribute(1)]];
      short pair [[attribute(5)]];
      half2 fixed [[attribute(30)]];
    };
    vertex void record(Stepped in [[stage_in]], device float4* out [[buffer(0)]], uint index [[vertex_id]],
                       uint instance [[instance_id]]) {
      out[(instance - 1) * 2 + index - 1] = float4(in.each, in.instance, in.pair, in.fixed.y);
    })");
  add_attribute(description, 0, MTL::VertexFormatInt, 2, 4);
  add_layout(description, 2, 8);
  add_attribute(description, 1, MTL::VertexFormatUShort, 3, 0);
  add_layout(description, 3, 4, MTL::VertexStepFunctionPerInstance);
  add_attribute(description, 5, MTL::VertexFormatChar, 4, 0);
  add_layout(description, 4, 4, MTL::VertexStepFunctionPerInstance, 2);
  add_attribute(description, 30, MTL::VertexFormatFloat2, 30, 0);
  add_layout(description, 30, 8, MTL::VertexStepFunctionConstant, 0);
  use(description);
  MTL::Buffer* out = zeros<Four>(6);
  const Image image = render([&] {
    encoder_->setVertexBuffer(out, 0, 0);
    encoder_->setVertexBuffer(buffer<int32_t>({9, 9, -10, 9, -11, 9, -12}), 4, 2);
    encoder_->setVertexBuffer(buffer<uint32_t>({20, 21, 22, 0x1ffff}), 0, 3);
    encoder_->setVertexBuffer(buffer<int32_t>({-30, -31, -32}), 0, 4);
    encoder_->setVertexBytes(Four{9, 0.5f}.data(), 8, 30);
    encoder_->drawPrimitives(MTL::PrimitiveTypePoint, 1, 2, 3, 1);
  });
  EXPECT_EQ(contents<Four>(out), std::vector<Four>({{-11, 21, -31, 0.5f},
                                                    {-12, 21, -31, 0.5f},
                                                    {-11, 22, -31, 0.5f},
                                                    {-12, 22, -31, 0.5f},
                                                    {-11, 65535, -32, 0.5f},
                                                    {-12, 65535, -32, 0.5f}}));
  EXPECT_EQ(image.rows(), filled(0));
}

TEST_P(Vertices, EachFormatIsConvertedAndFilledUpWithZerosAndAOne) {
  struct Case {
    MTL::VertexFormat format;
    std::array<uint32_t, 4> words;
    Four expected;
  };
  std::vector<Case> cases;
  // Metal numbers the formats of two, three and four channels consecutively.
  const auto add = [&](MTL::VertexFormat one, MTL::VertexFormat two, std::array<uint32_t, 4> words, Four values) {
    Four expected{0, 0, 0, 1};
    for (size_t last = 0; last < 4; ++last) {
      expected[last] = values[last];
      cases.push_back({last == 0 ? one : static_cast<MTL::VertexFormat>(two + last - 1), words, expected});
    }
  };
  const std::array<uint32_t, 4> bytes{0x337f80ff}, shorts{0x8000ffff, 0x33337fff}, words{~0U << 8, 7, 1U << 31, 9};
  add(MTL::VertexFormatUChar, MTL::VertexFormatUChar2, bytes, {255, 128, 127, 51});
  add(MTL::VertexFormatChar, MTL::VertexFormatChar2, bytes, {-1, -128, 127, 51});
  add(MTL::VertexFormatUCharNormalized, MTL::VertexFormatUChar2Normalized, bytes, {1, 128 / 255.f, 127 / 255.f, 0.2f});
  add(MTL::VertexFormatCharNormalized, MTL::VertexFormatChar2Normalized, bytes, {-1 / 127.f, -1, 1, 51 / 127.f});
  add(MTL::VertexFormatUShort, MTL::VertexFormatUShort2, shorts, {65535, 32768, 32767, 13107});
  add(MTL::VertexFormatShort, MTL::VertexFormatShort2, shorts, {-1, -32768, 32767, 13107});
  add(MTL::VertexFormatUShortNormalized, MTL::VertexFormatUShort2Normalized, shorts,
      {1, 32768 / 65535.f, 32767 / 65535.f, 0.2f});
  add(MTL::VertexFormatShortNormalized, MTL::VertexFormatShort2Normalized, shorts,
      {-1 / 32767.f, -1, 1, 13107 / 32767.f});
  add(MTL::VertexFormatHalf, MTL::VertexFormatHalf2, {0xc0003e00, 0x34007bff}, {1.5f, -2, 65504, 0.25f});
  add(MTL::VertexFormatFloat, MTL::VertexFormatFloat2, {0x3fc00000, 0xc0000000, 0x40400000, 0}, {1.5f, -2, 3, 0});
  add(MTL::VertexFormatInt, MTL::VertexFormatInt2, words, {-256, 7, -0x1p31f, 9});
  add(MTL::VertexFormatUInt, MTL::VertexFormatUInt2, words, {0x1p32f - 256, 7, 0x1p31f, 9});
  const uint32_t packed = 1023 | 512 << 10 | 511 << 20 | 2U << 30;
  cases.push_back({MTL::VertexFormatUInt1010102Normalized, {packed}, {1, 512 / 1023.f, 511 / 1023.f, 2 / 3.f}});
  cases.push_back({MTL::VertexFormatInt1010102Normalized, {packed}, {-1 / 511.f, -1, 1, -1}});
  cases.push_back({MTL::VertexFormatUChar4Normalized_BGRA, bytes, {127 / 255.f, 128 / 255.f, 1, 0.2f}});

  constexpr size_t kAtOnce = 17;
  ASSERT_EQ(cases.size() % kAtOnce, 0U);
  std::string members, copies;
  for (size_t i = 0; i < kAtOnce; ++i) {
    const std::string number = std::to_string(i);
    members.append("float4 a").append(number).append(" [[attribute(").append(number).append(")]];");
    copies.append("*out++ = in.a").append(number).append(";");
  }
  const std::string source = "struct All {" + members +
                             "}; vertex void record(All in [[stage_in]], device float4* out [[buffer(0)]]) {" + copies +
                             "}";
  for (size_t first = 0; first < cases.size(); first += kAtOnce) {
    const Description* description = describe_alone("record", source);
    std::vector<std::array<uint32_t, 4>> data(2 * kAtOnce);
    for (size_t i = 0; i < kAtOnce; ++i) {
      add_attribute(description, i, cases[first + i].format, 2, 16 * i);
      data[kAtOnce + i] = cases[first + i].words;
    }
    add_layout(description, 2, 16 * kAtOnce);
    use(description);
    MTL::Buffer* out = zeros<Four>(kAtOnce);
    run_pass([&] {
      encoder_->setVertexBuffer(out, 0, 0);
      encoder_->setVertexBuffer(buffer(data), 0, 2);
      encoder_->drawPrimitives(MTL::PrimitiveTypePoint, 1, 1);
    });
    for (size_t i = 0; i < 4 * kAtOnce; ++i) {
      const Case& one = cases[first + i / 4];
      EXPECT_FLOAT_EQ(contents<float>(out)[i], one.expected[i % 4]) << "channel " << i % 4 << " of " << one.format;
    }
  }
}

TEST_P(Vertices, FunctionConstantsAddAndRemoveInputsAndOutputs) {
  for (const bool is_tinted : {false, true}) {
    auto* constants = MTL::FunctionConstantValues::alloc()->init()->autorelease();
    constants->setConstantValue(&is_tinted, MTL::DataTypeBool, NS::UInteger{0});
    const Description* description = describe("pass_on", "tint", R"(
      constant bool kIsTinted [[function_constant(0)]];
      struct In {
        float4 position [[attribute(0)]];
        float4 tint [[attribute(1), function_constant(kIsTinted)]];
      };
      struct Out {
        float4 position [[position]];
        float4 tint [[function_constant(kIsTinted)]];
        float base;
      };
      vertex Out pass_on(In in [[stage_in]]) {
        Out out;
        out.position = in.position;
        if (kIsTinted) out.tint = in.tint;
        out.base = 2;
        return out;
      }
      fragment float4 tint(Out in [[stage_in]], constant float& gain [[buffer(3), function_constant(kIsTinted)]]) {
        return kIsTinted ? in.base + gain * in.tint : float4(in.base);
      })",
                                              constants);
    EXPECT_EQ(description->vertexFunction()->vertexAttributes()->count(), is_tinted ? 2U : 1U);
    add_attribute(description, 0, MTL::VertexFormatFloat4, 0, offsetof(Corner, position));
    if (is_tinted) add_attribute(description, 1, MTL::VertexFormatFloat4, 0, offsetof(Corner, value));
    add_layout(description, 0, sizeof(Corner));
    use(description);
    const Image image = render([&] {
      if (is_tinted) encoder_->setFragmentBuffer(buffer<float>({2}), 0, 3);
      draw(whole(3));
    });
    EXPECT_EQ(image.rows(), filled(is_tinted ? 8 : 2));
  }
}

ANYMETAL_ON_EVERY_DEVICE(Vertices);

}  // namespace
}  // namespace anymetal::test
