// Command buffers that fail part of the way through.
#include <sys/mman.h>

#include <csignal>
#include <thread>

#include "environment.h"
#include "support/device_test.h"

namespace anymetal::test {
namespace {

using Encoder = MTL::ComputeCommandEncoder;

class Failures : public DeviceTest {
 protected:
  /// Runs a fill, then what `encode` does, then another fill. Gives each encoder's label, signposts and state.
  std::string states_around(const std::function<void(Encoder*)>& encode) {
    auto* descriptor = MTL::CommandBufferDescriptor::alloc()->init()->autorelease();
    descriptor->setErrorOptions(MTL::CommandBufferErrorOptionEncoderExecutionStatus);
    MTL::CommandBuffer* commands = device()->newCommandQueue()->autorelease()->commandBuffer(descriptor);
    marks_ = zeros<uint8_t>(2);
    const auto fill = [&](size_t index) {
      MTL::BlitCommandEncoder* encoder = commands->blitCommandEncoder();
      encoder->setLabel(MTLSTR("Fill"));
      encoder->fillBuffer(marks_, {index, 1}, 1);
      encoder->endEncoding();
    };
    fill(0);
    Encoder* encoder = commands->computeCommandEncoder();
    encoder->setLabel(MTLSTR("Middle"));
    encoder->insertDebugSignpost(MTLSTR("here"));
    encode(encoder);
    encoder->endEncoding();
    fill(1);
    commands->commit();
    commands->waitUntilCompleted();

    const auto* infos = commands->error()->userInfo()->object<NS::Array>(MTL::CommandBufferEncoderInfoErrorKey);
    std::string states;
    for (size_t index = 0; index < infos->count(); ++index) {
      const auto* info = infos->object<MTL::CommandBufferEncoderInfo>(index);
      states +=
          text(info->label()) + text(info->debugSignposts()->description()) + std::to_string(info->errorState()) + ' ';
    }
    return states;
  }

  MTL::Buffer* marks_ = nullptr;
};

TEST_P(Failures, EncodersAreCompletedFaultedOrPending) {
  MTL::ComputePipelineState* slow = pipeline(R"(
    kernel void k(volatile device uint* flag) {
      for (uint step = 0; step < 100000000 && *flag == 0; ++step) {}
    })");
  const ScopedVariable limit("ANYMETAL_TIMEOUT", "0.005");
  const auto overrun = [&](Encoder* encoder) {
    encoder->setComputePipelineState(slow);
    encoder->setBuffer(zeros<uint32_t>(1), 0, 0);
    encoder->dispatchThreads(kOne, kOne);
  };
  EXPECT_EQ(states_around(overrun), "Fill()1 Middle(here)4 Fill()3 ");
  EXPECT_EQ(contents<uint8_t>(marks_), (std::vector<uint8_t>{1, 0}));

  EXPECT_EQ(states_around([](Encoder* encoder) { encoder->dispatchThreads(kOne, kOne); }),
            "Fill()3 Middle(here)4 Fill()3 ");
  EXPECT_EQ(contents<uint8_t>(marks_), (std::vector<uint8_t>{0, 0}));
}

TEST_P(Failures, CancellingEndsAnEndlessKernelAndLeavesTheQueueUsable) {
  const ScopedVariable limit("ANYMETAL_TIMEOUT", "0");
  MTL::CommandQueue* queue = device()->newCommandQueue()->autorelease();
  MTL::ComputePipelineState* count = pipeline(R"(
    kernel void k(volatile device uint* count, constant uint& step) {
      while (*count < 5000) *count += step;
    })");
  MTL::Buffer* counter = zeros<uint32_t>(1);
  const auto start = [&](uint32_t step) {
    MTL::CommandBuffer* commands = queue->commandBuffer();
    Encoder* encoder = commands->computeCommandEncoder();
    encoder->setComputePipelineState(count);
    encoder->setBuffer(counter, 0, 0);
    encoder->setBytes(&step, sizeof step, 1);
    encoder->dispatchThreads(kOne, kOne);
    encoder->endEncoding();
    commands->commit();
    return commands;
  };

  MTL::CommandBuffer* endless = start(0);
  while (endless->GPUStartTime() == 0) std::this_thread::yield();
  cancel(endless);
  endless->waitUntilCompleted();
  EXPECT_EQ(endless->error()->code(), MTL::CommandBufferErrorTimeout);
  EXPECT_TRUE(text(endless->error()->localizedDescription()).ends_with("cancelled"));

  start(1)->waitUntilCompleted();
  EXPECT_EQ(contents<uint32_t>(counter), std::vector<uint32_t>{5000});
}

TEST_P(Failures, OneCommandBufferOfABacklogNeitherDelaysThoseBeforeItNorSpoilsThoseAfter) {
  MTL::ComputePipelineState* count = pipeline(forever() + R"(
    kernel void k(volatile device uint* count, constant bool& endless) {
      for (ulong step = 0; step < (endless ? kForever : 5000); ++step) *count += 1;
    })");
  MTL::Buffer* counts = zeros<uint32_t>(4);
  for (const bool cancels : {false, true}) {
    const ScopedVariable limit("ANYMETAL_TIMEOUT", cancels ? "0" : "0.5");
    MTL::CommandQueue* queue = device()->newCommandQueue()->autorelease();
    std::vector<MTL::CommandBuffer*> backlog;
    for (const bool endless : {false, false, true, false}) {
      MTL::CommandBuffer* commands = queue->commandBuffer();
      Encoder* encoder = commands->computeCommandEncoder();
      encoder->setComputePipelineState(count);
      encoder->setBuffer(counts, backlog.size() * sizeof(uint32_t), 0);
      encoder->setBytes(&endless, sizeof endless, 1);
      encoder->dispatchThreads(kOne, kOne);
      encoder->endEncoding();
      backlog.empty() ? commands->enqueue() : commands->commit();
      backlog.push_back(commands);
    }
    backlog[0]->commit();
    backlog[1]->waitUntilCompleted();
    if (cancels) cancel(backlog[2]);
    backlog[3]->waitUntilCompleted();

    EXPECT_CONTAINS(text(backlog[2]->error()), cancels ? "cancelled" : "time limit");
    for (const size_t index : {0, 1, 3}) {
      EXPECT_EQ(text(backlog[index]->error()), "");
      EXPECT_EQ(contents<uint32_t>(counts)[index], cancels ? 10000 : 5000);
    }
  }
}

ANYMETAL_ON_EVERY_DEVICE(Failures);

/// A fault costs a process its GPU, so tests/cuda has that case in a process of its own.
class Faults : public DeviceTest {
 protected:
  std::string run(MTL::ComputePipelineState* kernel, MTL::Buffer* target, uint64_t argument, size_t groups = 1) {
    return compute([&](Encoder* encoder) {
      encoder->setComputePipelineState(kernel);
      encoder->setBuffer(target, 0, 0);
      encoder->setBytes(&argument, sizeof argument, 1);
      encoder->dispatchThreadgroups({groups, 1, 1}, {64, 1, 1});
    });
  }

