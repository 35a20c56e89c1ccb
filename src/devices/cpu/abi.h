// How the cpu device calls the code that it generates.
#pragma once

#include <cstddef>
#include <cstdint>

namespace anymetal::devices::cpu {

/// Why a SIMD-group stops short of its end.
enum Suspension : uint32_t { kAtBarrier, kYielding };

/// Runs a threadgroup to its end. `simdgroups` has a bit for each SIMD-group, and `frames` room for their private
/// state.
using ThreadgroupFunction = void(const uint64_t* words, const uint32_t* group_position, uint32_t simdgroups,
                                 std::byte* threadgroup_memory, std::byte* frames);

/// The positions of its parameters. Until take_turns(), they stand for the index and the frame of one SIMD-group.
enum Parameter : unsigned { kWords, kGroupPosition, kSimdgroup, kThreadgroupMemory, kFrame };

inline constexpr int64_t kCacheLine = 64;
inline constexpr size_t kFrameAlignment = kCacheLine;

/// Beyond this many elements from one lane to the next, loading the gaps costs more than it saves.
inline constexpr unsigned kMaxSpacing = 4;

/// Generated code may read, and write back unchanged, this far on either side of threadgroup memory and frames.
inline constexpr size_t kPaddingBytes = 4096;

// Functions that passes call for what a later pass supplies.
inline constexpr const char* kThreadgroupMemoryName = "cpu.threadgroup_memory";  ///< ptr addrspace(3) ()
inline constexpr const char* kFrameName = "cpu.frame";                           ///< ptr addrspace(3) ()
inline constexpr const char* kSuspendName = "cpu.suspend";                       ///< void (i32 constant Suspension)
// These two are void (ptr addrspace(3) lines, ptr addrspace(1) address, i32 bytes): see lines.h.
inline constexpr const char* kReadLinesName = "cpu.read_lines";
inline constexpr const char* kWriteLinesName = "cpu.write_lines";
inline constexpr const char* kWideSuffix = ".wide";

}  // namespace anymetal::devices::cpu
