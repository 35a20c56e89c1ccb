// Sampling: address modes, filters, mip levels and depth comparison. Texel indices are whole floats until they are
// loaded, because vector units have no integer division.
#ifndef __AM_DETAIL_TEXTURE_FILTERING_H
#define __AM_DETAIL_TEXTURE_FILTERING_H

#include <detail/cube_faces.h>
#include <detail/quads.h>
#include <detail/sampler.h>
#include <detail/texture_memory.h>
#include <metal_geometric>

namespace metal::__detail {

/// What to sample. On a cube, `coord` is already within the face.
struct Lookup {
  TexturePointer texture;
  float3 coord;
  float3 offset;
  Slice slice;
  float reference;  ///< What a depth is compared with.
};

struct Lod {
  float value;
  float least;
};

inline float modulo(float index, float period) { return index - period * floor((index + 0.5f) / period); }

/// The texel that an index stands for. It is outside [0, size) only in the modes that have a border.
__AM_SPECIALISED uint wrap(address mode, float index, float size) {
  const float last = size - 1;
  if (mode == address::repeat) {
    index = modulo(index, size);
  } else if (mode == address::mirrored_repeat) {
    index = modulo(index, 2 * size);
    index = fmin(index, size + last - index);
  } else if (mode == address(kMirrorClampToEdge)) {
    index = fmax(index, -1 - index);
  }
  index = mode >= address::clamp_to_zero ? clamp(index, -1.0f, size) : clamp(index, 0.0f, last);
  return integer_bits(index) - integer_bits(0);
}

/// The bits of a compare_func say whether it passes for less, equal and greater.
inline bool passes(ulong sampler, float reference, float depth) {
  const uint outcome = reference < depth ? 1 : reference == depth ? 2 : 4;
  return (field(sampler, layout::kCompareShift, 3) & outcome) != 0;
}

inline bool any_axis(ulong sampler, uint dimensions, address mode) {
  return address_mode(sampler, 0) == mode || (dimensions > 1 && address_mode(sampler, 1) == mode) ||
         (dimensions > 2 && address_mode(sampler, 2) == mode);
}

inline float4 border_of(ulong sampler) {
  const auto color = border_color(field(sampler, layout::kBorderShift, 2));
  return float4(float3(color == border_color::opaque_white), color != border_color::transparent_black);
}

/// Combines two samples, the second having `weight`. A sample without weight takes no part in an extremum.
inline float4 blend(ulong sampler, float4 a, float4 b, float weight) {
  const auto mode = reduction(field(sampler, layout::kReductionShift, 2));
  if (mode == reduction::weighted_average) return mix(a, b, float4(weight));
  return weight == 0 ? a : mode == reduction::minimum ? fmin(a, b) : fmax(a, b);
}

/// With the sampler's own bias, and between its least and greatest levels.
inline float within_limits(ulong sampler, Lod wanted) {
  const float bias = (int(field(sampler, layout::kLodBiasShift, 11) ^ 1024) - 1024) / 64.0f;
  const float least = fmax(field(sampler, layout::kLodMinShift, 16) / 256.0f, wanted.least);
  return clamp(wanted.value + bias, least, field(sampler, layout::kLodMaxShift, 16) / 256.0f);
}

/// Samples textures of a kind as colours V. With `Compare`, a texel counts as 1 or 0 by the sampler's comparison.
template <class Kind, class V, bool Compare>
struct Sampling {
  static __AM_SPECIALISED V sample(uint format, ulong sampler, Lookup at, Lod wanted) {
    const float lod = within_limits(sampler, wanted);
    const bool minifies_linearly = field(sampler, layout::kMinFilterShift, 1);
    const bool magnifies_linearly = field(sampler, layout::kMagFilterShift, 1);
    const bool linear = minifies_linearly == magnifies_linearly || lod > 0 ? minifies_linearly : magnifies_linearly;

    const auto mip = mip_filter(field(sampler, layout::kMipFilterShift, 2));
    if (mip == mip_filter::none) return sample_level(format, sampler, at, 0, linear);

    const bool between_levels = kFilterable && mip == mip_filter::linear;
    const float level = fmin(lod, float(at.texture->levels - 1));
    const float first = between_levels ? floor(level) : ceil(level - 0.5f);
    if (__am_is_fragment())
      return sample_levels(format, sampler, at, uint(first), between_levels ? level - first : 0, linear);
    V color = sample_level(format, sampler, at, uint(first), linear);
    if constexpr (kFilterable) {
      if (between_levels && level > first) {
        color = blend(sampler, color, sample_level(format, sampler, at, uint(first) + 1, linear), level - first);
      }
    }
    return color;
  }

  /// One component of the four texels that a linear filter would blend.
  static V gather(uint format, ulong sampler, Lookup at, int component) {
    const float3 first = floor(position(sampler, at, 0) - 0.5f);
    return {texel(format, sampler, at, 0, first + float3{0, 1, 0})[component],
            texel(format, sampler, at, 0, first + float3{1, 1, 0})[component],
            texel(format, sampler, at, 0, first + float3{1, 0, 0})[component],
            texel(format, sampler, at, 0, first)[component]};
  }

 private:
  enum : bool { kFilterable = is_floating_point_v<V> };

  /// In texels.
  static float3 position(ulong sampler, Lookup at, uint lod) {
    const bool in_pixels = field(sampler, layout::kPixelCoordsShift, 1);
    return (in_pixels ? at.coord : at.coord * float3(size_of(at.texture, lod))) + at.offset;
  }

