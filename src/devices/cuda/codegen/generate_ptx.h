#pragma once

#include <string>
#include <vector>

#include "devices/cuda/launch_abi.h"
#include "ir/variant.h"

namespace anymetal::devices::cuda {

/// The oldest hardware and driver that the code runs on: Volta, and CUDA 11.8.
inline constexpr unsigned kMinCapability = 70;
inline constexpr int kMinDriverVersion = 11080;

/// All that one compilation may assume about its dispatches.
struct Specialisation {
  ir::Variant variant;
  unsigned max_threads = 0;            ///< In a block.
  std::vector<uint32_t> inline_words;  ///< The buffers that are given by value, and never written.
  LowZeros misaligned;                 ///< Values that have no more zeros than this, against an earlier assumption.
  bool outgrows_cache = false;         ///< It writes more than the GPU's cache holds.
  bool narrow_accesses = false;        ///< Ptx::hoped must be empty.
  bool look_first = false;             ///< Threads look at the Stopwatch before they do anything.
  unsigned groups_per_block = 1;       ///< 1, or Ptx::groups_worth_merging.

  auto operator<=>(const Specialisation&) const = default;
};

struct Ptx {
  std::string text;
  std::string entry;
  std::vector<Parameter> parameters;
  LowZeros assumed;                   ///< The code is only for dispatches whose values have at least these.
  LowZeros hoped;                     ///< Likewise, but only for the sake of wide accesses.
  double unwatched_instructions = 0;  ///< About the most that a thread executes before a loop makes it check the time.
  bool has_long_loops = false;        ///< If not, that is about the most that a thread executes at all.
  unsigned groups_worth_merging = 1;  ///< How many threadgroups a block had better run if the grid is large.
};

/// Compiles for a GPU whose compute capability, times ten, is `capability`. The kernel is to be launched with
/// one-dimensional blocks of whole warps, a block for each `groups_per_block` threadgroups along x.
Ptx generate_ptx(const ir::Kernel& kernel, const Specialisation& specialisation, unsigned capability);

}  // namespace anymetal::devices::cuda
