#include "ir/call_stack.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>

#include "ir/convergence.h"
#include "ir/error.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "ir/recursion.h"

namespace anymetal::ir {
namespace {

using namespace llvm;

constexpr uint64_t kMaxStackBytes = 256 << 10;

/// A return address is a state, and above it the caller's depth.
constexpr unsigned kStateBits = 32 - std::bit_width(kMaxCallDepth);
constexpr uint32_t kFinished = (1U << kStateBits) - 1;

using FunctionSet = SetVector<Function*>;

CallInst* call_into(const Cycle& cycle, Instruction& instruction) {
  auto* call = dyn_cast<CallInst>(&instruction);
  return call && is_contained(cycle, call->getCalledFunction()) ? call : nullptr;
}

/// For each parameter in the cycle, the one of `root` that it always equals, or null. Those need no room on the stack.
DenseMap<Value*, Argument*> find_unchanging_parameters(const Cycle& cycle, Function& root) {
  DenseMap<Value*, Argument*> origins;
  for (Argument& parameter : root.args()) origins[&parameter] = parameter.hasByValAttr() ? nullptr : &parameter;
  bool changed = true;
  const auto pass = [&](Value* value, Argument& parameter) {
    if (isa<Argument>(value) && !origins.contains(value)) return;
    Argument* origin = parameter.hasByValAttr() ? nullptr : origins.lookup(value);
    const auto [known, is_new] = origins.try_emplace(&parameter, origin);
    changed |= is_new || (known->second != origin && std::exchange(known->second, nullptr));
  };
  while (std::exchange(changed, false)) {
    for (Function* function : cycle) {
      for (Instruction& instruction : instructions(*function)) {
        CallInst* call = call_into(cycle, instruction);
        if (!call) continue;
        for (Argument& parameter : call->getCalledFunction()->args())
          pass(call->getArgOperand(parameter.getArgNo()), parameter);
      }
    }
  }
  return origins;
}

/// Has each user of `value` work it out anew, just before it is needed.
void recompute_at_each_use(Instruction& value, function_ref<Value*(IRBuilder<>&)> compute) {
  while (!value.use_empty()) {
    Use& use = *value.use_begin();
    auto* phi = dyn_cast<PHINode>(use.getUser());
    IRBuilder<> builder(phi ? phi->getIncomingBlock(use)->getTerminator() : cast<Instruction>(use.getUser()));
    phi ? phi->setIncomingValueForBlock(builder.GetInsertBlock(), compute(builder)) : use.set(compute(builder));
  }
}

/// Builds a function without recursion that does what `root` does.
class Unfolder {
 public:
  /// `collective` is empty if the lanes need not keep in step.
  Unfolder(const Cycle& cycle, Function& root, const FunctionSet& collective)
      : cycle_(cycle),
        root_(root),
        collective_(collective),
        unchanging_(find_unchanging_parameters(cycle, root)),
        levels_(allowed_call_depth(*root.getParent()) + 1),
        loop_(*Function::Create(root.getFunctionType(), root.getLinkage(), "unfolded", root.getParent())),
        builder_(BasicBlock::Create(root.getContext(), "start", &loop_)) {}

  Function& build() {
    add_loop();
    for (Function* function : cycle_) add_body(*function);
    add_states();
    builder_.SetInsertPoint(loop_.getEntryBlock().getTerminator());
    builder_.SetCurrentDebugLocation({});
    enter(root_, to_vector_of<Value*>(make_pointer_range(loop_.args())), builder_.getInt32(kFinished));
    move_variables_to_stack();
    move_values_to_stack();
    if (frame_bytes_ * levels_ > kMaxStackBytes) {
      throw Error(
          formatv("the recursion of '{0}' needs {1} bytes of stack for each of {2} levels, and the limit is {3} "
                  "in all; set maxCallStackDepth lower",
                  readable_name(root_.getName()), frame_bytes_, levels_, kMaxStackBytes));
    }
    return loop_;
  }

