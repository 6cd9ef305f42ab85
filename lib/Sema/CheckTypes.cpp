#include "Checker.h"
#include "Literals.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::sema {

const syntax::Index *arraySyntax(const syntax::Expr &type) {
  const auto *prefix = type.as<syntax::Prefix>();
  return (prefix ? *prefix->operand : type).as<syntax::Index>();
}

/// `f32`, `vec3`, `mat4d` and their like.
static Type findShortName(TypeTable &types, llvm::StringRef name) {
  for (ScalarKind kind :
       llvm::enum_seq_inclusive(ScalarKind::Bool, ScalarKind::F64, llvm::force_iteration_on_noniterable_enum))
    if (name == nameOf(kind))
      return types.numeric(kind);
  size_t rank = name.consume_front("vec") ? 1 : name.consume_front("mat") ? 2 : 0;
  ScalarKind kind = name.consume_back("d")   ? ScalarKind::F64
                    : name.consume_back("i") ? ScalarKind::I32
                                             : ScalarKind::F32;
  if (rank == 0 || !llvm::is_contained({"2", "3", "4"}, name))
    return nullptr;
  return types.numeric(kind, Shape(rank, name.front() - '0'));
}

Type Checker::findType(const syntax::Name &name, SourceLoc loc) {
  Type type = nullptr;
  if (const GenericArgument *generic = findGeneric(name.text)) {
    type = generic->type;
  } else if (Entity *entity = findEntity(name.text)) {
    const syntax::Item &item = *entity->item;
    if (item.as<syntax::Broken>())
      return types.error();
    if (item.as<syntax::Alias>() || item.as<syntax::Struct>())
      type = resolve(*entity, loc) ? entity->type : types.error();
  } else if (name.text == "vec" || name.text == "mat") {
    return resolveVectorOrMatrix(name, loc);
  } else if (name.text == "tile") {
    return resolveTileType(loc, name.arguments);
  } else if (llvm::is_contained({"hashmap", "hashset", "multimap"}, name.text)) {
    return resolveMapType(name, loc);
  } else if (name.text == "texture" || name.text == "surface") {
    return resolveTextureType(name, loc);
  } else {
    type = findShortName(types, name.text);
  }
  if (type && !name.arguments.empty())
    return report(loc, diag::GenericCount, name.text, 0, std::ssize(name.arguments))->type;
  return type;
}

Type Checker::resolveVectorOrMatrix(const syntax::Name &name, SourceLoc loc) {
  int64_t wanted = name.text == "vec" ? 2 : 3;
  if (std::ssize(name.arguments) != wanted)
    return report(loc, diag::GenericCount, name.text, wanted, std::ssize(name.arguments))->type;
  Type scalar = resolveType(*name.arguments.front());
  if (!scalar->isScalar() && !scalar->isError())
    return report(name.arguments.front()->loc(), diag::BadOperand, name.text, "scalars", scalar)->type;
  Shape shape;
  for (const syntax::Expr *argument : llvm::drop_begin(name.arguments))
    shape.push_back(requireSize(*argument).value_or(dynamicExtent));
  if (scalar->isError() || llvm::is_contained(shape, dynamicExtent))
    return types.error();
  return numericType(loc, scalar->scalar, shape);
}

Type Checker::resolveType(const syntax::Expr &syntax) {
  Annotation annotation = resolveAnnotation(syntax);
  for (auto [extent, size] : llvm::zip(annotation.extents, annotation.type->shape))
    if (extent && size == dynamicExtent) {
      requireConstant(extent);
      return types.error();
    }
  return annotation.type;
}

Annotation Checker::resolveAnnotation(const syntax::Expr &syntax) {
  return resolveExtents(syntax, resolveWithoutExtents(syntax));
}

