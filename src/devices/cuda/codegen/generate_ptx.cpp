#include "devices/cuda/codegen/generate_ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <array>

#include "devices/cuda/codegen/alignment.h"
#include "devices/cuda/codegen/atomics.h"
#include "devices/cuda/codegen/calls.h"
#include "devices/cuda/codegen/coarsen.h"
#include "devices/cuda/codegen/collectives.h"
#include "devices/cuda/codegen/conversions.h"
#include "devices/cuda/codegen/early_loads.h"
#include "devices/cuda/codegen/failed_calls.h"
#include "devices/cuda/codegen/fast_math.h"
#include "devices/cuda/codegen/float_products.h"
#include "devices/cuda/codegen/foresight.h"
#include "devices/cuda/codegen/fragments.h"
#include "devices/cuda/codegen/globals.h"
#include "devices/cuda/codegen/matrices.h"
#include "devices/cuda/codegen/offsets.h"
#include "devices/cuda/codegen/polls.h"
#include "devices/cuda/codegen/reconverge.h"
#include "devices/cuda/codegen/signature.h"
#include "devices/cuda/codegen/streaming_stores.h"
#include "devices/cuda/codegen/target.h"
#include "devices/cuda/codegen/wide_accesses.h"
#include "ir/module.h"
#include "ir/optimise.h"
#include "ir/passes.h"

namespace anymetal::devices::cuda {
namespace {

/// Pairs of halves stay together, because instructions work on them.
constexpr llvm::StringLiteral kTidy =
    "function(nvvm-intr-range,mem2reg,scalarizer<min-bits=32>,early-cse,instcombine<no-verify-fixpoint>,"
    "loop-mssa(licm),simplifycfg,adce),globaldce";

void lower_positions(llvm::Function& kernel, LaneOrder order, unsigned groups_per_block) {
  constexpr std::array kBlockIndices{llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                     llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                     llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
  using enum ir::Intrinsic;
  for (llvm::CallInst* call : calls_of(kernel, Lane, Simdgroup, GroupPosition)) {
    llvm::IRBuilder<> builder(call);
    if (ir::intrinsic_of(*call) == GroupPosition) {
      const unsigned axis = llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue();
      llvm::Value* origin = builder.CreateTrunc(parameter(kernel, kOriginWord, axis), builder.getInt32Ty());
      llvm::Value* block = builder.CreateAdd(builder.CreateIntrinsic(kBlockIndices[axis], {}), origin);
      replace(*call, builder.CreateMul(block, builder.getInt32(axis == 0 ? groups_per_block : 1)));
    } else {
      Warp warp(builder, order);
      replace(*call, ir::intrinsic_of(*call) == Lane ? warp.lane() : warp.index());
    }
  }
}

/// Left to itself, ptxas saves registers by waiting for each load before it issues the next. That pays only in kernels
/// with no loads to overlap.
void set_launch_bounds(llvm::Function& kernel, const Specialisation& specialisation) {
  kernel.addFnAttr("nvvm.maxntid", std::to_string(specialisation.max_threads));
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  const auto is_repeated_load = [&](const llvm::Instruction& load) {
    return llvm::isa<llvm::LoadInst>(load) && !load.isAtomic() && loops[load.getParent()];
  };
  if (specialisation.groups_per_block > 1 || llvm::any_of(llvm::instructions(kernel), is_repeated_load))
    kernel.addFnAttr("nvvm.minctasm", "1");
}

void settle_alignments(llvm::Function& kernel, const Specialisation& specialisation, Ptx& ptx) {
  // Each step changes what a prover has looked at.
  const auto prover = [&](LowZeros& relied_on) {
    return AlignmentProver(kernel, ptx.parameters, specialisation.misaligned, relied_on);
  };
  guard_doubtful_accesses(kernel, prover(ptx.assumed));
  widen_accesses(kernel, ir::kThreadgroupSpace, prover(ptx.assumed));
  if (!specialisation.narrow_accesses) widen_accesses(kernel, ir::kDeviceSpace, prover(ptx.hoped));
}

/// A PTX identifier under which profilers show the kernel.
std::string entry_name(llvm::StringRef kernel_name) {
  std::string name = "metal_" + kernel_name.take_front(200).str();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return name;
}

}  // namespace

Ptx generate_ptx(const ir::Kernel& kernel, const Specialisation& specialisation, unsigned capability) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = ir::read_module(kernel.inlined_bitcode, context);
  const std::unique_ptr<llvm::TargetMachine> target = make_target(capability);
  use_hardware_functions(*module);
  replace_unorm8_conversion(*module);
  keep_sums_in_order(*module);
  keep_tile_notes(*module);
  ir::optimise(*module, kernel, specialisation.variant, *target);
  prepare_globals(*module);

  Ptx ptx{.entry = entry_name(kernel.function.name),
          .parameters = make_kernel_signature(*module, specialisation.inline_words)};
  llvm::Function& entry = ir::entry_of(*module);
  set_launch_bounds(entry, specialisation);
  ptx.unwatched_instructions = count_unwatched_instructions(entry);
  ptx.has_long_loops = !calls_of(entry, ir::Intrinsic::Poll).empty();
  const bool streams = specialisation.outgrows_cache && stores_whole_lines(entry);

  mark_movable_loads(entry);
  ptx.groups_worth_merging = choose_groups_per_block(entry);
  const bool is_coarsened = specialisation.groups_per_block > 1;
  if (is_coarsened) coarsen(entry, specialisation.groups_per_block);
  issue_loads_early(entry, specialisation.max_threads, is_coarsened);
  narrow_products(entry);
  expand_products(entry, capability);
  ir::run_passes(*module, "function(dce)", target.get());
  ir::checkpoint(*module, "schedule-for-cuda");

  move_polls_to_loop_headers(entry);
  const ActiveLanes active = reconverge(entry);
  ir::checkpoint(*module, "reconverge");

  const LaneOrder order = choose_lane_order(entry);
  AlignmentProver for_tiles(entry, ptx.parameters, specialisation.misaligned, ptx.assumed);
  lower_matrices(entry, capability, for_tiles);
  lower_collectives(entry, active, order, capability);
  lower_polls(entry, specialisation.look_first);
  lower_failed_calls(entry);
  lower_positions(entry, order, specialisation.groups_per_block);
  lower_atomics(entry);
  approximate_divisions(entry);
  ir::checkpoint(*module, "lower-for-cuda");

  expose_constant_offsets(entry);
  ir::run_passes(*module, kTidy, target.get());
  avoid_conversion_unit(entry);
  finish_early_loads(*module);
  settle_alignments(entry, specialisation, ptx);
  entry.setName(ptx.entry);
  drop_unused_parameters(entry, ptx.parameters);
  ir::checkpoint(*module, "tidy-for-cuda");
  ptx.text = emit_ptx(*module, *target, kernel.function.name);
  if (streams) ptx.text = stream_stores(ptx.text);
  dump_ptx(ptx.text, ptx.entry);
  return ptx;
}

}  // namespace anymetal::devices::cuda
