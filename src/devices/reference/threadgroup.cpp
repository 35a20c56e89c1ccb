#include "devices/reference/threadgroup.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "devices/device.h"
#include "devices/host/status.h"
#include "devices/host/watchdog.h"
#include "devices/reference/services.h"
#include "ir/failed_calls.h"
#include "ir/per_thread.h"

namespace anymetal::devices::reference {
namespace {

using ir::kSimdWidth;

/// The stack that a thread has for tail recursion, whose depth nothing counts.
constexpr size_t kRecursionBytes = size_t{256} << 10;

/// Threadgroup memory starts with arbitrary contents. These read as a huge number in every type, and so get noticed.
constexpr std::byte kJunk{0x7b};

/// The one that is being stepped.
thread_local Threadgroup* current = nullptr;

template <class Predicate>
void find_earliest(std::span<Thread> lanes, std::vector<Thread*>& earliest, Predicate may_go) {
  earliest.clear();
  for (Thread& thread : lanes) {
    if (thread.fiber.finished() || !may_go(thread)) continue;
    const bool is_level = earliest.empty() || thread.is_level_with(*earliest[0]);
    const auto order = is_level ? std::strong_ordering::equal : thread.position <=> earliest[0]->position;
    if (order < 0) earliest.clear();
    if (order <= 0) earliest.push_back(&thread);
  }
}

void find_earliest(Simdgroup& simdgroup) {
  find_earliest(simdgroup.lanes, simdgroup.earliest, [](const Thread&) { return true; });
}

std::span<std::byte> used_stack(const Thread& thread) {
  if (thread.fiber.finished()) return {};
  return {thread.fiber.stack_pointer(), thread.stack.data() + thread.stack.size()};
}

}  // namespace

void Threadgroup::start(const Launch& launch, const uint64_t* words, std::array<uint32_t, 3> position) {
  launch_ = &launch;
  words_ = words;
  position_ = position;
  random_.seed(((launch.seed * 1000003 + position[2]) * 1000003 + position[1]) * 1000003 + position[0]);
  std::fill_n(memory(), launch.threadgroup_bytes, kJunk);
  start_threads();
  runnable_.clear();
  at_barrier_.clear();
  for (Simdgroup& simdgroup : simdgroups()) {
    simdgroup.index = runnable_.size();
    simdgroup.lanes = std::span(threads_).subspan(simdgroup.index * kSimdWidth, kSimdWidth);
    find_earliest(simdgroup);
    runnable_.push_back(&simdgroup);
  }
}

void Threadgroup::start_threads() {
  const uint64_t* size = words_ + ir::kGroupSizeWord;
  simdgroup_count_ = (size[0] * size[1] * size[2] + kSimdWidth - 1) / kSimdWidth;
  const size_t threads = simdgroup_count_ * kSimdWidth;
  // An odd number of cache lines, so that the tops of the stacks do not compete for one set of the cache.
  const size_t stack_bytes = ((2 * launch_->frame_bytes + kRecursionBytes) / 64 | 1) * 64;
  if (!stacks_ || stacks_->bytes().size() < threads * stack_bytes) {
    stacks_.emplace(threads * stack_bytes, Pages::Density::Sparse);
  }
  for (uint32_t index = 0; index < threads; ++index) {
    Thread& thread = threads_[index];
    thread.index = index;
    thread.stack = stacks_->bytes().subspan(index * stack_bytes, stack_bytes);
    thread.position.clear();
    thread.request = {};
    thread.fiber.start(thread.stack, [this] { launch_->thread(words_); });
  }
}

Simdgroup* Threadgroup::next() {
  if (runnable_.empty()) runnable_.swap(at_barrier_);
  if (runnable_.empty()) return nullptr;
  std::swap(runnable_[random_() % runnable_.size()], runnable_.back());
  Simdgroup* chosen = runnable_.back();
  runnable_.pop_back();
  return chosen;
}

Simdgroup* Threadgroup::next_in_turn() {
  if (runnable_.empty()) runnable_.swap(at_barrier_);
  if (runnable_.empty()) return nullptr;
  Simdgroup* chosen = runnable_.front();
  runnable_.erase(runnable_.begin());
  return chosen;
}

bool Threadgroup::step(Simdgroup& simdgroup) {
  Requests requests{};
  for (Thread* thread : simdgroup.earliest) requests[thread->index % kSimdWidth] = &thread->request;
  execute_collective(requests);

  current = this;
  std::ranges::shuffle(simdgroup.earliest, random_);
  for (Thread* thread : simdgroup.earliest) {
    running_ = thread;
    abandoned_ = overflowed_ = false;
    thread->fiber.resume();
    if (overflowed_) {
      throw ExecutionError(ExecutionError::Cause::StackOverflow, launch_->title + " overflowed its stack of " +
                                                                     std::to_string(thread->stack.size() >> 10) +
                                                                     " KB: its recursion is too deep");
    }
    if (abandoned_) return false;
  }
  find_earliest(simdgroup);
  if (!simdgroup.earliest.empty()) (simdgroup.is_at_barrier() ? at_barrier_ : runnable_).push_back(&simdgroup);
  return true;
}

bool Threadgroup::pass_over_earliest(Simdgroup& simdgroup) {
  std::vector<Thread*> others;
  find_earliest(simdgroup.lanes, others, [&](const Thread& thread) {
    return !thread.is_level_with(*simdgroup.earliest[0]) &&
           thread.request.intrinsic != ir::Intrinsic::ThreadgroupBarrier;
  });
  if (others.empty()) return false;
  simdgroup.earliest = others;
  return true;
}

Threadgroup::Snapshot Threadgroup::save() {
  Snapshot snapshot{.threads = {threads_.begin(), threads_.begin() + simdgroup_count_ * kSimdWidth},
                    .simdgroups = {simdgroups().begin(), simdgroups().end()},
                    .runnable = runnable_,
                    .at_barrier = at_barrier_,
                    .random = random_,
                    .position = position_,
                    .bytes = {memory(), memory() + launch_->threadgroup_bytes}};
  for (const Thread& thread : snapshot.threads) {
    const std::span<std::byte> stack = used_stack(thread);
    snapshot.bytes.insert(snapshot.bytes.end(), stack.begin(), stack.end());
  }
  return snapshot;
}

void Threadgroup::restore(const Snapshot& snapshot) {
  std::ranges::copy(snapshot.threads, threads_.begin());
  std::ranges::copy(snapshot.simdgroups, simdgroups_.begin());
  runnable_ = snapshot.runnable;
  at_barrier_ = snapshot.at_barrier;
  random_ = snapshot.random;
  position_ = snapshot.position;
  auto next = std::ranges::copy_n(snapshot.bytes.begin(), launch_->threadgroup_bytes, memory()).in;
  for (const Thread& thread : snapshot.threads) {
    const std::span<std::byte> stack = used_stack(thread);
    next = std::ranges::copy_n(next, stack.size(), stack.begin()).in;
  }
}

/// The functions of services.h, which the running thread calls.
struct Services {
  static Thread& thread() { return *current->running_; }
  static HostStatus& host_status() { return *reinterpret_cast<HostStatus*>(current->words_[ir::kStatusWord]); }
  static ir::Status& status() { return host_status().common; }

