#include "devices/cpu/prefetch.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallSet.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/lane_loop.h"
#include "devices/cpu/lane_pattern.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;
using namespace PatternMatch;

/// What is fetched from further ahead would leave the second cache before it is used.
constexpr int64_t kMaxDistance = 128 << 10;
/// So many bytes at once outrun the processor's own prefetching.
constexpr int64_t kLongRun = 1024;
constexpr size_t kMaxPatternLines = 16;
constexpr size_t kMaxFollowed = 128;

/// The instructions that `value` is computed from, by way of those that `passes`.
SetVector<const Instruction*> sources_of(const Value* value, function_ref<bool(const Instruction&)> passes) {
  SetVector<const Instruction*> sources;
  sources.insert(cast<Instruction>(value));
  for (size_t next = 0; next < sources.size(); ++next) {
    if (!passes(*sources[next])) continue;
    for (const Value* operand : sources[next]->operand_values()) {
      if (const auto* instruction = dyn_cast<Instruction>(operand)) sources.insert(instruction);
    }
  }
  return sources;
}

/// Whether a loop moves `pointer` on by less than a SIMD-group's width, as a filter's does.
bool creeps(const Value* pointer) {
  const auto adds = [](const Instruction& step) {
    return isa<GetElementPtrInst, CastInst, MinMaxIntrinsic>(step) || match(&step, m_AddLike(m_Value(), m_Value())) ||
           step.getOpcode() == Instruction::Sub;
  };
  return any_of(sources_of(pointer, adds), [](const Instruction* source) {
    const APInt* step = nullptr;
    return isa<PHINode>(source) && any_of(source->operand_values(), [&](const Value* next) {
             return match(next, m_Add(m_Specific(source), m_APInt(step))) && step->abs().ult(ir::kSimdWidth);
           });
  });
}

/// Estimates how much a value grows from one iteration of `loop` to the next or, if that is null, from one threadgroup
/// to the next. It gives a uniform i64, or null for not at all.
class Growth {
 public:
  Growth(IRBuilder<>& builder, WideValues& values, const Loop* loop)
      : builder_(builder), values_(values), loop_(loop) {}

  Value* of(Value* value) {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || !value->getType()->isIntOrPtrTy()) return nullptr;
    if (const auto [found, is_new] = known_.try_emplace(value); !is_new) return found->second;
    Value* step = known_.size() < kMaxFollowed ? derive(*instruction) : nullptr;
    return known_[value] = step;
  }

 private:
  Value* derive(Instruction& instruction) {
    if (!loop_ && ir::intrinsic_of(instruction) == ir::Intrinsic::GroupPosition) return of_position(instruction);
    if (auto* address = dyn_cast<GEPOperator>(&instruction)) return of_address(*address);
    if (auto* phi = dyn_cast<PHINode>(&instruction)) {
      const Loop* loop = values_.divergence().loops()[phi->getParent()];
      BasicBlock* before = loop && loop->getHeader() == phi->getParent() ? loop->getLoopPredecessor() : nullptr;
      if (before && loop == loop_) return of_counter(*phi);
      return before ? of(phi->getIncomingValueForBlock(before)) : nullptr;
    }
    if (isa<CastInst, FreezeInst>(instruction)) return of(instruction.getOperand(0));
    if (!isa<BinaryOperator>(instruction)) return nullptr;
    Value* left = instruction.getOperand(0);
    Value* right = instruction.getOperand(1);
    const auto by = [&](Instruction::BinaryOps operation, Value* step, Value* factor) -> Value* {
      if (!step || !values_.shape(factor).is_uniform()) return nullptr;
      return builder_.CreateBinOp(operation, step, builder_.CreateSExtOrTrunc(values_.scalar(factor), step->getType()));
    };
    const bool is_constant = match(right, m_StrictlyPositive());
    switch (instruction.getOpcode()) {
      case Instruction::Add:
      case Instruction::Or: return sum(of(left), of(right));
      case Instruction::Sub: return of(left);
      case Instruction::Mul: return sum(by(Instruction::Mul, of(left), right), by(Instruction::Mul, of(right), left));
      case Instruction::Shl: return by(Instruction::Shl, of(left), right);
      case Instruction::LShr:
      case Instruction::AShr: return by(Instruction::AShr, of(left), right);
      case Instruction::UDiv:
      case Instruction::SDiv: return is_constant ? by(Instruction::SDiv, of(left), right) : nullptr;
      case Instruction::And: return is_constant ? of(left) : nullptr;
      default: return nullptr;
    }
  }

  Value* of_counter(PHINode& counter) {
    Value* step = nullptr;
    const bool adds = any_of(counter.incoming_values(), [&](Value* next) {
      return match(next, m_c_Add(m_Specific(&counter), m_Value(step))) ||
             match(next, m_PtrAdd(m_Specific(&counter), m_Value(step)));
    });
    if (!adds || !loop_->isLoopInvariant(step) || !values_.shape(step).is_uniform()) return nullptr;
    return builder_.CreateSExt(values_.scalar(step), builder_.getInt64Ty());
  }

  /// The first dimension that has several threadgroups is the one that steps.
  Value* of_position(Instruction& position) {
    const uint64_t dimension = cast<ConstantInt>(position.getOperand(0))->getZExtValue();
    Value* steps = builder_.getTrue();
    for (unsigned earlier = 0; earlier <= dimension; ++earlier) {
      Value* count = values_.scalar(position.getFunction()->getArg(ir::kGroupCountWord + earlier));
      const auto test = earlier == dimension ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ;
      steps = builder_.CreateAnd(builder_.CreateICmp(test, count, builder_.getInt64(1)), steps);
    }
    return builder_.CreateZExt(steps, builder_.getInt64Ty());
  }

  Value* of_address(GEPOperator& address) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt constant(64, 0);
    if (!address.collectOffset(cast<Instruction>(address).getDataLayout(), 64, indices, constant)) return nullptr;
    Value* total = of(address.getPointerOperand());
    for (const auto& [index, scale] : indices) {
      if (Value* step = of(index)) total = sum(total, builder_.CreateMul(step, builder_.getInt(scale)));
    }
    return total;
  }

  Value* sum(Value* a, Value* b) { return a && b ? builder_.CreateAdd(a, b) : a ? a : b; }

  IRBuilder<>& builder_;
  WideValues& values_;
  const Loop* loop_;
  DenseMap<const Value*, Value*> known_;
};

}  // namespace

