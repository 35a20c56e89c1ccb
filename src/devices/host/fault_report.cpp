#include "devices/host/fault_report.h"

#include <algorithm>
#include <sstream>

#include "devices/host/grid.h"

namespace anymetal::devices {
namespace {

/// An address further than this from a buffer says little about which one was meant.
constexpr uint64_t kNear = uint64_t{1} << 36;

/// How many bytes of its resource lie from `address` on.
uint64_t length_from(const Dispatch& dispatch, uint64_t address) {
  for (const Use& use : dispatch.uses) {
    if (use.memory->address() + use.offset == address) return use.size;
  }
  return 0;
}

bool is_inline(const Dispatch& dispatch, const ir::Binding& binding) {
  return std::ranges::count(dispatch.inline_bytes, binding.word, &InlineBytes::word) != 0;
}

void name_nearest_argument(const Dispatch& dispatch, uint64_t address, std::ostream& message) {
  const ir::Kernel& kernel = dispatch.program->kernel();
  const ir::Binding* nearest = nullptr;
  uint64_t least = kNear;
  for (const ir::Binding& binding : kernel.bindings) {
    const uint64_t start = dispatch.words[binding.word];
    const bool is_null_texture = binding.kind == ir::Argument::Kind::Texture && start == 0;
    if (!binding.used || is_inline(dispatch, binding)) continue;
    if (binding.kind != ir::Argument::Kind::Buffer && !is_null_texture) continue;
    if (address < start || address - start >= least) continue;
    nearest = &binding;
    least = address - start;
  }
  if (!nearest) return;

  const std::string& declaration = kernel.function.arguments[nearest->argument].declaration;
  const uint64_t start = dispatch.words[nearest->word];
  if (start == 0) {
    message << ", perhaps through '" << declaration << "', to which null was bound";
  } else {
    message << ", perhaps as byte " << least << " of '" << declaration << "', which has "
            << length_from(dispatch, start) << " bytes";
  }
}

}  // namespace

ExecutionError fault_error(const Dispatch& dispatch, const Fault& fault, uint64_t finished_groups) {
  std::ostringstream message;
  message << dispatch.program->kernel().title()
          << " crashed, most likely by an access outside its buffers: it reached ";
  if (fault.address) {
    message << "the invalid address 0x" << std::hex << *fault.address << std::dec;
    name_nearest_argument(dispatch, *fault.address, message);
  } else {
    message << "an invalid or misaligned address";
  }
  message << "; " << finished_groups << " of " << group_count(dispatch.words.data()) << " threadgroups finished";
  return {ExecutionError::Cause::PageFault, message.str()};
}

}  // namespace anymetal::devices
