#include "trace/explore/interpreter.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IntrinsicInst.h>

#include <deque>

#include "ir/checks.h"
#include "ir/error.h"
#include "ir/failed_calls.h"
#include "ir/module.h"
#include "notes.h"
#include "trace/explore/constants.h"
#include "trace/explore/program.h"

namespace anymetal::trace::explore {
namespace {

using namespace llvm;
using Kind = Request::Kind;

// LLVM keeps every constant that it has made, so both of these bound memory.
constexpr uint64_t kMaxInstructions = 10'000'000;
constexpr uint64_t kMaxStateBytes = uint64_t{1} << 29;

Order order_of(AtomicOrdering ordering, uint8_t flags) {
  if (!isStrongerThanMonotonic(ordering)) return {};
  return {isAcquireOrStronger(ordering), isReleaseOrStronger(ordering),
          ordering == AtomicOrdering::SequentiallyConsistent, static_cast<uint8_t>(flags & kBothSpaces)};
}

/// `number` is a memory_order.
Order order_of(uint32_t number, uint8_t flags) {
  using enum AtomicOrdering;
  constexpr std::array kOrderings{Monotonic, Acquire, Acquire, Release, AcquireRelease, SequentiallyConsistent};
  return order_of(kOrderings[std::min<size_t>(number, kOrderings.size() - 1)], flags);
}

Operation operation_of(const AtomicRMWInst& update) {
  switch (update.getOperation()) {
    case AtomicRMWInst::Xchg: return Operation::Exchange;
    case AtomicRMWInst::Add: return Operation::Add;
    case AtomicRMWInst::Sub: return Operation::Subtract;
    case AtomicRMWInst::And: return Operation::And;
    case AtomicRMWInst::Or: return Operation::Or;
    case AtomicRMWInst::Xor: return Operation::Xor;
    case AtomicRMWInst::Min: return Operation::Min;
    case AtomicRMWInst::Max: return Operation::Max;
    case AtomicRMWInst::UMin: return Operation::UnsignedMin;
    case AtomicRMWInst::UMax: return Operation::UnsignedMax;
    case AtomicRMWInst::FAdd: return Operation::FloatAdd;
    case AtomicRMWInst::FSub: return Operation::FloatSubtract;
    default:
      throw Error("the atomic '" + AtomicRMWInst::getOperationName(update.getOperation()).str() + "' is not supported");
  }
}

bool is_access(const Instruction& instruction) {
  return isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

/// The type that an access moves.
Type* type_of(Instruction& access) {
  return isa<LoadInst, StoreInst>(access) ? getLoadStoreType(&access) : access.getOperand(1)->getType();
}

}  // namespace

class Interpreter::Machine {
 public:
  Machine(const devices::Dispatch& dispatch, Memory& memory)
      : program(dispatch, memory),
        memory_(memory),
        grid_(dispatch.words),
        layout_(program.entry().getDataLayout()),
        values_(program.size()) {}

  const State& start(ThreadId thread) {
    starts_.resize(std::max<size_t>(starts_.size(), thread + 1));
    if (!starts_[thread]) {
      now_ = {.thread = thread, .position = {{0}}, .variables = std::make_shared<Bytes>(program.private_bytes())};
      starts_[thread] = &run();
    }
    return *starts_[thread];
  }

  const State& resume(const State& state, Value answer) {
    now_ = {.thread = state.thread, .position = state.position, .variables = state.variables, .done = state.done};
    for (const auto [number, value] : zip(program.live_before(number()), state.live)) values_[number] = value;
    accept(state.request, answer);
    has_lapped_ = state.request.kind == Kind::Lap;
    return *state.successors.emplace_back(answer, &run()).second;
  }

  void forget() {
    starts_.clear();
    states_.clear();
    state_bytes_ = 0;
    has_lapped_ = false;
  }

  Program program;

 private:
  /// What the standard library has said of the next fence or atomic.
  struct Remark {
    uint64_t flags;
    uint64_t detail;
  };

  uint32_t& number() { return now_.position.back().instruction; }
  Instruction& instruction() { return program.instruction(number()); }