Type Checker::resolveWithoutExtents(const syntax::Expr &syntax) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  SourceLoc loc = syntax.loc();
  spend(loc, 1);
  if (const auto *name = syntax.as<syntax::Name>()) {
    if (Type type = findType(*name, loc))
      return type;
    bool isKnown = context->scope.find(name->text) || findGeneric(name->text) || findEntity(name->text);
    return isKnown ? report(loc, diag::NotAType, name->text)->type
                   : reportUndeclared(name->text, loc, /*mustBeType=*/true)->type;
  }
  if (const auto *index = syntax.as<syntax::Index>())
    return resolveArrayType(*index);
  if (const auto *parts = syntax.as<syntax::Tuple>())
    return tupleType(loc, llvm::map_to_vector(parts->parts, [&](const auto *part) { return resolveType(*part); }));
  const auto *prefix = syntax.as<syntax::Prefix>();
  if (!prefix || prefix->op != syntax::TokenKind::Mut)
    return report(loc, diag::NotAType, spellSource(syntax, /*substitutesConstants=*/false))->type;
  Type type = resolveWithoutExtents(*prefix->operand);
  if (type->texture)
    return report(loc, diag::MutableTexture)->type;
  if (type->isArray())
    return types.arrayLike(type, type->shape, /*isMutable=*/true);
  return type->isError() ? type : report(loc, diag::MutableValue, type)->type;
}

Type Checker::resolveArrayType(const syntax::Index &index) {
  Type element = resolveType(*index.base);
  if (element->isError())
    return element;
  bool isTexture = element->texture && element->rank() == 0;
  if (!element->isStorable() && !isTexture)
    return report(index.base->loc(), diag::NotStorable, "an array element", element)->type;
  if (std::ssize(index.selectors) > limits::arrayRank)
    return report(index.selectors[limits::arrayRank].loc, diag::RankTooHigh, limits::arrayRank)->type;
  for (const syntax::Selector &selector : index.selectors)
    if (selector.isRange)
      return report(selector.loc, diag::MisplacedRange)->type;
  Shape shape(index.selectors.size(), dynamicExtent);
  return isTexture ? types.arrayLike(element, shape, element->isMutable)
                   : types.array(element, shape, /*isMutable=*/false);
}

Annotation Checker::resolveExtents(const syntax::Expr &syntax, Type type) {
  Annotation result{type, {}};
  if (!type->isArray())
    return result;
  const syntax::Index *index = arraySyntax(syntax);
  Shape shape;
  for (auto [axis, aliased] : llvm::enumerate(type->shape)) {
    const Expr *extent = nullptr;
    if (index && !index->selectors[axis].begin->isAtom(syntax::TokenKind::Underscore))
      extent = check(index->selectors[axis].begin);
    else if (aliased != dynamicExtent)
      extent = literal(syntax.loc(), integerLiteral(aliased));
    if (extent)
      extent = asInteger(extent, indexType()->scalar);
    std::optional<int64_t> size = extent ? staticExtent(extent) : dynamicExtent;
    if (!size)
      return {types.error(), {}};
    result.extents.push_back(extent);
    shape.push_back(*size);
  }
  result.type = types.arrayLike(type, shape, type->isMutable);
  return result;
}

std::optional<int64_t> Checker::staticExtent(const Expr *extent) {
  if (extent->type->isError())
    return std::nullopt;
  std::optional<int64_t> size = knownInteger(extent, /*entersUserFunctions=*/true);
  if (size && *size < 0) {
    report(extent->loc, diag::NegativeSize, *size);
    return std::nullopt;
  }
  if (size && function && *size > llvm::maxIntN(bitWidth(indexType()->scalar))) {
    report(extent->loc, diag::ExtentTooLarge, *size);
    return std::nullopt;
  }
  return size.value_or(dynamicExtent);
}

Type Checker::requireFixedShape(SourceLoc loc, Type array) {
  if (!array->isPlainArray())
    return report(loc, diag::NeedsMemory, array)->type;
  bool isFixed = llvm::all_of(array->shape, [](int64_t extent) { return extent > 0; });
  return isFixed ? array : report(loc, diag::NeedsFixedShape)->type;
}

} // namespace kernelc::sema
