// The part of NVIDIA's driver API that we use, declared here so that building needs no CUDA toolkit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "ir/error.h"

namespace anymetal::devices::cuda {

using Address = uint64_t;
using ContextHandle = struct OpaqueContext*;
using EventHandle = struct OpaqueEvent*;
using FunctionHandle = struct OpaqueFunction*;
using ModuleHandle = struct OpaqueModule*;
using PoolHandle = struct OpaquePool*;
using StreamHandle = struct OpaqueStream*;

enum class Result : int {
  Success = 0,
  OutOfMemory = 2,
  IllegalAddress = 700,
  StackError = 714,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidProgramCounter = 718,
  LaunchFailed = 719,
};

enum class Attribute : int { CacheBytes = 38, CapabilityMajor = 75, CapabilityMinor = 76, MemoryPools = 115 };
enum class FunctionAttribute : int { LocalBytes = 3, Registers = 4 };
enum class JitOption : int { ErrorLog = 5, ErrorLogBytes = 6 };
enum class PoolAttribute : int { ReleaseThreshold = 4 };

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr unsigned kRegisterMapped = 2;

/// CUmemPoolProps, for ordinary memory of one GPU.
struct PoolProperties {
  int allocation_type = 1;
  int handle_types = 0;
  int location_type = 1;
  int device = 0;
  uint64_t reserved[9] = {};
};

/// CUDA_MEMCPY2D, within the GPU's memory.
struct RowCopy {
  struct Side {
    size_t x = 0;
    size_t y = 0;
    int memory_type = 2;
    void* host = nullptr;
    Address address = 0;
    void* array = nullptr;
    size_t pitch = 0;
  };

  Side source;
  Side destination;
  size_t width = 0;
  size_t height = 0;
};

class DriverError : public Error {
 public:
  DriverError(const char* function, Result result);

  /// Whether a kernel crashed, after which the driver refuses all work on that GPU.
  bool is_fault() const;

  Result result;
  std::string reason;  ///< In the driver's words.
};

/// libcuda.so.1 and its functions. They throw DriverError.
class Driver {
  void* library_;
  bool complete_ = true;

  void* find(const char* name);

  template <class... Parameters>
  class Entry {
   public:
    Entry(Driver* driver, const char* name)
        : name_(name), function_(reinterpret_cast<Result (*)(Parameters...)>(driver->find(name))) {}

    void operator()(Parameters... arguments) const {
      if (const Result result = function_(arguments...); result != Result::Success) throw DriverError(name_, result);
    }
    Result unchecked(Parameters... arguments) const noexcept { return function_(arguments...); }

   private:
    const char* name_;
    Result (*function_)(Parameters...);
  };

 public:
  Driver();

  /// Whether the library is installed and has all of the functions. None may be called otherwise.
  bool is_present() const { return complete_; }

  Entry<unsigned> init{this, "cuInit"};
  Entry<int*> get_version{this, "cuDriverGetVersion"};
  Entry<Result, const char**> get_error_string{this, "cuGetErrorString"};

  Entry<int*> count_devices{this, "cuDeviceGetCount"};
  Entry<int*, int> get_device{this, "cuDeviceGet"};
  Entry<char*, int, int> get_name{this, "cuDeviceGetName"};
  Entry<size_t*, int> get_total_memory{this, "cuDeviceTotalMem_v2"};
  Entry<int*, Attribute, int> get_attribute{this, "cuDeviceGetAttribute"};

  Entry<ContextHandle*, int> retain_context{this, "cuDevicePrimaryCtxRetain"};
  Entry<ContextHandle> push_context{this, "cuCtxPushCurrent_v2"};
  Entry<ContextHandle*> pop_context{this, "cuCtxPopCurrent_v2"};

  Entry<PoolHandle*, const PoolProperties*> create_pool{this, "cuMemPoolCreate"};
  Entry<PoolHandle> destroy_pool{this, "cuMemPoolDestroy"};
  Entry<PoolHandle, PoolAttribute, void*> set_pool_attribute{this, "cuMemPoolSetAttribute"};
  Entry<Address*, size_t, PoolHandle, StreamHandle> allocate{this, "cuMemAllocFromPoolAsync"};
  Entry<Address, StreamHandle> free{this, "cuMemFreeAsync"};
  Entry<void*, size_t, unsigned> pin{this, "cuMemHostRegister_v2"};
  Entry<void*> unpin{this, "cuMemHostUnregister"};
  Entry<Address*, void*, unsigned> get_pinned_address{this, "cuMemHostGetDevicePointer_v2"};

  Entry<Address, unsigned char, size_t, StreamHandle> fill{this, "cuMemsetD8Async"};
  Entry<Address, Address, size_t, StreamHandle> copy{this, "cuMemcpyDtoDAsync_v2"};
  Entry<const RowCopy*, StreamHandle> copy_rows{this, "cuMemcpy2DAsync_v2"};
  Entry<Address, const void*, size_t, StreamHandle> upload{this, "cuMemcpyHtoDAsync_v2"};
  Entry<void*, Address, size_t, StreamHandle> download{this, "cuMemcpyDtoHAsync_v2"};

  Entry<StreamHandle*, unsigned> create_stream{this, "cuStreamCreate"};
  Entry<StreamHandle> destroy_stream{this, "cuStreamDestroy_v2"};
  Entry<StreamHandle> synchronise{this, "cuStreamSynchronize"};
  Entry<EventHandle*, unsigned> create_event{this, "cuEventCreate"};
  Entry<EventHandle> destroy_event{this, "cuEventDestroy_v2"};
  Entry<EventHandle, StreamHandle> record_event{this, "cuEventRecord"};
  Entry<EventHandle> synchronise_event{this, "cuEventSynchronize"};
  Entry<StreamHandle, EventHandle, unsigned> wait_for_event{this, "cuStreamWaitEvent"};

  Entry<ModuleHandle*, const void*, unsigned, JitOption*, void**> load_module{this, "cuModuleLoadDataEx"};
  Entry<ModuleHandle> unload_module{this, "cuModuleUnload"};
  Entry<FunctionHandle*, ModuleHandle, const char*> get_function{this, "cuModuleGetFunction"};
  Entry<int*, FunctionAttribute, FunctionHandle> get_function_attribute{this, "cuFuncGetAttribute"};
  /// The function; blocks in x, y, z; threads in x, y, z; dynamic shared bytes; the stream; parameters; null.
  Entry<FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle, void**,
        void**>
      launch{this, "cuLaunchKernel"};
};

/// Opens the library at the first call, and keeps it open.
const Driver& driver();

}  // namespace anymetal::devices::cuda
