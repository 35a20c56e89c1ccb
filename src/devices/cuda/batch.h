#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "devices/cuda/gpu.h"
#include "devices/cuda/program.h"
#include "devices/cuda/shared_memory.h"

namespace anymetal::devices::cuda {

/// A list of commands on its way through a stream, between the transfers of shared memory. It has a stopwatch of its
/// own, so its failure spares the batches behind it. The context must be current for all but clear().
class Batch {
 public:
  Batch(Gpu& gpu, StreamHandle stream);

  /// Compiles what the commands need. They must last until clear().
  void plan(std::span<const Command> commands);
  /// Whether the GPU is sure to be through with them in a moment.
  bool is_brief() const;
  void enqueue();

  /// Lets wait() return without what is enqueued from now on.
  void mark_end();
  bool is_marked() const { return is_marked_; }
  /// Waits for its mark if it has one, and otherwise for the whole stream.
  void wait();
  /// Once it has ended, throws ExecutionError if a command failed or was cancelled.
  void conclude();
  /// Makes it ready for other commands, whether or not these failed.
  void clear();

  std::vector<const ir::Kernel*> kernels() const;

 private:
  struct Launch {
    const Dispatch* dispatch;
    const Executable* executable;
    uint32_t serial;
    size_t inline_offset;  ///< Of its first argument in `inline_bytes_`.
  };

  void plan(const Dispatch& dispatch);
  void plan(const Copy& copy);
  void plan(const Fill& fill);

  void enqueue_all();
  void upload_inline_bytes();
  void enqueue(const Launch& launch);
  void enqueue(const Copy& copy);
  void enqueue(const Fill& fill);

  /// Any thread may call it while kernels run.
  void expire_stopwatch() const;
  void reset_stopwatch();
  /// Why the stopwatch has expired.
  ExecutionError take_error();

  Gpu& gpu_;
  StreamHandle stream_;
  Owned<EventHandle> end_;
  Transfers transfers_;
  DeviceBlock stopwatch_;
  PinnedPool::Block alarm_;
  uint32_t serial_ = 0;
  std::optional<DeviceBlock> inline_block_;

  // Of the commands in hand. They are members so that their capacity is reused.
  std::span<const Command> commands_;
  std::vector<Launch> launches_;
  std::vector<std::byte> inline_bytes_;
  std::vector<uint64_t> words_;
  bool is_marked_ = false;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace anymetal::devices::cuda
