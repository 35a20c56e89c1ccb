#include "devices/cuda/program.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "ir/cache.h"
#include "ir/compiler_thread.h"

namespace anymetal::devices::cuda {
namespace {

constexpr std::array<uint64_t, 3> kMaxBlocks{0x7fffffff, 0xffff, 0xffff};

/// Up to this many threads in a block, each can have all the registers that an instruction can name.
constexpr unsigned kUnconstrainedThreads = 256;

/// Over all threads, on a small GPU or one that mostly waits for memory.
constexpr double kSlowInstructionsPerSecond = 2e11;
/// About how many threads that rate is spread over.
constexpr double kThreadsAtOnce = 4096;
constexpr double kBriefSeconds = 50e-6;

/// Even with its threadgroups merged, this fills the largest GPU twice.
constexpr double kThreadsInLargeGrid = 1 << 21;
/// With this many threadgroups along x, the block that is partly idle matters little.
constexpr uint64_t kRowWorthMerging = 16;

unsigned block_threads(const Dispatch& dispatch) {
  const uint64_t* size = &dispatch.words[ir::kGroupSizeWord];
  return llvm::alignTo(size[0] * size[1] * size[2], ir::kSimdWidth);
}

double grid_threads(const Dispatch& dispatch) {
  const uint64_t* count = &dispatch.words[ir::kGroupCountWord];
  return std::accumulate(count, count + 3, 1.0 * block_threads(dispatch), std::multiplies<double>());
}

/// A binding that overlaps others is probably a small part of a large buffer.
bool outgrows(size_t cache_bytes, const Dispatch& dispatch) {
  const auto is_large_result = [&](const Use& use) { return use.written && use.size > 2 * cache_bytes; };
  return dispatch.disjoint && grid_threads(dispatch) >= kThreadsInLargeGrid &&
         std::ranges::any_of(dispatch.uses, is_large_result);
}

Specialisation specialise(const ir::Kernel& kernel, const Dispatch& dispatch, size_t cache_bytes) {
  Specialisation result{.variant = ir::choose_variant(kernel, dispatch.words, dispatch.disjoint),
                        .max_threads = block_threads(dispatch)};
  result.outgrows_cache = outgrows(cache_bytes, dispatch);
  if (!result.variant.words[ir::kGroupSizeWord]) {
    result.max_threads = std::max(std::bit_ceil(result.max_threads), kUnconstrainedThreads);
  }
  for (const InlineBytes& argument : dispatch.inline_bytes) {
    const auto binding = std::ranges::find(kernel.bindings, argument.word, &ir::Binding::word);
    if (binding != kernel.bindings.end() && !binding->written) result.inline_words.push_back(argument.word);
  }
  return result;
}

using ParameterBytes = std::array<std::byte, kMaxParameterBytes>;

/// Zero past the end of what the host gave.
ParameterBytes read_inline(const Dispatch& dispatch, uint32_t word, size_t offset) {
  const std::vector<std::byte>& bytes = std::ranges::find(dispatch.inline_bytes, word, &InlineBytes::word)->bytes;
  ParameterBytes value{};
  if (offset < bytes.size()) std::memcpy(value.data(), &bytes[offset], std::min(value.size(), bytes.size() - offset));
  return value;
}

/// The values of `dispatch` that are less aligned than `assumed`.
LowZeros find_misaligned(const Dispatch& dispatch, const LowZeros& assumed) {
  LowZeros found;
  for (const auto& [source, needed] : assumed) {
    uint64_t value = dispatch.words[source.word];
    if (source.offset) std::memcpy(&value, read_inline(dispatch, source.word, *source.offset).data(), sizeof value);
    if (const unsigned zeros = std::countr_zero(value); zeros < needed) found[source] = zeros;
  }
  return found;
}

}  // namespace

bool Executable::takes(uint32_t word) const { return llvm::is_contained(ptx_.parameters, Parameter{.word = word}); }

bool Executable::suits(const Dispatch& dispatch, Specialisation& specialisation) const {
  if (LowZeros misaligned = find_misaligned(dispatch, ptx_.assumed); !misaligned.empty()) {
    specialisation.misaligned.merge(misaligned);
    return false;
  }
  if (!find_misaligned(dispatch, ptx_.hoped).empty()) {
    specialisation.narrow_accesses = true;
    return false;
  }
  if (specialisation.look_first || groups_per_block_ > 1) return true;

  const double threads = grid_threads(dispatch);
  const double limit = dispatch.time_limit.count();
  specialisation.look_first = limit > 0 && threads * ptx_.unwatched_instructions > limit * kSlowInstructionsPerSecond;
  if (!specialisation.look_first && threads >= kThreadsInLargeGrid &&
      dispatch.words[ir::kGroupCountWord] >= kRowWorthMerging) {
    specialisation.groups_per_block = ptx_.groups_worth_merging;
  }
  return !specialisation.look_first && specialisation.groups_per_block == 1;
}

bool Executable::is_brief(const Dispatch& dispatch) const {
  // A small grid leaves most of the GPU idle, and ends no sooner for it.
  const double threads = std::max(grid_threads(dispatch), kThreadsAtOnce);
  return !ptx_.has_long_loops && threads * ptx_.unwatched_instructions < kBriefSeconds * kSlowInstructionsPerSecond;
}

void Executable::load(const Context& context) {
  if (kernel_) return;
  kernel_.emplace(context, ptx_.text, ptx_.entry.c_str());
  ptx_.text = std::string();
}

ThreadUsage Executable::usage() const {
  const auto ask = [&](FunctionAttribute attribute) {
    int value = 0;
    driver().get_function_attribute(&value, attribute, kernel_->function());
    return static_cast<size_t>(value);
  };
  return {.stack_bytes = ask(FunctionAttribute::LocalBytes), .registers = ask(FunctionAttribute::Registers)};
}

void Executable::launch(const Dispatch& dispatch, std::span<uint64_t> words, StreamHandle stream) const {
  llvm::SmallVector<ParameterBytes, 32> values;
  values.reserve(ptx_.parameters.size());
  llvm::SmallVector<void*, 32> pointers;
  for (const auto& [word, offset] : ptx_.parameters) {
    if (offset) {
      pointers.push_back(&values.emplace_back(read_inline(dispatch, word, *offset)));
    } else {
      pointers.push_back(&words[word]);
    }
  }

  const uint64_t* groups = &words[ir::kGroupCountWord];
  const std::array count{llvm::divideCeil(groups[0], groups_per_block_), groups[1], groups[2]};
  const std::span launch_words = words.last(kLaunchWords);
  uint64_t* origin = &launch_words[kOriginWord];
  launch_words[kFirstBlockWord] = 0;
  const auto blocks = [&](int axis) { return std::min(count[axis] - origin[axis], kMaxBlocks[axis]); };
  for (origin[2] = 0; origin[2] < count[2]; origin[2] += kMaxBlocks[2]) {
    for (origin[1] = 0; origin[1] < count[1]; origin[1] += kMaxBlocks[1]) {
      for (origin[0] = 0; origin[0] < count[0]; origin[0] += kMaxBlocks[0]) {
        driver().launch(kernel_->function(), blocks(0), blocks(1), blocks(2), block_threads(dispatch), 1, 1,
                        dispatch.dynamic_threadgroup_bytes, stream, pointers.data(), nullptr);
        launch_words[kFirstBlockWord] += blocks(0) * blocks(1) * blocks(2);
      }
    }
  }
}

const Executable& CudaProgram::prepare(const Dispatch& dispatch) {
  Specialisation specialisation = specialise(kernel(), dispatch, gpu_->cache_bytes);
  const std::scoped_lock lock(mutex_);
  while (true) {
    auto found = executables_.find(specialisation);
    if (found == executables_.end()) {
      Ptx ptx = ir::cached({"cuda", ir::encode(gpu_->capability, kernel(), specialisation)}, [&] {
        return ir::on_compiler_thread([&] { return generate_ptx(kernel(), specialisation, gpu_->capability); });
      });
      found = executables_.try_emplace(specialisation, std::move(ptx), specialisation.groups_per_block).first;
    }
    if (!found->second.suits(dispatch, specialisation)) continue;
    found->second.load(gpu_->context);
    latest_ = &found->second;
    return found->second;
  }
}

std::optional<ThreadUsage> CudaProgram::thread_usage() {
  return gpu_->run([&] {
    if (!latest_) {
      Dispatch typical{.words = std::vector<uint64_t>(kernel().words), .disjoint = true};
      std::fill(&typical.words[ir::kGridWord], &typical.words[ir::kEdgesWord], 1);
      typical.words[ir::kGridWord] = typical.words[ir::kGroupSizeWord] = kUnconstrainedThreads;
      prepare(typical);
    }
    return latest_.load()->usage();
  });
}

}  // namespace anymetal::devices::cuda
