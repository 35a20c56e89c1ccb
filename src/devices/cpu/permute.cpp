#include "devices/cpu/permute.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

#include "devices/cpu/wide_values.h"

namespace anymetal::devices::cpu {
namespace {

using namespace llvm;

constexpr const char* kPermuteWidth = "anymetal-permute-width";

unsigned permute_width(const Function& function) { return function.getFnAttributeAsParsedInteger(kPermuteWidth); }
unsigned permute_width(const IRBuilder<>& builder) { return permute_width(*builder.GetInsertBlock()->getParent()); }

/// `indices` is one register, and `rows` are the table in a power of two of them.
Value* pick(IRBuilder<>& builder, ArrayRef<Value*> rows, Value* indices) {
  if (has_wide_permutes(builder))
    return builder.CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_d_512, {rows.front(), indices, rows.back()});
  if (rows.size() == 1) return builder.CreateIntrinsic(Intrinsic::x86_avx2_permd, {rows.front(), indices});
  const size_t half = rows.size() / 2;
  return builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(indices, half * permute_width(builder))),
                              pick(builder, rows.take_front(half), indices),
                              pick(builder, rows.drop_front(half), indices));
}

}  // namespace

void note_permutes(Function& function, const TargetMachine& target) {
  const auto has = [&](StringRef feature) {
    return target.getTargetTriple().isX86() && target.getMCSubtargetInfo()->checkFeatures(feature);
  };
  function.addFnAttr(kPermuteWidth, has("+avx512f") ? "16" : has("+avx2") ? "8" : "0");
}

bool has_wide_permutes(const Function& function) { return permute_width(function) == 16; }
bool has_wide_permutes(const IRBuilder<>& builder) { return has_wide_permutes(*builder.GetInsertBlock()->getParent()); }

Value* look_up(IRBuilder<>& builder, Value* table, Value* indices) {
  const unsigned width = permute_width(builder);
  const unsigned length = part_types(table->getType()).size();
  SmallVector<int> repeated(std::max<unsigned>(PowerOf2Ceil(length), width));
  for (auto [index, source] : enumerate(repeated)) source = index % length;
  table = builder.CreateShuffleVector(table, repeated);
  indices = builder.CreateFreeze(indices);
  if (width == 0) {
    AllocaInst* array = new_variable(builder, table->getType());
    builder.CreateStore(table, array);
    Value* addresses = builder.CreateGEP(builder.getInt32Ty(), array, builder.CreateAnd(indices, repeated.size() - 1));
    return builder.CreateMaskedGather(indices->getType(), addresses, Align(4));
  }
  Parts rows;
  for (unsigned start = 0; start < repeated.size(); start += width) rows.push_back(slice(builder, table, start, width));
  Parts picked;
  for (unsigned lane = 0; lane < part_types(indices->getType()).size(); lane += width)
    picked.push_back(pick(builder, rows, slice(builder, indices, lane, width)));
  return join(builder, picked);
}

}  // namespace anymetal::devices::cpu
