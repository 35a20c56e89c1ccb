#include "devices/cpu/roots.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "devices/cpu/lane_layout.h"
#include "devices/cpu/permute.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

/// The square root of `x`, or its reciprocal.
Value* refined_estimate(IRBuilder<>& builder, Value* x, bool is_reciprocal) {
  constexpr unsigned kWidth = 16;
  Parts registers;
  for (unsigned lane = 0; lane < ir::kSimdWidth; lane += kWidth) {
    Value* part = slice(builder, x, lane, kWidth);
    registers.push_back(
        builder.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512, {part, part, builder.getInt16(UINT16_MAX)}));
  }
  Value* reciprocal = join(builder, registers);
  Value* root = builder.CreateFMul(x, reciprocal);
  Constant* one = ConstantFP::get(x->getType(), 1);
  const auto refine = [&](Value* rough, Value* error) {
    return builder.CreateFMA(builder.CreateFMul(rough, ConstantFP::get(x->getType(), 0.5)), error, rough);
  };
  // At zero and infinity, `root` and so the error are NaN.
  Value* error = builder.CreateFMA(builder.CreateFNeg(root), reciprocal, one);
  if (is_reciprocal) return refine(reciprocal, builder.CreateSelect(builder.CreateFCmpOLT(error, one), error, one));
  return builder.CreateSelect(builder.createIsFPClass(x, fcZero | fcPosInf), x, refine(root, error));
}

}  // namespace

void allow_estimates(Module& module) {
  for (const char* name : {"__am_fast_sqrt", "__am_fast_rsqrt"}) {
    Function* function = module.getFunction(name);
    if (!function) continue;
    for (Instruction& instruction : instructions(*function)) {
      if (isa<FPMathOperator>(instruction)) instruction.setHasApproxFunc(true);
    }
  }
}

void estimate_roots(Function& simdgroup) {
  using namespace PatternMatch;
  if (!has_wide_permutes(simdgroup)) return;
  IRBuilder<> builder(simdgroup.getContext());
  for (Instruction& instruction : instructions(simdgroup)) {
    if (instruction.getType() != wide(builder.getFloatTy())) continue;
    Value* x = nullptr;
    if (!match(&instruction, m_Sqrt(m_Value(x))) || !instruction.hasApproxFunc()) continue;
    builder.SetInsertPoint(&instruction);
    for (User* user : instruction.users()) {
      if (match(user, m_FDiv(m_FPOne(), m_Value())) && cast<Instruction>(user)->hasApproxFunc())
        user->replaceAllUsesWith(refined_estimate(builder, x, /*is_reciprocal=*/true));
    }
    instruction.replaceAllUsesWith(refined_estimate(builder, x, /*is_reciprocal=*/false));
  }
}

}  // namespace anymetal::devices::cpu
