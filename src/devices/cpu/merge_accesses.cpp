#include "devices/cpu/merge_accesses.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "devices/cpu/places.h"
#include "ir/divergence.h"
#include "ir/loop_analysis.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

constexpr int64_t kMaxBytes = 16;
/// Where there are no gaps.
constexpr int64_t kMaxDenseBytes = 64;

/// Bounds the search for an access's neighbours.
constexpr size_t kMaxOpenGroups = 32;

struct Member {
  Instruction* access;
  int64_t offset;
  int64_t bytes;

  int64_t end() const { return offset + bytes; }
};

/// Loads, or stores, at constant distances from each other, with nothing between them that they may not move past.
struct Group {
  Place origin;
  int64_t stride;  ///< From lane to lane; 0 if unknown.
  SmallVector<Member, 4> members;

  Instruction& first() const { return *members.front().access; }
};

bool is_mergeable(const Instruction& access) {
  if (!isa<LoadInst, StoreInst>(access) || access.isAtomic() || access.isVolatile()) return false;
  Type* type = getLoadStoreType(&access);
  return type->isFloatingPointTy() ||
         (type->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, type->getIntegerBitWidth()));
}

/// Whether loads of `group` may move up past `other`, or its stores down past it.
bool commutes(const Group& group, const Instruction& other) {
  const Instruction& access = group.first();
  const auto is_invariant = [](const Instruction& load) { return load.hasMetadata(LLVMContext::MD_invariant_load); };
  if (!(isa<LoadInst>(access) ? other.mayWriteToMemory() : other.mayReadOrWriteMemory())) return true;
  if (!isa<LoadInst, StoreInst>(other) || other.isAtomic() || other.isVolatile()) return false;
  if (is_invariant(access) || is_invariant(other)) return true;
  // A pointer in the thread space may be any other pointer, cast.
  const unsigned space = getLoadStoreAddressSpace(&access);
  const unsigned other_space = getLoadStoreAddressSpace(&other);
  return space != other_space && space != 0 && other_space != 0;
}

/// The type that moves `members`, which are in order of offset, in one access; or null.
Type* carrier_for(ArrayRef<Member> members, int64_t stride) {
  const int64_t start = members.front().offset;
  int64_t end = start;
  bool has_gaps = false;
  for (const Member& member : members) {
    const bool follows = isa<LoadInst>(member.access) || member.offset == end;
    if (!follows || (member.offset - start) % member.bytes != 0) return nullptr;
    has_gaps |= member.offset > end;
    end = std::max(end, member.end());
  }
  // Accesses that overlap the next lane's, as a stencil's do, are each a plain vector load already.
  const int64_t bytes = end - start;
  const bool is_dense = (bytes == stride || !has_gaps) && bytes <= kMaxDenseBytes && isPowerOf2_64(bytes);
  if ((bytes > kMaxBytes && !is_dense) || (stride != 0 && bytes > std::abs(stride))) return nullptr;
  if (any_of(members, [&](const Member& member) { return bytes % member.bytes != 0; })) return nullptr;
  LLVMContext& context = members.front().access->getContext();
  if (bytes == 2 || bytes == 4) return Type::getIntNTy(context, bytes * 8);
  if (bytes % 4 == 0) return FixedVectorType::get(Type::getInt32Ty(context), bytes / 4);
  return bytes == stride && bytes % 3 == 0 && bytes <= 6
             ? FixedVectorType::get(Type::getIntNTy(context, bytes / 3 * 8), 3)
             : nullptr;
}

void merge(ArrayRef<Member> members, Type* carrier) {
  // Loads happen where the first of them stood, and stores where the last did.
  const bool loads = isa<LoadInst>(members.front().access);
  const Member& anchor = *min_element(members, [&](const Member& a, const Member& b) {
    return loads ? a.access->comesBefore(b.access) : b.access->comesBefore(a.access);
  });
  IRBuilder<> builder(anchor.access);
  const int64_t start = members.front().offset;
  Value* address =
      builder.CreatePtrAdd(getLoadStorePointerOperand(anchor.access), builder.getInt64(start - anchor.offset));
  const auto view = [&](Value* whole, const Member& member) {
    const unsigned count = carrier->getPrimitiveSizeInBits() / 8 / member.bytes;
    return builder.CreateBitCast(whole, FixedVectorType::get(getLoadStoreType(member.access), count));
  };
  if (loads) {
    LoadInst* whole = builder.CreateAlignedLoad(carrier, address, Align(1));
    whole->copyMetadata(*anchor.access, LLVMContext::MD_invariant_load);
    for (const Member& member : members)
      member.access->replaceAllUsesWith(
          builder.CreateExtractElement(view(whole, member), (member.offset - start) / member.bytes));
  } else {
    Value* whole = Constant::getNullValue(carrier);
    for (const Member& member : members)
      whole = builder.CreateInsertElement(view(whole, member), member.access->getOperand(0),
                                          (member.offset - start) / member.bytes);
    builder.CreateAlignedStore(builder.CreateBitCast(whole, carrier), address, Align(1));
  }
}

