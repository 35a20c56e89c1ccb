#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IRBuilder.h>

#include "devices/cpu/lane_layout.h"
#include "ir/divergence.h"

namespace anymetal::devices::cpu {

/// A stack variable of the function being built.
llvm::AllocaInst* new_variable(llvm::IRBuilder<>& builder, llvm::Type* type);

/// The size of all the processor's vector registers together.
unsigned register_bits(const llvm::TargetTransformInfo& target);

/// Whether the code is for one of those processors, whose memory is far from their cores.
bool is_skylake_server(const llvm::IRBuilder<>& builder);

/// What the values of a thread's code have become in the code for a SIMD-group. By its LaneShape, a value is kept as
/// one scalar, as a scalar for the first lane of each run, or as vectors. The other forms are built where they are
/// asked for, so an address that only needs to be a vector on a slow path costs nothing on the fast one.
class WideValues {
 public:
  WideValues(llvm::IRBuilder<>& builder, const ir::Divergence& divergence)
      : builder_(builder), divergence_(divergence) {}

  const ir::Divergence& divergence() const { return divergence_; }
  ir::LaneShape shape(const llvm::Value* value) const { return divergence_.shape(*value); }

  bool is_made_in_loop(const llvm::Value* value) const {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    return instruction && divergence_.loops()[instruction->getParent()];
  }

  /// `value` must be uniform.
  llvm::Value* scalar(llvm::Value* value) const;
  /// `value` must not be varying. A guess gives the right answer only if it holds().
  llvm::Value* in_lane(llvm::Value* value, unsigned lane);
  /// An i1 that is true if the shape of `value` is no guess, or the guess is right.
  llvm::Value* holds(llvm::Value* value) const;
  /// An i1, made without vectors, that is true only if `condition` is true in all lanes.
  llvm::Value* surely(llvm::Value* condition);
  Parts parts(llvm::Value* value, Order order = Order::Planar);
  /// All elements of all lanes in one vector, as in memory.
  llvm::Value* elements(llvm::Value* value) {
    return to_memory(builder_, parts(value, order_of(*value)), order_of(*value));
  }
  llvm::Value* vector(llvm::Value* value) { return parts(value).front(); }

  /// `value` in the form that a value of `shape` is kept in.
  Parts in_form(llvm::Value* value, ir::LaneShape shape, Order order = Order::Planar);
  /// Records what `value` has become, in the form for its shape, and in order_of() it.
  void define(llvm::Value* value, Parts form) { forms_[value] = std::move(form); }

  /// Emits and records an instruction that is uniform, or that does the same to each lane and cannot trap. Returns
  /// false, having done nothing, for any other.
  bool emit(llvm::Instruction& instruction);

 private:
  llvm::Value* clone_for_lane(const llvm::Instruction& instruction, unsigned lane);
  void emit_runs(llvm::Instruction& instruction);
  llvm::Value* guess_holds_for_run(llvm::Instruction& instruction, unsigned lane, llvm::Value* first);
  llvm::Value* advance(llvm::Value* first, int64_t distance);
  llvm::Value* spread_runs(llvm::Value* value);
  Parts splat(llvm::Value* scalar, Order order);
  std::optional<Parts> widen(llvm::Instruction& instruction);
  llvm::Value* widen_part(llvm::Instruction& instruction, unsigned part);
  llvm::Value* divide(llvm::BinaryOperator& division, llvm::Value* dividend, llvm::Value* divisor);

  llvm::IRBuilder<>& builder_;
  const ir::Divergence& divergence_;
  llvm::DenseMap<const llvm::Value*, Parts> forms_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> guards_;
  /// Vectors built on demand, which serve only the block they were built in.
  llvm::DenseMap<std::tuple<const llvm::Value*, const llvm::BasicBlock*, Order>, Parts> on_demand_;
};

}  // namespace anymetal::devices::cpu
