#include "devices/cpu/vectorise.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "devices/cpu/abi.h"
#include "devices/cpu/masks.h"
#include "devices/cpu/permute.h"
#include "devices/cpu/phi_defaults.h"
#include "devices/cpu/wide_collectives.h"
#include "devices/cpu/wide_matrices.h"
#include "devices/cpu/wide_memory.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

Function* declare_simdgroup(Module& module, const TargetMachine& target) {
  IRBuilder<> types(module.getContext());
  Type* own_memory = types.getPtrTy(ir::kThreadgroupSpace);
  auto* type = FunctionType::get(types.getVoidTy(),
                                 {types.getPtrTy(), types.getPtrTy(), types.getInt32Ty(), own_memory, own_memory},
                                 /*isVarArg=*/false);
  Function* function = Function::Create(type, GlobalValue::ExternalLinkage, "simdgroup", module);
  function->setDoesNotThrow();
  function->addFnAttr("prefer-vector-width", "512");
  function->addFnAttr("target-cpu", target.getTargetCPU());
  note_permutes(*function, target);
  return function;
}

class Vectoriser {
 public:
  Vectoriser(Function& thread, const TargetMachine& target)
      : thread_(thread),
        simdgroup_(*declare_simdgroup(*thread.getParent(), target)),
        divergence_(thread),
        post_dominators_(thread),
        target_(target.getTargetTransformInfo(simdgroup_)),
        builder_(thread.getContext()),
        values_(builder_, divergence_),
        lanes_(builder_, values_),
        memory_(builder_, values_, lanes_, thread, target_),
        matrices_(builder_, values_, target_) {}

  Function& run() {
    builder_.SetInsertPoint(new_block("entry"));
    for (Argument& word : thread_.args())
      values_.define(&word, {read_argument(kWords, word.getType(), word.getArgNo())});
    for (BasicBlock* block : divergence_.order()) prepare(*block);
    builder_.CreateBr(blocks_[&thread_.getEntryBlock()].body);
    for (BasicBlock* block : divergence_.order()) emit(*block);
    return simdgroup_;
  }

 private:
  /// What a block of the thread's code has become.
  struct Block {
    BasicBlock* test;     ///< Goes on to `body` if any lane waits here, else to the next block that may have lanes.
    BasicBlock* body;     ///< Runs with at least one lane.
    AllocaInst* waiting;  ///< The lanes that have arrived and not yet run.
    Value* mask;          ///< The lanes that run `body`.
  };

  BasicBlock* new_block(const Twine& name = "") { return BasicBlock::Create(builder_.getContext(), name, &simdgroup_); }
  Type* mask_type() { return wide(builder_.getInt1Ty()); }

  Value* read_argument(Parameter array, Type* type, uint64_t index) {
    LoadInst* load =
        builder_.CreateLoad(type, builder_.CreateConstInBoundsGEP1_64(type, simdgroup_.getArg(array), index));
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
    return load;
  }

  /// Phis become variables, because lanes now come to a block by other edges than they did.
  void prepare(BasicBlock& block) {
    blocks_[&block] = {new_block(), new_block(block.getName()), new_variable(builder_, mask_type()), nullptr};
    builder_.CreateStore(Constant::getNullValue(mask_type()), blocks_[&block].waiting);
    for (PHINode& phi : block.phis()) {
      const ir::LaneShape shape = values_.shape(&phi);
      if (const std::optional<PhiDefault> common = find_default(phi, divergence_)) {
        defaults_[&phi] = common->value;
        defaulted_after_[common->block].push_back(&phi);
      }
      auto& variables = phi_variables_[&phi];
      if (shape.is_varying()) {
        for (Type* part : part_types(phi.getType())) variables.push_back(new_variable(builder_, wide(part)));
      } else {
        for (unsigned lane = 0; lane < ir::kSimdWidth; lane += shape.run)
          variables.push_back(new_variable(builder_, phi.getType()));
      }
    }
  }

  /// The mask of `block` if it is certain to be full, or to be that of an earlier block; else null.
  Value* known_mask(BasicBlock& block) {
    if (divergence_.has_all_lanes(block)) return full_mask(builder_);
    const Loop* loop = divergence_.loops()[&block];
    if (loop && (loop->getHeader() == &block || !divergence_.dominators().dominates(&block, loop->getLoopLatch())))
      return nullptr;
    const DomTreeNode* earlier = divergence_.dominators()[&block]->getIDom();
    while (divergence_.loops()[earlier->getBlock()] != loop) earlier = earlier->getIDom();
    return post_dominators_.dominates(&block, earlier->getBlock()) ? blocks_[earlier->getBlock()].mask : nullptr;
  }

