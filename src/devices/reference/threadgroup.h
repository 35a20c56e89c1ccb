#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "devices/host/fiber.h"
#include "devices/host/pages.h"
#include "devices/reference/collectives.h"

namespace anymetal::devices::reference {

/// What all threadgroups of a dispatch have in common.
struct Launch {
  std::string title;                                ///< Of the kernel.
  void (*thread)(const uint64_t* words) = nullptr;  ///< Compiled from the result of lower().
  size_t frame_bytes = 0;                           ///< What lower() returned.
  size_t threadgroup_bytes = 0;                     ///< Static and dynamic.
  uint64_t seed = 0;
};

struct Thread {
  uint32_t index = 0;
  std::span<std::byte> stack;
  Fiber fiber;
  std::vector<std::array<uint64_t, 2>> position;  ///< See record_positions().
  Request request;

  bool is_level_with(const Thread& other) const {
    return position.size() == other.position.size() &&
           (position.empty() ||
            std::memcmp(position.data(), other.position.data(), std::span(position).size_bytes()) == 0);
  }
};

struct Simdgroup {
  uint32_t index = 0;
  std::span<Thread> lanes;
  std::vector<Thread*> earliest;  ///< The lanes that go next. None, once all have returned.

  bool is_at_barrier() const {
    return !earliest.empty() && earliest[0]->request.intrinsic == ir::Intrinsic::ThreadgroupBarrier;
  }
};

/// Runs a threadgroup step by step on the calling thread, each of its threads as a fiber. It can be used again.
///
/// A thread runs until it calls a collective or returns. When every lane of a SIMD-group has stopped, those at the
/// earliest position execute their collective together and run on. The seed and the threadgroup's position decide
/// which SIMD-group goes next, and in which order its lanes run.
class Threadgroup {  // NOLINT(bugprone-random-generator-seed): start() seeds it.
 public:
  /// So much spare memory lies on either side of memory().
  static constexpr size_t kMarginBytes = size_t{1} << 20;

  /// `launch` and `words` must outlive the run.
  void start(const Launch& launch, const uint64_t* words, std::array<uint32_t, 3> position);

  /// Whether all that have not returned wait at a barrier, which next() will lift.
  bool all_wait() const { return runnable_.empty() && !at_barrier_.empty(); }
  /// The SIMD-group to step now, or null if all threads have returned.
  Simdgroup* next();
  /// As next(), but the SIMD-groups take turns.
  Simdgroup* next_in_turn();
  /// Executes the collective of the earliest lanes, and runs each to its next. Returns false if the dispatch is
  /// cancelled. Throws ExecutionError if a thread overflows its stack.
  bool step(Simdgroup& simdgroup);
  /// Breaks the rules: lets other lanes than the earliest go next. Returns false if none can.
  static bool pass_over_earliest(Simdgroup& simdgroup);

  /// All that steps change, but for device memory.
  struct Snapshot {
    std::vector<Thread> threads;
    std::vector<Simdgroup> simdgroups;
    std::vector<Simdgroup*> runnable;
    std::vector<Simdgroup*> at_barrier;
    std::minstd_rand random;
    std::array<uint32_t, 3> position;
    std::vector<std::byte> bytes;  ///< The threadgroup's memory, and then what each thread has on its stack.
  };
  /// Between steps only.
  Snapshot save();
  /// Takes one that this object saved under its present launch.
  void restore(const Snapshot& snapshot);

  std::span<Simdgroup> simdgroups() { return std::span(simdgroups_).first(simdgroup_count_); }
  /// Those that neither wait at a barrier nor have returned.
  std::span<Simdgroup* const> runnable() const { return runnable_; }
  const Thread& running() const { return *running_; }
  const std::array<uint32_t, 3>& position() const { return position_; }
  std::byte* memory() { return &memory_.bytes()[kMarginBytes]; }

 private:
  friend struct Services;

  void start_threads();

  const Launch* launch_ = nullptr;
  const uint64_t* words_ = nullptr;
  std::array<uint32_t, 3> position_{};
  std::minstd_rand random_;
  std::vector<Simdgroup*> runnable_;
  std::vector<Simdgroup*> at_barrier_;

  Thread* running_ = nullptr;
  bool abandoned_ = false;
  bool overflowed_ = false;

  /// The threadgroup's memory lies in the middle, so that a stray index does not reach the scheduler.
  Pages memory_{2 * kMarginBytes, Pages::Density::Sparse};
  std::optional<Pages> stacks_;
  std::array<Thread, ir::kMaxThreadsPerThreadgroup> threads_;
  std::array<Simdgroup, ir::kMaxThreadsPerThreadgroup / ir::kSimdWidth> simdgroups_;
  size_t simdgroup_count_ = 0;
};

/// Runs a threadgroup to its end, or until the dispatch is cancelled.
void run_threadgroup(const Launch& launch, const uint64_t* words, std::array<uint32_t, 3> position);

}  // namespace anymetal::devices::reference
