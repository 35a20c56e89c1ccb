#include "devices/cpu/rows.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "devices/cpu/lane_loop.h"
#include "devices/cpu/lines.h"
#include "devices/cpu/places.h"
#include "devices/cpu/private_memory.h"
#include "ir/divergence.h"
#include "ir/intrinsics.h"
#include "ir/loop_analysis.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

/// In bytes. A longer step is transposed well enough by itself.
constexpr int64_t kLongestStep = 8;
/// Fewer are cheaper to move one by one.
constexpr uint64_t kFewestSteps = 8;
constexpr int64_t kWord = sizeof(uint32_t);

/// Accesses that each iteration makes within the same `step` bytes, which the next iteration's follow.
struct Row {
  struct Access {
    Instruction* instruction;
    int64_t offset;

    int64_t bytes() const { return instruction->getDataLayout().getTypeStoreSize(getLoadStoreType(instruction)); }
  };

  /// A bit for each byte of a step that accesses of this kind reach.
  template <class Kind>
  unsigned bytes_of() const {
    unsigned bits = 0;
    for (const Access& access : accesses) {
      if (isa<Kind>(access.instruction)) bits |= maskTrailingOnes<unsigned>(access.bytes()) << access.offset;
    }
    return bits;
  }

  Place place;
  int64_t step;
  SmallVector<Access, 2> accesses;  ///< The first has the offset 0.
  Value* start = nullptr;
};

struct Walk {
  Loop* loop;
  SmallVector<Row, 2> rows;
  // The branches to the header, which stay the same as blocks are split.
  Instruction* entry;
  Instruction* end;
  WeakTrackingVH last;  ///< The number of the last iteration. It may be loaded from an outer loop's row.
};

/// Whether `instruction` may store to buffers, read what is stored there, or tell other threads of it.
bool touches_results(const Instruction& instruction) {
  if (!instruction.mayReadOrWriteMemory() || instruction.hasMetadata(LLVMContext::MD_invariant_load) ||
      ir::intrinsic_of(instruction) == ir::Intrinsic::Poll)
    return false;
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  if (!pointer || instruction.isAtomic() || instruction.isVolatile()) return true;
  return !is_ours_alone(getUnderlyingObject(pointer));
}

class RowFinder {
 public:
  RowFinder(Function& thread, ir::LoopAnalysis& analysis, bool has_small_buffers)
      : divergence_(thread),
        analysis_(analysis),
        evolution_(analysis.evolution),
        has_small_buffers_(has_small_buffers) {}

  SmallVector<Row, 2> find(const Loop& loop) {
    SmallVector<Row, 2> rows;
    SmallVector<const Instruction*> touches;
    for (BasicBlock* block : loop.blocks()) {
      const bool always_runs =
          analysis_.loops[block] == &loop && analysis_.dominators.dominates(block, loop.getLoopLatch());
      for (Instruction& instruction : *block) {
        if (touches_results(instruction)) touches.push_back(&instruction);
        if (always_runs && is_scattered(instruction)) add(instruction, loop, rows);
      }
    }
    const bool only_reads = all_of(
        touches, [](const Instruction* touch) { return isa<LoadInst>(touch) && cast<LoadInst>(touch)->isSimple(); });
    const uint64_t most_trips = evolution_.getSmallConstantMaxTripCount(&loop);
    erase_if(rows, [&](const Row& row) {
      const unsigned whole = maskTrailingOnes<unsigned>(row.step);
      const size_t own =
          count_if(row.accesses, [](const Row::Access& each) { return touches_results(*each.instruction); });
      const bool is_dense =
          row.bytes_of<StoreInst>() == 0 ? row.bytes_of<LoadInst>() == whole : row.bytes_of<StoreInst>() == whole;
      const bool may_move = only_reads || own == 0 || own == touches.size();
      return !is_dense || !may_move || (most_trips != 0 && most_trips < kFewestSteps);
    });
    return rows;
  }

 private:
  bool is_scattered(Instruction& access) const {
    Value* pointer = getLoadStorePointerOperand(&access);
    if (!pointer || access.isAtomic() || access.isVolatile() || getLoadStoreAddressSpace(&access) != ir::kDeviceSpace)
      return false;
    const unsigned bits = getLoadStoreType(&access)->getScalarSizeInBits();
    const ir::LaneShape shape = divergence_.shape(*pointer);
    return bits >= 8 && (shape.is_varying() || std::abs(shape.stride) * 8 > bits * kMaxSpacing);
  }