  void emit(BasicBlock& original) {
    Value* mask = known_mask(original);
    Block& block = blocks_[&original];
    builder_.SetInsertPoint(block.test);
    if (mask) {
      builder_.CreateBr(block.body);
    } else {
      builder_.CreateCondBr(any_lane(builder_, builder_.CreateLoad(mask_type(), block.waiting)), block.body,
                            blocks_[divergence_.first_waiting(original)].test);
    }

    builder_.SetInsertPoint(block.body);
    block.mask = mask ? mask : builder_.CreateLoad(mask_type(), block.waiting);
    builder_.CreateStore(Constant::getNullValue(mask_type()), block.waiting);
    for (Instruction& instruction : original) {
      if (matrices_.take(instruction)) continue;
      if (auto* phi = dyn_cast<PHINode>(&instruction)) {
        take_phi(*phi);
      } else if (instruction.isTerminator()) {
        leave(original, block.mask);
      } else {
        emit(instruction, block.mask);
      }
      matrices_.stage_if_factor(instruction);
    }
  }

  void take_phi(PHINode& phi) {
    Parts form;
    for (AllocaInst* variable : phi_variables_[&phi]) {
      form.push_back(builder_.CreateLoad(variable->getAllocatedType(), variable, phi.getName()));
      // Or the old value would stay alive round an outer loop.
      builder_.CreateStore(PoisonValue::get(variable->getAllocatedType()), variable);
    }
    values_.define(&phi, std::move(form));
  }

