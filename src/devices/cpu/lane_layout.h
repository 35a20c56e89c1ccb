// The two orders in which 32 lanes of a short vector are kept, and the shuffles between them.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "ir/kernel.h"

namespace anymetal::devices::cpu {

/// A value in all 32 lanes: one <32 x T> for a scalar, and as many as it has elements for a vector or struct.
using Parts = llvm::SmallVector<llvm::Value*, 4>;

enum class Order {
  Planar,       ///< Each part is one element of every lane.
  Interleaved,  ///< As in memory: one part after another, they hold each lane's elements side by side.
};

llvm::VectorType* wide(llvm::Type* scalar);
llvm::SmallVector<llvm::Type*, 4> part_types(llvm::Type* type);

bool can_interleave(const llvm::Type* type);

/// Whether each element of the result depends only on that element of each operand, so that either order serves.
bool is_elementwise(const llvm::Instruction& instruction);

/// The order in which a varying value of the thread's code is kept.
Order order_of(const llvm::Value& value);

llvm::Value* join(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> pieces);
llvm::Value* slice(llvm::IRBuilder<>& builder, llvm::Value* vector, unsigned start, unsigned length);

/// Gives the same bits as another type of the same size, as a bitcast in each lane would. Both are planar.
Parts reinterpret(llvm::IRBuilder<>& builder, const Parts& parts, llvm::Type* to);

/// From `spacing` elements for each lane to the first `count` of them.
Parts from_memory(llvm::IRBuilder<>& builder, llvm::Value* elements, unsigned spacing, unsigned count, Order order);
llvm::Value* to_memory(llvm::IRBuilder<>& builder, const Parts& parts, Order order);
Parts reorder(llvm::IRBuilder<>& builder, const Parts& parts, Order from, Order to);

/// From a scalar or short vector for each lane to parts, and back.
Parts from_lanes(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> lanes, Order order);
llvm::SmallVector<llvm::Value*, ir::kSimdWidth> to_lanes(llvm::IRBuilder<>& builder, const Parts& parts, Order order);

/// Whether a vector for each lane is best loaded by load_blocks(), which transposes four words at a time to planar
/// parts.
bool is_loaded_by_blocks(const llvm::IRBuilder<>& builder, llvm::Type* type);
Parts load_blocks(llvm::IRBuilder<>& builder, llvm::Type* type,
                  llvm::function_ref<llvm::Value*(unsigned lane)> address_of);

}  // namespace anymetal::devices::cpu
