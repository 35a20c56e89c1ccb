#include "runtime/rays/structure.h"

#include <cstring>
#include <map>
#include <mutex>
#include <utility>

namespace anymetal::runtime::rays {
namespace {

/// Structures in a heap may share an address.
struct Directory {
  std::mutex mutex;
  std::multimap<std::pair<const Device*, uint64_t>, std::weak_ptr<const Structure>> structures;
};

Directory& directory() {
  static Directory instance;
  return instance;
}

}  // namespace

std::shared_ptr<const Structure> Structure::make(const std::shared_ptr<Backing>& backing) {
  std::shared_ptr<const Structure> structure(new Structure(backing));
  const std::scoped_lock lock(directory().mutex);
  directory().structures.emplace(std::pair(&structure->device(), structure->address()), structure);
  return structure;
}

std::shared_ptr<const Structure> Structure::find(const Device& device, uint64_t resource_id) {
  const std::scoped_lock lock(directory().mutex);
  for (auto [entry, end] = directory().structures.equal_range({&device, resource_id}); entry != end; ++entry) {
    if (auto structure = entry->second.lock()) return structure;
  }
  return nullptr;
}

Structure::~Structure() {
  const std::scoped_lock lock(directory().mutex);
  auto [entry, end] = directory().structures.equal_range({&device(), address()});
  while (entry != end) entry = entry->second.expired() ? directory().structures.erase(entry) : std::next(entry);
}

std::vector<uint64_t> address_offsets(ir::Handle handle, std::span<const std::byte> bytes) {
  std::vector<uint64_t> offsets;
  const auto add = [&](uint64_t first, uint64_t stride, uint64_t count) {
    for (uint64_t offset = first; offsets.size() < count && offset + sizeof(uint64_t) <= bytes.size(); offset += stride)
      offsets.push_back(offset);
  };
  if (handle == ir::Handle::IntersectionFunctionTable) {
    add(offsetof(layout::IntersectionTable, buffers), sizeof(uint64_t), layout::kTableBuffers);
  } else if (layout::Structure header{}; bytes.size() >= sizeof header) {
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.kind == layout::kInstanceStructure)
      add(header.records + offsetof(layout::Instance, structure), sizeof(layout::Instance), header.leaves);
  }
  return offsets;
}

}  // namespace anymetal::runtime::rays
