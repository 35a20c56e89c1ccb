#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace anymetal::devices::cpu {

/// Scales a normalised colour channel by one multiplication instead of two, where only fast arithmetic uses it. 0 and 1
/// stay exact, and the rest are within the 1.5 ulp that Metal allows. A filter scales its result, and not each pixel.
void cheapen_channels(llvm::Function& thread);

}  // namespace anymetal::devices::cpu
