#pragma once

#include "devices/cpu/scattered.h"
#include "devices/cpu/wide_values.h"

namespace anymetal::devices::cpu {

/// The type in which an array holds a scalar. In a vector, only powers of two are laid out as in an array.
llvm::Type* storage_type(llvm::Type* scalar);

/// Whether `pointer` leads to threadgroup memory or a frame: no other CPU thread touches those, and they are padded.
bool is_ours_alone(const llvm::Value* pointer);

/// The way of last resort for an instruction: a loop over the active lanes.
class LaneLoop {
 public:
  LaneLoop(llvm::IRBuilder<>& builder, WideValues& values) : builder_(builder), values_(values) {}

  /// Runs `instruction` once for each lane in `mask`, lowest first. There must be at least one.
  Parts emit(llvm::Instruction& instruction, llvm::Value* mask);

  /// Faster for a plain load with most lanes active, and faster than a gather instruction.
  Parts load_all(llvm::LoadInst& load, const ScatteredAddresses& addresses, llvm::Value* mask);

  /// Makes a call of kReadLinesName or kWriteLinesName once for all lanes.
  void move_lines(llvm::CallInst& call, llvm::Value* mask);

 private:
  /// An input that is uniform has none.
  using Arrays = llvm::SmallVector<llvm::AllocaInst*, 4>;

  /// If there is a `stand_in`, an atomic update works on that instead of its own address.
  Parts emit_each(llvm::Instruction& instruction, llvm::Value* mask, llvm::AllocaInst* stand_in);
  Parts update_together(llvm::AtomicRMWInst& update, llvm::Value* mask);
  /// Calls `body` with an i64 for the first of each `step` lanes, or for each active one if the mask is not full.
  void loop(llvm::Value* mask, unsigned step, llvm::function_ref<void(llvm::Value* lane)> body);
  Parts read_back(llvm::AllocaInst* array, llvm::Type* type, Order order);
  llvm::AllocaInst* lane_array(llvm::Type* type);
  llvm::AllocaInst* spill(Parts parts, Order order, llvm::Type* type);
  llvm::Instruction* copy_for(llvm::Instruction& instruction, llvm::Value* lane, const Arrays& inputs,
                              const std::optional<ScatteredAddresses>& addresses);
  void run(llvm::Instruction& instruction, llvm::Value* lane, const Arrays& outputs);

  llvm::IRBuilder<>& builder_;
  WideValues& values_;
  /// The arrays that values pass through, by size, and how many of each are in use.
  llvm::DenseMap<uint64_t, llvm::SmallVector<llvm::AllocaInst*, 2>> arrays_;
  llvm::DenseMap<uint64_t, unsigned> arrays_in_use_;
};

}  // namespace anymetal::devices::cpu
