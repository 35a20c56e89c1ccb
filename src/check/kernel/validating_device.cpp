#include "check/kernel/validating_device.h"

#include <algorithm>

#include "check/kernel/checking_device.h"
#include "check/kernel/findings.h"
#include "check/kernel/guards.h"
#include "check/kernel/objects.h"
#include "devices/forwarding_device.h"
#include "ir/compiler_thread.h"

namespace anymetal::check {
namespace {

struct ValidatedProgram final : devices::Program {
  using Program::Program;
  std::optional<devices::ThreadUsage> thread_usage() override { return guarded->thread_usage(); }

  Inventory inventory;
  std::shared_ptr<devices::Program> guarded;
};

void report_all(std::span<const GuardReport> reports, const Inventory& inventory, const Objects& objects,
                const devices::Dispatch& dispatch) {
  Findings findings(dispatch.program->kernel(), dispatch.words);
  const uint64_t* count = &dispatch.words[ir::kGroupCountWord];
  for (uint32_t index = 0; index < reports.size(); ++index) {
    const GuardReport& report = reports[index];
    if (report.count == 0 || objects[report.object].is_unused) continue;
    const Site& site = inventory.sites[index];
    const Object& object = objects[report.object];
    const uint64_t group = (report.group[2] * count[1] + report.group[1]) * count[0] + report.group[0];
    findings.add({Kind::OutOfBounds, Severity::Error, index, 0}, group, [&](Finding& finding) {
      finding =
          (object.holds(report.offset, site.bytes) ? describe_misaligned : describe_stray)(site, object, report.offset);
      finding.locations[0].note += " by " + findings.name_of({group, report.thread}, group);
      finding.count = report.count;
    });
  }
}

class ValidatingStream final : public devices::Stream {
 public:
  ValidatingStream(devices::Device& device, std::unique_ptr<devices::Stream> inner)
      : device_(device), inner_(std::move(inner)) {}

  void execute(std::span<const devices::Command> commands) override {
    for (const devices::Command& command : commands) {
      const auto* dispatch = std::get_if<devices::Dispatch>(&command);
      dispatch ? run(*dispatch) : inner_->execute({&command, 1});
    }
  }

 private:
  void run(const devices::Dispatch& dispatch) {
    const auto& program = static_cast<const ValidatedProgram&>(*dispatch.program);
    const Objects objects(program.inventory, dispatch, dispatch.words);
    const size_t sites = program.inventory.sites.size();
    const size_t bytes = sizeof(uint64_t) + sites * sizeof(GuardReport) + objects.all().size() * sizeof(GuardedObject);
    if (!buffer_ || buffer_->size() < bytes) buffer_ = device_.allocate(2 * bytes, devices::Visibility::Shared);

    auto* count = reinterpret_cast<uint64_t*>(buffer_->contents());
    *count = objects.all().size();
    const std::span reports(reinterpret_cast<GuardReport*>(count + 1), sites);
    std::ranges::fill(reports, GuardReport{});
    std::ranges::transform(
        objects.all(), reinterpret_cast<GuardedObject*>(reports.data() + sites), [](const Object& object) {
          return GuardedObject{object.start != 0 || object.size == 0 ? object.start : GuardedObject::kUnplaced,
                               object.size, object.first};
        });

    devices::Command command = dispatch;
    auto& guarded = std::get<devices::Dispatch>(command);
    guarded.program = program.guarded;
    guarded.words.push_back(buffer_->address());
    guarded.uses.push_back({.memory = buffer_, .size = bytes, .written = true});
    inner_->execute({&command, 1});
    report_all(reports, program.inventory, objects, dispatch);
  }

  devices::Device& device_;
  std::unique_ptr<devices::Stream> inner_;
  std::shared_ptr<devices::Memory> buffer_;
};

class ValidatingDevice final : public devices::ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  std::shared_ptr<devices::Program> load(ir::Kernel kernel) override {
    auto program = std::make_shared<ValidatedProgram>(kernel);
    program->guarded = ForwardingDevice::load(
        ir::on_compiler_thread([&] { return add_guards(std::move(kernel), program->inventory); }));
    return program;
  }

  std::unique_ptr<devices::Stream> make_stream() override {
    return std::make_unique<ValidatingStream>(*this, ForwardingDevice::make_stream());
  }
};

}  // namespace

std::unique_ptr<devices::Device> make_validating_device(std::unique_ptr<devices::Device> inner) {
  if (inner->description().id == "reference") return make_checking_device(std::move(inner));
  return std::make_unique<ValidatingDevice>(std::move(inner));
}

}  // namespace anymetal::check
