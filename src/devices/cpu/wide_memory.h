#pragma once

#include <llvm/Analysis/TargetTransformInfo.h>

#include "devices/cpu/lane_loop.h"
#include "devices/cpu/lane_pattern.h"
#include "devices/cpu/prefetch.h"
#include "devices/cpu/streaming.h"
#include "devices/cpu/wide_values.h"

namespace anymetal::devices::cpu {

/// Emits loads and stores, each in the best way that the shape of its address allows. A mask has at least one lane.
class WideMemory {
 public:
  WideMemory(llvm::IRBuilder<>& builder, WideValues& values, LaneLoop& lanes, llvm::Function& thread,
             const llvm::TargetTransformInfo& target)
      : builder_(builder),
        values_(values),
        lanes_(lanes),
        prefetches_(builder, values),
        streaming_(builder, values, thread),
        target_(target) {}

  Parts load(llvm::LoadInst& load, llvm::Value* mask);
  void store(llvm::StoreInst& store, llvm::Value* mask);

 private:
  using Path = llvm::function_ref<Parts()>;
  using Addresses = llvm::function_ref<llvm::Value*(unsigned lane)>;

  /// Whether a vector of what `access` moves is laid out as an array of it.
  static bool has_plain_type(const llvm::Instruction& access);
  /// How many elements apart neighbouring lanes access memory; 0 if that is not a small whole number.
  static unsigned spacing_of(const llvm::Instruction& access, ir::LaneShape address);
  /// In our own memory, lanes that lie close together can move all from the first to the last, whichever are active.
  static std::optional<Stretches> window_of(const llvm::Instruction& access, const LanePattern& pattern);
  static std::optional<Stretches> pieces_of(const llvm::Instruction& access, const LanePattern& pattern);
  /// The lane and the element at `index`, counting through all the parts of a value with `count` elements.
  static std::pair<unsigned, unsigned> place_in(Order order, unsigned index, unsigned count);

  Parts branch(llvm::Value* condition, Path then, Path otherwise, bool is_likely = true);
  std::pair<llvm::Value*, llvm::Value*> test_consecutive(llvm::Instruction& access, const ScatteredAddresses& addresses,
                                                         llvm::Value* mask);
  bool has_masked_form(llvm::Instruction& access) const;
  bool is_padded(llvm::Value* pointer) const;
  std::optional<LanePattern> better_pattern(llvm::Instruction& access, llvm::Value* mask);
  llvm::Value* load_like(llvm::LoadInst& original, llvm::Type* type, llvm::Value* address);
  llvm::Value* harmless_address(llvm::LoadInst& load);
  Parts load_pattern(llvm::LoadInst& load, const LanePattern& pattern);
  Parts load_runs(llvm::LoadInst& load, llvm::Value* mask);
  Parts load_apart(llvm::LoadInst& load, Addresses address_of);
  Parts load_one_for_each_run(llvm::LoadInst& load, llvm::Value* mask);
  Parts load_by_shape(llvm::LoadInst& load, llvm::Value* mask);
  Parts load_sampled(llvm::LoadInst& load, const ScatteredAddresses& addresses, llvm::Value* mask);
  bool can_load_near(llvm::LoadInst& load) const;
  Parts load_if_near(llvm::LoadInst& load, const ScatteredAddresses& addresses, llvm::Value* mask, Path otherwise);
  Parts load_scattered(llvm::LoadInst& load, llvm::Value* mask);
  void store_runs(llvm::StoreInst& store, llvm::Value* mask, bool may_rewrite);
  void store_whole(llvm::StoreInst& store, llvm::ArrayRef<llvm::Value*> addresses);
  void store_last_lane(llvm::StoreInst& store, llvm::Value* mask);
  void store_pattern(llvm::StoreInst& store, const LanePattern& pattern, llvm::Value* mask);
  void store_apart(llvm::StoreInst& store, Addresses address_of);

  llvm::IRBuilder<>& builder_;
  WideValues& values_;
  LaneLoop& lanes_;
  Prefetches prefetches_;
  StreamingStores streaming_;
  const llvm::TargetTransformInfo& target_;
};

}  // namespace anymetal::devices::cpu
