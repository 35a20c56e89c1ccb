// metal::fast's square roots from the processor's estimates, which are several times as fast as its exact instructions.
#pragma once

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace anymetal::devices::cpu {

/// Marks the roots that may be estimated. The standard library's fast functions must not have been inlined yet.
void allow_estimates(llvm::Module& module);

/// Replaces the marked roots of whole vectors, if the processor's estimates are good enough for one step of Newton's
/// method to bring them within 2 ulp. The roots of perfect squares stay exact.
void estimate_roots(llvm::Function& simdgroup);

}  // namespace anymetal::devices::cpu