  Constant* value_of(llvm::Value* operand) const {
    return isa<Instruction>(operand) ? values_[program.number_of(*operand)] : cast<Constant>(operand);
  }
  Value word(llvm::Value* operand) const { return word_of(bytes_of(value_of(operand), operand->getType(), layout_)); }

  void finish(Constant* result = nullptr) { values_[number()++] = result; }

  std::vector<Constant*> live_values() {
    std::vector<Constant*> live;
    for (const uint32_t value : program.live_before(number())) live.push_back(values_[value]);
    return live;
  }

  const State& run() {
    std::optional<Request> request;
    while (!request) {
      const bool is_spent = ++instructions_ > kMaxInstructions || state_bytes_ > kMaxStateBytes;
      request = is_spent ? Request{Kind::Exhausted} : step();
    }
    now_.request = *request;
    now_.request.site = program.site_of(instruction());
    now_.live = live_values();
    state_bytes_ += sizeof(State) + sizeof(Constant*) * now_.live.size() +
                    (now_.variables.use_count() == 1 ? now_.variables->size_in_bytes() : 0);
    has_lapped_ = false;
    fence_remark_ = order_remark_ = std::nullopt;
    landmark_.reset();
    return states_.emplace_back(std::move(now_));
  }

  std::optional<Request> step() {
    Instruction& current = instruction();
    if (is_access(current)) return access(current);
    if (auto* branch = dyn_cast<BranchInst>(&current)) {
      const Value condition = branch->isConditional() ? word(branch->getCondition()) : 1;
      return condition ? enter(*branch->getSuccessor(*condition ? 0 : 1)) : Request{Kind::Blocked};
    }
    if (isa<ReturnInst, UnreachableInst>(current)) return Request{Kind::Return};
    if (const auto* fence = dyn_cast<FenceInst>(&current)) return fence_request(*fence);
    if (auto* call = dyn_cast<CallInst>(&current); call && !isa<IntrinsicInst>(call)) return this->call(*call);
    if (current.getType()->isVoidTy()) {
      finish();
    } else {
      const auto fetch = [&](const Use& operand) { return value_of(operand); };
      finish(evaluate(current, SmallVector<Constant*>(map_range(current.operands(), fetch))));
    }
    return std::nullopt;
  }

  std::optional<Request> enter(BasicBlock& block) {
    const BasicBlock* from = instruction().getParent();
    SmallVector<Constant*> incoming;
    for (PHINode& phi : block.phis()) incoming.push_back(value_of(phi.getIncomingValueForBlock(from)));

    const Loop* loop = program.loops()[&block];
    const bool is_header = loop && loop->getHeader() == &block;
    const uint32_t first = program.number_of(block.front());
    Position& position = now_.position;
    const size_t depth = program.loops().getLoopDepth(&block);
    const bool goes_round = is_header && loop->contains(from);
    position.truncate(is_header && !goes_round ? depth - 1 : depth);
    if (goes_round) {
      ++position.back().iteration;
    } else if (is_header) {
      position.push_back({first});
    }
    position.push_back({first});
    for (Constant* value : incoming) finish(value);

    if (!is_header) return std::nullopt;
    if (!has_lapped_) return Request{Kind::Lap};
    return goes_round && is_endless() ? std::optional(Request{Kind::Endless}) : std::nullopt;
  }

  /// Brent's way of finding a cycle: it compares with a state that it renews at growing intervals.
  bool is_endless() {
    now_.live = live_values();
    if (!landmark_) laps_ = 0;
    if (landmark_ && now_.repeats(*landmark_)) return true;
    if (std::has_single_bit(++laps_)) landmark_ = now_;
    return false;
  }

  Request fence_request(const FenceInst& fence) const {
    Request request{.kind = Kind::Fence,
                    .order = order_of(fence.getOrdering(), fence_remark_ ? fence_remark_->flags : kBothSpaces)};
    if (fence_remark_ && NotedScope(fence_remark_->detail) == NotedScope::Simdgroup)
      request.order.scope = Scope::Simdgroup;
    if (fence_remark_ && NotedScope(fence_remark_->detail) == NotedScope::Threadgroup)
      request.order.scope = Scope::Threadgroup;
    return request;
  }

