#include "trace/capture/reach.h"

#include <algorithm>
#include <cstring>

#include "ir/handles.h"
#include "runtime/heap.h"
#include "runtime/rays/structure.h"
#include "runtime/texture.h"

namespace anymetal::trace {
namespace {

using format::Reference;
using runtime::Origin;
using runtime::Resource;
using ByteSpan = std::span<const std::byte>;

constexpr size_t kWordBytes = sizeof(Reference::value);

Reference::Kind kind_of(const ir::Type& type) {
  if (type.kind == ir::Type::Kind::Pointer || ir::handle_of(type)) return Reference::Kind::Pointer;
  return type.kind == ir::Type::Kind::Texture ? Reference::Kind::Texture : Reference::Kind::Sampler;
}

/// The type of a handle that is bound does not describe its memory.
bool has_typed_contents(const ir::Argument& argument) {
  return argument.kind == ir::Argument::Kind::Buffer && !ir::handle_of(argument.type);
}

}  // namespace

Reach::Reach(Catalogue& catalogue, const Origin& origin, const runtime::Submission& submission)
    : catalogue_(catalogue), origin_(origin) {
  const bool is_typed = std::ranges::any_of(origin.bound, [&](const Origin::Bound& bound) {
    return has_typed_contents(argument_of(bound)) && holds_references(argument_of(bound).type);
  });
  const Habits& habits = catalogue.pipeline(origin.pipeline).habits;
  is_untyped_ = habits.makes_pointers || (habits.loads_pointers && !is_typed);
  loads_pointers_ = habits.loads_pointers;
  const bool has_handles = std::ranges::any_of(
      origin.bound, [&](const Origin::Bound& bound) { return ir::handle_of(argument_of(bound).type).has_value(); });
  if (!is_typed && !is_untyped_ && !has_handles) return;

  for (const Used& used : origin.used) declare(used);
  for (const auto& residents : submission.residents) {
    for (const auto& resource : residents->resources()) declare({resource, true});
  }
  for (const Origin::Bound& bound : origin.bound) {
    if (bound.resource) declare({bound.resource, origin.pipeline->kernel().bindings[bound.binding].written});
  }
}

const ir::Argument& Reach::argument_of(const Origin::Bound& bound) const {
  const ir::Kernel& kernel = origin_.pipeline->kernel();
  return kernel.function.arguments[kernel.bindings[bound.binding].argument];
}

void Reach::declare(const Used& used) {
  const auto add = [&](const std::shared_ptr<const Resource>& resource) {
    const auto* texture = dynamic_cast<const runtime::Texture*>(resource.get());
    auto& table = texture ? textures_ : dynamic_cast<const runtime::Heap*>(resource.get()) ? heaps_ : buffers_;
    Used& known = table[texture ? texture->resource_id() : resource->address()];
    if (!known.resource || resource->size() > known.resource->size()) known.resource = resource;
    known.written |= used.written;
  };
  add(used.resource);
  for (const auto& member : used.resource->backing()->members()) add(member);
}

const Reach::Used* Reach::buffer_at(uint64_t address) const {
  for (const auto* table : {&buffers_, &heaps_}) {
    auto found = table->upper_bound(address);
    if (found == table->begin()) continue;
    --found;
    // A pointer may lie just past the end.
    if (address - found->first <= found->second.resource->size()) return &found->second;
  }
  return nullptr;
}

void Reach::add_slots(const ir::Type& type, uint64_t offset, std::vector<Slot>& slots) {
  if (!holds_references(type)) return;
  if (type.kind == ir::Type::Kind::Array) {
    for (uint64_t index = 0; index < type.length; ++index)
      add_slots(*type.element, offset + index * type.element->size, slots);
  } else if (type.kind == ir::Type::Kind::Struct) {
    for (const ir::Member& member : type.members) add_slots(member.type, offset + member.offset, slots);
  } else {
    slots.push_back({offset, &type});
    if (type.element) pointees_.try_emplace(type.name, type.element.get());
  }
}

const std::vector<Reach::Slot>& Reach::slots_of(const ir::Type& type) {
  const auto [known, is_new] = slots_.try_emplace(&type);
  if (is_new) add_slots(type, 0, known->second);
  return known->second;
}

ByteSpan Reach::mirror_of(const Resource& resource) {
  return catalogue_.allocation_of(resource).mirror.bytes().subspan(resource.offset(), resource.size());
}

Reference Reach::read(const Resource* holder, ByteSpan bytes, uint64_t offset) {
  Reference reference{.offset = offset};
  std::memcpy(&reference.value, &bytes[offset], kWordBytes);
  if (holder) {
    reference.allocation = catalogue_.allocation_of(*holder).id;
    reference.offset += holder->offset();
  }
  return reference;
}

/// Fills in the target, if there is one, and returns it if it is a resource.
const Reach::Used* Reach::resolve(Reference& reference) {
  const Used* target = nullptr;
  if (reference.kind == Reference::Kind::Sampler) {
    reference.target = catalogue_.sampler(reference.value);
  } else if (reference.kind == Reference::Kind::Pointer) {
    target = buffer_at(reference.value);
    if (target) reference.target_offset = reference.value - target->resource->address();
  } else if (const auto found = textures_.find(reference.value); found != textures_.end()) {
    target = &found->second;
  }
  if (target) reference.target = catalogue_.resource(*target->resource);
  return target;
}

void Reach::search(const Array& array, ByteSpan bytes, const Visit& visit, format::References& found) {
  const std::vector<Slot>& slots = slots_of(*array.type);
  if (slots.empty()) return;
  // Nothing says how long an array is, but another argument in the same buffer is not part of it.
  uint64_t end = array.is_single ? array.offset + 1 : bytes.size();
  for (const Origin::Bound& bound : origin_.bound) {
    if (array.resource && bound.resource.get() == array.resource && bound.number > array.offset)
      end = std::min(end, bound.number);
  }
  for (uint64_t start = array.offset; start < end; start += array.type->size) {
    if (array.resource && !searched_.emplace(array.resource, start, array.type->name).second && start != array.offset)
      return;
    for (const auto [offset, type] : slots) {
      if (start + offset + kWordBytes > bytes.size()) continue;
      Reference reference = read(array.resource, bytes, start + offset);
      reference.kind = kind_of(*type);
      // Past the first element there may be data of any kind, which must not be taken for stray pointers.
      const bool is_certain = start == array.offset;
      if (reference.value == 0 && (reference.kind != Reference::Kind::Sampler || !is_certain)) continue;
      const Used* target = resolve(reference);
      if (is_certain || reference.target != format::kNone) found.list.push_back(reference);
      if (!target || !visit(*target->resource, target->written)) continue;
      search_handle(*type, *target->resource, visit, found);
      const auto pointee = pointees_.find(type->name);
      if (pointee != pointees_.end())
        pending_.push_back({target->resource.get(), reference.target_offset, pointee->second, false});
    }
  }
}

void Reach::search_handle(const ir::Type& type, const Resource& resource, const Visit& visit,
                          format::References& found) {
  const std::optional<ir::Handle> handle = ir::handle_of(type);
  if (!handle || !searched_.emplace(&resource, 0, "a handle").second) return;
  const ByteSpan bytes = mirror_of(resource);
  for (const uint64_t offset : runtime::rays::address_offsets(*handle, bytes)) {
    Reference reference = read(&resource, bytes, offset);
    if (reference.value == 0) continue;
    reference.kind = Reference::Kind::Pointer;
    const Used* target = resolve(reference);
    found.list.push_back(reference);
    const bool is_visited = target && visit(*target->resource, target->written);
    // The types of a table's buffers are known only to its functions.
    if (is_visited && handle == ir::Handle::IntersectionFunctionTable) is_untyped_ |= loads_pointers_;
  }
}

void Reach::search_words(const Resource* holder, ByteSpan bytes, format::References& found) {
  for (uint64_t offset = 0; offset + kWordBytes <= bytes.size(); offset += kWordBytes) {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[offset], kWordBytes);
    const bool is_texture = textures_.contains(value);
    if (!is_texture && !buffer_at(value)) continue;
    Reference& reference = found.list.emplace_back(read(holder, bytes, offset));
    reference.kind = is_texture ? Reference::Kind::Texture : Reference::Kind::Pointer;
    resolve(reference);
  }
}

