// Intersection functions take what they like, by attributes. A table needs them all to have one signature.
#pragma once

#include <llvm/IR/Module.h>

#include "ir/library.h"

namespace anymetal::ir {

/// Adds a function that calls `function` and has the signature of IntersectionCall in ray_layout.h. Throws Error if
/// `function` takes or gives something that is not supported.
llvm::Function& wrap_intersection_function(llvm::Module& module, const Function& function);

}  // namespace anymetal::ir