/// Makes `wide(i + 1)` into `wide(i) + 1` where the sum cannot wrap, so that neighbours are seen to be neighbours.
void add_constants_last(Function& thread) {
  using namespace PatternMatch;
  for (Instruction& extension : make_early_inc_range(instructions(thread))) {
    Value* index = nullptr;
    Constant* constant = nullptr;
    if (!match(&extension, m_CombineOr(m_ZExt(m_NUWAddLike(m_Value(index), m_ImmConstant(constant))),
                                       m_SExt(m_NSWAddLike(m_Value(index), m_ImmConstant(constant))))) ||
        !all_of(extension.users(), IsaPred<GetElementPtrInst>))
      continue;
    IRBuilder<> builder(&extension);
    const auto extend = [&](Value* value) {
      return builder.CreateIntCast(value, extension.getType(), isa<SExtInst>(extension));
    };
    extension.replaceAllUsesWith(builder.CreateAdd(extend(index), extend(constant)));
    extension.eraseFromParent();
  }
}

class Grouping {
 public:
  Grouping(Function& thread, bool has_small_buffers)
      : divergence_(thread), analysis_(thread), has_small_buffers_(has_small_buffers) {
    for (BasicBlock& block : thread) {
      for (Instruction& instruction : block) visit(instruction);
      close_if([](const Group&) { return true; });
    }
  }

  std::vector<Group> take() { return std::move(closed_); }

 private:
  void visit(Instruction& instruction) {
    if (!instruction.mayReadOrWriteMemory()) return;
    const bool has_joined = is_mergeable(instruction) && join(instruction);
    close_if([&](const Group& group) {
      return !(has_joined && group.members.back().access == &instruction) && !commutes(group, instruction);
    });
    if (open_.size() > kMaxOpenGroups)
      close_if([&, oldest = &open_.front().first()](const Group& group) { return &group.first() == oldest; });
  }

  bool join(Instruction& access) {
    Value* pointer = getLoadStorePointerOperand(&access);
    const ir::LaneShape shape = divergence_.shape(*pointer);
    const int64_t bytes = access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
    const bool is_cheap = !shape.is_varying() && (shape.stride == 0 || shape.stride == bytes);
    if (is_cheap) return false;
    const Place place = locate(pointer, analysis_.evolution, has_small_buffers_);
    for (Group& group : open_) {
      if (group.first().getOpcode() != access.getOpcode()) continue;
      const std::optional<int64_t> distance = place.distance_from(group.origin, analysis_.evolution);
      if (!distance) continue;
      const Member member{&access, *distance, bytes};
      const auto overlaps = [&](const Member& other) {
        return other.offset < member.end() && member.offset < other.end();
      };
      if (isa<StoreInst>(access) && any_of(group.members, overlaps)) continue;
      group.members.push_back(member);
      return true;
    }
    open_.push_back({place, shape.stride, {{&access, 0, bytes}}});
    return true;
  }

  void close_if(function_ref<bool(const Group&)> condition) {
    erase_if(open_, [&](const Group& group) {
      const bool closes = condition(group);
      if (closes && group.members.size() > 1) closed_.push_back(group);
      return closes;
    });
  }

  const ir::Divergence divergence_;
  ir::LoopAnalysis analysis_;
  bool has_small_buffers_;
  std::vector<Group> open_;
  std::vector<Group> closed_;
};

}  // namespace

void merge_accesses(Function& thread, bool has_small_buffers) {
  add_constants_last(thread);
  SmallVector<Instruction*> merged;
  for (Group& group : Grouping(thread, has_small_buffers).take()) {
    sort(group.members, [](const Member& a, const Member& b) { return a.offset < b.offset; });
    for (ArrayRef<Member> rest = group.members; rest.size() > 1;) {
      ArrayRef<Member> some = rest.take_front(kMaxDenseBytes);
      while (some.size() > 1 && !carrier_for(some, group.stride)) some = some.drop_back();
      rest = rest.drop_front(some.size());
      if (some.size() == 1) continue;
      merge(some, carrier_for(some, group.stride));
      for (const Member& member : some) merged.push_back(member.access);
    }
  }
  for (Instruction* access : merged) access->eraseFromParent();
}

}  // namespace anymetal::devices::cpu
