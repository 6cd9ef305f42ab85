#include "kernelc/Sema/Type.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace kernelc::sema {
namespace {

struct ScalarInfo {
  llvm::StringLiteral name;
  unsigned bits;
};

constexpr ScalarInfo scalarInfos[] = {{"bool", 1},  {"i8", 8},   {"i16", 16}, {"i32", 32}, {"i64", 64},
                                      {"u8", 8},    {"u16", 16}, {"u32", 32}, {"u64", 64}, {"f16", 16},
                                      {"bf16", 16}, {"f32", 32}, {"f64", 64}};

std::string joinExtents(const Shape &shape) {
  auto spell = [](int64_t extent) { return extent == dynamicExtent ? "_" : std::to_string(extent); };
  return llvm::join(llvm::map_range(shape, spell), ", ");
}

std::string spellNumeric(ScalarKind scalar, const Shape &shape) {
  if (shape.empty())
    return nameOf(scalar).str();
  llvm::StringRef family = shape.size() == 1 ? "vec" : "mat";
  const char *suffix = scalar == ScalarKind::F32   ? ""
                       : scalar == ScalarKind::F64 ? "d"
                       : scalar == ScalarKind::I32 ? "i"
                                                   : nullptr;
  if (suffix && shape.front() == shape.back() && shape.front() >= 2 && shape.front() <= 4)
    return llvm::formatv("{0}{1}{2}", family, shape.front(), suffix);
  return llvm::formatv("{0}<{1}, {2}>", family, nameOf(scalar), joinExtents(shape));
}

std::string spellTuple(llvm::ArrayRef<Member> parts) {
  constexpr size_t maxLength = 200;
  std::string text = "(";
  for (const Member &part : parts) {
    if (text.size() > maxLength)
      return text + ", ...)";
    text += text.size() > 1 ? ", " : "";
    text += part.type->isLiteral() ? nameOf(part.type->scalar).str() : part.type->str();
  }
  return text + ")";
}

} // namespace

llvm::StringRef nameOf(ScalarKind kind) { return scalarInfos[static_cast<unsigned>(kind)].name; }

unsigned bitWidth(ScalarKind kind) { return scalarInfos[static_cast<unsigned>(kind)].bits; }

const llvm::fltSemantics &floatSemantics(ScalarKind kind) {
  switch (kind) {
  case ScalarKind::F16:
    return llvm::APFloat::IEEEhalf();
  case ScalarKind::BF16:
    return llvm::APFloat::BFloat();
  case ScalarKind::F32:
    return llvm::APFloat::IEEEsingle();
  default:
    return llvm::APFloat::IEEEdouble();
  }
}

bool widensTo(ScalarKind from, ScalarKind to) {
  if (!isInteger(from) || !isInteger(to))
    return false;
  return from == to || (bitWidth(from) < bitWidth(to) && (isUnsigned(from) || isSigned(to)));
}

bool TypeInfo::hasLiteral() const {
  return isLiteral() || (isTile() && element->isLiteral()) ||
         (isTuple() && llvm::any_of(members, [](const Member &part) { return part.type->hasLiteral(); }));
}

bool TypeInfo::hasTile() const {
  return isTile() || (isTuple() && llvm::any_of(members, [](const Member &part) { return part.type->hasTile(); }));
}

bool TypeInfo::hasFloat() const { return llvm::any_of(isArray() ? element->scalars : scalars, isFloat); }

int64_t TypeInfo::arrayBytes() const {
  uint64_t bytes = element->size;
  for (int64_t extent : shape)
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  // Far past every limit, yet safe to add to.
  return static_cast<int64_t>(std::min(bytes, uint64_t{1} << 40));
}

std::string TypeInfo::str() const {
  switch (kind) {
  case Kind::Error:
    return "an unknown type";
  case Kind::Nothing:
    return "no value";
  case Kind::Literal:
    return isFloat(scalar) ? "a float literal" : "an integer literal";
  case Kind::Numeric:
    return spellNumeric(scalar, shape);
  case Kind::Struct:
    return name.str();
  case Kind::Tuple:
    return spellTuple(members);
  case Kind::Array:
    if (map)
      return (isMutable ? "mut " : "") + map->str();
    if (texture)
      return texture->str(element->str()) + (shape.empty() ? "" : "[" + joinExtents(shape) + "]");
    return (isMutable ? "mut " : "") + element->str() + "[" + joinExtents(shape) + "]";
  case Kind::Tile:
    return llvm::formatv("tile<{0}, {1}>", nameOf(scalar), joinExtents(shape));
  }
  llvm_unreachable("unknown kind of type");
}

