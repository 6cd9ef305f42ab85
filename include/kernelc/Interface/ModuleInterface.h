/// What a module shows its users: kernels, their parameters, structs and globals. The front end fills it in; the
/// header, the launchers and the reflection are made from it.
#pragma once

#include "kernelc/Interface/ViewTypes.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kernelc {

struct SourcePosition {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// A scalar, vector, matrix or struct.
struct ValueType {
  /// An index into `ModuleInterface::structs`. With it, `scalar` and `shape` mean nothing.
  std::optional<unsigned> structIndex;
  ScalarKind scalar = ScalarKind::F32;
  /// Empty for a scalar, {N} for a vector, {R, C} for a matrix.
  std::vector<int64_t> shape;
};

struct FieldInterface {
  std::string name;
  std::string doc;
  ValueType type;
  int64_t offset = 0;
};

struct StructInterface {
  std::string name;
  std::string doc;
  SourcePosition position;
  std::vector<FieldInterface> fields;
  int64_t size = 0;
  int64_t alignment = 1;
};

/// One extent in the type of an array parameter.
struct ExtentInterface {
  enum class Kind : uint8_t {
    /// `_`.
    Any,
    /// A new name, which this argument binds.
    Binds,
    /// Anything else: the argument must agree.
    Fixed,
  };
  Kind kind = Kind::Any;
  /// Source text on one line, with constants replaced by their values: `n`, `n + 1`, `128`.
  std::string text;
  /// Where `text` is one name that an array binds: that array.
  std::string boundBy;
};

struct ParameterInterface {
  /// The residuals are a `kc_buffer` in C, and their address, an i64, in the IR.
  enum class Kind : uint8_t { Value, Array, Residuals, Map, Texture, Surface };
  Kind kind = Kind::Value;
  std::string name;
  SourcePosition position;
  /// Of the value, or of the array's elements.
  ValueType type;
  bool isMutable = false;
  /// Without the axes of a vector or matrix.
  std::vector<ExtentInterface> extents;
  /// Of a gradient buffer or a tangent: the number of the parameter that it belongs to.
  std::optional<unsigned> derivativeOf;
  /// Each counts for its own kinds only.
  MapType map;
  TextureType texture;

  /// Whether the IR has it as a view, which takes the slots of an array.
  bool isView() const { return kind != Kind::Value && kind != Kind::Residuals; }
  bool hasTexels() const { return kind == Kind::Texture || kind == Kind::Surface; }
};

/// `name in begin..end`, with the bounds spelled like `ExtentInterface::text`.
struct AxisInterface {
  std::string name;
  std::string begin;
  std::string end;
};

struct KernelInterface {
  std::string name;
  /// The `///` lines without their slashes, joined by newlines.
  std::string doc;
  SourcePosition position;
  std::vector<ParameterInterface> parameters;
  std::vector<AxisInterface> grid;
  bool index64 = false;
  /// The user's `@block`.
  std::optional<unsigned> block;

  /// `@grad` adds the kernels `f_record` (parameters, residuals) and `f_grad` (parameters, residuals, `adj_` buffers)
  /// after `f`, and `@jvp` adds `f_jvp` (parameters, `tan_` tangents).
  enum class Role : uint8_t { Primal, Record, Grad, Jvp };
  Role role = Role::Primal;
  /// Of those: the name of `f`.
  std::string primal;
};

struct GlobalInterface {
  std::string name;
  std::string doc;
  SourcePosition position;
  ValueType type;
  /// Without the axes of a vector or matrix.
  std::vector<int64_t> extents;
  int64_t size = 0;
  std::optional<MapType> map;
};

struct ModuleInterface {
  /// Each comes after those that it contains.
  std::vector<StructInterface> structs;
  /// Each has an `array.storage` of its name.
  std::vector<GlobalInterface> globals;
  /// Each has an `array.kernel` of its name, except that passes make a record kernel, and only if it is needed.
  std::vector<KernelInterface> kernels;
};

} // namespace kernelc