/// The innermost loop around `access` in which the SIMD-groups take turns, or null.
const Loop* Prefetches::tile_loop_of(const Instruction& access) {
  const auto is_barrier = [](const Instruction& instruction) {
    return ir::intrinsic_of(instruction) == ir::Intrinsic::ThreadgroupBarrier;
  };
  const auto has_barrier = [&](const BasicBlock* block) { return any_of(*block, is_barrier); };
  const Loop* loop = values_.divergence().loops()[access.getParent()];
  const auto [found, is_new] = tile_loops_.try_emplace(loop);
  if (!is_new) return found->second;
  while (loop && none_of(loop->blocks(), has_barrier)) loop = loop->getParentLoop();
  return found->second = loop;
}

/// An address in each cache line that the lanes reach, and how far they reach from the first of their runs.
std::pair<Parts, int64_t> Prefetches::lines_of(Value* pointer) {
  const ir::LaneShape address = values_.shape(pointer);
  Parts lines;
  if (const int64_t bytes = address.stride * address.run; bytes >= kCacheLine) {
    for (unsigned lane = 0; lane < ir::kSimdWidth; lane += address.run) {
      for (int64_t offset = 0; offset < bytes; offset += std::max(kCacheLine, address.stride))
        lines.push_back(builder_.CreatePtrAdd(values_.in_lane(pointer, lane), builder_.getInt64(offset)));
    }
    return {lines, bytes};
  }
  const std::optional<LanePattern> pattern = find_pattern(builder_, values_, pointer);
  if (!pattern) return {};
  SmallSet<std::pair<int64_t, int64_t>, ir::kSimdWidth> seen;
  for (unsigned lane = 0; lane < ir::kSimdWidth; ++lane) {
    if (seen.insert({pattern->rows[lane], pattern->offsets[lane] / kCacheLine}).second)
      lines.push_back(address_in(builder_, *pattern, lane));
  }
  const auto [least, most] = std::ranges::minmax(pattern->offsets);
  if (most - least < kCacheLine / 2 || lines.size() > kMaxPatternLines) return {};
  return {lines, alignTo(most - least, kCacheLine)};
}

void Prefetches::emit(Instruction& access) {
  Value* pointer = getLoadStorePointerOperand(&access);
  const ir::LaneShape address = values_.shape(pointer);
  if (is_ours_alone(pointer) || address.is_uniform() || (address.run >= ir::kSimdWidth / 2 && creeps(pointer))) return;
  const auto sources = sources_of(pointer, [](const Instruction&) { return true; });
  const auto finds_row = [](const Instruction* source) { return source->getOpcode() == Instruction::Mul; };
  const auto is_simdgroup = [](const Instruction* source) {
    return ir::intrinsic_of(*source) == ir::Intrinsic::Simdgroup;
  };
  const int64_t long_run = is_skylake_server(builder_) ? 2 * kCacheLine : kLongRun;
  const bool is_long = isa<LoadInst>(access) && address.stride * address.run >= long_run;
  if (!is_long && !values_.is_made_in_loop(pointer) && none_of(sources, finds_row)) return;
  const Loop* loop = tile_loop_of(access);
  Value* next_tile = loop ? Growth(builder_, values_, loop).of(pointer) : nullptr;
  Value* step = next_tile ? nullptr : Growth(builder_, values_, nullptr).of(pointer);
  if (!next_tile && !step && none_of(sources, is_simdgroup)) return;
  APInt offset(64, 0);
  const Value* base = pointer->stripAndAccumulateConstantOffsets(access.getDataLayout(), offset, true);
  if (isa<LoadInst>(access) && !done_.insert({access.getParent(), base, offset.getSExtValue() / kCacheLine}).second)
    return;

  const auto [lines, reach] = lines_of(pointer);
  Value* distance = next_tile ? next_tile : builder_.getInt64(reach);
  if (step) {
    step = builder_.CreateFreeze(step);
    Value* is_near = builder_.CreateICmpULT(builder_.CreateSub(step, distance), builder_.getInt64(kMaxDistance));
    distance = builder_.CreateSelect(is_near, step, distance);
  }
  for (Value* line : lines) fetch(line, distance);
}

void Prefetches::emit_beyond(LoadInst& load, Value* start) {
  if (!is_ours_alone(start) && !values_.is_made_in_loop(&load)) fetch(start, builder_.getInt64(3 * kCacheLine));
}

void Prefetches::fetch(Value* address, Value* distance) {
  builder_.CreateIntrinsic(Intrinsic::prefetch, {address->getType()},
                           {builder_.CreatePtrAdd(address, distance), /*read*/ builder_.getInt32(0),
                            /*to level 2*/ builder_.getInt32(2), /*data*/ builder_.getInt32(1)});
}

}  // namespace anymetal::devices::cpu
