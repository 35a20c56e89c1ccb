#include "runtime/compute_pass.h"

#include <algorithm>
#include <utility>

#include "ir/checks.h"
#include "log_layout.h"
#include "runtime/log.h"
#include "runtime/observer.h"
#include "runtime/refuse.h"
#include "runtime/render/layout.h"

namespace anymetal::runtime {
namespace {

constexpr size_t kMaxInlineBytes = 4096;
constexpr size_t kThreadgroupGranule = 16;

void write_grid(const Extent& threads, const Extent& group_size, std::vector<uint64_t>& words) {
  for (size_t axis = 0; axis < 3; ++axis) {
    if (threads[axis] > UINT32_MAX) {
      refuse("a grid of ", to_string(threads), " threads passes the limit of ", UINT32_MAX, " in one dimension");
    }
    words[ir::kGridWord + axis] = threads[axis];
    words[ir::kGroupSizeWord + axis] = group_size[axis];
    words[ir::kGroupCountWord + axis] = (threads[axis] + group_size[axis] - 1) / group_size[axis];
    if (threads[axis] % group_size[axis] != 0) words[ir::kEdgesWord] |= 1U << axis;
  }
}

Extent threads_in(const Extent& groups, const Extent& group_size) {
  Extent threads{};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (__builtin_mul_overflow(groups[axis], group_size[axis], &threads[axis])) threads[axis] = SIZE_MAX;
  }
  return threads;
}

/// The MSL type that a texture of this encoding is declared with, give or take its width.
const char* component_of(layout::Encoding encoding) {
  return encoding == layout::kUint ? "uint" : encoding == layout::kSint ? "int" : "float";
}

layout::Encoding encoding_of(ir::Scalar scalar) {
  switch (scalar) {
    case ir::Scalar::UShort:
    case ir::Scalar::UInt:
    case ir::Scalar::ULong: return layout::kUint;
    case ir::Scalar::Short:
    case ir::Scalar::Int: return layout::kSint;
    default: return layout::kFloat;
  }
}

/// Compares addresses, since two buffers may wrap the same memory. Uses that end together count even if one is empty,
/// because kernels can index backwards from an offset.
bool overlap(const devices::Use& left, const devices::Use& right) {
  const uint64_t left_begin = left.memory->address() + left.offset;
  const uint64_t right_begin = right.memory->address() + right.offset;
  const uint64_t left_end = left_begin + left.size;
  const uint64_t right_end = right_begin + right.size;
  return left_end == right_end || (left_begin < right_end && right_begin < left_end);
}

/// Whether some memory is both written and, by another route, only read. The first `bound` uses come from bindings.
bool has_overlap(std::span<const devices::Use> uses, size_t bound) {
  for (size_t index = 0; index < bound; ++index) {
    const auto clashes = [&](const devices::Use& other) {
      return other.written != uses[index].written && overlap(other, uses[index]);
    };
    if (std::ranges::any_of(uses.subspan(index + 1), clashes)) return true;
  }
  return false;
}

void add_bounds(devices::Dispatch& dispatch, const devices::Bounds& bounds) {
  if (ir::is_compiling_for_checks()) dispatch.bounds.push_back(bounds);
}

}  // namespace

template <class Slot>
std::optional<Slot>& ComputePass::Table<Slot>::operator[](size_t index) {
  if (index >= limit_) refuse(space_, " index ", index, " is out of range; the highest is ", limit_ - 1);
  if (index >= slots_.size()) slots_.resize(index + 1);
  return slots_[index];
}

template <class Slot>
const Slot& ComputePass::Table<Slot>::bound(const ir::Binding& binding) const {
  const Slot* slot = find(binding.index);
  if (!slot) refuse("nothing was bound at ", space_, " index ", binding.index);
  return *slot;
}

void ComputePass::set_pipeline(std::shared_ptr<const Pipeline> pipeline) {
  device_.check_owns(pipeline->device(), "the pipeline");
  pipeline_ = std::move(pipeline);
}

void ComputePass::set_buffer(size_t index, std::shared_ptr<const Buffer> buffer, size_t offset) {
  if (buffer) buffer->check_bindable(device_, "the buffer");
  buffers_[index] = BufferSlot{.buffer = std::move(buffer)};
  set_buffer_offset(index, offset);
}

void ComputePass::set_handle(size_t index, ir::Handle handle, std::shared_ptr<const Buffer> memory) {
  set_buffer(index, std::move(memory), 0);
  buffers_[index]->handle = handle;
}

