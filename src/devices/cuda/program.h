#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "devices/cuda/codegen/generate_ptx.h"
#include "devices/cuda/gpu.h"

namespace anymetal::devices::cuda {

/// One specialisation of a kernel, loaded on the GPU.
class Executable {
 public:
  Executable(Ptx ptx, unsigned groups_per_block) : ptx_(std::move(ptx)), groups_per_block_(groups_per_block) {}

  /// Whether the kernel takes this word of the argument block. Inline bytes need an address only if it does.
  bool takes(uint32_t word) const;

  /// Whether this, which was compiled for `specialisation`, is the code to run `dispatch`. If not, changes
  /// `specialisation` to the next one to try.
  bool suits(const Dispatch& dispatch, Specialisation& specialisation) const;

  /// Whether `dispatch` is sure to take the GPU no more than some tens of microseconds.
  bool is_brief(const Dispatch& dispatch) const;

  /// Has the driver compile it, unless it has. Code that suits no dispatch is spared that.
  void load(const Context& context);

  /// It must be loaded.
  ThreadUsage usage() const;

  /// Enqueues `dispatch`. `words` is its finished argument block with the launch words, of which this sets those that
  /// differ between its launches.
  void launch(const Dispatch& dispatch, std::span<uint64_t> words, StreamHandle stream) const;

 private:
  Ptx ptx_;
  unsigned groups_per_block_;
  std::optional<LoadedKernel> kernel_;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(std::shared_ptr<Gpu> gpu, ir::Kernel kernel) : Program(std::move(kernel)), gpu_(std::move(gpu)) {}

  /// Compiles what `dispatch` needs, unless an earlier one needed the same. The result lives as long as the program.
  const Executable& prepare(const Dispatch& dispatch);
  /// Whether that has been done for any dispatch.
  bool has_code() const { return latest_ != nullptr; }
  std::optional<ThreadUsage> thread_usage() override;

 private:
  std::shared_ptr<Gpu> gpu_;
  std::mutex mutex_;
  std::map<Specialisation, Executable> executables_;
  std::atomic<const Executable*> latest_ = nullptr;
};

}  // namespace anymetal::devices::cuda