  void emit(Instruction& instruction, Value* mask) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const StringRef callee = call ? call->getCalledFunction()->getName() : "";
    if (const std::optional<ir::Intrinsic> intrinsic = ir::intrinsic_of(instruction)) {
      values_.define(call, emit_intrinsic(*intrinsic, *call, mask));
    } else if (callee == kThreadgroupMemoryName || callee == kFrameName) {
      values_.define(call, {simdgroup_.getArg(callee == kFrameName ? kFrame : kThreadgroupMemory)});
    } else if (callee == kReadLinesName || callee == kWriteLinesName) {
      lanes_.move_lines(*call, mask);
    } else if (values_.emit(instruction)) {
      return;
    } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      memory_.store(*store, mask);
    } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      values_.define(load, memory_.load(*load, mask));
    } else {
      values_.define(&instruction, lanes_.emit(instruction, mask));
    }
  }

  Parts emit_intrinsic(ir::Intrinsic intrinsic, CallInst& call, Value* mask) {
    switch (intrinsic) {
      case ir::Intrinsic::Lane: return {builder_.getInt32(0)};
      case ir::Intrinsic::Simdgroup: return {simdgroup_.getArg(kSimdgroup)};
      case ir::Intrinsic::GroupPosition:
        return {
            read_argument(kGroupPosition, call.getType(), cast<ConstantInt>(call.getArgOperand(0))->getZExtValue())};
      case ir::Intrinsic::Surely: return {emit_surely(call.getArgOperand(0), mask)};
      case ir::Intrinsic::Poll: emit_poll(call.getArgOperand(0)); return {};
      default: return emit_collective(builder_, values_, call, mask);
    }
  }

  Value* emit_surely(Value* condition, Value* mask) {
    if (!values_.shape(condition).is_varying()) return values_.surely(condition);
    Value* failing = builder_.CreateLogicalAnd(mask, builder_.CreateNot(values_.vector(condition)));
    return builder_.CreateIsNull(builder_.CreateFreeze(lane_bits(builder_, failing)));
  }

  void emit_poll(Value* line) {
    Value* status = values_.scalar(thread_.getArg(ir::kStatusWord));
    const auto field = [&](size_t offset) { return builder_.CreatePtrAdd(status, builder_.getInt64(offset)); };
    Value* cancel =
        builder_.CreateLoad(builder_.getInt32Ty(), field(offsetof(ir::Status, cancel)), /*isVolatile=*/true);
    BasicBlock* cancelled = new_block("cancelled");
    BasicBlock* running = new_block();
    builder_.CreateCondBr(builder_.CreateIsNull(cancel), running, cancelled,
                          MDBuilder(builder_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(cancelled);
    builder_.CreateStore(line, field(offsetof(ir::Status, line)), /*isVolatile=*/true);
    builder_.CreateRetVoid();
    builder_.SetInsertPoint(running);
  }

  void assign(PHINode& phi, Value* incoming, Value* mask, bool keeps_others) {
    const ir::LaneShape shape = values_.shape(&phi);
    Parts form = values_.in_form(incoming, shape, order_of(phi));
    if (keeps_others && shape.is_varying()) {
      const Parts masks = reorder(builder_, Parts(form.size(), mask), Order::Planar, order_of(phi));
      for (auto [value, lanes, variable] : zip(form, masks, phi_variables_[&phi]))
        value = builder_.CreateSelect(lanes, value, builder_.CreateLoad(value->getType(), variable));
    }
    for (auto [value, variable] : zip(form, phi_variables_[&phi])) builder_.CreateStore(value, variable);
  }

  /// Has the lanes in `mask`, of which there may be none, wait at `to` with their values for its phis.
  void send(BasicBlock& from, BasicBlock& to, Value* mask) {
    const bool joins_others = divergence_.may_wait_at(from, to);
    for (PHINode& phi : to.phis()) {
      Value* value = phi.getIncomingValueForBlock(&from);
      const Value* given = defaults_.lookup(&phi);
      if (value != given) assign(phi, value, mask, /*keeps_others=*/joins_others || given);
    }
    AllocaInst* waiting = blocks_[&to].waiting;
    builder_.CreateStore(joins_others ? builder_.CreateOr(builder_.CreateLoad(mask_type(), waiting), mask) : mask,
                         waiting);
  }

  void leave(BasicBlock& block, Value* mask) {
    for (PHINode* phi : defaulted_after_.lookup(&block))
      assign(*phi, defaults_[phi], mask, divergence_.may_wait_at(block, *phi->getParent()));
    BasicBlock* waiting = divergence_.first_waiting(block);
    auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch) {
      waiting ? static_cast<void>(builder_.CreateBr(blocks_[waiting].test))
              : static_cast<void>(builder_.CreateRetVoid());
    } else if (branch->isUnconditional() || branch->getSuccessor(0) == branch->getSuccessor(1)) {
      jump(block, *branch->getSuccessor(0), mask);
    } else if (divergence_.splits_lanes(block)) {
      split(*branch, mask);
    } else {
      const std::array edges{new_block(), new_block()};
      builder_.CreateCondBr(values_.scalar(branch->getCondition()), edges[0], edges[1]);
      for (unsigned index = 0; index < 2; ++index) {
        builder_.SetInsertPoint(edges[index]);
        jump(block, *branch->getSuccessor(index), mask);
      }
    }
  }

  void jump(BasicBlock& from, BasicBlock& to, Value* mask) {
    send(from, to, mask);
    BasicBlock* next = divergence_.earlier(&to, divergence_.first_waiting(from));
    builder_.CreateBr(next == &to ? blocks_[next].body : blocks_[next].test);
  }

  void split(BranchInst& branch, Value* mask) {
    BasicBlock& block = *branch.getParent();
    Value* condition = values_.vector(branch.getCondition());
    // Inactive lanes may hold poison, which a select stops and an `and` does not.
    std::array lanes{builder_.CreateLogicalAnd(mask, condition),
                     builder_.CreateLogicalAnd(mask, builder_.CreateNot(condition))};
    std::array targets{branch.getSuccessor(0), branch.getSuccessor(1)};
    if (divergence_.earlier(targets[0], targets[1]) != targets[0]) {
      std::swap(targets[0], targets[1]);
      std::swap(lanes[0], lanes[1]);
    }
    send(block, *targets[0], lanes[0]);
    send(block, *targets[1], lanes[1]);

    BasicBlock* waiting = divergence_.first_waiting(block);
    if (divergence_.dominators().dominates(targets[0], &block)) {
      builder_.CreateCondBr(any_lane(builder_, lanes[0]), blocks_[targets[0]].body,
                            blocks_[divergence_.earlier(targets[1], waiting)].test);
    } else {
      builder_.CreateBr(blocks_[divergence_.earlier(targets[0], waiting)].test);
    }
  }

  Function& thread_;
  Function& simdgroup_;
  const ir::Divergence divergence_;
  const PostDominatorTree post_dominators_;
  const TargetTransformInfo target_;
  IRBuilder<> builder_;
  WideValues values_;
  LaneLoop lanes_;
  WideMemory memory_;
  WideMatrices matrices_;
  DenseMap<const BasicBlock*, Block> blocks_;
  DenseMap<const PHINode*, SmallVector<AllocaInst*, 1>> phi_variables_;
  DenseMap<const PHINode*, Value*> defaults_;
  DenseMap<const BasicBlock*, SmallVector<PHINode*>> defaulted_after_;
};

}  // namespace

Function& vectorise(Function& thread, const TargetMachine& target) {
  Function& simdgroup = Vectoriser(thread, target).run();
  thread.eraseFromParent();
  EliminateUnreachableBlocks(simdgroup);
  return simdgroup;
}

}  // namespace anymetal::devices::cpu