 private:
  /// How one function of the cycle is called.
  struct Callee {
    uint32_t first_state = 0;
    SmallVector<AllocaInst*> arguments;  ///< Null for those that do not change, and for the depth.
    AllocaInst* result = nullptr;
    AllocaInst* return_addresses = nullptr;
  };

  bool keeps_step() const { return !collective_.empty(); }
  BasicBlock* add_block(const char* name) { return BasicBlock::Create(loop_.getContext(), name, &loop_, latch_); }
  Value* load(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  AllocaInst* add_variable(Type* type) {
    AllocaInst* variable = IRBuilder<>(&loop_.getEntryBlock(), loop_.getEntryBlock().begin()).CreateAlloca(type);
    variable->setMetadata(kShortLived, MDNode::get(loop_.getContext(), {}));
    return variable;
  }

  /// An array with an element for each depth.
  AllocaInst* add_stack(uint64_t bytes, Align alignment) {
    bytes = alignTo(bytes, alignment);
    frame_bytes_ += bytes;
    AllocaInst* stack = add_variable(ArrayType::get(ArrayType::get(builder_.getInt8Ty(), bytes), levels_));
    stack->setAlignment(alignment);
    return stack;
  }

  /// The element for the present depth.
  Value* top_of(AllocaInst* stack, IRBuilder<>& builder) const {
    Value* depth = builder.CreateZExt(builder.CreateLoad(builder.getInt32Ty(), depth_), builder.getInt64Ty());
    return builder.CreateInBoundsGEP(stack->getAllocatedType()->getArrayElementType(), stack, depth);
  }

  void add_loop() {
    state_ = add_variable(builder_.getInt32Ty());
    depth_ = add_variable(builder_.getInt32Ty());
    nesting_ = add_variable(builder_.getInt32Ty());
    builder_.CreateStore(builder_.getInt32(0), nesting_);
    BasicBlock* header = add_block("step");
    BasicBlock* end = add_block("finished");
    latch_ = BasicBlock::Create(loop_.getContext(), "stepped", &loop_, end);
    builder_.CreateBr(header);

    builder_.SetInsertPoint(header);
    Value* state = load(state_);
    if (keeps_step()) {
      BasicBlock* turn = add_block("turn");
      builder_.CreateCondBr(is_first(state), turn, latch_);
      builder_.SetInsertPoint(turn);
    }
    dispatch_ = builder_.CreateSwitch(state, latch_);
    builder_.SetInsertPoint(latch_);
    builder_.CreateCondBr(builder_.CreateICmpEQ(load(state_), builder_.getInt32(kFinished)), end, header);

    for (Function* function : cycle_) {
      Callee& callee = callees_[function];
      if (!function->getReturnType()->isVoidTy()) callee.result = add_variable(function->getReturnType());
    }
    builder_.SetInsertPoint(end);
    AllocaInst* result = callees_[&root_].result;
    result ? builder_.CreateRet(load(result)) : builder_.CreateRetVoid();
  }

  /// Whether no lane is in a deeper call, and none in this call is at an earlier state.
  Value* is_first(Value* state) {
    const auto reduce = [&](Reduction how, Value* value) {
      return builder_.CreateCall(declare(*loop_.getParent(), Intrinsic::ReduceI32),
                                 {builder_.getInt32(static_cast<unsigned>(how)), value});
    };
    Value* nesting = load(nesting_);
    Value* is_deepest = builder_.CreateICmpEQ(nesting, reduce(Reduction::Max, nesting));
    Value* place = builder_.CreateSelect(is_deepest, state, builder_.getInt32(kFinished));
    return builder_.CreateICmpEQ(place, reduce(Reduction::Min, place));
  }

  void nest(int levels) {
    builder_.CreateStore(builder_.CreateAdd(load(nesting_), builder_.getInt32(levels)), nesting_);
  }

  uint32_t add_state(BasicBlock* block) {
    dispatch_->addCase(builder_.getInt32(dispatch_->getNumCases()), block);
    return dispatch_->getNumCases() - 1;
  }

  /// Inlines one call of `function`, whose arguments and result are in variables.
  void add_body(Function& function) {
    Callee& callee = callees_[&function];
    builder_.SetInsertPoint(add_block("called"));
    callee.first_state = add_state(builder_.GetInsertBlock());
    callee.return_addresses = add_stack(sizeof(uint32_t), Align(sizeof(uint32_t)));
    auto* depth = cast<Instruction>(load(depth_));
    SmallVector<Value*> arguments;
    for (Argument& parameter : function.args()) {
      const Argument* origin = unchanging_.lookup(&parameter);
      const bool is_depth = &parameter == depth_of(function);
      AllocaInst* variable =
          callee.arguments.emplace_back(origin || is_depth ? nullptr : add_variable(parameter.getType()));
      arguments.push_back(is_depth ? depth : origin ? loop_.getArg(origin->getArgNo()) : load(variable));
    }
    CallInst* call = builder_.CreateCall(&function, arguments);
    call->setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
    if (callee.result) builder_.CreateStore(call, callee.result);

    Value* address = builder_.CreateLoad(builder_.getInt32Ty(), top_of(callee.return_addresses, builder_));
    builder_.CreateStore(builder_.CreateAnd(address, kFinished), state_);
    builder_.CreateStore(builder_.CreateLShr(address, kStateBits), depth_);
    nest(-1);
    builder_.CreateBr(latch_);

    InlineFunctionInfo info;
    if (!InlineFunction(*call, info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false).isSuccess())
      throw Error("anymetal does not support the recursion of '" + readable_name(function.getName()) + "'");
    recompute_at_each_use(*depth, [&](IRBuilder<>& builder) { return builder.CreateLoad(depth->getType(), depth_); });
  }

  void enter(Function& function, ArrayRef<Value*> arguments, Value* return_address) {
    const Callee& callee = callees_[&function];
    for (auto [argument, variable] : zip(arguments, callee.arguments)) {
      if (variable) builder_.CreateStore(argument, variable);
    }
    builder_.CreateStore(arguments[depth_of(function)->getArgNo()], depth_);
    builder_.CreateStore(return_address, top_of(callee.return_addresses, builder_));
    builder_.CreateStore(builder_.getInt32(callee.first_state), state_);
    nest(1);
  }

  /// Makes what starts at `place` a state, and returns that. The builder is left at the end of what came before.
  uint32_t cut_at(Instruction& place) {
    BasicBlock* before = place.getParent();
    const uint32_t state = add_state(before->splitBasicBlock(&place, "resumed"));
    before->getTerminator()->setSuccessor(0, latch_);
    builder_.SetInsertPoint(before->getTerminator());
    return state;
  }

  void wait_at(Instruction& place) {
    const uint32_t state = cut_at(place);
    builder_.CreateStore(builder_.getInt32(state), state_);
  }

  void replace_call(CallInst& call) {
    const uint32_t state = cut_at(call);
    Function& callee = *call.getCalledFunction();
    enter(callee, to_vector_of<Value*>(call.args()),
          builder_.CreateOr(builder_.CreateShl(load(depth_), kStateBits), state));
    builder_.SetInsertPoint(&call);
    if (AllocaInst* result = callees_[&callee].result) call.replaceAllUsesWith(load(result));
    call.eraseFromParent();
  }

  /// Numbers the states in source order. Lanes that keep in step wait at each collective, and at the end of each
  /// iteration.
  void add_states() {
    SmallPtrSet<BasicBlock*, 32> earlier;
    for (BasicBlock* block : to_vector(
             make_pointer_range(make_range(std::next(dispatch_->getParent()->getIterator()), latch_->getIterator())))) {
      earlier.insert(block);
      Instruction* end = block->getTerminator();
      for (Instruction* instruction : to_vector(make_pointer_range(*block))) {
        const auto* call = dyn_cast<CallInst>(instruction);
        if (call && collective_.contains(call->getCalledFunction())) wait_at(*instruction);
        if (CallInst* recursive = call_into(cycle_, *instruction)) replace_call(*recursive);
      }
      for (BasicBlock* header : SetVector<BasicBlock*>(succ_begin(end), succ_end(end))) {
        if (!keeps_step() || !earlier.contains(header)) continue;
        // No edge but the latch's may lead to an earlier block.
        BasicBlock* back_edge = SplitBlockPredecessors(header, end->getParent(), ".again");
        wait_at(*back_edge->getTerminator());
        back_edge->moveAfter(end->getParent());
      }
    }
  }

  void move_variables_to_stack() {
    for (Instruction& instruction : make_early_inc_range(instructions(loop_))) {
      if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
    }
    for (Instruction& instruction : make_early_inc_range(loop_.getEntryBlock())) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (!variable || variable->hasMetadata(kShortLived)) continue;
      AllocaInst* stack = add_stack(*variable->getAllocationSize(loop_.getDataLayout()), variable->getAlign());
      stack->takeName(variable);
      recompute_at_each_use(*variable, [&](IRBuilder<>& builder) { return top_of(stack, builder); });
      variable->eraseFromParent();
    }
  }