  void add(Instruction& access, const Loop& loop, SmallVectorImpl<Row>& rows) const {
    const Place place = locate(getLoadStorePointerOperand(&access), evolution_, has_small_buffers_);
    const auto* recurrence = dyn_cast<SCEVAddRecExpr>(place.offset);
    if (!recurrence || recurrence->getLoop() != &loop || !evolution_.isLoopInvariant(place.base, &loop)) return;
    const auto* constant = dyn_cast<SCEVConstant>(recurrence->getStepRecurrence(evolution_));
    const int64_t step = constant ? constant->getAPInt().getSExtValue() : 0;
    const int64_t bytes = Row::Access{&access}.bytes();
    if (step < bytes || step > kLongestStep || !isPowerOf2_64(step) || !isPowerOf2_64(bytes)) return;
    for (Row& row : rows) {
      const std::optional<int64_t> offset = place.distance_from(row.place, evolution_);
      if (offset && *offset >= 0 && *offset % bytes == 0 && *offset + bytes <= step)
        return row.accesses.push_back({&access, *offset});
    }
    rows.push_back({place, step, {{&access, 0}}});
  }

  const ir::Divergence divergence_;
  ir::LoopAnalysis& analysis_;
  ScalarEvolution& evolution_;
  bool has_small_buffers_;
};

class RowStager {
 public:
  /// `round` counts the loop's iterations.
  RowStager(const Row& row, PHINode* round, size_t frame_offset)
      : row_(row), round_(round), builder_(round->getParent(), round->getParent()->getFirstInsertionPt()) {
    lines_ = builder_.CreatePtrAdd(call_for_memory(builder_, kFrameName), builder_.getInt64(frame_offset));
    Value* lane = builder_.CreateCall(ir::declare(*round->getModule(), ir::Intrinsic::Lane));
    first_word_ = builder_.CreateGEP(builder_.getInt32Ty(), lines_, builder_.CreateZExt(lane, round->getType()));
    position_ = builder_.CreateMul(round, number(row.step));
    in_line_ = builder_.CreateAnd(position_, kCacheLine - 1);
  }

  void stage(const Walk& walk) {
    if (row_.bytes_of<LoadInst>() != 0) {
      enter_if(builder_.CreateIsNull(in_line_));
      move(kReadLinesName, walk.last);
    }
    if (row_.bytes_of<StoreInst>() != 0) {
      builder_.SetInsertPoint(walk.end);
      Value* filled = builder_.CreateAdd(in_line_, number(row_.step));
      enter_if(builder_.CreateOr(builder_.CreateICmpEQ(filled, number(kCacheLine)),
                                 builder_.CreateICmpEQ(round_, walk.last)));
      move(kWriteLinesName, walk.last);
    }
    for (const Row::Access& access : row_.accesses) redirect(access);
  }

 private:
  Value* number(uint64_t value) { return builder_.getInt64(value); }

