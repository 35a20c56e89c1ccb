#pragma once

#include <array>

#include "devices/cpu/wide_values.h"

namespace anymetal::devices::cpu {

/// The addresses of all lanes, however they are scattered. Where they can be, they are kept as one base and a 32-bit
/// index for each lane, which halves the work on them.
class ScatteredAddresses {
 public:
  ScatteredAddresses(llvm::IRBuilder<>& builder, WideValues& values, llvm::Value* pointer);

  /// A vector with what differs between the lanes: indices, or whole addresses.
  llvm::Value* keys() const { return keys_; }
  /// The address for one element of keys().
  llvm::Value* address(llvm::Value* key) const;
  /// Whether key 0 is the start of the array that all lanes index, and so may be read.
  bool starts_at_zero() const { return starts_at_zero_; }
  /// An i1 for each lane: whether it is as many times `bytes` after the first lane as its number. Null if never.
  llvm::Value* follow_first(uint64_t bytes) const;
  /// If all lanes read from one small array of `element`, all of which may be read, its length; else 0.
  unsigned table_length(llvm::Type* element) const;

  /// Up to 32 words in a row, which hold all that half of the lanes read.
  struct Span {
    llvm::Value* start;
    llvm::Value* words;    ///< A mask of those that may be read.
    llvm::Value* indices;  ///< For each of the 16 lanes.
  };
  struct Spans {
    std::array<Span, 2> halves;
    llvm::Value* hold;
  };
  /// Guesses that the active lanes of each half read aligned words between those of its first and last.
  std::optional<Spans> spans(llvm::Value* mask) const;

 private:
  bool shorten(WideValues& values, llvm::Value* pointer);

  llvm::IRBuilder<>& builder_;
  llvm::Value* keys_ = nullptr;
  llvm::Value* base_ = nullptr;
  uint64_t scale_ = 1;
  bool is_signed_ = true;
  bool starts_at_zero_ = false;
  uint64_t greatest_key_ = UINT64_MAX;
  uint64_t readable_bytes_ = 0;  ///< From the base on.
};

}  // namespace anymetal::devices::cpu
