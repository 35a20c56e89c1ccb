#include "devices/cpu/slice_order.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

#include <array>

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;
using Sequence = SmallVector<Instruction*>;

constexpr const char* kQuarterNote = "anymetal.quarter";
constexpr unsigned kQuarters = 4;
/// Of 16. Constants and the steps within an instruction take the other.
constexpr size_t kFreeRegisters = 15;
/// Each further pass exposes latencies, which cost about a spill for every so many instructions.
constexpr size_t kInstructionsPerSpill = 100;

bool is_prefetch(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::prefetch;
}

/// `run` in so many passes over the lanes. What belongs to no slice goes before its first user.
Sequence in_passes(const Sequence& run, unsigned passes) {
  std::array<Sequence, kQuarters + 1> roots;
  for (Instruction* instruction : run) {
    const MDNode* note = instruction->getMetadata(kQuarterNote);
    const unsigned pass =
        note ? mdconst::extract<ConstantInt>(note->getOperand(0))->getZExtValue() * passes / kQuarters : kQuarters;
    roots[pass].push_back(instruction);
  }
  Sequence ordered;
  SmallPtrSet<const Value*, 32> waiting(from_range, run);
  for (const Sequence& pass : roots) {
    for (Sequence open(reverse(pass)); !open.empty();) {
      Instruction* next = open.back();
      const auto* needed = find_if(next->operands(), [&](const Value* operand) { return waiting.contains(operand); });
      if (needed != next->op_end()) {
        open.push_back(cast<Instruction>(*needed));
      } else if (waiting.erase(open.pop_back_val())) {
        ordered.push_back(next);
      }
    }
  }
  return ordered;
}

/// How many of its own results `run` must put aside while it still needs them, if each time the one that is needed last
/// goes.
size_t count_spills(const Sequence& run) {
  DenseMap<const Value*, SmallVector<size_t, 2>> uses;  // The next one comes last.
  SmallVector<const Value*> held;
  for (size_t position = run.size(); position-- > 0;) {
    const Instruction* instruction = run[position];
    for (const Value* operand : instruction->operand_values()) {
      if (uses[operand].empty() && isa<PHINode>(operand) && operand->getType()->isVectorTy()) held.push_back(operand);
      uses[operand].push_back(position);
    }
    auto& own = uses[instruction];
    if (instruction->hasNUsesOrMore(own.size() + 1)) own.insert(own.begin(), run.size());
  }
  size_t spills = 0;
  for (const Instruction* instruction : run) {
    for (const Value* operand : instruction->operand_values()) uses[operand].pop_back();
    if (instruction->getType()->isVectorTy()) held.push_back(instruction);
    erase_if(held, [&](const Value* value) { return uses[value].empty(); });
    for (; held.size() > kFreeRegisters; ++spills)
      held.erase(max_element(held, [&](const Value* a, const Value* b) { return uses[a].back() < uses[b].back(); }));
  }
  return spills;
}

void reorder_run(const Sequence& run, Instruction& end) {
  Sequence best;
  size_t least = SIZE_MAX;
  for (const unsigned passes : {1, 2, 4}) {
    Sequence ordered = in_passes(run, passes);
    const size_t cost = count_spills(ordered) + run.size() * (passes - 1) / kInstructionsPerSpill;
    if (cost >= least) continue;
    least = cost;
    best = std::move(ordered);
  }
  for (Instruction* instruction : best) instruction->moveBefore(end.getIterator());
}

}  // namespace

void note_slice(Value& value, unsigned index, unsigned count) {
  auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || isa<LoadInst>(value) || count == 1 || instruction->hasMetadata(kQuarterNote)) return;
  Constant* quarter = ConstantInt::get(Type::getInt8Ty(value.getContext()), index * kQuarters / count);
  instruction->setMetadata(kQuarterNote, MDNode::get(value.getContext(), ConstantAsMetadata::get(quarter)));
}

void order_by_slice(Function& function) {
  for (BasicBlock& block : function) {
    Sequence run;
    for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
      if ((instruction.mayHaveSideEffects() && !is_prefetch(instruction)) || instruction.isTerminator()) {
        reorder_run(std::exchange(run, {}), instruction);
      } else if (!isa<AllocaInst>(instruction)) {
        run.push_back(&instruction);
      }
    }
  }
}

}  // namespace anymetal::devices::cpu