void ComputePass::set_bytes(size_t index, std::span<const std::byte> bytes) {
  if (bytes.size() > kMaxInlineBytes) {
    refuse(bytes.size(), " bytes is more than the limit of ", kMaxInlineBytes, "; use a buffer");
  }
  buffers_[index] = BufferSlot{.bytes = std::vector(bytes.begin(), bytes.end())};
}

void ComputePass::set_buffer_offset(size_t index, size_t offset) {
  std::optional<BufferSlot>& slot = buffers_[index];
  if (!slot) refuse("nothing was bound at buffer index ", index);
  if (slot->handle) refuse("a ", ir::type_of(*slot->handle).name, " has no offset");
  if (slot->buffer) slot->buffer->check_range(offset, 0);
  if (slot->bytes && offset > slot->bytes->size()) {
    refuse("offset ", offset, " is past the end of the ", slot->bytes->size(), " bytes at buffer index ", index);
  }
  slot->offset = offset;
}

void ComputePass::set_texture(size_t index, std::shared_ptr<const Texture> texture) {
  if (texture) texture->check_bindable(device_, "the texture");
  textures_[index] = std::move(texture);
}

void ComputePass::set_sampler(size_t index, uint64_t resource_id) { samplers_[index] = resource_id; }

void ComputePass::set_threadgroup_length(size_t index, size_t length) {
  if (length > ir::kMaxThreadgroupBytes) {
    refuse(length, " bytes of threadgroup memory is more than the limit of ", ir::kMaxThreadgroupBytes);
  }
  notify(&Observer::threadgroup_length_set, length);
  threadgroup_lengths_[index] = (length + kThreadgroupGranule - 1) / kThreadgroupGranule * kThreadgroupGranule;
}

void ComputePass::admit_reserved_indices() {
  buffers_.raise_limit(raster::kVisibilityIndex + 1);
  textures_.raise_limit(raster::kStencilIndex + 1);
}

void ComputePass::use(const Resource& resource, bool written) {
  resource.check_bindable(device_, "the resource");
  std::vector<devices::Use> uses;
  resource.add_indirect_uses(written, uses);
  for (const devices::Use& use : uses) {
    indirect_uses_.try_emplace({use.memory.get(), use.offset, use.size}, use).first->second.written |= use.written;
  }
  const auto covers = [&](const Origin::Used& used) {
    return used.resource.get() == &resource && used.written >= written;
  };
  if (encoder_ && std::ranges::none_of(used_, covers)) used_.push_back({resource.shared_from_this(), written});
}

void ComputePass::check_group_size(const Extent& group_size) const {
  if (!pipeline_) refuse("no pipeline has been set");
  const size_t limit = pipeline_->max_threads();
  if (is_empty(group_size) || std::ranges::max(group_size) > limit ||
      group_size[0] * group_size[1] * group_size[2] > limit) {
    refuse("a threadgroup of ", to_string(group_size), " threads is not allowed: kernel '",
           pipeline_->kernel().function.name, "' takes from 1 to ", limit);
  }
  const ir::Function& function = pipeline_->kernel().function;
  const Extent required{function.required_threads[0], function.required_threads[1], function.required_threads[2]};
  if (!is_empty(required) && group_size != required) {
    refuse("a threadgroup of ", to_string(group_size), " threads is not allowed: kernel '", function.name,
           "' requires ", to_string(required));
  }
}

std::optional<devices::Dispatch> ComputePass::dispatch_threadgroups(const Extent& groups,
                                                                    const Extent& group_size) const {
  if (!is_empty(groups)) check_group_size(group_size);
  return dispatch_threads(threads_in(groups, group_size), group_size);
}

std::optional<devices::Dispatch> with_threadgroups(devices::Dispatch dispatch, const Extent& groups) {
  if (is_empty(groups)) return std::nullopt;
  const uint64_t* size = &dispatch.words[ir::kGroupSizeWord];
  const Extent group_size{size[0], size[1], size[2]};
  dispatch.words[ir::kEdgesWord] = 0;
  write_grid(threads_in(groups, group_size), group_size, dispatch.words);
  return dispatch;
}

