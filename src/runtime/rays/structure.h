#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "ir/handles.h"
#include "ray_layout.h"
#include "runtime/resource.h"

namespace anymetal::runtime::rays {

/// The room for an acceleration structure, whose bytes are as ray_layout.h says. Its resource ID is its address.
class Structure : public Buffer {
 public:
  /// Kernels read this much even of a structure that was never built.
  static constexpr size_t kLeastBytes = sizeof(layout::Structure) + sizeof(layout::Slot);

  static std::shared_ptr<const Structure> make(const std::shared_ptr<Backing>& backing);
  /// Null if no live structure of `device` has this resource ID.
  static std::shared_ptr<const Structure> find(const Device& device, uint64_t resource_id);

  ~Structure() override;

 private:
  explicit Structure(const std::shared_ptr<Backing>& backing) : Buffer(backing) {}
};

/// Where the memory of a handle holds addresses: those of a table's buffers, or of the structures of instances.
std::vector<uint64_t> address_offsets(ir::Handle handle, std::span<const std::byte> bytes);

}  // namespace anymetal::runtime::rays
