#include "trace/format/capture.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>

#include "library/callees.h"
#include "runtime/refuse.h"
#include "trace/format/translate.h"

namespace anymetal::trace::format {
namespace {

using runtime::decline;

constexpr uint64_t kMaxAllocationBytes = uint64_t{1} << 40;

void require(bool holds, const char* fault) {
  if (!holds) decline(fault);
}

template <class Item>
const Item& at(const std::vector<Item>& items, Id id) {
  require(id < items.size(), "a record refers to one that is missing");
  return items[id];
}

void require_inside(uint64_t offset, uint64_t size, uint64_t whole) {
  require(offset <= whole && size <= whole - offset, "a range lies outside its memory");
}

void require_inside(const Rows& rows, const Size& extent, uint64_t whole) {
  require(extent.x != 0 && extent.y != 0 && extent.z != 0, "a region is empty");
  const uint64_t image = llvm::SaturatingMultiplyAdd(extent.y - 1, rows.row_bytes, extent.x);
  require((extent.y == 1 || rows.row_bytes >= extent.x) && (extent.z == 1 || rows.image_bytes >= image),
          "rows overlap");
  require_inside(rows.offset, llvm::SaturatingMultiplyAdd(extent.z - 1, rows.image_bytes, image), whole);
}

bool is_known(const PixelFormat& format) {
  using Encoding = PixelFormat::Encoding;
  if (format.encoding > Encoding::Float || format.packing > PixelFormat::Packing::RGB9E5) return false;
  if (format.packing != PixelFormat::Packing::None) return format.channels == 4 && format.channel_bytes == 1;
  const auto is_one_two_or_four = [](uint8_t count) { return count <= 4 && std::has_single_bit(count); };
  return is_one_two_or_four(format.channels) && is_one_two_or_four(format.channel_bytes) &&
         (format.encoding != Encoding::Float || format.channel_bytes > 1);
}

void check(const Texture& texture, uint64_t bytes) {
  require(texture.type <= static_cast<int>(ir::TextureKind::kBuffer) && is_known(texture.format),
          "a texture has an unknown type or format");
  const runtime::TextureShape shape = shape_of(texture);
  runtime::Texture::size_of(shape);
  for (size_t index = 0; index < shape.levels; ++index) {
    const Level& level = texture.levels[index];
    const auto [width, height, depth] = shape.level_size(index);
    require_inside({level.offset, level.row_bytes, level.image_bytes},
                   {width * shape.pixel_bytes(), height, depth * shape.slices()}, bytes);
  }
}

}  // namespace

/// Checks each record against those before it, and files it.
class Capture::Builder {
 public:
  explicit Builder(Capture& capture) : into_(capture) {}

  void operator()(Blob /*blob*/) {}
  void operator()(Process process) { into_.process = std::move(process); }
  void operator()(Sampler sampler) { into_.samplers.push_back(sampler); }
  void operator()(Queue queue) { into_.queues.push_back(std::move(queue)); }
  void operator()(Event event) { into_.events.push_back(std::move(event)); }

  void operator()(Source source) {
    for (const auto& [path, place] : source.paths) at(source.included, place);
    into_.sources.push_back(std::move(source));
  }

  void operator()(Pipeline pipeline) {
    require(!pipeline.functions.empty(), "a pipeline has no kernel");
    for (const Function& function : pipeline.functions) {
      require(!function.sources.empty(), "a function has no source");
      for (const Id source : function.sources) at(into_.sources, source);
    }
    into_.pipelines.push_back(std::move(pipeline));
  }

  void operator()(Allocation allocation) {
    require(allocation.size != 0 && allocation.size <= kMaxAllocationBytes, "an allocation has an impossible size");
    into_.allocations.push_back(allocation);
  }

  void operator()(Resource resource) {
    require(resource.size != 0 && resource.storage <= Resource::Storage::Private, "a resource is malformed");
    require_inside(resource.offset, resource.size, at(into_.allocations, resource.allocation).size);
    if (resource.texture) check(*resource.texture, resource.size);
    into_.resources.push_back(std::move(resource));
  }

  void operator()(References references) {
    for (const Reference& reference : references.list) {
      require(reference.kind <= Reference::Kind::Sampler, "a reference is of an unknown kind");
      if (reference.target == kNone) continue;
      if (reference.kind == Reference::Kind::Sampler) {
        at(into_.samplers, reference.target);
      } else if (reference.kind == Reference::Kind::Texture) {
        require_resource(reference.target, /*is_texture=*/true);
      } else {
        require_inside(reference.target_offset, 0, at(into_.resources, reference.target).size);
      }
    }
    into_.references_.push_back(std::move(references));
  }

  void operator()(CommandBuffer buffer) {
    at(into_.queues, buffer.queue);
    require(buffer.commands_before <= into_.commands.size(), "a command buffer follows commands that have not run");
    into_.command_buffers.push_back(std::move(buffer));
  }

  void operator()(Encoder encoder) {
    at(into_.command_buffers, encoder.command_buffer);
    into_.encoders.push_back(std::move(encoder));
  }

  void operator()(EventUse use) {
    at(into_.command_buffers, use.command_buffer);
    at(into_.events, use.event);
    into_.event_uses.emplace_back(into_.commands.size(), use);
  }

