// Finding, loading and storing a texture's pixels.
#ifndef __AM_DETAIL_TEXTURE_MEMORY_H
#define __AM_DETAIL_TEXTURE_MEMORY_H

#include <detail/pixel_formats.h>
#include <metal_type_traits>

/// The optimiser replaces a call by a constant when the texture is bound directly.
extern "C" __AM_SPECIALISED uint __am_texture_format(constant anymetal::layout::Texture* texture) {
  return texture->format;
}

namespace metal::__detail {

using TexturePointer = constant layout::Texture*;

enum TextureFeature : uint { kArray = 1, kCube = 2, kDepth = 4, kMultisampled = 8, kBuffer = 16 };

/// A kind of texture. The faces of a cube have two dimensions.
template <int Dimensions, uint Features>
struct TextureKind {
  enum : int { kDimensions = Dimensions, kSampleDimensions = Features & kCube ? 3 : Dimensions };
  static constexpr bool is(uint feature) { return (Features & feature) != 0; }
  static constexpr bool has_offsets() { return Dimensions > 1 && !is(kCube | kMultisampled); }

  template <class T>
  using Coord = conditional_t<Dimensions == 1, T, vec<T, Dimensions>>;
};

/// The colour in which a texture of T is decoded and filtered.
template <class T>
using WorkingColor = conditional_t<is_floating_point_v<T>, float4, uint4>;

template <class V>
V decode(uint format, uint4 pixel) {
  if constexpr (is_floating_point_v<V>) {
    return decode_float(format, pixel);
  } else {
    return decode_integer(format, pixel);
  }
}

/// A coordinate of any dimension, padded with zeros.
template <class T, class Coord>
vec<T, 3> widen(Coord coord) {
  if constexpr (Shape<Coord>::kCount == 1) return {T(coord), T(0), T(0)};
  if constexpr (Shape<Coord>::kCount == 2) return {T(coord.x), T(coord.y), T(0)};
  if constexpr (Shape<Coord>::kCount == 3) return vec<T, 3>(coord);
}

/// Which of a texture's images. What a kind lacks is zero.
struct Slice {
  uint face;
  uint layer;
};

template <class Kind>
Slice slice_of(uint first = 0, uint second = 0) {
  return Kind::is(kCube) ? Slice{first, second} : Slice{0, first};
}

/// Every texture has level 0, and saying so lets the test fold away.
inline bool has_level(TexturePointer texture, uint lod) { return (lod == 0) | (lod < texture->levels); }

inline constant layout::TextureLevel& level_of(TexturePointer texture, uint lod) {
  return texture->level[has_level(texture, lod) ? lod : 0];
}

inline uint3 size_of(TexturePointer texture, uint lod) {
  constant layout::TextureLevel& level = level_of(texture, lod);
  return {level.width, level.height, level.depth};
}

/// A pixel's place. The row and `x` are kept apart so that devices can see when lanes touch neighbouring pixels.
struct Place {
  device uchar* row;
  uint x;
  bool inside;
};

/// Given `pixel_bytes`, it counts `x` from the image's first row. Lanes that differ in `y` then share one address.
template <class Kind>
Place locate(TexturePointer texture, uint3 coord, Slice slice, uint lod, uint pixel_bytes = 0) {
  constant layout::TextureLevel& level = level_of(texture, lod);
  // Loaded as a pointer, so that the optimiser can follow it from the texture to its pixels.
  device uchar* row = *reinterpret_cast<device uchar * constant*>(&level.address);
  bool inside = has_level(texture, lod) & (coord.x < level.width);
  if constexpr (Kind::kDimensions > 1) {
    if (pixel_bytes == 0) {
      row += coord.y * level.row_bytes;
    } else {
      coord.x += coord.y * (level.row_bytes >> __builtin_ctz(pixel_bytes));
    }
    inside &= coord.y < level.height;
  }
  if constexpr (Kind::kDimensions > 2) {
    row += coord.z * level.image_bytes;
    inside &= coord.z < level.depth;
  }
  if constexpr (Kind::is(kArray | kCube)) {
    row += (Kind::is(kCube) ? 6 * slice.layer + slice.face : slice.layer) * level.image_bytes;
    inside &= (slice.face < 6) & (!Kind::is(kArray) || slice.layer < texture->layers);
  }
  return {row, coord.x, inside};
}

#define __AM_PIXEL_AS(T) reinterpret_cast<device T*>(row)[x]

__AM_SPECIALISED uint4 load_pixel(uint format, device uchar* row, uint x) {
  switch (pixel_bytes_of(format)) {
    case 1: return {row[x], 0, 0, 0};
    case 2: return {__AM_PIXEL_AS(ushort), 0, 0, 0};
    case 4: return {__AM_PIXEL_AS(uint), 0, 0, 0};
    case 8: return uint4(__AM_PIXEL_AS(uint2), 0U, 0U);
    default: return __AM_PIXEL_AS(uint4);
  }
}

__AM_SPECIALISED void store_pixel(uint format, device uchar* row, uint x, uint4 pixel) {
  switch (pixel_bytes_of(format)) {
    case 1: row[x] = uchar(pixel.x); break;
    case 2: __AM_PIXEL_AS(ushort) = ushort(pixel.x); break;
    case 4: __AM_PIXEL_AS(uint) = pixel.x; break;
    case 8: __AM_PIXEL_AS(uint2) = pixel.xy; break;
    default: __AM_PIXEL_AS(uint4) = pixel; break;
  }
}

/// Outside the texture this decodes a pixel of zeros, which gives just the defaults that the specification asks for.
template <class V>
V read_color(uint format, Place place) {
  uint4 pixel = 0;
  if (place.inside) pixel = load_pixel(format, place.row, place.x);
  return decode<V>(format, pixel);
}

template <class V>
void write_color(uint format, Place place, V color) {
  const uint4 pixel = encode(format, color);
  if (place.inside) store_pixel(format, place.row, place.x, pixel);
}

}  // namespace metal::__detail

#endif
