// What generated code calls to move a cache line for each lane. It is compiled ahead, since it is long and never
// varies.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "devices/cpu/abi.h"
#include "ir/kernel.h"

namespace anymetal::devices::cpu {

/// First word 0 of each lane's line, then each lane's word 1, and so on.
using Lines = std::array<std::array<uint32_t, ir::kSimdWidth>, kCacheLine / sizeof(uint32_t)>;

/// For each lane, an address and how many bytes of its row lie from there on, or 0. No more than a line of them is
/// moved.
using MoveLines = void(Lines& lines, std::byte* const* addresses, const uint32_t* bytes);

/// A MoveLines for kReadLinesName and for kWriteLinesName, each with kWideSuffix.
const std::map<std::string, void*>& line_functions();

}  // namespace anymetal::devices::cpu