  void operator()(Failure failure) {
    at(into_.command_buffers, failure.command_buffer);
    into_.failures.push_back(std::move(failure));
  }

  void operator()(Dispatch dispatch) {
    check_context(dispatch.context);
    at(into_.pipelines, dispatch.pipeline);
    check_in_memory(dispatch.references);
    for (const Argument& argument : dispatch.arguments) check_argument(argument);
    into_.commands.push_back({std::move(dispatch), ++into_.dispatches});
  }

  void operator()(Copy copy) {
    check_context(copy.context);
    require(copy.context.accesses.size() == 2, "a copy needs two resources");
    require_inside(copy.source, copy.extent, into_.resources[copy.context.accesses[0].resource].size);
    require_inside(copy.destination, copy.extent, into_.resources[copy.context.accesses[1].resource].size);
    into_.commands.push_back({std::move(copy), ++blits_});
  }

  void operator()(Fill fill) {
    check_context(fill.context);
    require(fill.context.accesses.size() == 1, "a fill needs one resource");
    require_inside(fill.offset, fill.size, into_.resources[fill.context.accesses[0].resource].size);
    into_.commands.push_back({std::move(fill), ++blits_});
  }

  void operator()(Outcome outcome) {
    require(is_command_open(), "an outcome follows no command");
    require(std::isfinite(outcome.seconds) && outcome.seconds >= 0, "a time is impossible");
    check_changes(outcome.changes);
    check_in_memory(outcome.references);
    into_.commands.back().outcome = std::move(outcome);
  }

 private:
  bool is_command_open() const { return !into_.commands.empty() && !into_.commands.back().outcome; }

  void require_resource(Id id, bool is_texture) const {
    require(at(into_.resources, id).texture.has_value() == is_texture, "a resource is of the wrong kind");
  }

  void check_changes(const std::vector<Change>& changes) const {
    for (const Change& change : changes)
      require_inside(change.offset, at(into_.blobs_, change.blob).size, at(into_.allocations, change.allocation).size);
  }

  void check_context(const Context& context) const {
    require(!is_command_open(), "a command lacks its outcome");
    at(into_.encoders, context.encoder);
    for (const Access& access : context.accesses) at(into_.resources, access.resource);
    check_changes(context.changes);
  }

  void check_in_memory(Id references) const {
    if (references == kNone) return;
    for (const Reference& reference : at(into_.references_, references).list)
      require_inside(reference.offset, sizeof reference.value, at(into_.allocations, reference.allocation).size);
  }

  void check_argument(const Argument& argument) const {
    switch (argument.kind) {
      case Argument::Kind::Buffer:
      case Argument::Kind::Texture:
        if (argument.target == kNone) return;
        require_resource(argument.target, argument.kind == Argument::Kind::Texture);
        return require_inside(argument.number, 0, into_.resources[argument.target].size);
      case Argument::Kind::Bytes:
        at(into_.blobs_, argument.target);
        if (argument.references == kNone) return;
        for (const Reference& reference : at(into_.references_, argument.references).list)
          require_inside(reference.offset, sizeof reference.value, into_.blob_size(argument.target));
        return;
      case Argument::Kind::Sampler: at(into_.samplers, argument.target); return;
      case Argument::Kind::Threadgroup: return;
    }
    decline("an argument is of an unknown kind");
  }

  Capture& into_;
  size_t blits_ = 0;
};

Capture::Capture(const std::string& path) : path_(path), reader_(path) {
  Builder builder(*this);
  try {
    reader_.for_each([&](const Frame& frame) {
      if (frame.is_blob()) return blobs_.push_back(frame);
      std::visit(builder, frame.decode());
    });
  } catch (const Error& error) {
    damaged(error);
  }
}

void Capture::damaged(const std::exception& cause) const { decline("'", path_, "' is damaged: ", cause.what()); }

std::string Capture::blob(Id id) const {
  try {
    return blobs_[id].unpack();
  } catch (const Error& error) {
    damaged(error);
  }
}

std::span<const Reference> Capture::references(Id id) const {
  return id == kNone ? std::span<const Reference>() : references_[id].list;
}

std::string name_of_resource(const Capture& capture, Id resource) {
  const std::string& label = capture.resources[resource].label;
  return 'r' + std::to_string(resource + 1) + (label.empty() ? "" : " \"" + label + '"');
}

bool is_draw_stage(const Pipeline& pipeline) { return pipeline.functions.back().alias == library::kStageName; }

std::string describe(const Capture& capture, const Command& command) {
  const std::string& label = capture.encoders[command.context().encoder].label;
  const std::string encoder = label.empty() ? "" : "encoder \"" + label + '"';
  if (const Dispatch* dispatch = command.dispatch()) {
    const Pipeline& pipeline = capture.pipelines[dispatch->pipeline];
    return "dispatch " + command.name() + (is_draw_stage(pipeline) ? " (shader '" : " (kernel '") +
           pipeline.functions.front().name + (label.empty() ? "'" : "', ") + encoder + ')';
  }
  return (std::holds_alternative<Copy>(command.action) ? "copy " : "fill ") + command.name() +
         (label.empty() ? "" : " (" + encoder + ')');
}

}  // namespace anymetal::trace::format