TypeTable::TypeTable()
    : errorType(&add(TypeInfo::Kind::Error)), nothingType(&add(TypeInfo::Kind::Nothing)),
      integerLiteralType(&add(TypeInfo::Kind::Literal, ScalarKind::I32)),
      floatLiteralType(&add(TypeInfo::Kind::Literal, ScalarKind::F32)) {}

TypeInfo &TypeTable::add(TypeInfo::Kind kind, ScalarKind scalar) {
  TypeInfo &type = storage.emplace_back();
  type.kind = kind;
  type.scalar = scalar;
  if (type.isLiteral())
    type.scalars = {scalar};
  return type;
}

TypeInfo &TypeTable::addAggregate(TypeInfo::Kind kind, std::vector<Member> members) {
  TypeInfo &type = add(kind);
  for (Member &member : members) {
    member.byteOffset = llvm::alignTo(type.size, member.type->alignment);
    member.firstScalar = type.scalarCount();
    llvm::append_range(type.scalars, member.type->scalars);
    type.size = member.byteOffset + member.type->size;
    type.alignment = std::max(type.alignment, member.type->alignment);
    type.depth = std::max(type.depth, member.type->depth + 1);
  }
  type.size = llvm::alignTo(type.size, type.alignment);
  type.members = std::move(members);
  return type;
}

Type TypeTable::numeric(ScalarKind scalar, llvm::ArrayRef<int64_t> shape) {
  Type &known = numerics[{scalar, Shape(shape)}];
  if (known)
    return known;
  TypeInfo &type = add(TypeInfo::Kind::Numeric, scalar);
  type.shape.assign(shape);
  type.scalars.assign(llvm::product_of(shape, int64_t{1}), scalar);
  type.alignment = byteSize(scalar);
  type.size = type.alignment * type.scalarCount();
  return known = &type;
}

Type TypeTable::tuple(llvm::ArrayRef<Type> parts) {
  Type &known = tuples[parts.vec()];
  if (known)
    return known;
  std::vector<Member> members;
  for (Type part : parts)
    members.push_back({"", "", part});
  return known = &addAggregate(TypeInfo::Kind::Tuple, std::move(members));
}

Type TypeTable::array(Type element, llvm::ArrayRef<int64_t> shape, bool isMutable) {
  return view(element, shape, isMutable, std::nullopt, std::nullopt);
}

Type TypeTable::map(MapType map) {
  return view(numeric(ScalarKind::U64), dynamicExtent, /*isMutable=*/false, map, std::nullopt);
}

Type TypeTable::texture(TextureType texture, Type texel) {
  return view(texel, {}, texture.isSurface, std::nullopt, texture);
}

Type TypeTable::arrayLike(Type array, llvm::ArrayRef<int64_t> shape, bool isMutable) {
  return view(array->element, shape, isMutable, array->map, array->texture);
}

Type TypeTable::view(Type element, llvm::ArrayRef<int64_t> shape, bool isMutable, std::optional<MapType> map,
                     std::optional<TextureType> texture) {
  Type &known = arrays[{element, Shape(shape), isMutable, map, texture}];
  if (known)
    return known;
  TypeInfo &type = add(TypeInfo::Kind::Array);
  type.element = element;
  type.shape.assign(shape);
  type.isMutable = isMutable;
  type.map = map;
  type.texture = texture;
  return known = &type;
}

Type TypeTable::tile(Type element, llvm::ArrayRef<int64_t> shape) {
  Type &known = tiles[{element, Shape(shape)}];
  if (known)
    return known;
  TypeInfo &type = add(TypeInfo::Kind::Tile, element->scalar);
  type.element = element;
  type.shape.assign(shape);
  type.scalars = {element->scalar};
  return known = &type;
}

Type TypeTable::addStruct(llvm::StringRef name, llvm::StringRef doc, SourceLoc loc, std::vector<Member> fields) {
  TypeInfo &type = addAggregate(TypeInfo::Kind::Struct, std::move(fields));
  type.name = name;
  type.doc = doc;
  type.loc = loc;
  return structTypes.emplace_back(&type);
}

Type TypeTable::addLaidOutStruct(const StructInterface &layout, SourceLoc loc, std::vector<Member> fields) {
  addStruct(layout.name, layout.doc, loc, std::move(fields));
  TypeInfo &type = storage.back();
  for (auto [member, field] : llvm::zip_equal(type.members, layout.fields))
    member.byteOffset = field.offset;
  type.size = layout.size;
  type.alignment = layout.alignment;
  return &type;
}

} // namespace kernelc::sema