  /// Leaves the running thread for good.
  static void abandon() {
    current->abandoned_ = true;
    thread().fiber.suspend();
  }

  static uint32_t lane() { return thread().index % kSimdWidth; }
  static uint32_t simdgroup() { return thread().index / kSimdWidth; }
  static uint32_t group_position(uint32_t dimension) { return current->position_[dimension]; }
  static uint32_t* cancel_flag() { return &status().cancel; }
  static std::byte* threadgroup_memory() { return current->memory(); }

  static void enter(uint64_t place, uint64_t iteration) { thread().position.push_back({place, iteration}); }

  static void leave(uint64_t count) {
    auto& position = thread().position;
    position.erase(position.end() - count, position.end());
  }

  static uint64_t wait(uint32_t intrinsic, uint64_t a, uint64_t b, uint64_t c) {
    Thread& waiting = thread();
    waiting.request = {static_cast<ir::Intrinsic>(intrinsic), {a, b, c}};
    waiting.fiber.suspend();
    return waiting.request.result;
  }

  static void stop(uint32_t line) {
    if (line != 0) std::atomic_ref(status().line).store(line, std::memory_order_relaxed);
    abandon();
  }

  static void fail(uint64_t report) {
    std::atomic_ref(host_status().failed_call).store(report, std::memory_order_relaxed);
    cancel(status());
    abandon();
  }

  static void check_stack() {
    // Recursion can run for ages without a loop.
    if (is_cancelled(status())) abandon();
    const size_t room = static_cast<std::byte*>(__builtin_frame_address(0)) - thread().stack.data();
    if (room >= current->launch_->frame_bytes) return;
    current->overflowed_ = true;
    abandon();
  }
};

const std::map<std::string, void*>& services() {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  static const std::map<std::string, void*> all{
      {"__am_lane", address(Services::lane)},
      {"__am_simdgroup", address(Services::simdgroup)},
      {"__am_group_position", address(Services::group_position)},
      {ir::kFailName.str(), address(Services::fail)},
      {kEnter, address(Services::enter)},
      {kLeave, address(Services::leave)},
      {kWait, address(Services::wait)},
      {kStop, address(Services::stop)},
      {kCheckStack, address(Services::check_stack)},
      {kCancelFlag, address(Services::cancel_flag)},
      {kThreadgroupMemory, address(Services::threadgroup_memory)},
  };
  return all;
}

void run_threadgroup(const Launch& launch, const uint64_t* words, std::array<uint32_t, 3> position) {
  const auto& group = per_thread([] { return std::make_unique<Threadgroup>(); });
  group->start(launch, words, position);
  for (Simdgroup* simdgroup = group->next(); simdgroup && group->step(*simdgroup);) simdgroup = group->next();
}

}  // namespace anymetal::devices::reference
