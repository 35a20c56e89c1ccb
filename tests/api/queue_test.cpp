#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "support/device_test.h"

namespace anymetal::test {
namespace {

class Queues : public DeviceTest {
 protected:
  /// An uncommitted command buffer that sets all of `target` to `value`.
  static MTL::CommandBuffer* filling(MTL::CommandQueue* queue, MTL::Buffer* target, uint8_t value) {
    MTL::CommandBuffer* commands = queue->commandBuffer();
    MTL::BlitCommandEncoder* encoder = commands->blitCommandEncoder();
    encoder->fillBuffer(target, {0, target->length()}, value);
    encoder->endEncoding();
    return commands;
  }
};

TEST_P(Queues, WorkInTheDestructorOfAThreadLocal) {
  MTL::ComputePipelineState* count = pipeline("kernel void k(device int* total) { ++*total; }");
  MTL::Buffer* total = zeros<int>(1);
  const auto run = [&] {
    const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
    for (int round = 0; round < 50; ++round) dispatch(count, {total}, {1, 1, 1}, {1, 1, 1});
    total->retain()->autorelease();
  };
  run();
  const NS::UInteger references = total->retainCount();
  std::thread([&] {
    // It is made before anything that anymetal keeps for the thread, and so is destroyed after.
    thread_local const std::shared_ptr<void> last(nullptr, [&](void*) {
      run();
      total->retain()->autorelease();
    });
    run();
  }).join();
  EXPECT_EQ(contents<int>(total), std::vector{150});
  EXPECT_EQ(total->retainCount(), references);
}

TEST_P(Queues, CommandBuffersRunInTheOrderEnqueued) {
  MTL::Buffer* target = zeros<uint8_t>(1);
  MTL::CommandBuffer* first = filling(queue(), target, 1);
  MTL::CommandBuffer* second = filling(queue(), target, 2);
  EXPECT_EQ(first->status(), MTL::CommandBufferStatusNotEnqueued);
  first->enqueue();
  second->commit();
  EXPECT_EQ(first->status(), MTL::CommandBufferStatusEnqueued);
  EXPECT_EQ(second->status(), MTL::CommandBufferStatusCommitted);
  EXPECT_EQ(second->GPUEndTime(), 0);

  first->commit();
  second->waitUntilCompleted();
  EXPECT_EQ(first->status(), MTL::CommandBufferStatusCompleted);
  EXPECT_EQ(second->error(), nullptr);
  EXPECT_EQ(contents<uint8_t>(target)[0], 2);
  EXPECT_GT(first->GPUStartTime(), 0);
  EXPECT_LE(first->GPUStartTime(), first->GPUEndTime());
  EXPECT_LE(first->GPUEndTime(), second->GPUStartTime());
}

TEST_P(Queues, ABacklogKeepsItsOrderAndItsOwnBytes) {
  constexpr uint32_t kRounds = 60;
  MTL::ComputePipelineState* mix = pipeline(R"(
    kernel void k(device uint* states, device const uint* inputs, constant uint* bytes) {
      const uint round = bytes[0];
      states[round + 1] = states[round] * 31 + inputs[round] + bytes[1 + round];
    })");
  MTL::Buffer* states = zeros<uint32_t>(kRounds + 1);
  MTL::Buffer* inputs = zeros<uint32_t>(kRounds);
  const auto* results = static_cast<const uint32_t*>(states->contents());
  std::vector<uint32_t> expected{0};
  std::vector<uint32_t> handled{0};
  std::vector<MTL::CommandBuffer*> backlog;
  for (uint32_t round = 0; round < kRounds; ++round) {
    const std::vector<uint32_t> bytes(round + 2, round);
    static_cast<uint32_t*>(inputs->contents())[round] = round * round;
    expected.push_back(expected.back() * 31 + round * round + round);
    MTL::CommandBuffer* commands = backlog.emplace_back(queue()->commandBuffer());
    MTL::ComputeCommandEncoder* encoder = commands->computeCommandEncoder();
    encoder->setComputePipelineState(mix);
    encoder->setBuffer(states, 0, 0);
    encoder->setBuffer(inputs, 0, 1);
    encoder->setBytes(bytes.data(), bytes.size() * sizeof(uint32_t), 2);
    encoder->dispatchThreads(kOne, kOne);
    encoder->endEncoding();
    commands->addCompletedHandler([&, round](MTL::CommandBuffer*) { handled.push_back(results[round + 1]); });
    round == 0 ? commands->enqueue() : commands->commit();
  }
  backlog.front()->commit();
  backlog.back()->waitUntilCompleted();
  EXPECT_EQ(handled, expected);
  for (uint32_t round = 1; round < kRounds; ++round) {
    EXPECT_LE(backlog[round - 1]->GPUEndTime(), backlog[round]->GPUStartTime());
    EXPECT_LE(backlog[round]->GPUStartTime(), backlog[round]->GPUEndTime());
  }
}

TEST_P(Queues, WorkRunsWithNobodyWaiting) {
  MTL::Buffer* target = zeros<uint8_t>(1);
  for (uint8_t round = 1; round <= 50; ++round) {
    MTL::CommandBuffer* commands = filling(queue(), target, round);
    commands->commit();
    // Waiting in some rounds leads the queue to expect it in the others.
    if (round % 5 != 0) commands->waitUntilCompleted();
    while (commands->status() != MTL::CommandBufferStatusCompleted) std::this_thread::yield();
    ASSERT_EQ(contents<uint8_t>(target)[0], round);
  }
}

TEST_P(Queues, HandlersRunInOrderOnAnotherThreadBeforeTheWaitEnds) {
  std::string order;
  const std::thread::id caller = std::this_thread::get_id();
  const auto note = [&](char mark) {
    return [&, mark](MTL::CommandBuffer*) { order += std::this_thread::get_id() == caller ? '!' : mark; };
  };
  MTL::CommandBuffer* commands = queue()->commandBuffer();
  commands->addCompletedHandler(note('b'));
  commands->addCompletedHandler(note('c'));
  commands->addScheduledHandler(note('a'));
  commands->commit();
  MTL::CommandBuffer* later = queue()->commandBuffer();
  later->commit();
  later->waitUntilCompleted();
  EXPECT_EQ(order, "abc");
}

TEST_P(Queues, AHandlerMayWaitForMoreWork) {
  MTL::Buffer* target = zeros<uint8_t>(1);
  MTL::CommandBuffer* commands = filling(queue(), target, 1);
  commands->addCompletedHandler([&](MTL::CommandBuffer* done) {
    MTL::CommandBuffer* next = filling(done->commandQueue(), target, contents<uint8_t>(target)[0] + 1);
    next->commit();
    next->waitUntilCompleted();
  });
  commands->commit();
  commands->waitUntilCompleted();
  EXPECT_EQ(contents<uint8_t>(target)[0], 2);
}

TEST_P(Queues, WorkOutlivesEverythingThatTheProgramReleases) {
  MTL::Buffer* target = zeros<uint8_t>(1);
  const auto done = std::make_shared<std::promise<void>>();
  {
    const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
    MTL::CommandQueue* brief = device()->newCommandQueue()->autorelease();
    MTL::Buffer* source = zeros<uint8_t>(1);
    // Holds the others back until it is released without a commit.
    brief->commandBuffer()->enqueue();
    filling(brief, source, 7)->commit();
    MTL::CommandBuffer* commands = brief->commandBuffer();
    MTL::BlitCommandEncoder* encoder = commands->blitCommandEncoder();
    encoder->copyFromBuffer(source, 0, target, 0, 1);
    encoder->endEncoding();
    commands->addCompletedHandler([done](MTL::CommandBuffer*) { done->set_value(); });
    commands->commit();
  }
  done->get_future().wait();
  EXPECT_EQ(contents<uint8_t>(target)[0], 7);
}

TEST_P(Queues, AFullQueueBlocksUntilThereIsRoom) {
  MTL::CommandQueue* narrow = device()->newCommandQueue(1)->autorelease();
  MTL::CommandBuffer* first = narrow->commandBuffer();
  auto status_when_admitted = std::async(std::launch::async, [&] {
    narrow->commandBuffer();
    return first->status();
  });
  std::this_thread::yield();
  first->commit();
  EXPECT_EQ(status_when_admitted.get(), MTL::CommandBufferStatusCompleted);
}

TEST_P(Queues, MisuseIsReported) {
  MTL::CommandBuffer* unended = queue()->commandBuffer();
  unended->computeCommandEncoder();
  unended->commit();
  unended->waitUntilCompleted();
  EXPECT_EQ(text(unended->error()->domain()), "MTLCommandBufferErrorDomain");
  EXPECT_CONTAINS(text(unended->error()), "an encoder is still open");

  take_log();
  unended->commit();
  EXPECT_EQ(take_log(), "commit: the command buffer has already been committed\n");
  EXPECT_EQ(unended->blitCommandEncoder(), nullptr);
  EXPECT_EQ(take_log(), "blitCommandEncoder: the command buffer has already been committed\n");

  EXPECT_CONTAINS(blit([](MTL::BlitCommandEncoder* encoder) { encoder->endEncoding(); }), "the encoder has ended");
}

TEST_P(Queues, ManyThreadsShareTwoQueues) {
  constexpr int kThreads = 6;
  constexpr int kRounds = 150;
  MTL::ComputePipelineState* add = pipeline("kernel void k(device int* sum, constant int& term) { *sum += term; }");
  const std::vector queues{queue(), device()->newCommandQueue(3)->autorelease()};
  const std::vector sums{zeros<int>(1), zeros<int>(1)};
  std::atomic<int> handled = 0;

  const auto submit = [&](int thread) {
    std::mt19937 random(thread);
    for (int term = 1; term <= kRounds; ++term) {
      const auto pool = NS::TransferPtr(NS::AutoreleasePool::alloc()->init());
      MTL::CommandBuffer* commands = queues[thread % 2]->commandBuffer();
      if (random() % 3 == 0) commands->enqueue();
      MTL::ComputeCommandEncoder* encoder = commands->computeCommandEncoder();
      encoder->setComputePipelineState(add);
      encoder->setBuffer(sums[thread % 2], 0, 0);
      encoder->setBytes(&term, sizeof term, 1);
      encoder->dispatchThreads({1, 1, 1}, {1, 1, 1});
      encoder->endEncoding();
      if (term % 3 == 0) commands->addCompletedHandler([&](MTL::CommandBuffer*) { ++handled; });
      commands->commit();
      if (term == kRounds || random() % 4 == 0) commands->waitUntilCompleted();
    }
  };
  std::vector<std::thread> threads(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads[thread] = std::thread(submit, thread);
  for (std::thread& thread : threads) thread.join();

  for (MTL::Buffer* sum : sums) EXPECT_EQ(contents<int>(sum)[0], kThreads / 2 * kRounds * (kRounds + 1) / 2);
  EXPECT_EQ(handled, kThreads * kRounds / 3);
}

ANYMETAL_ON_EVERY_DEVICE(Queues);

}  // namespace
}  // namespace anymetal::test
