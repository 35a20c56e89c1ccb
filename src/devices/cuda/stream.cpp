#include "devices/cuda/stream.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace anymetal::devices::cuda {
namespace {

/// Enough to hide the round trip to the GPU.
constexpr size_t kMaxStartedBatches = 16;
/// A longer list gains little, and could fill the driver's queue. The host would then be late to see earlier ones end.
constexpr size_t kMaxStartedCommands = 64;

}  // namespace

CudaStream::CudaStream(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)), stream_(gpu_->context.make_stream()) {
  spare_.emplace_back(*gpu_, stream_.get());
}

void CudaStream::execute(std::span<const Command> commands) {
  start(commands);
  finish();
}

bool CudaStream::can_start(std::span<const Command> commands) const {
  const auto needs_compiling = [](const Command& command) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    return dispatch && !static_cast<const CudaProgram&>(*dispatch->program).has_code();
  };
  return started_.size() < kMaxStartedBatches && commands.size() <= kMaxStartedCommands &&
         std::ranges::none_of(commands, needs_compiling);
}

void CudaStream::start(std::span<const Command> commands) {
  if (spare_.empty()) gpu_->run([&] { spare_.emplace_back(*gpu_, stream_.get()); });
  Batch* previous = started_.size() > ended_ ? &started_.back() : nullptr;
  started_.splice(started_.end(), spare_, spare_.begin());
  Batch& batch = started_.back();
  llvm::scope_exit give_up([&] {
    batch.clear();
    spare_.splice(spare_.begin(), started_, std::prev(started_.end()));
  });
  const auto work = [&] {
    batch.plan(commands);
    if (previous && !batch.is_brief()) previous->mark_end();
    batch.enqueue();
  };
  gpu_->run(work, [&] { return name_kernels(); });
  give_up.release();
}

void CudaStream::finish() {
  const llvm::scope_exit retire([&] {
    started_.front().clear();
    spare_.splice(spare_.begin(), started_, started_.begin());
    if (ended_ > 0) --ended_;
  });
  const auto work = [&] {
    if (ended_ == 0) {
      const auto last = std::find_if(started_.begin(), std::prev(started_.end()), std::mem_fn(&Batch::is_marked));
      last->wait();
      ended_ = std::distance(started_.begin(), last) + 1;
    }
    started_.front().conclude();
  };
  gpu_->run(work, [&] { return name_kernels(); });
}

std::string CudaStream::name_kernels() const {
  llvm::MapVector<llvm::StringRef, const ir::Kernel*> kernels;
  for (const Batch& batch : started_) {
    for (const ir::Kernel* kernel : batch.kernels()) kernels[kernel->function.name] = kernel;
  }
  if (kernels.empty()) return {};
  if (kernels.size() == 1) return kernels.front().second->title();
  return "one of the kernels '" + llvm::join(llvm::make_first_range(kernels), "', '") + "'";
}

}  // namespace anymetal::devices::cuda
