#include "devices/cpu/places.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include "devices/cpu/lane_loop.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

/// LLVM's own truncation stops at a sum with two terms that it cannot simplify.
const SCEV* low_word(const SCEV* number, ScalarEvolution& evolution) {
  Type* word = Type::getInt32Ty(evolution.getContext());
  if (number->getType() == word || !isa<SCEVAddExpr, SCEVMulExpr, SCEVAddRecExpr>(number))
    return evolution.getTruncateOrNoop(number, word);
  SmallVector<const SCEV*> operands =
      map_to_vector(number->operands(), [&](const SCEV* operand) { return low_word(operand, evolution); });
  if (const auto* recurrence = dyn_cast<SCEVAddRecExpr>(number))
    return evolution.getAddRecExpr(operands, recurrence->getLoop(), SCEV::FlagAnyWrap);
  return isa<SCEVAddExpr>(number) ? evolution.getAddExpr(operands) : evolution.getMulExpr(operands);
}

}  // namespace

std::optional<int64_t> Place::distance_from(const Place& origin, ScalarEvolution& evolution) const {
  if (base != origin.base) return std::nullopt;
  const std::optional<APInt> distance = evolution.computeConstantDifference(offset, origin.offset);
  return distance && distance->isSignedIntN(32) ? std::optional(distance->getSExtValue()) : std::nullopt;
}

Place locate(Value* pointer, ScalarEvolution& evolution, bool has_small_buffers) {
  const SCEV* address = evolution.getSCEV(pointer);
  const SCEV* offset = evolution.removePointerBase(address);
  return {evolution.getPointerBase(address),
          has_small_buffers || is_ours_alone(pointer) ? low_word(offset, evolution) : offset};
}

}  // namespace anymetal::devices::cpu