std::vector<devices::Command> ComputePass::dispatch_all(IndirectCommands& buffer, size_t first, size_t count) const {
  std::vector<devices::Command> dispatches;
  const std::span commands = buffer.range(first, count);
  ComputePass pass = *this;
  for (const IndirectCommand& command : commands) {
    try {
      if (!buffer.inherits_pipeline) pass.pipeline_ = nullptr;
      if (command.pipeline) pass.set_pipeline(command.pipeline);
      if (!buffer.inherits_buffers) pass.buffers_.clear();
      for (const auto& [index, bound] : command.buffers) pass.set_buffer(index, bound.buffer, bound.offset);
      pass.threadgroup_lengths_ = threadgroup_lengths_;
      for (const auto [index, length] : command.threadgroup_lengths) pass.set_threadgroup_length(index, length);
      auto dispatch = command.counts_threadgroups ? pass.dispatch_threadgroups(command.grid, command.group_size)
                                                  : pass.dispatch_threads(command.grid, command.group_size);
      if (dispatch) dispatches.emplace_back(std::move(*dispatch));
    } catch (const Error& error) {
      refuse("command ", &command - buffer.commands.data(), " of an indirect command buffer: ", error.what());
    }
  }
  return dispatches;
}

std::optional<devices::Dispatch> ComputePass::dispatch_threads(const Extent& threads, const Extent& group_size) const {
  // Programs often clamp the threadgroup to the grid, so an empty grid excuses an empty threadgroup.
  if (is_empty(threads)) {
    notify(&Observer::dispatched_nothing);
    return std::nullopt;
  }
  check_group_size(group_size);

  const ir::Kernel& kernel = pipeline_->kernel();
  devices::Dispatch dispatch{
      .program = pipeline_->program(), .words = std::vector<uint64_t>(kernel.words), .time_limit = time_limit_};
  write_grid(threads, group_size, dispatch.words);

  dispatch.uses.reserve(kernel.bindings.size() + indirect_uses_.size());
  for (const ir::Binding& binding : kernel.bindings) {
    if (!binding.used) continue;
    const ir::Argument& argument = kernel.function.arguments[binding.argument];
    try {
      bind(binding, argument, dispatch);
    } catch (const Error& error) {
      refuse(kernel.title(), " uses '", argument.declaration, "', but ", error.what());
    }
  }

  const size_t threadgroup_bytes = kernel.threadgroup_bytes + dispatch.dynamic_threadgroup_bytes;
  if (threadgroup_bytes > ir::kMaxThreadgroupBytes) {
    refuse("kernel '", kernel.function.name, "' would have ", threadgroup_bytes, " bytes of threadgroup memory (",
           kernel.threadgroup_bytes, " declared and ", dispatch.dynamic_threadgroup_bytes, " set); the limit is ",
           ir::kMaxThreadgroupBytes);
  }

  const size_t bound = dispatch.uses.size();
  for (const auto& [range, use] : indirect_uses_) dispatch.uses.push_back(use);
  dispatch.disjoint = !has_overlap(dispatch.uses, bound);
  // Negative indices and strides reach the bytes before a binding's offset.
  for (const ir::Binding& binding : kernel.bindings) {
    const BufferSlot* slot = binding.kind == ir::Argument::Kind::Buffer ? buffers_.find(binding.index) : nullptr;
    if (binding.used && slot && slot->buffer && slot->offset != 0)
      dispatch.uses.push_back({slot->buffer->memory(), slot->buffer->offset(), slot->offset, binding.written});
  }
  if (encoder_) dispatch.note = origin();
  return dispatch;
}

std::shared_ptr<const Origin> ComputePass::origin() const {
  Origin origin{.encoder = encoder_, .group = encoder_->group, .pipeline = pipeline_, .used = used_};
  const std::vector<ir::Binding>& bindings = pipeline_->kernel().bindings;
  for (size_t position = 0; position < bindings.size(); ++position) {
    using Kind = ir::Argument::Kind;
    const Kind kind = bindings[position].kind;
    const uint32_t index = bindings[position].index;
    if (const auto* slot = kind == Kind::Buffer ? buffers_.find(index) : nullptr)
      origin.bound.push_back({position, slot->buffer, slot->bytes, slot->offset});
    if (const auto* texture = kind == Kind::Texture ? textures_.find(index) : nullptr)
      origin.bound.push_back({position, *texture});
    if (const auto* id = kind == Kind::Sampler ? samplers_.find(index) : nullptr)
      origin.bound.push_back({.binding = position, .number = *id});
    if (const auto* length = kind == Kind::Threadgroup ? threadgroup_lengths_.find(index) : nullptr)
      origin.bound.push_back({.binding = position, .number = *length});
  }
  return std::make_shared<Origin>(std::move(origin));
}

