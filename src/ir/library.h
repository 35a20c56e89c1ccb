// What the front end makes of a source: IR, and a description of its entry points.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace anymetal::ir {

enum class Scalar { Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, BFloat, Float };

struct Member;

/// An MSL type with its layout.
struct Type {
  enum class Kind { Numeric, Array, Struct, Pointer, Texture, Sampler, Opaque };

  Kind kind = Kind::Opaque;
  std::string name;  ///< As MSL spells it: "float4", "Params".
  uint64_t size = 0;
  uint64_t alignment = 1;

  /// Numeric: a scalar, a vector of `rows`, or a matrix. Atomics and enumerations count as their scalar, and a
  /// packed vector has the alignment of its scalar. Texture: what a read gives.
  Scalar scalar = Scalar::Float;
  uint32_t rows = 1;
  uint32_t columns = 1;

  uint64_t length = 0;                  ///< Array.
  std::shared_ptr<const Type> element;  ///< Array.
  std::vector<Member> members;          ///< Struct.
};

struct Member {
  std::string name;
  uint64_t offset = 0;
  Type type;
  std::optional<uint32_t> id;  ///< From [[id(n)]].
};

/// How many binding indices there are for buffers, threadgroup memory, textures and samplers: see Argument::Kind.
inline constexpr std::array<uint32_t, 4> kIndexCounts{31, 31, 128, 16};

enum class Access { Read, Write, ReadWrite };

enum class TextureKind {
  k1D,
  k1DArray,
  k2D,
  k2DArray,
  k2DMultisample,
  kCube,
  kCubeArray,
  k3D,
  k2DMultisampleArray,
  kBuffer
};

enum class Builtin {
  ThreadPositionInGrid,
  ThreadsPerGrid,
  ThreadPositionInThreadgroup,
  ThreadsPerThreadgroup,
  DispatchThreadsPerThreadgroup,
  ThreadgroupPositionInGrid,
  ThreadgroupsPerGrid,
  GridOrigin,
  ThreadIndexInThreadgroup,
  ThreadIndexInSimdgroup,
  ThreadIndexInQuadgroup,
  SimdgroupIndexInThreadgroup,
  QuadgroupIndexInThreadgroup,
  SimdgroupsPerThreadgroup,
  DispatchSimdgroupsPerThreadgroup,
  QuadgroupsPerThreadgroup,
  DispatchQuadgroupsPerThreadgroup,
  ThreadsPerSimdgroup,
};

/// An input of an entry point: a parameter, a member of a struct that is passed by value, or a program-scope variable.
struct Argument {
  enum class Kind { Buffer, Threadgroup, Texture, Sampler, Builtin };

  Kind kind = Kind::Buffer;
  std::string name;
  std::string declaration;  ///< For messages: "device const float* input [[buffer(0)]]".
  Type type;                ///< For a buffer or threadgroup memory, what it points to.
  bool is_reference = false;
  bool is_constant = false;      ///< A buffer in the constant address space.
  Access access = Access::Read;  ///< As declared.

  uint32_t index = 0;  ///< The binding index, written or automatic.
  uint32_t count = 1;  ///< An array of textures or samplers takes this many indices.
  TextureKind texture_kind = TextureKind::k2D;
  Builtin builtin = Builtin::ThreadPositionInGrid;

  /// IR variables, if the source gives `index` by a function constant or lets one switch the argument off.
  std::string index_symbol;
  std::string guard_symbol;

  /// Where the value goes: to the IR variable if there is one, else to the parameter at this position.
  std::string variable_symbol;
  uint32_t parameter = 0;
  std::optional<uint64_t> member_offset;
};

/// A value that a vertex, fragment or intersection function takes or gives: a parameter, the result, or a member of
/// either.
struct Port {
  enum class Interpolation { Perspective, Linear, Flat };

  std::string name;  ///< What the two stages match by: from [[user(name)]], or else the member's.
  /// Its attribute, such as "position" or "color". Empty for a value that passes between the stages.
  std::string role;
  uint32_t index = 0;   ///< Of [[attribute(n)]] or [[color(n)]].
  uint32_t source = 0;  ///< Of [[index(n)]], for blending with two sources.
  Interpolation interpolation = Interpolation::Perspective;
  Type type;  ///< In a render stage a scalar, a vector, or an array of scalars. For a payload, what it refers to.

  // As in Argument.
  std::string index_symbol;
  std::string guard_symbol;
  uint32_t parameter = 0;
  std::optional<uint64_t> member_offset;
};

/// An entry point.
struct Function {
  enum class Kind { Kernel, Vertex, Fragment, Visible, Intersection, Mesh, Object };

  Kind kind = Kind::Kernel;
  std::string name;    ///< What the host asks for.
  std::string symbol;  ///< Its function in the IR.
  std::vector<Argument> arguments;
  uint32_t max_threads = 0;                    ///< From [[max_total_threads_per_threadgroup]]; 0 if absent.
  std::array<uint32_t, 3> required_threads{};  ///< From [[required_threads_per_threadgroup]]; zeros if absent.
  std::string unsupported;                     ///< What in its signature anymetal cannot run, if anything.

  // Of a vertex, fragment or intersection function, whose `arguments` are then its resources alone.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  bool has_early_tests = false;
  std::string primitive;  ///< What an intersection function is for, such as "triangle".
};

struct FunctionConstant {
  std::string name;
  uint32_t index = 0;
  Type type;
  std::string symbol;  ///< Its variable in the IR, which is declared and not defined.
};

struct Library {
  std::string bitcode;  ///< Unoptimised, and independent of any device.
  std::string digest;   ///< Of `bitcode`, which it stands for in the keys of the cache.
  std::vector<Function> functions;
  std::vector<FunctionConstant> constants;
  /// At program scope. Those that a kernel reaches join its arguments when it is linked.
  std::vector<Argument> inputs;
  /// Vertex or Fragment if such a function has been linked to the rasteriser's kernel, which then stands for it.
  Function::Kind stage = Function::Kind::Kernel;
};

}  // namespace anymetal::ir