  std::optional<Request> call(CallInst& call) {
    if (call.getCalledOperand()->getName() == kNoteName) return note(call);
    const std::optional<ir::Intrinsic> intrinsic = ir::intrinsic_of(call);
    if (!intrinsic) {
      throw Error(call.getCalledOperand()->getName() == ir::kFailName
                      ? "it makes an invalid call, which `anymetal check` explains"
                      : "it calls '" + ir::readable_name(call.getCalledOperand()->getName()) +
                            "' recursively, which is not supported");
    }
    if (ir::is_collective(*intrinsic)) return meeting(call, *intrinsic);
    uint32_t result = 0;
    if (intrinsic == ir::Intrinsic::Lane) result = grid_.lane_of(now_.thread);
    if (intrinsic == ir::Intrinsic::Simdgroup) result = grid_.index_of(now_.thread) / ir::kSimdWidth;
    if (intrinsic == ir::Intrinsic::GroupPosition)
      result = grid_.position_of(grid_.group_of(now_.thread))[*word(call.getArgOperand(0))];
    finish(ConstantInt::get(call.getType(), result));
    return std::nullopt;
  }

  std::optional<Request> note(CallInst& call) {
    const Note what{static_cast<unsigned>(*word(call.getArgOperand(0)))};
    if (what == Note::Fence || what == Note::Order) {
      const Value flags = word(call.getArgOperand(2));
      const Value detail = word(call.getArgOperand(3));
      if (!flags || !detail) return Request{Kind::Blocked};
      (what == Note::Fence ? fence_remark_ : order_remark_) = {*flags, *detail};
    }
    finish();
    return std::nullopt;
  }

  Request meeting(CallInst& call, ir::Intrinsic intrinsic) const {
    if (call.getType()->isVectorTy()) throw Error("it multiplies SIMD-group matrices, which is not supported");
    Request request{.kind = Kind::Meeting, .intrinsic = intrinsic};
    for (const auto [operand, argument] : zip(request.operands, call.args())) operand = word(argument);
    if (is_contained(request.operands, std::nullopt)) return {Kind::Blocked};
    if (request.is_barrier()) {
      request.order = order_of(AtomicOrdering::AcquireRelease, *request.operands[0]);
      request.order.scope = request.is_threadgroup_barrier() ? Scope::Threadgroup : Scope::Simdgroup;
    }
    return request;
  }

  std::optional<Request> access(Instruction& access) {
    llvm::Value* pointer = access.getOperand(isa<StoreInst>(access) ? 1 : 0);
    const Value address = word(pointer);
    if (!address) return Request{Kind::Blocked};
    const uint32_t index = Memory::object_at(*address) < memory_.objects().size() ? Memory::object_at(*address) : 0;
    const Object& object = memory_.objects()[index];
    const uint64_t offset = Memory::offset_at(*address);
    Type* type = type_of(access);
    const uint64_t size = layout_.getTypeStoreSize(type);
    const bool is_load = isa<LoadInst>(access);
    const bool may_write = object.is_shared() || (object.kind == Object::Kind::Private && isa<StoreInst>(access));
    if (offset > object.size || size > object.size - offset || !(is_load || may_write))
      return Request{.kind = Kind::Stray, .operands = {index, offset, size}};
    if (object.is_shared()) return shared_access(access, *address, object, pointer->getType());

    if (!is_load) {
      if (now_.variables.use_count() > 1) now_.variables = std::make_shared<Bytes>(*now_.variables);
      copy(bytes_of(value_of(access.getOperand(0)), type, layout_), now_.variables->begin() + offset);
      finish();
    } else if (object.kind == Object::Kind::Private) {
      finish(constant_of(ArrayRef(*now_.variables).drop_front(offset), type, layout_));
    } else if (object.kind == Object::Kind::Input) {
      const auto widen = [](std::byte byte) { return static_cast<int16_t>(byte); };
      finish(constant_of(Bytes(map_range(object.initial.subspan(offset, size), widen)), type, layout_));
    } else {
      Constant* value = ConstantFoldLoadFromConst(program.initialiser_of(index), type, APInt(64, offset), layout_);
      if (!value) throw Error("it reads the constant '" + object.name + "' as another type, which is not supported");
      finish(value);
    }
    return std::nullopt;
  }

