#include "devices/cpu/compile.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/Transforms/Utils/Local.h>

#include "devices/cpu/bundles.h"
#include "devices/cpu/channels.h"
#include "devices/cpu/coherent_paths.h"
#include "devices/cpu/expand.h"
#include "devices/cpu/failed_calls.h"
#include "devices/cpu/interior.h"
#include "devices/cpu/lines.h"
#include "devices/cpu/loops.h"
#include "devices/cpu/merge_accesses.h"
#include "devices/cpu/permute.h"
#include "devices/cpu/private_memory.h"
#include "devices/cpu/roots.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/slice_order.h"
#include "devices/cpu/slices.h"
#include "devices/cpu/small_strides.h"
#include "devices/cpu/split_sums.h"
#include "devices/cpu/vectorise.h"
#include "devices/cpu/wide_values.h"
#include "devices/host/jit.h"
#include "ir/cache.h"
#include "ir/compiler_thread.h"
#include "ir/intrinsics.h"
#include "ir/memory_intrinsics.h"
#include "ir/module.h"
#include "ir/optimise.h"

namespace anymetal::devices::cpu {
namespace {

struct Object {
  std::string bytes;
  std::string entry;
  Frames frames;
};

/// Tells the optimiser how many SIMD-groups there are, so that tests of a thread's index can fold.
void bound_simdgroups(llvm::Module& module, const ir::Variant& variant) {
  uint64_t threads = 1;
  for (uint32_t dimension = 0; dimension < 3; ++dimension)
    threads *= variant.words[ir::kGroupSizeWord + dimension].value_or(ir::kMaxThreadsPerThreadgroup);
  const uint64_t count = std::min<uint64_t>(threads, ir::kMaxThreadsPerThreadgroup) / ir::kSimdWidth;
  ir::declare(module, ir::Intrinsic::Simdgroup)->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, count)});
}

Object generate(const ir::Kernel& kernel, const ir::Variant& variant) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::TargetMachine> target = make_host_target(llvm::CodeGenOptLevel::Default);
  const std::unique_ptr<llvm::Module> module = ir::read_module(kernel.inlined_bitcode, context);
  bound_simdgroups(*module, variant);
  allow_estimates(*module);
  ir::optimise(*module, kernel, variant, *target);

  // Code for one thread. These passes leave the branches that decide convergence as they are.
  llvm::Function& thread = ir::entry_of(*module);
  record_failed_calls(thread);
  ir::expand_memory_intrinsics(thread);
  size_t private_bytes = place_memory(thread, kernel.threadgroup_bytes);
  private_bytes = stage_rows(thread, private_bytes, variant.has_small_buffers);
  if (copy_steps_for_small_strides(thread))
    ir::run_passes(*module, "function(instcombine<no-verify-fixpoint>)", target.get());
  ir::run_passes(*module, "function(expand-reductions,scalarizer<load-store>,early-cse,adce,loop-simplify,lcssa)",
                 target.get());
  for (llvm::BasicBlock& block : thread) llvm::EliminateDuplicatePHINodes(&block);
  expand_conversions(thread);
  cheapen_channels(thread);
  copy_loops_for_interior(thread);
  ir::run_passes(*module, "function(adce,loop-simplify,lcssa)", target.get());
  rebase_inductions(thread);
  merge_accesses(thread, variant.has_small_buffers);
  ir::run_passes(*module, "function(early-cse)", target.get());
  bundle_elements(thread);
  ir::run_passes(*module, "function(adce,loop-simplify,lcssa)", target.get());
  shorten_divisions(thread);
  ir::run_passes(*module, "function(lcssa)", target.get());
  copy_coherent_loops(thread);
  ir::run_passes(*module, "function(loop-simplify,lcssa)", target.get());
  copy_coherent_accesses(thread);
  yield_in_waiting_loops(thread);
  simplify_own_accesses(thread);
  ir::checkpoint(*module, "cpu-thread");

  // Code for a SIMD-group.
  llvm::Function& simdgroup = vectorise(thread, *target);
  estimate_roots(simdgroup);
  ir::checkpoint(*module, "cpu-vectorised");
  ir::run_passes(*module,
                 "function(sroa,early-cse,simplifycfg,adce,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),"
                 "early-cse,adce),globaldce",
                 target.get());
  const bool is_sliced = !has_wide_permutes(simdgroup);
  if (is_sliced) {
    slice_vectors(simdgroup);
    ir::run_passes(*module, "function(adce)", target.get());
  }
  split_sums(simdgroup, register_bits(target->getTargetTransformInfo(simdgroup)));
  ir::run_passes(*module, "function(adce)", target.get());
  const Frames frames = take_turns(simdgroup, private_bytes);
  if (is_sliced) order_by_slice(simdgroup);
  ir::checkpoint(*module, "cpu-final");

  Object object{.entry = simdgroup.getName().str(), .frames = frames};
  object.bytes = emit_object(*module, *target);
  ir::dump("cpu.o", [&](llvm::raw_ostream& file) { file << object.bytes; });
  return object;
}

}  // namespace

Code compile(const ir::Kernel& kernel, const ir::Variant& variant) {
  const auto [bytes, name, frames] = ir::cached({"cpu", host_identity(), ir::encode(kernel, variant)}, [&] {
    return ir::on_compiler_thread([&] { return generate(kernel, variant); });
  });
  auto native = std::make_shared<NativeCode>(bytes, line_functions());
  return {native, reinterpret_cast<ThreadgroupFunction*>(native->find(name)), frames};
}

}  // namespace anymetal::devices::cpu