format::References Reach::in_bytes(const Origin::Bound& bound, const Visit& visit) {
  format::References found;
  const ByteSpan bytes = ByteSpan(*bound.bytes).subspan(bound.number);
  search({nullptr, 0, &argument_of(bound).type, argument_of(bound).is_reference}, bytes, visit, found);
  if (is_untyped_) search_words(nullptr, bytes, found);
  return found;
}

format::References Reach::in_memory(const Visit& visit) {
  format::References found;
  for (const Origin::Bound& bound : origin_.bound) {
    const ir::Argument& argument = argument_of(bound);
    if (bound.resource) search_handle(argument.type, *bound.resource, visit, found);
    if (bound.resource && has_typed_contents(argument))
      search({bound.resource.get(), bound.number, &argument.type, argument.is_reference}, mirror_of(*bound.resource),
             visit, found);
  }
  while (!pending_.empty()) {
    for (const Array& array : std::exchange(pending_, {})) {
      if (!searched_.contains({array.resource, array.offset, array.type->name}))
        search(array, mirror_of(*array.resource), visit, found);
    }
  }
  searched_.clear();
  if (!is_untyped_) return found;

  for (const auto* table : {&textures_, &heaps_}) {
    for (const auto& [key, used] : *table) visit(*used.resource, used.written);
  }
  for (const auto& [address, used] : buffers_) {
    if (!visit(*used.resource, used.written)) continue;
    // Among a million vertices and indices, some would pass for addresses.
    if (dynamic_cast<const runtime::rays::Structure*>(used.resource.get())) {
      search_handle(ir::type_of(ir::Handle::InstanceAccelerationStructure), *used.resource, visit, found);
    } else {
      search_words(used.resource.get(), mirror_of(*used.resource), found);
    }
  }
  searched_.clear();
  return found;
}

}  // namespace anymetal::trace