  /// A value lives from one state into another exactly if it no longer dominates all its uses.
  void move_values_to_stack() {
    const DominatorTree tree(loop_);
    for (Instruction* value : to_vector(make_pointer_range(instructions(loop_)))) {
      if (all_of(value->uses(), [&](const Use& use) { return tree.dominates(value, use); })) continue;
      Type* type = value->getType()->isIntOrIntVectorTy(1) ? value->getType()->getWithNewBitWidth(8) : value->getType();
      AllocaInst* stack =
          add_stack(loop_.getDataLayout().getTypeAllocSize(type), loop_.getDataLayout().getABITypeAlign(type));
      recompute_at_each_use(*value, [&](IRBuilder<>& builder) {
        return builder.CreateTrunc(builder.CreateLoad(type, top_of(stack, builder)), value->getType());
      });
      builder_.SetInsertPoint(*value->getInsertionPointAfterDef());
      builder_.CreateStore(builder_.CreateZExt(value, type), top_of(stack, builder_));
    }
  }

  const Cycle& cycle_;
  Function& root_;
  const FunctionSet& collective_;
  DenseMap<Value*, Argument*> unchanging_;
  uint64_t levels_;
  Function& loop_;
  IRBuilder<> builder_;
  MapVector<Function*, Callee> callees_;
  uint64_t frame_bytes_ = 0;

