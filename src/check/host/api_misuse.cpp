// Calls that Metal does not allow: those that the runtime refuses, and those that it lets pass but Apple's validation
// layer does not.
#include <llvm/Support/FormatVariadic.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "check/host/timeline.h"
#include "check/report/text.h"
#include "check/settings.h"
#include "runtime/api_observer.h"
#include "runtime/command_buffer.h"
#include "runtime/texture.h"

namespace anymetal::check {
namespace {

constexpr size_t kThreadgroupGranule = 16;
constexpr size_t kMaxMembersShown = 32;

struct Cure {
  const char* symptom;
  const char* help;
};

// A refusal says what is wrong, and most leave no doubt about the cure.
constexpr auto kCures = std::to_array<Cure>({
    {"nothing was bound at threadgroup index", "call setThreadgroupMemoryLength for that index before the dispatch"},
    {"nothing was bound at buffer index", "call setBuffer or setBytes for that index first; each encoder starts empty"},
    {"nothing was bound at texture index", "call setTexture for that index before the dispatch"},
    {"nothing was bound at sampler index", "call setSamplerState for that index before the dispatch"},
    {"belongs to device", "make one for each device, and copy data through the host or within a peer group"},
    {"threads is not allowed", "keep the threadgroup within the pipeline's maxTotalThreadsPerThreadgroup"},
    {"the encoder has ended", "make a new encoder"},
    {"has already been committed", "a command buffer serves once: make a new one, and add handlers before the commit"},
});

void misuse(Severity severity, std::string message, std::string help,
            Finding finding = {Kind::ApiMisuse, Severity::Error}) {
  finding.severity = severity;
  finding.message = std::move(message);
  finding.help = std::move(help);
  finding.locations.insert(finding.locations.begin(), CallStack::here().locate("called here"));
  report(std::move(finding));
}

Finding about(const ir::Kernel& kernel, const ir::Argument& argument) {
  return {.kind = Kind::ApiMisuse,
          .severity = Severity::Error,
          .context = "in " + kernel.title() + ", argument '" + argument.declaration + "'",
          .facts = {{"kernel", kernel.function.name}, {"variable", argument.name}}};
}

/// Whether it holds a vector of three that takes the room of four.
bool has_padded_vector(const ir::Type& type) {
  if (type.kind == ir::Type::Kind::Array) return has_padded_vector(*type.element);
  return (type.kind == ir::Type::Kind::Numeric && type.rows == 3 && type.size % 4 == 0 &&
          type.alignment * type.columns == type.size) ||
         std::ranges::any_of(type.members, has_padded_vector, &ir::Member::type);
}

std::vector<std::string> layout_of(const ir::Type& type, size_t bound) {
  std::vector<std::string> lines{
      llvm::formatv("in MSL, {0} has size {1} and alignment {2}", type.name, type.size, type.alignment)};
  for (const ir::Member& member : std::span(type.members).first(std::min(type.members.size(), kMaxMembersShown))) {
    lines.push_back(llvm::formatv(" offset {0,4}  size {1,4}  {2} {3}{4}", member.offset, member.type.size,
                                  member.type.name, member.name,
                                  member.offset + member.type.size > bound ? "  (past the end)" : ""));
  }
  return lines;
}

const char* storage_of(const runtime::Resource& resource) {
  return resource.storage() == runtime::Storage::Shared ? "shared" : "private";
}

class ApiMisuseCheck final : public runtime::Observer, public runtime::ApiObserver {
 public:
  void refused(std::string_view method, std::string_view place, std::string_view reason) override {
    const auto* cure =
        std::ranges::find_if(kCures, [&](const Cure& known) { return reason.find(known.symptom) != reason.npos; });
    const char* help = cure == kCures.end() ? "" : cure->help;
    if (method.starts_with("draw") && reason.find("nothing was bound") != reason.npos)
      help = "bind it first, with the setVertex or setFragment method of its stage; each encoder starts empty";
    misuse(Severity::Error, std::string(method) + ": " + std::string(reason), help,
           {.kind = Kind::ApiMisuse,
            .severity = Severity::Error,
            .context = std::string(place),
            .facts = {{"method", std::string(method)}}});
  }

  void threadgroup_length_set(size_t length) override {
    if (length % kThreadgroupGranule == 0) return;
    misuse(Severity::Error,
           "setThreadgroupMemoryLength: a length of " + std::to_string(length) + " is not a multiple of 16",
           "round it up to " + std::to_string(length + -length % kThreadgroupGranule));
  }

  // Apple documents the rule, but libraries in wide use pass any address and length.
  void wrapped(std::span<const std::byte> bytes) override {
    const size_t page = getpagesize();
    if (reinterpret_cast<uintptr_t>(bytes.data()) % page != 0) {
      misuse(Severity::Warning, "newBuffer: the memory to wrap does not start on a page",
             "allocate it with mmap, or with aligned_alloc and getpagesize()");
    } else if (bytes.size() % page != 0) {
      misuse(Severity::Warning,
             "newBuffer: the memory to wrap has " + counted(bytes.size(), "byte") +
                 ", which is not a whole number of pages",
             "round the allocation and the length up to a multiple of getpagesize()");
    }
  }

  void dispatched_nothing() override {
    misuse(Severity::Warning, "a dispatch has an empty grid",
           "skip it: Apple's validation layer may stop the program here");
  }

