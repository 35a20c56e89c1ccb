#include <cstdlib>
#include <mutex>
#include <optional>

#include "devices/host/host_device.h"
#include "devices/host/jit.h"
#include "devices/reference/lower.h"
#include "devices/reference/services.h"
#include "devices/reference/threadgroup.h"
#include "ir/compiler_thread.h"
#include "ir/module.h"

namespace anymetal::devices {
namespace {

uint64_t scheduler_seed() {
  const llvm::StringRef text = std::getenv("ANYMETAL_SEED");
  uint64_t seed = 0;
  if (!text.empty() && text.getAsInteger(10, seed)) {
    throw Error("ANYMETAL_SEED must be a whole number from 0 to 2^64 - 1, not '" + text.str() + "'");
  }
  return seed;
}

class ReferenceProgram final : public HostProgram {
 public:
  using HostProgram::HostProgram;

  ThreadgroupRunner prepare(const Dispatch& dispatch) override {
    const std::lock_guard lock(mutex_);
    if (!launch_.thread) compile();
    reference::Launch launch = launch_;
    launch.threadgroup_bytes = kernel().threadgroup_bytes + dispatch.dynamic_threadgroup_bytes;
    launch.seed = scheduler_seed();
    return [launch](const uint64_t* words, std::array<uint32_t, 3> position) {
      reference::run_threadgroup(launch, words, position);
    };
  }

 private:
  void compile() {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module = ir::read_module(kernel().bitcode, context);
    const std::unique_ptr<llvm::TargetMachine> target = make_host_target(llvm::CodeGenOptLevel::Less);
    launch_.title = kernel().title();
    const std::string object = ir::on_compiler_thread([&] {
      launch_.frame_bytes = reference::lower(*module, kernel(), *target);
      return emit_object(*module, *target);
    });
    code_.emplace(object, reference::services());
    launch_.thread = reinterpret_cast<decltype(launch_.thread)>(code_->find(reference::kThreadFunction));
  }

  std::mutex mutex_;
  std::optional<NativeCode> code_;
  reference::Launch launch_;
};

class ReferenceDevice final : public HostDevice {
 public:
  const Description& description() const override { return description_; }

  std::shared_ptr<Program> load(ir::Kernel kernel) override {
    return std::make_shared<ReferenceProgram>(std::move(kernel));
  }

 private:
  Description description_ = describe_host("reference");
};

}  // namespace

std::unique_ptr<Device> make_reference_device() { return std::make_unique<ReferenceDevice>(); }

}  // namespace anymetal::devices
