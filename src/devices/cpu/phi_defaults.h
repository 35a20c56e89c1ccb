#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

#include "ir/divergence.h"

namespace anymetal::devices::cpu {

/// A value that a phi gets by several edges. If all lanes that leave `block` are given it, those edges need blend
/// nothing.
struct PhiDefault {
  llvm::Value* value;
  llvm::BasicBlock* block;
};

/// The default that saves the most blends, if any does.
std::optional<PhiDefault> find_default(const llvm::PHINode& phi, const ir::Divergence& divergence);

}  // namespace anymetal::devices::cpu
