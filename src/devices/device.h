// What the runtime asks of a device. Everything here may be called from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "devices/commands.h"
#include "ir/error.h"
#include "ir/kernel.h"

namespace anymetal::devices {

/// One allocation. Unless it is wrapped, it is zero-filled at first and aligned to at least 256 bytes.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Its address in kernels.
  virtual uint64_t address() const = 0;
  /// Its address on the host; null if it is private. Commands see what the host wrote before Stream::execute() began,
  /// and the host sees what they wrote once it returns.
  virtual std::byte* contents() = 0;
  virtual size_t size() const = 0;
};

enum class Visibility { Shared, Private };

/// What each thread of a kernel takes.
struct ThreadUsage {
  size_t stack_bytes = 0;
  std::optional<size_t> registers;
};

/// A kernel made ready for one device. Machine code may be generated as late as the first dispatch that needs it.
class Program {
 public:
  explicit Program(ir::Kernel kernel) : kernel_(std::move(kernel)) {}
  virtual ~Program() = default;

  const ir::Kernel& kernel() const { return kernel_; }
  /// Of the machine code that ran last, or else of some that it makes. Absent if the device cannot tell.
  virtual std::optional<ThreadUsage> thread_usage() { return std::nullopt; }

 private:
  ir::Kernel kernel_;
};

/// A command failed. The message names the kernel.
class ExecutionError : public Error {
 public:
  enum class Cause { Timeout, PageFault, OutOfMemory, DeviceLost, InvalidCall, StackOverflow };

  ExecutionError(Cause cause, const std::string& message) : Error(message), cause(cause) {}

  Cause cause;
};

/// Runs commands in order. One thread at a time uses a stream; different streams run side by side.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Returns when all the commands have finished. Throws ExecutionError, or Error if a kernel cannot be compiled.
  /// Any of the dispatches may reach what any of them uses.
  virtual void execute(std::span<const Command> commands) = 0;

  // A device that is a round trip away may split execute() in two, so that several lists are on their way at once.
  // execute() itself is not called while any is.

  virtual bool can_start(std::span<const Command> /*commands*/) const { return false; }
  /// The commands must last until they are finished. If it throws, they are.
  virtual void start(std::span<const Command> /*commands*/) {}
  /// Waits for the earliest list that was started, and throws if that failed.
  virtual void finish() {}
};

struct Description {
  std::string id;    ///< As ANYMETAL_DEVICE spells it: "cpu", "cuda:0", "reference".
  std::string name;  ///< The hardware.
  uint64_t memory_bytes = 0;
  bool unified_memory = true;
  /// Further lines for `anymetal devices`, such as {"threads", "16"}.
  std::vector<std::pair<std::string, std::string>> details;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const Description& description() const = 0;
  /// Throws ExecutionError if there is no room.
  virtual std::shared_ptr<Memory> allocate(size_t bytes, Visibility visibility) = 0;
  /// Shared memory that is `bytes` themselves, as they are. They may start anywhere, and must outlive the result.
  virtual std::shared_ptr<Memory> wrap(std::span<std::byte> bytes) = 0;
  virtual std::shared_ptr<Program> load(ir::Kernel kernel) = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
};

// Making a device is cheap: nothing starts until it is used.
std::unique_ptr<Device> make_cpu_device();
std::unique_ptr<Device> make_reference_device();
/// One for each NVIDIA GPU; none if there is no driver.
std::vector<std::unique_ptr<Device>> make_cuda_devices();

}  // namespace anymetal::devices