  void visibility_set(bool is_boolean, size_t offset, bool returns) override {
    if (returns) {
      misuse(Severity::Error,
             "setVisibilityResultMode: this pass has already used the offset " + std::to_string(offset),
             "encode all the draws for one offset together, or use another offset and add the results");
    }
    if (!is_boolean || !settings().full || warned_of_boolean_.exchange(true)) return;
    misuse(Severity::Warning, "a Boolean visibility result is only zero or non-zero, and need not be 1",
           "test it with != 0, or use VisibilityResultModeCounting for a number",
           {.kind = Kind::ApiMisuse,
            .severity = Severity::Warning,
            .notes = {"under the checker a visible result is never 1, so that code which relies on that fails"}});
  }

  void bound(const ir::Kernel& kernel, const ir::Binding& binding, size_t bytes) override {
    const ir::Argument& argument = kernel.function.arguments[binding.argument];
    const ir::Type& type = argument.type;
    if (bytes >= type.size) return;
    Finding finding = about(kernel, argument);
    finding.notes = layout_of(type, bytes);
    // An empty array is harmless for as long as nothing reads it.
    misuse(bytes == 0 && !argument.is_reference ? Severity::Warning : Severity::Error,
           llvm::formatv("'{0}' is given {1}, but its type {2} takes {3}", argument.name, counted(bytes, "byte"),
                         type.name, type.size),
           has_padded_vector(type)
               ? "a vector of three takes the room of four: declare it as packed_float3 or its like, "
                 "or give the host's type the same layout"
               : "bind at least that much, and check that the host's type has the same layout",
           std::move(finding));
  }

  void bound_texture(const ir::Kernel& kernel, const ir::Binding& binding, const runtime::Texture& texture) override {
    const ir::Argument& argument = kernel.function.arguments[binding.argument];
    const auto lacks = [&](const char* verb, const std::string& usage) {
      misuse(Severity::Error,
             "the kernel " + std::string(verb) + " texture '" + argument.name + "', whose usage lacks " + usage,
             "add " + usage + " to the usage of its descriptor", about(kernel, argument));
    };
    if (binding.written && !texture.shape().writable) lacks("writes", "TextureUsageShaderWrite");
    if (argument.access != ir::Access::Write && !texture.shape().readable) lacks("reads", "TextureUsageShaderRead");
  }

  void modified(const runtime::Resource& resource, size_t /*offset*/, size_t /*size*/) override {
    if (resource.storage() == runtime::Storage::Managed) return;
    misuse(Severity::Error, std::string("didModifyRange: the buffer is ") + storage_of(resource) + ", not managed",
           "call it only if storageMode() is StorageModeManaged");
  }

  void recorded_synchronise(const runtime::CommandBuffer& /*commands*/, const runtime::Resource& resource,
                            size_t /*offset*/, size_t /*size*/) override {
    if (resource.storage() == runtime::Storage::Managed) return;
    misuse(Severity::Error, std::string("a resource that is ") + storage_of(resource) + " cannot be synchronised",
           "synchronise it only if storageMode() is StorageModeManaged");
  }

  void took_pointer(const runtime::Resource& resource) override {
    if (resource.storage() != runtime::Storage::Private) return;
    misuse(Severity::Warning, "contents: the buffer is private, so the result is null",
           "copy it to a shared buffer with a blit encoder");
  }

  void recorded(const runtime::CommandBuffer& /*commands*/, const devices::Command* command) override {
    const auto* copy = std::get_if<devices::Copy>(command);
    if (!copy || copy->source.memory != copy->destination.memory || copy->extent[1] * copy->extent[2] != 1) return;
    if (!overlap({copy->source.offset, copy->extent[0]}, {copy->destination.offset, copy->extent[0]})) return;
    misuse(Severity::Error, "the source and the destination of a copy overlap, which leaves the result undefined",
           "copy through another buffer");
  }

  void began_encoder(const runtime::CommandBuffer& commands, runtime::Object /*encoder*/,
                     bool /*concurrent*/) override {
    const std::scoped_lock lock(mutex_);
    open_encoders_[&commands] = CallStack::here();
  }

  void ended_encoder(const runtime::CommandBuffer& commands) override { close_encoder(commands); }

  // The commit has been refused for it.
  void committing(const runtime::CommandBuffer& commands) override { close_encoder(commands); }

  void closed(const runtime::CommandBuffer& commands) override {
    const std::optional<CallStack> begun = close_encoder(commands);
    if (!begun) return;
    report({.kind = Kind::ApiMisuse,
            .severity = Severity::Error,
            .message = "an encoder is released without endEncoding",
            .locations = {begun->locate("it was made here")},
            .help = "call endEncoding on every encoder, even if its command buffer is dropped"});
  }

 private:
  std::optional<CallStack> close_encoder(const runtime::CommandBuffer& commands) {
    const std::scoped_lock lock(mutex_);
    auto open = open_encoders_.extract(&commands);
    return open ? std::optional(std::move(open.mapped())) : std::nullopt;
  }

  std::atomic<bool> warned_of_boolean_ = false;
  std::mutex mutex_;
  std::map<const runtime::CommandBuffer*, CallStack> open_encoders_;
};

}  // namespace

std::unique_ptr<runtime::Observer> make_api_misuse_check() { return std::make_unique<ApiMisuseCheck>(); }

}  // namespace anymetal::check
