#include "devices/cpu/phi_defaults.h"

namespace anymetal::devices::cpu {

using namespace llvm;

std::optional<PhiDefault> find_default(const PHINode& phi, const ir::Divergence& divergence) {
  const BasicBlock& join = *phi.getParent();
  const auto is_beside = [&](const BasicBlock* block) {
    return divergence.loops()[block] == divergence.loops()[&join];
  };
  if (!divergence.shape(phi).is_varying() || divergence.loops().isLoopHeader(&join) || !all_of(phi.blocks(), is_beside))
    return std::nullopt;

  std::optional<PhiDefault> best;
  int most_saved = 0;
  for (Value* value : phi.incoming_values()) {
    BasicBlock* common = nullptr;
    int saved = 0;
    for (const auto [incoming, from] : zip(phi.incoming_values(), phi.blocks())) {
      const bool blends = divergence.may_wait_at(*from, join);
      if (incoming == value) {
        common = common ? divergence.dominators().findNearestCommonDominator(common, from) : from;
        saved += blends;
      } else if (!blends) {
        --saved;  // It would have to keep the default.
      }
    }
    saved -= divergence.may_wait_at(*common, join);
    if (saved <= most_saved || !is_beside(common)) continue;
    most_saved = saved;
    best = {value, common};
  }
  return best;
}

}  // namespace anymetal::devices::cpu
