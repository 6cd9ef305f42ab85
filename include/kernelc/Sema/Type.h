/// The types of the language. Each exists once, so types are equal if their addresses are.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"
#include "kernelc/Support/SourceFile.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>
#include <map>

namespace kernelc::sema {

llvm::StringRef nameOf(ScalarKind kind);
/// 1 for a `bool`.
unsigned bitWidth(ScalarKind kind);
inline int64_t byteSize(ScalarKind kind) { return (bitWidth(kind) + 7) / 8; }
inline bool isSigned(ScalarKind kind) { return kind >= ScalarKind::I8 && kind <= ScalarKind::I64; }
inline bool isUnsigned(ScalarKind kind) { return kind >= ScalarKind::U8 && kind <= ScalarKind::U64; }
inline bool isInteger(ScalarKind kind) { return isSigned(kind) || isUnsigned(kind); }
inline bool isFloat(ScalarKind kind) { return kind >= ScalarKind::F16; }
const llvm::fltSemantics &floatSemantics(ScalarKind kind);
/// Whether both are integers and `to` holds every value of `from`.
bool widensTo(ScalarKind from, ScalarKind to);

struct TypeInfo;
using Type = const TypeInfo *;
using Shape = llvm::SmallVector<int64_t, 2>;

/// In the shape of an array: known only at run time.
constexpr int64_t dynamicExtent = -1;

/// A field of a struct, or a part of a tuple.
struct Member {
  llvm::StringRef name;
  llvm::StringRef doc;
  Type type = nullptr;
  int64_t byteOffset = 0;
  /// Where its scalars start among those of the whole.
  unsigned firstScalar = 0;
};

struct TypeInfo {
  enum class Kind : uint8_t {
    /// Of what has been reported as wrong. It is accepted everywhere, so that one mistake gives one message.
    Error,
    /// Of a call that gives no value.
    Nothing,
    /// A number that is yet to take the type that its context needs. None is left in a checked module.
    Literal,
    /// A scalar, vector or matrix.
    Numeric,
    Struct,
    Tuple,
    /// Any view of memory: a plain array, or else a map or a texture.
    Array,
    /// Its element is a scalar or, until a context chooses one, a literal.
    Tile,
  };

  Kind kind = Kind::Error;
  /// Of a numeric type or a tile; for a literal, the type that it takes with no context.
  ScalarKind scalar = ScalarKind::Bool;
  /// {}, {N} or {R, C} for a numeric type; the extents of an array or a tile.
  Shape shape;
  std::vector<Member> members;
  /// Of an array or a tile.
  Type element = nullptr;
  bool isMutable = false;
  std::optional<MapType> map;
  std::optional<TextureType> texture;
  /// Of a struct.
  llvm::StringRef name;
  llvm::StringRef doc;
  SourceLoc loc;

  /// What a value flattens to, in memory order. A tile counts as one scalar.
  std::vector<ScalarKind> scalars;
  int64_t size = 0;
  int64_t alignment = 1;
  /// How deeply structs and tuples nest in it.
  int64_t depth = 0;

  bool isError() const { return kind == Kind::Error; }
  bool isNothing() const { return kind == Kind::Nothing; }
  bool isLiteral() const { return kind == Kind::Literal; }
  bool isNumeric() const { return kind == Kind::Numeric; }
  bool isStruct() const { return kind == Kind::Struct; }
  bool isTuple() const { return kind == Kind::Tuple; }
  bool isArray() const { return kind == Kind::Array; }
  bool isPlainArray() const { return isArray() && !map && !texture; }
  bool isTile() const { return kind == Kind::Tile; }
  bool isScalar() const { return isNumeric() && shape.empty(); }
  bool isVector() const { return isNumeric() && shape.size() == 1; }
  bool isMatrix() const { return isNumeric() && shape.size() == 2; }
  bool isBool() const { return isScalar() && scalar == ScalarKind::Bool; }
  /// Whether it can lie in memory.
  bool isStorable() const { return isNumeric() || isStruct(); }
  /// These two hold of literals, vectors and matrices too.
  bool holdsIntegers() const { return (isNumeric() || isLiteral()) && isInteger(scalar); }
  bool holdsFloats() const { return (isNumeric() || isLiteral()) && isFloat(scalar); }
  /// Whether it is a literal, or a tile or a tuple with one in it.
  bool hasLiteral() const;
  /// Whether it is a tile, or a tuple with one in it.
  bool hasTile() const;
  /// Whether any of its scalars, or of those of its elements, is a float.
  bool hasFloat() const;

  unsigned rank() const { return shape.size(); }
  unsigned scalarCount() const { return scalars.size(); }
  /// Of an array whose extents are all constant. Saturates.
  int64_t arrayBytes() const;
  std::string str() const;
};

class TypeTable {
public:
  TypeTable();

  Type error() const { return errorType; }
  Type nothing() const { return nothingType; }
  Type integerLiteral() const { return integerLiteralType; }
  Type floatLiteral() const { return floatLiteralType; }
  Type boolean() { return numeric(ScalarKind::Bool); }
  Type numeric(ScalarKind scalar, llvm::ArrayRef<int64_t> shape = {});
  Type tuple(llvm::ArrayRef<Type> parts);
  Type array(Type element, llvm::ArrayRef<int64_t> shape, bool isMutable);
  /// Read-only, and of any size.
  Type map(MapType map);
  /// It has no axes yet.
  Type texture(TextureType texture, Type texel);
  /// A map or a texture stays one.
  Type arrayLike(Type array, llvm::ArrayRef<int64_t> shape, bool isMutable);
  Type tile(Type element, llvm::ArrayRef<int64_t> shape);
  /// Lays the fields out as C does.
  Type addStruct(llvm::StringRef name, llvm::StringRef doc, SourceLoc loc, std::vector<Member> fields);
  /// Takes the name, the size, the alignment and the fields' offsets from `layout`.
  Type addLaidOutStruct(const StructInterface &layout, SourceLoc loc, std::vector<Member> fields);

  /// Each comes after those that it contains.
  llvm::ArrayRef<Type> structs() const { return structTypes; }

private:
  TypeInfo &add(TypeInfo::Kind kind, ScalarKind scalar = ScalarKind::Bool);
  TypeInfo &addAggregate(TypeInfo::Kind kind, std::vector<Member> members);
  Type view(Type element, llvm::ArrayRef<int64_t> shape, bool isMutable, std::optional<MapType> map,
            std::optional<TextureType> texture);

  std::deque<TypeInfo> storage;
  Type errorType;
  Type nothingType;
  Type integerLiteralType;
  Type floatLiteralType;
  std::map<std::pair<ScalarKind, Shape>, Type> numerics;
  std::map<std::vector<Type>, Type> tuples;
  std::map<std::tuple<Type, Shape, bool, std::optional<MapType>, std::optional<TextureType>>, Type> arrays;
  std::map<std::pair<Type, Shape>, Type> tiles;
  std::vector<Type> structTypes;
};

} // namespace kernelc::sema
