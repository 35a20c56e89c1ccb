#include "devices/cpu/channels.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <cfloat>
#include <cmath>

#include "ir/divergence.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;
using namespace PatternMatch;

bool is_fast_arithmetic(const Value* value) {
  return isa<BinaryOperator>(value) && isa<FPMathOperator>(value) && cast<Instruction>(value)->hasAllowReassoc();
}

/// Whether `value` is `fma(code, high, code * low)`, where `high + low` is one over the greatest code.
bool is_normalised_code(Instruction& value) {
  Value* code = nullptr;
  const APFloat* high = nullptr;
  const APFloat* low = nullptr;
  if (!value.getType()->isFloatTy() ||
      !match(&value,
             m_Intrinsic<Intrinsic::fma>(m_Value(code), m_APFloat(high), m_FMul(m_Deferred(code), m_APFloat(low)))))
    return false;
  const float scale = high->convertToFloat();
  return isa<UIToFPInst, SIToFPInst>(code) && std::round(1 / scale) * scale == 1 &&
         std::abs(low->convertToFloat()) <= scale * FLT_EPSILON / 2;
}

/// In a weighted sum of channels, one weight serves all lanes.
void scale_weight_instead(Instruction& channel, Instruction& product, const ir::Divergence& divergence) {
  Value* weight = nullptr;
  if (!match(&product, m_c_FMul(m_Specific(&channel), m_Value(weight))) || !product.hasOneUse() ||
      !match(product.user_back(), m_FAdd(m_Value(), m_Value())) || !divergence.is_uniform(*weight))
    return;
  product.setOperand(0, channel.getOperand(0));
  product.setOperand(1, IRBuilder<>(&product).CreateFMul(weight, channel.getOperand(1)));
}

/// Products of a channel's code, or of a sum of such, with a constant.
using Scaled = SmallPtrSet<const Value*, 16>;

/// `term` without its factor `scale`, if it is one of `scaled` or a weight times one. Otherwise null.
Value* without_scale(IRBuilder<>& builder, Value* term, const Value* scale, const Scaled& scaled) {
  const auto has_scale = [&](Value* value) {
    return scaled.contains(value) && cast<User>(value)->getOperand(1) == scale;
  };
  if (has_scale(term)) return cast<User>(term)->getOperand(0);
  Value* channel = nullptr;
  Value* weight = nullptr;
  if (!is_fast_arithmetic(term) || !match(term, m_OneUse(m_FMul(m_Value(channel), m_Value(weight))))) return nullptr;
  if (!has_scale(channel)) std::swap(channel, weight);
  if (!has_scale(channel)) return nullptr;
  return builder.CreateFMulFMF(cast<User>(channel)->getOperand(0), weight, cast<Instruction>(term));
}

/// Sums and interpolations of channels work on their codes, and are scaled once.
void scale_last(Function& thread, Scaled scaled) {
  for (Instruction& sum : instructions(thread)) {
    if (!is_fast_arithmetic(&sum) || !is_contained({Instruction::FAdd, Instruction::FSub}, sum.getOpcode())) continue;
    const auto* known = find_if(sum.operands(), [&](const Value* operand) { return scaled.contains(operand); });
    if (known == sum.op_end()) continue;
    Value* scale = cast<User>(*known)->getOperand(1);
    Use& other = sum.getOperandUse(1 - known->getOperandNo());
    IRBuilder<> builder(&sum);
    Value* code = without_scale(builder, other, scale, scaled);
    if (!code) continue;
    Instruction* unscaled = builder.Insert(sum.clone());
    unscaled->setOperand(known->getOperandNo(), cast<User>(*known)->getOperand(0));
    unscaled->setOperand(other.getOperandNo(), code);
    Value* result = builder.CreateFMul(unscaled, scale);
    sum.replaceAllUsesWith(result);
    scaled.insert(result);
  }
}

}  // namespace

void cheapen_channels(Function& thread) {
  SmallVector<Instruction*> channels;
  for (Instruction& value : instructions(thread)) {
    if (is_normalised_code(value) && all_of(value.users(), is_fast_arithmetic)) channels.push_back(&value);
  }
  if (channels.empty()) return;
  const ir::Divergence divergence(thread);
  for (Instruction* channel : channels) {
    for (User* user : SmallVector<User*>(channel->users()))
      scale_weight_instead(*channel, *cast<Instruction>(user), divergence);
  }
  Scaled scaled;
  for (Instruction* channel : channels) {
    // The product has no flags: fused into its user, it would make white a little more than 1.
    Value* product = IRBuilder<>(channel).CreateFMul(channel->getOperand(0), channel->getOperand(1));
    channel->replaceAllUsesWith(product);
    scaled.insert(product);
  }
  scale_last(thread, std::move(scaled));
}

}  // namespace anymetal::devices::cpu
