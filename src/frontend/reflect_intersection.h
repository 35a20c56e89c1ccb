#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ir/library.h"

namespace clang {
class FunctionDecl;
class ParmVarDecl;
}  // namespace clang

namespace anymetal::frontend {

/// Gives `function` its primitive and its ports. Its other parameters go to `add_buffer`.
void reflect_intersection(const clang::FunctionDecl& declaration, ir::Function& function,
                          llvm::function_ref<void(const clang::ParmVarDecl&)> add_buffer);

}  // namespace anymetal::frontend