  SwitchInst* dispatch_ = nullptr;
  BasicBlock* latch_ = nullptr;
  AllocaInst* state_ = nullptr;
  AllocaInst* depth_ = nullptr;
  AllocaInst* nesting_ = nullptr;  ///< Counts every call, which the depth does not.
};

void promote_variables(Function& function) {
  EliminateUnreachableBlocks(function);
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : function.getEntryBlock()) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && isAllocaPromotable(variable)) variables.push_back(variable);
  }
  DominatorTree tree(function);
  PromoteMemToReg(variables, tree);
}

void unfold(const Cycle& cycle, const FunctionSet& collective) {
  for (Function* function : cycle) {
    if (!depth_of(*function)) throw InternalError("the recursion of '" + function->getName().str() + "' has no bound");
    promote_variables(*function);
  }
  const auto is_outside = [&](const Use& use) {
    return !is_contained(cycle, cast<CallInst>(use.getUser())->getFunction());
  };
  for (Function* root : cycle) {
    if (none_of(root->uses(), is_outside)) continue;
    Function& loop = Unfolder(cycle, *root, collective).build();
    loop.setAttributes(root->getAttributes().removeFnAttributes(root->getContext()));
    loop.setDoesNotThrow();
    root->replaceUsesWithIf(&loop, is_outside);
  }
  for (Function* function : cycle) function->dropAllReferences();
  for (Function* function : cycle) function->eraseFromParent();
}

}  // namespace

void unfold_collective_recursion(Module& module) {
  for (const Cycle& cycle : find_cycles(module)) {
    const FunctionSet collective = find_collective_functions(module);
    if (collective.contains(cycle.front())) unfold(cycle, collective);
  }
}

bool unfold_recursion(Module& module) {
  const std::vector<Cycle> cycles = find_cycles(module);
  for (const Cycle& cycle : cycles) unfold(cycle, {});
  return !cycles.empty();
}

}  // namespace anymetal::ir
