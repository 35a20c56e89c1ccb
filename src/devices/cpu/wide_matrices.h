#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

#include "devices/cpu/wide_values.h"

namespace anymetal::devices::cpu {

/// Emits the products of simdgroup_matrix values. It puts them off for as long as it can, and then does several in one
/// loop, which keeps their sums in registers and reads their factors from a scratch copy, as a BLAS kernel does.
class WideMatrices {
 public:
  WideMatrices(llvm::IRBuilder<>& builder, WideValues& values, const llvm::TargetTransformInfo& target);

  /// Must come before each instruction is emitted, terminators too. Returns true if it takes care of it.
  bool take(llvm::Instruction& instruction);
  /// Must come after each of the others. Copies a factor at once, so that it need not wait in registers.
  void stage_if_factor(llvm::Instruction& instruction);

 private:
  using Group = llvm::SmallVector<llvm::CallInst*, 4>;

  void stage(llvm::Value* factor);
  void flush();
  Group next_group(const Group& previous);
  llvm::Value* copy_of(llvm::Value* factor);
  llvm::Value* half_of(llvm::ArrayRef<llvm::Value*> factors, unsigned distance, llvm::Value* round);
  void multiply(llvm::ArrayRef<Group> steps);

  llvm::IRBuilder<>& builder_;
  WideValues& values_;
  size_t group_size_;
  llvm::SmallVector<llvm::CallInst*> pending_;
  llvm::DenseMap<const llvm::Value*, uint32_t> staged_;  ///< How many floats into `scratch_` each factor lies.
  llvm::AllocaInst* scratch_ = nullptr;
};

}  // namespace anymetal::devices::cpu