  static __AM_SPECIALISED V sample_level(uint format, ulong sampler, Lookup at, uint lod, bool linear) {
    const float3 centre = position(sampler, at, lod);
    if constexpr (kFilterable) {
      if (linear) {
        const float3 first = floor(centre - 0.5f);
        return interpolate<Kind::kDimensions>(format, sampler, at, lod, first, centre - 0.5f - first);
      }
    }
    const float3 last = float3(size_of(at.texture, lod) - 1U);
    return texel(format, sampler, at, lod, Kind::is(kCube) ? clamp(floor(centre), float3(0), last) : floor(centre));
  }

  /// Neighbouring fragments want much the same levels. Taking those in turn gives all lanes one size and one address.
  static __AM_SPECIALISED V sample_levels(uint format, ulong sampler, Lookup at, uint first, float weight,
                                          bool linear) {
    const uint last = first + (weight > 0), end = quads::greatest(last);
    V color = 0;
    for (uint lod = quads::least(first); lod <= end; ++lod) {
      if (lod < first || lod > last) continue;
      const V sampled = sample_level(format, sampler, at, lod, linear);
      if constexpr (kFilterable) color = lod == first ? sampled : blend(sampler, color, sampled, weight);
      if constexpr (!kFilterable) color = sampled;
    }
    return color;
  }

  /// Blends along the first `Axes` axes.
  template <int Axes>
  static V interpolate(uint format, ulong sampler, Lookup at, uint lod, float3 first, float3 weight) {
    if constexpr (Axes == 0) {
      return texel(format, sampler, at, lod, first);
    } else {
      float3 second = first;
      second[Axes - 1] += 1;
      return blend(sampler, interpolate<Axes - 1>(format, sampler, at, lod, first, weight),
                   interpolate<Axes - 1>(format, sampler, at, lod, second, weight), weight[Axes - 1]);
    }
  }

  static __AM_SPECIALISED V texel(uint format, ulong sampler, Lookup at, uint lod, float3 index) {
    const float3 size = float3(size_of(at.texture, lod));
    if constexpr (Kind::is(kCube)) {
      index.xy = cross_seam(at.slice.face, index.xy, size.x);
      sampler = with(sampler, address::clamp_to_edge);
    }
    uint3 coord = {wrap(address_mode(sampler, 0), index.x, size.x), 0, 0};
    if constexpr (Kind::kDimensions > 1) coord.y = wrap(address_mode(sampler, 1), index.y, size.y);
    if constexpr (Kind::kDimensions > 2) coord.z = wrap(address_mode(sampler, 2), index.z, size.z);

    const bool has_border = any_axis(sampler, Kind::kDimensions, address::clamp_to_border);
    Place place = locate<Kind>(at.texture, coord, at.slice, lod, pixel_bytes_of(format));
    place.inside |= !has_border && !any_axis(sampler, Kind::kDimensions, address::clamp_to_zero);
    V color = read_color<V>(format, place);
    if (has_border) color = place.inside ? color : V(border_of(sampler));
    if constexpr (Compare) color = V(passes(sampler, at.reference, color.x));
    return color;
  }
};

/// The level of detail at which these steps in the coordinate are one texel.
template <class Kind, class Coord>
float lod_for_steps(TexturePointer texture, ulong sampler, Coord coord, Coord along_x, Coord along_y) {
  float3 x = widen<float>(along_x), y = widen<float>(along_y);
  if constexpr (Kind::is(kCube)) {
    x = widen<float>(face_gradient(coord, along_x));
    y = widen<float>(face_gradient(coord, along_y));
  }
  const float3 size = field(sampler, layout::kPixelCoordsShift, 1) ? float3(1) : float3(size_of(texture, 0));
  return 0.5f * fast::log2(fmax(fmax(length_squared(x * size), length_squared(y * size)), FLT_MIN));
}

template <class Kind, class Coord>
float lod_in_quad(TexturePointer texture, ulong sampler, Coord coord) {
  if (!__am_is_fragment()) return 0;
  return lod_for_steps<Kind>(texture, sampler, coord, quads::along_x(coord), quads::along_y(coord));
}

/// Where sample() starts from if it is given no level or gradient. Only fragments have derivatives.
template <class Kind, class Coord>
float implicit_lod(TexturePointer texture, ulong sampler, Coord coord) {
  if (!__am_is_fragment()) return 0;
  const bool has_levels = field(sampler, layout::kMipFilterShift, 2) != 0 && texture->levels > 1;
  const bool has_two_filters = field(sampler, layout::kMinFilterShift, 1) != field(sampler, layout::kMagFilterShift, 1);
  return has_levels || has_two_filters ? lod_in_quad<Kind>(texture, sampler, coord) : 0;
}

/// The level of detail that an option of sample() asks for.
template <class Kind, class Option, class Coord>
Lod lod_of(TexturePointer texture, ulong sampler, Coord coord, Option option) {
  if constexpr (is_same_v<Option, level>) {
    return {option.lod, 0};
  } else if constexpr (is_same_v<Option, bias>) {
    return {implicit_lod<Kind>(texture, sampler, coord) + option.value, 0};
  } else if constexpr (is_same_v<Option, min_lod_clamp>) {
    return {implicit_lod<Kind>(texture, sampler, coord), option.lod};
  } else {
    return {lod_for_steps<Kind, Coord>(texture, sampler, coord, option.dPdx, option.dPdy), 0};
  }
}

}  // namespace metal::__detail

#endif