  Request shared_access(Instruction& access, uint64_t address, const Object& object, Type* pointer_type) {
    Type* type = type_of(access);
    const uint64_t done = now_.done.size();
    Request request{.kind = isa<LoadInst>(access)    ? Kind::Load
                            : isa<StoreInst>(access) ? Kind::Store
                                                     : Kind::Update,
                    .cell = memory_.cell_at(address + done, layout_.getTypeStoreSize(type) - done, access.isAtomic(),
                                            grid_.group_of(now_.thread)),
                    .is_atomic = access.isAtomic(),
                    .is_signal = access.isAtomic() || access.isVolatile(),
                    .is_coherent = access.isAtomic() || object.is_coherent ||
                                   pointer_type->getPointerAddressSpace() == ir::kCoherentSpace};
    if (isa<StoreInst>(access)) {
      const Bytes bytes = bytes_of(value_of(access.getOperand(0)), type, layout_);
      request.operands[0] = word_of(ArrayRef(bytes).slice(done, memory_.cells()[request.cell].bytes));
    } else if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) {
      request.operation = operation_of(*update);
      request.operands[0] = word(access.getOperand(1));
    } else if (isa<AtomicCmpXchgInst>(access)) {
      request.operation = Operation::CompareExchange;
      request.operands = {word(access.getOperand(2)), word(access.getOperand(1)), 0};
    }
    request.is_blind = request.is_atomic && request.may_write() && access.use_empty() && !program.synchronises();
    if (request.is_atomic && order_remark_) {
      request.order = order_of(order_remark_->detail % 256, order_remark_->flags);
      request.failure_order = order_of(order_remark_->detail / 256, order_remark_->flags);
    }
    return request;
  }

  void accept(const Request& request, Value answer) {
    if (request.kind == Kind::Lap) return;
    Instruction& current = instruction();
    if (current.getType()->isVoidTy() && !request.is_access()) return finish();
    if (!request.is_access())
      return finish(constant_of(bytes_of(answer, sizeof(uint64_t)), current.getType(), layout_));

    now_.done.append(bytes_of(answer, memory_.cells()[request.cell].bytes));
    if (now_.done.size() < layout_.getTypeStoreSize(type_of(current))) return;
    Constant* result = constant_of(std::exchange(now_.done, {}), type_of(current), layout_);
    if (result && request.operation == Operation::CompareExchange) {
      Constant* exchanged = ConstantInt::getBool(current.getContext(), answer == request.operands[1]);
      result = ConstantStruct::get(cast<StructType>(current.getType()), {result, exchanged});
    }
    finish(result);
  }

  Memory& memory_;
  Grid grid_;
  const DataLayout& layout_;
  std::deque<State> states_;
  std::vector<const State*> starts_;
  uint64_t instructions_ = 0;
  uint64_t state_bytes_ = 0;

  // The thread that is running.
  State now_;
  std::vector<Constant*> values_;
  std::optional<Remark> fence_remark_;
  std::optional<Remark> order_remark_;
  bool has_lapped_ = false;
  std::optional<State> landmark_;
  uint64_t laps_ = 0;
};

Interpreter::Interpreter(const devices::Dispatch& dispatch, Memory& memory)
    : machine_(std::make_unique<Machine>(dispatch, memory)) {}

Interpreter::~Interpreter() = default;

const State& Interpreter::start(ThreadId thread) { return machine_->start(thread); }
const State& Interpreter::resume(const State& state, Value answer) { return machine_->resume(state, answer); }
void Interpreter::forget() { machine_->forget(); }
const check::Site& Interpreter::site(uint32_t index) const { return machine_->program.inventory().sites[index]; }

bool Interpreter::calls_simd_function(Place loop) const {
  const Program& program = machine_->program;
  const auto is_simd_function = [](const Instruction& instruction) {
    const std::optional<ir::Intrinsic> intrinsic = ir::intrinsic_of(instruction);
    return intrinsic && ir::is_collective(*intrinsic) && intrinsic != ir::Intrinsic::ThreadgroupBarrier;
  };
  return any_of(program.loops()[program.instruction(loop.instruction).getParent()]->blocks(),
                [&](const BasicBlock* block) { return any_of(*block, is_simd_function); });
}

}  // namespace anymetal::trace::explore
