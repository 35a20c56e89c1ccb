#include "devices/cuda/stream.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace anymetal::devices::cuda {
namespace {

/// Enough to hide the round trip to the GPU.
constexpr size_t kMaxStartedBatches = 8;
/// A longer list gains little, and could fill the driver's queue. The host would then be late to see earlier ones end.
constexpr size_t kMaxStartedCommands = 64;

}  // namespace

CudaStream::CudaStream(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)), stream_(gpu_->context.make_stream()) {
  spare_.emplace_back(*gpu_, stream_.get());
}

void CudaStream::execute(std::span<const Command> commands) {
  enqueue(commands, /*followed=*/false);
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

void CudaStream::start(std::span<const Command> commands) { enqueue(commands, /*followed=*/true); }

void CudaStream::enqueue(std::span<const Command> commands, bool followed) {
  if (spare_.empty()) gpu_->run([&] { spare_.emplace_back(*gpu_, stream_.get()); });
  started_.splice(started_.end(), spare_, spare_.begin());
  llvm::scope_exit give_up([&] {
    started_.back().clear();
    spare_.splice(spare_.begin(), started_, std::prev(started_.end()));
  });
  gpu_->run([&] { started_.back().enqueue(commands, followed); }, [&] { return name_kernels(); });
  give_up.release();
}

void CudaStream::finish() {
  const llvm::scope_exit retire([&] {
    started_.front().clear();
    spare_.splice(spare_.begin(), started_, started_.begin());
  });
  gpu_->run([&] { started_.front().wait(); }, [&] { return name_kernels(); });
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
