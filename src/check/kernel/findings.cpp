#include "check/kernel/findings.h"

#include <llvm/Support/FormatVariadic.h>

#include "check/host/surroundings.h"
#include "ir/kernel.h"

namespace anymetal::check {
namespace {

std::array<uint32_t, 3> unflatten(uint64_t index, uint64_t width, uint64_t height) {
  return {static_cast<uint32_t>(index % width), static_cast<uint32_t>(index / width % height),
          static_cast<uint32_t>(index / width / height)};
}

std::string spell(std::array<uint32_t, 3> position) {
  return llvm::formatv("({0},{1},{2})", position[0], position[1], position[2]);
}

}  // namespace

Findings::~Findings() {
  for (auto& [key, finding] : seen_) {
    if (--finding.count > 0) report(std::move(finding));
  }
}

void Findings::report_first(Finding& finding, uint64_t group) const {
  finding.context = "in " + kernel_.title() + ", threadgroup " + name_of(group) + running_context();
  finding.facts.insert(finding.facts.begin(), {{"kernel", kernel_.function.name}, {"threadgroup", name_of(group)}});
  report(finding);
  finding.count = 1;
}

std::array<uint32_t, 3> Findings::position_of(uint64_t group) const {
  return unflatten(group, words_[ir::kGroupCountWord], words_[ir::kGroupCountWord + 1]);
}

std::array<uint32_t, 3> Findings::size_of(uint64_t group) const {
  std::array<uint32_t, 3> size = position_of(group);
  for (uint32_t d = 0; d < 3; ++d) {
    const uint64_t whole = words_[ir::kGroupSizeWord + d];
    size[d] = std::min(whole, words_[ir::kGridWord + d] - size[d] * whole);
  }
  return size;
}

std::string Findings::name_of(uint64_t group) const { return spell(position_of(group)); }

std::string Findings::name_of(Actor actor, uint64_t here) const {
  const std::array<uint32_t, 3> size = size_of(actor.group);
  const std::string thread = "thread " + spell(unflatten(actor.thread, size[0], size[1]));
  return actor.group == here ? thread : thread + " of threadgroup " + name_of(actor.group);
}

}  // namespace anymetal::check