void ComputePass::bind(const ir::Binding& binding, const ir::Argument& argument, devices::Dispatch& dispatch) const {
  switch (binding.kind) {
    case ir::Argument::Kind::Buffer: bind_buffer(binding, argument, dispatch); break;
    case ir::Argument::Kind::Texture: bind_texture(binding, argument, dispatch); break;
    case ir::Argument::Kind::Sampler: dispatch.words[binding.word] = samplers_.bound(binding); break;
    case ir::Argument::Kind::Threadgroup:
      dispatch.words[binding.word] = dispatch.dynamic_threadgroup_bytes;
      dispatch.dynamic_threadgroup_bytes += threadgroup_lengths_.bound(binding);
      add_bounds(dispatch, {binding.word, 0, threadgroup_lengths_.bound(binding)});
      break;
    case ir::Argument::Kind::Builtin: throw InternalError("a built-in argument has a binding");
  }
}

void ComputePass::bind_buffer(const ir::Binding& binding, const ir::Argument& argument,
                              devices::Dispatch& dispatch) const {
  if (binding.index == layout::kLogBufferIndex) {
    if (!log_) return;
    dispatch.words[binding.word] = log_->address();
    add_bounds(dispatch, {binding.word, log_->address(), log_->size()});
    dispatch.uses.push_back({.memory = log_, .offset = 0, .size = log_->size(), .written = true});
    return;
  }
  const BufferSlot& slot = buffers_.bound(binding);
  if ((slot.buffer || slot.bytes) && !ir::bind_alike(slot.handle, ir::handle_of(argument.type)))
    refuse("what was bound there is of the type ", slot.handle ? ir::type_of(*slot.handle).name : "buffer");
  if (slot.bytes) {
    std::vector bytes(slot.bytes->begin() + slot.offset, slot.bytes->end());
    notify(&Observer::bound, pipeline_->kernel(), binding, bytes.size());
    // Hosts pass 12 bytes for a float3, and leave off a struct's padding, which the kernel may load all the same.
    bytes.resize(std::max<size_t>({bytes.size(), std::min<size_t>(argument.type.size, kMaxInlineBytes), 1}));
    dispatch.inline_bytes.push_back({.word = binding.word, .bytes = std::move(bytes)});
  } else if (slot.buffer) {
    if ((slot.buffer->address() + slot.offset) % argument.type.alignment != 0) {
      const bool is_offset = slot.offset % argument.type.alignment != 0;
      refuse(is_offset ? "its offset of " + std::to_string(slot.offset) : "its address", " is not a multiple of ",
             argument.type.alignment, ", the alignment of ", argument.type.name);
    }
    if (!binding.is_reserved())
      notify(&Observer::bound, pipeline_->kernel(), binding, slot.buffer->size() - slot.offset);
    dispatch.words[binding.word] = slot.buffer->address() + slot.offset;
    add_bounds(dispatch, {binding.word, slot.buffer->address(), slot.buffer->size()});
    dispatch.uses.push_back({.memory = slot.buffer->memory(),
                             .offset = slot.buffer->offset() + slot.offset,
                             .size = slot.buffer->size() - slot.offset,
                             .written = binding.written});
  }
}

void ComputePass::bind_texture(const ir::Binding& binding, const ir::Argument& argument,
                               devices::Dispatch& dispatch) const {
  const Texture* texture = textures_.bound(binding).get();
  if (!texture) return;

  const TextureShape& shape = texture->shape();
  if (shape.kind != argument.texture_kind) refuse("a ", name_of(shape.kind), " was bound");
  const std::string_view component = component_of(shape.encoding());
  if (component != component_of(encoding_of(argument.type.scalar))) {
    refuse("the pixel format of the texture that was bound is read as ", component);
  }
  if (!binding.is_reserved()) notify(&Observer::bound_texture, pipeline_->kernel(), binding, *texture);
  if (binding.written && !binding.is_reserved() && !shape.writable && texture->first_misuse()) {
    log_warning(pipeline_->kernel().title() + " writes '" + argument.declaration +
                "', but the usage of the texture that was bound lacks TextureUsageShaderWrite. Metal leaves the result "
                "undefined.");
  }
  dispatch.words[binding.word] = texture->resource_id();
  dispatch.words[binding.word + 1] = shape.format;
  add_bounds(dispatch, {binding.word, texture->address(), texture->size()});
  texture->add_uses(binding.written, dispatch.uses);
}

}  // namespace anymetal::runtime