  MTL::ComputePipelineState* poke() {
    return pipeline(R"(
      kernel void poke(device char* out, constant ulong& index) {
        threadgroup_barrier(mem_flags::mem_device);
        out[index] = 1;
      })");
  }
};

TEST_P(Faults, FailTheCommandBufferAndLeaveTheDeviceUsable) {
  MTL::ComputePipelineState* kernel = poke();
  MTL::Buffer* out = zeros<char>(100'000);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(run(kernel, nullptr, 16, 100),
              "kernel 'poke' crashed, most likely by an access outside its buffers: it reached the invalid address "
              "0x10, perhaps through 'device char* out [[buffer(0)]]', to which "
              "null was bound; 0 of 100 threadgroups finished");
    EXPECT_CONTAINS(run(kernel, out, 140'000),
                    "perhaps as byte 140000 of 'device char* out [[buffer(0)]]', which has 100000 bytes");
    EXPECT_CONTAINS(run(kernel, out, uint64_t{1} << 55), "kernel 'poke' crashed");
    EXPECT_EQ(run(kernel, out, 7, 100), "");
  }
  EXPECT_EQ(contents<char>(out)[7], 1);
}

TEST_P(Faults, HaveMetalsCode) {
  MTL::CommandBuffer* commands = queue()->commandBuffer();
  Encoder* encoder = commands->computeCommandEncoder();
  encoder->setComputePipelineState(
      pipeline("kernel void k(texture2d<float, access::write> t) { t.write(1, uint2(0)); }"));
  encoder->setTexture(nullptr, 0);
  encoder->dispatchThreads(kOne, kOne);
  encoder->endEncoding();
  commands->commit();
  commands->waitUntilCompleted();
  EXPECT_EQ(commands->error()->code(), NS::Integer{MTL::CommandBufferErrorPageFault});
}

TEST_P(Faults, ALongOverrunStopsShortOfTheProgramsOwnData) {
  MTL::ComputePipelineState* kernel = pipeline(R"(
    kernel void k(volatile device uint4* out, constant ulong& count, uint lane [[thread_index_in_threadgroup]]) {
      if (lane == 0) for (ulong i = 0; i < count; i += 256) out[i] = 0;
    })");
  EXPECT_EQ(run(kernel, zeros<char>(16), 1024), "");
  EXPECT_CONTAINS(run(kernel, zeros<char>(16), UINT32_MAX), "kernel 'k' crashed");
}

TEST_P(Faults, OfTheProgramsOwnStillEndIt) {
  const auto crash = [&] {
    (void)run(poke(), nullptr, 0);
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(crash(), testing::KilledBySignal(SIGSEGV), "");
}

INSTANTIATE_TEST_SUITE_P(, Faults, testing::Values("cpu", "reference"), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace anymetal::test
