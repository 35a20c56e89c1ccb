#pragma once

#include <list>

#include "devices/cuda/batch.h"

namespace anymetal::devices::cuda {

/// One stream of the driver's, and the batches that are on it. To mark the end of one costs almost as much as a
/// launch, so a batch is waited for together with the brief ones that follow it.
class CudaStream final : public Stream {
 public:
  explicit CudaStream(std::shared_ptr<Gpu> gpu);

  void execute(std::span<const Command> commands) override;
  bool can_start(std::span<const Command> commands) const override;
  void start(std::span<const Command> commands) override;
  void finish() override;

 private:
  std::string name_kernels() const;

  std::shared_ptr<Gpu> gpu_;
  Owned<StreamHandle> stream_;
  std::list<Batch> started_;
  size_t ended_ = 0;  ///< So many of those are known to have ended.
  std::list<Batch> spare_;
};

}  // namespace anymetal::devices::cuda
