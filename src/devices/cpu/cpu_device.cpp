// The cpu device: each threadgroup runs on one core, whose SIMD-groups take turns.
#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "devices/cpu/compile.h"
#include "devices/host/host_device.h"
#include "ir/per_thread.h"

namespace anymetal::devices {
namespace {

using namespace cpu;

constexpr size_t kSmallBufferBytes = 0xffff'0000;

/// This thread's memory for the threadgroup that it runs, with padding on both sides.
std::byte* scratch(size_t bytes) {
  struct alignas(kFrameAlignment) Line {
    std::array<std::byte, kFrameAlignment> bytes;
  };
  auto& lines = per_thread([] { return std::vector<Line>(); });
  const size_t count = (bytes + 2 * kPaddingBytes) / sizeof(Line) + 1;
  if (lines.size() < count) lines.resize(count);
  return lines[kPaddingBytes / sizeof(Line)].bytes.data();
}

void run_threadgroup(const Code& code, const uint64_t* words, const uint32_t* position, uint32_t simdgroups) {
  std::byte* shared =
      scratch(ir::kMaxThreadgroupBytes + code.frames.bytes * (code.frames.is_one_each ? simdgroups : 1));
  code.run(words, position, UINT32_MAX >> (32 - simdgroups), shared, shared + ir::kMaxThreadgroupBytes);
}

class CpuProgram final : public HostProgram {
 public:
  using HostProgram::HostProgram;

  /// Whole threadgroups get code that knows their size. Those at the grid's edge share more general code, except
  /// that the ones which keep their width also keep the neighbouring accesses that come with it.
  ThreadgroupRunner prepare(const Dispatch& dispatch) override {
    const uint64_t* size = &dispatch.words[ir::kGroupSizeWord];
    const uint64_t* count = &dispatch.words[ir::kGroupCountWord];
    const uint64_t edges = dispatch.words[ir::kEdgesWord];
    ir::Variant variant = ir::choose_variant(kernel(), dispatch.words, dispatch.disjoint);
    variant.has_small_buffers =
        std::ranges::all_of(dispatch.uses, [](const Use& use) { return use.memory->size() <= kSmallBufferBytes; });
    const auto code_if = [&](bool is_needed, uint64_t smaller_dimensions) {
      variant.words[ir::kEdgesWord] = smaller_dimensions;
      return is_needed ? &code_for(variant) : nullptr;
    };
    const auto has_whole = [&](uint32_t dimension) { return count[dimension] > (edges >> dimension & 1); };
    const Code* whole = code_if(has_whole(0) && has_whole(1) && has_whole(2), 0);
    const Code* whole_width = code_if(has_whole(0) && edges > 1, edges & ~uint64_t{1});
    const Code* narrower = code_if(edges & 1, edges);

    const auto simdgroups = static_cast<uint32_t>((size[0] * size[1] * size[2] + ir::kSimdWidth - 1) / ir::kSimdWidth);
    return [=](const uint64_t* words, std::array<uint32_t, 3> position) {
      const auto at_edge = [&](uint32_t d) {
        return (edges >> d & 1) && position[d] + 1 == words[ir::kGroupCountWord + d];
      };
      const Code* code = at_edge(0) ? narrower : at_edge(1) || at_edge(2) ? whole_width : whole;
      run_threadgroup(*code, words, position.data(), simdgroups);
    };
  }

 private:
  const Code& code_for(const ir::Variant& variant) {
    const std::lock_guard lock(mutex_);
    auto found = variants_.find(variant);
    if (found == variants_.end()) found = variants_.emplace(variant, compile(kernel(), variant)).first;
    return found->second;
  }

  std::mutex mutex_;
  std::map<ir::Variant, Code> variants_;
};

class CpuDevice final : public HostDevice {
 public:
  const Description& description() const override { return description_; }
  std::shared_ptr<Program> load(ir::Kernel kernel) override { return std::make_shared<CpuProgram>(std::move(kernel)); }

 private:
  Description description_ = describe_host("cpu");
};

}  // namespace

std::unique_ptr<Device> make_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace anymetal::devices
