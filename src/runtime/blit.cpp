#include "runtime/blit.h"

#include <algorithm>

#include "runtime/observer.h"
#include "runtime/refuse.h"

namespace anymetal::runtime {
namespace {

void check_devices(const CommandBuffer& commands, const Resource& from, const Resource& to) {
  commands.device().check_owns(from.device(), "the source");
  commands.device().check_owns(to.device(), "the destination");
}

devices::Strided locate(const BufferImage& image, const Extent& extent) {
  const Pitch pitch = checked_pitch(image.pitch, extent);
  devices::Strided rows{image.buffer.memory(), image.buffer.offset() + image.offset, pitch.row_bytes,
                        pitch.image_bytes};
  image.buffer.check_range(image.offset, rows.span(extent));
  return rows;
}

/// The copies from `region` to `image`.
std::vector<devices::Copy> copies_between(const Texture& texture, const TextureRegion& region,
                                          const BufferImage& image) {
  const devices::Strided pixels = texture.locate(region);
  if (is_empty(region.size)) return {};
  if (!image.part) return {{pixels, locate(image, texture.extent_of(region)), texture.extent_of(region)}};

  // Each pixel counts as a row, and each row as an image.
  const auto [offset, bytes] = *image.part;
  const auto [width, height, depth] = region.size;
  const devices::Strided parts = locate(image, {width * bytes, height, depth});
  std::vector<devices::Copy> copies;
  copies.reserve(depth);
  for (size_t z = 0; z < depth; ++z) {
    copies.push_back({{pixels.memory, pixels.offset + z * pixels.image_bytes + offset, texture.shape().pixel_bytes(),
                       pixels.row_bytes},
                      {parts.memory, parts.offset + z * parts.image_bytes, bytes, parts.row_bytes},
                      {bytes, width, height}});
  }
  return copies;
}

}  // namespace

void fill(CommandBuffer& commands, const Buffer& buffer, size_t offset, size_t size, uint8_t value) {
  buffer.check_bindable(commands.device(), "the buffer");
  buffer.check_range(offset, size);
  if (size != 0)
    commands.record(devices::Fill{buffer.memory(), buffer.offset() + offset, size, value}, nullptr, buffer);
}

void copy(CommandBuffer& commands, const Buffer& from, size_t from_offset, const Buffer& to, size_t to_offset,
          size_t size) {
  check_devices(commands, from, to);
  from.check_range(from_offset, size);
  to.check_range(to_offset, size);
  if (size == 0) return;
  commands.record(devices::Copy{from.locate(from_offset, size), to.locate(to_offset, size), {size, 1, 1}}, &from, to);
}

void copy(CommandBuffer& commands, const BufferImage& from, const Texture& to, const TextureRegion& to_region) {
  check_devices(commands, from.buffer, to);
  for (devices::Copy& command : copies_between(to, to_region, from)) {
    std::swap(command.source, command.destination);
    commands.record(std::move(command), &from.buffer, to);
  }
}

void copy(CommandBuffer& commands, const Texture& from, const TextureRegion& from_region, const BufferImage& to) {
  check_devices(commands, from, to.buffer);
  for (devices::Copy& command : copies_between(from, from_region, to))
    commands.record(std::move(command), &from, to.buffer);
}

void copy(CommandBuffer& commands, const Texture& from, const TextureRegion& from_region, const Texture& to,
          const TextureRegion& to_region) {
  check_devices(commands, from, to);
  if (from.shape().pixel_bytes() != to.shape().pixel_bytes()) {
    refuse("a pixel takes ", from.shape().pixel_bytes(), " bytes in the source and ", to.shape().pixel_bytes(),
           " in the destination; a copy does not convert");
  }
  devices::Copy command{from.locate(from_region), to.locate(to_region), from.extent_of(from_region)};
  if (!is_empty(command.extent)) commands.record(std::move(command), &from, to);
}

void copy(CommandBuffer& commands, const Subresources& from, const Subresources& to, size_t slices, size_t levels) {
  if (slices == 0) return;
  for (size_t level = 0; level < levels; ++level) {
    for (size_t slice = 0; slice < slices; ++slice) {
      TextureRegion source{.level = from.level + level, .slice = from.slice + slice};
      TextureRegion destination{.level = to.level + level, .slice = to.slice + slice};
      source.size = destination.size =
          from.texture.shape().level_size(std::min<size_t>(source.level, layout::kMaxLevels));
      copy(commands, from.texture, source, to.texture, destination);
    }
  }
}

void copy(CommandBuffer& commands, const Texture& from, const Texture& to) {
  const TextureShape& source = from.shape();
  const TextureShape& destination = to.shape();
  for (size_t from_level = 0; from_level < source.levels; ++from_level) {
    for (size_t to_level = 0; to_level < destination.levels; ++to_level) {
      if (source.level_size(from_level) != destination.level_size(to_level)) continue;
      copy(commands, {.texture = from, .level = from_level}, {.texture = to, .level = to_level},
           std::min(source.slices(), destination.slices()),
           std::min(source.levels - from_level, destination.levels - to_level));
      return;
    }
  }
  refuse("no mip level of the source (", to_string(source.size), ") has the size of one of the destination (",
         to_string(destination.size), ")");
}

void synchronise(CommandBuffer& commands, const Resource& resource) {
  commands.device().check_owns(resource.device(), "the resource");
  if (auto command = resource.read_back(0, resource.size())) commands.record(std::move(*command));
  notify(&Observer::recorded_synchronise, commands, resource, 0, resource.size());
}

void synchronise(CommandBuffer& commands, const Subresources& image) {
  const Texture& texture = image.texture;
  commands.device().check_owns(texture.device(), "the texture");
  const devices::Strided rows = texture.locate({.level = image.level, .slice = image.slice});
  const Extent extent = texture.extent_of({.size = texture.shape().level_size(image.level)});
  if (auto command = texture.read_back(rows.offset - texture.offset(), 0)) {
    command->extent = extent;
    for (devices::Strided* side : {&command->source, &command->destination}) {
      side->row_bytes = rows.row_bytes;
      side->image_bytes = rows.image_bytes;
    }
    commands.record(std::move(*command));
  }
  notify(&Observer::recorded_synchronise, commands, texture, rows.offset - texture.offset(), rows.span(extent));
}

}  // namespace anymetal::runtime