  void enter_if(Value* condition) {
    builder_.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder_.GetInsertPoint(), /*Unreachable=*/false));
  }

  /// Reads or writes the line that this iteration is in.
  void move(const char* name, Value* last) {
    Value* position = builder_.CreateSub(position_, in_line_);
    Value* length = builder_.CreateMul(builder_.CreateAdd(last, number(1)), number(row_.step));
    Value* bytes =
        builder_.CreateBinaryIntrinsic(Intrinsic::umin, builder_.CreateSub(length, position), number(UINT32_MAX));
    const FunctionCallee callee = round_->getModule()->getOrInsertFunction(
        name, builder_.getVoidTy(), lines_->getType(), row_.start->getType(), builder_.getInt32Ty());
    builder_.CreateCall(callee, {lines_, builder_.CreatePtrAdd(row_.start, position),
                                 builder_.CreateTrunc(bytes, builder_.getInt32Ty())});
  }

  /// Makes an access go to the words of the line that hold it.
  void redirect(const Row::Access& access) {
    Instruction& original = *access.instruction;
    builder_.SetInsertPoint(&original);
    Type* word = builder_.getInt32Ty();
    const int64_t count = divideCeil(access.bytes(), kWord);
    Type* words_type = FixedVectorType::get(word, count);
    Type* bits = builder_.getIntNTy(8 * access.bytes());
    Value* byte = builder_.CreateAdd(in_line_, number(access.offset));
    Value* first =
        builder_.CreateGEP(word, first_word_, builder_.CreateMul(builder_.CreateLShr(byte, 2), number(ir::kSimdWidth)));
    const auto address = [&](int64_t index) {
      return builder_.CreateConstGEP1_64(word, first, index * ir::kSimdWidth);
    };
    Value* shift = access.bytes() < kWord
                       ? builder_.CreateShl(builder_.CreateAnd(builder_.CreateTrunc(byte, word), kWord - 1), 3)
                       : nullptr;

    if (auto* store = dyn_cast<StoreInst>(&original)) {
      Value* value = store->getValueOperand();
      if (shift) {
        Value* others =
            builder_.CreateNot(builder_.CreateShl(builder_.CreateZExt(Constant::getAllOnesValue(bits), word), shift));
        Value* own = builder_.CreateZExt(builder_.CreateBitCast(builder_.CreateFreeze(value), bits), word);
        value = builder_.CreateOr(builder_.CreateAnd(builder_.CreateLoad(word, first), others),
                                  builder_.CreateShl(own, shift));
      }
      value = builder_.CreateBitCast(value, words_type);
      for (int64_t index = 0; index < count; ++index)
        builder_.CreateStore(builder_.CreateExtractElement(value, index), address(index));
    } else {
      Value* value = PoisonValue::get(words_type);
      for (int64_t index = 0; index < count; ++index)
        value = builder_.CreateInsertElement(value, builder_.CreateLoad(word, address(index)), index);
      if (shift) value = builder_.CreateTrunc(builder_.CreateLShr(builder_.CreateBitCast(value, word), shift), bits);
      original.replaceAllUsesWith(builder_.CreateBitCast(value, original.getType()));
    }
    original.eraseFromParent();
  }

  const Row& row_;
  PHINode* round_;
  IRBuilder<> builder_;
  Value* lines_;
  Value* first_word_;  ///< Of this lane's line.
  Value* position_;    ///< In the row, in bytes.
  Value* in_line_;
};

/// Computes where the rows start and when the loop ends, ahead of it. Returns false if that cannot be done.
bool prepare(Walk& walk, ScalarEvolution& evolution, SCEVExpander& expander) {
  Instruction* before = walk.entry;
  Type* number = Type::getInt64Ty(before->getContext());
  const auto expand = [&](const SCEV* value) {
    return expander.isSafeToExpandAt(value, before) ? expander.expandCodeFor(value, nullptr, before) : nullptr;
  };
  LoopToScevMapT at_first;
  at_first[walk.loop] = evolution.getZero(number);
  for (Row& row : walk.rows) {
    const SCEV* address = evolution.getSCEV(getLoadStorePointerOperand(row.accesses.front().instruction));
    row.start = expand(SCEVLoopAddRecRewriter::rewrite(address, at_first, evolution));
  }
  erase_if(walk.rows, [](const Row& row) { return !row.start; });
  const SCEV* last = evolution.getBackedgeTakenCount(walk.loop);
  if (walk.rows.empty() || isa<SCEVCouldNotCompute>(last) || last->getType()->getIntegerBitWidth() > 64) return false;
  walk.last = expand(evolution.getNoopOrZeroExtend(last, number));
  return walk.last != nullptr;
}

}  // namespace

size_t stage_rows(Function& thread, size_t frame_bytes, bool has_small_buffers) {
  ir::LoopAnalysis analysis(thread);
  SmallVector<Walk> walks;
  {
    RowFinder finder(thread, analysis, has_small_buffers);
    SCEVExpander expander(analysis.evolution, "row");
    for (Loop* loop : analysis.loops.getLoopsInPreorder()) {
      if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != loop->getLoopLatch()) continue;
      Walk walk{loop, finder.find(*loop), loop->getLoopPreheader()->getTerminator(),
                loop->getLoopLatch()->getTerminator()};
      if (prepare(walk, analysis.evolution, expander)) walks.push_back(std::move(walk));
    }
  }
  for (const Walk& walk : walks) {
    BasicBlock* header = walk.loop->getHeader();
    IRBuilder<> builder(header, header->begin());
    PHINode* round = builder.CreatePHI(builder.getInt64Ty(), 2);
    builder.SetInsertPoint(walk.end);
    round->addIncoming(builder.getInt64(0), walk.entry->getParent());
    round->addIncoming(builder.CreateAdd(round, builder.getInt64(1)), walk.end->getParent());
    for (const Row& row : walk.rows) {
      RowStager(row, round, frame_bytes).stage(walk);
      frame_bytes += sizeof(Lines);
    }
  }
  return frame_bytes;
}

}  // namespace anymetal::devices::cpu
