#include "ExprBuilder.h"
#include "Literals.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

static bool isNumber(Type type) { return type->isNumeric() || type->isLiteral(); }

static bool holdAlike(Type array, Type other) {
  return array->element == other->element && array->map == other->map && array->texture == other->texture;
}

const Expr *ExprBuilder::coerce(const Expr *value, Type target) {
  Type source = value->type;
  if (source->isError() || target->isError() || isOverBudget())
    return invalid();
  if (source == target)
    return value;
  if (source->isLiteral() && target->isScalar() && commonScalar({source, target}))
    return coerceLiteral(value, target);
  if (source->isNumeric() && target->isNumeric() && source->shape == target->shape) {
    if (widensTo(source->scalar, target->scalar))
      return make(value->loc, target, Operation{Op::Convert}, {value});
    return report(value->loc, diag::NeedsConversion, target, source);
  }
  if (source->isTuple() && target->isTuple() && source->members.size() == target->members.size())
    return coerceTuple(value, target);
  if (source->isTile() && target->isTile() && source->shape == target->shape)
    return coerceTile(value, target);
  if (source->isArray() && target->isArray())
    return coerceArray(value, target);
  return report(value->loc, diag::TypeMismatch, target, source);
}

const Expr *ExprBuilder::coerceLiteral(const Expr *value, Type target) {
  if (const auto *deferred = value->as<Deferred>()) {
    spend(value->loc, 1);
    return deferred->build(target);
  }
  const Literal &number = *value->as<Literal>();
  if (number.isTruncated && target->holdsFloats())
    return report(value->loc, diag::IntegerDivisionAsFloat);
  if (std::optional<uint64_t> bits = bitsAs(number, target->scalar))
    return make(value->loc, target, Constant{{*bits}});
  return report(value->loc, diag::LiteralDoesNotFit, spell(number), target);
}

const Expr *ExprBuilder::coerceTuple(const Expr *value, Type target) {
  const Operands &operands = value->operands;
  if (value->as<Conditional>())
    return make(value->loc, target, Conditional{},
                {operands[0], coerce(operands[1], target), coerce(operands[2], target)});
  if (!value->as<Compose>())
    return report(value->loc, diag::TypeMismatch, target, value->type);
  Operands parts;
  for (auto [part, member] : llvm::zip_equal(operands, target->members))
    parts.push_back(coerce(part, member.type));
  return make(value->loc, target, Compose{}, std::move(parts));
}

const Expr *ExprBuilder::coerceTile(const Expr *value, Type target) {
  Type source = value->type;
  if (source->hasLiteral() && commonScalar({source->element, target->element}))
    return coerceLiteral(value, target);
  if (widensTo(source->scalar, target->scalar))
    return convertElements(value->loc, value, target->scalar);
  return report(value->loc, diag::NeedsConversion, target->element, source->element);
}

const Expr *ExprBuilder::coerceArray(const Expr *value, Type target) {
  Type source = value->type;
  auto mayAgree = [](int64_t a, int64_t b) { return a == b || a == dynamicExtent || b == dynamicExtent; };
  if (!holdAlike(source, target) ||
      !std::ranges::equal(llvm::ArrayRef(source->shape), llvm::ArrayRef(target->shape), mayAgree))
    return report(value->loc, diag::TypeMismatch, target, source);
  if (target->isMutable && !source->isMutable)
    return report(value->loc, diag::NeedsMutableArray, target);
  return value;
}

Type ExprBuilder::settled(Type type) {
  if (type->isLiteral())
    return types.numeric(type->scalar);
  if (!type->hasLiteral())
    return type;
  if (type->isTile())
    return types.tile(settled(type->element), type->shape);
  return types.tuple(llvm::map_to_vector(type->members, [&](const Member &part) { return settled(part.type); }));
}

const Expr *ExprBuilder::settle(const Expr *value) { return coerce(value, settled(value->type)); }

const Expr *ExprBuilder::convert(SourceLoc loc, const Expr *value, ScalarKind target) {
  if (value->type->isLiteral()) {
    // The target is the literal's context where that keeps its meaning: `f32(1 << k)` shifts an integer.
    bool isContext =
        value->type->holdsFloats() ? isFloat(target) : isInteger(target) || (isFloat(target) && value->as<Literal>());
    if (isContext)
      return coerce(value, types.numeric(target));
    bool isFloatConstant = value->type->holdsFloats() && value->as<Literal>();
    value = isFloatConstant ? coerce(value, types.numeric(ScalarKind::F64)) : settle(value);
  }
  if (value->type->isError() || value->type->scalar == target)
    return value;
  return make(loc, types.numeric(target, value->type->shape), Operation{Op::Convert}, {value});
}

const Expr *ExprBuilder::asInteger(const Expr *value, ScalarKind preferred) {
  if (value->type->isError())
    return value;
  if (!value->type->holdsIntegers() || !value->type->shape.empty())
    return report(value->loc, diag::ExpectedInteger, value->type);
  if (const auto *number = value->as<Literal>(); number && !bitsAs(*number, preferred))
    preferred = bitsAs(*number, ScalarKind::I64) ? ScalarKind::I64 : ScalarKind::U64;
  return value->type->isLiteral() ? coerce(value, types.numeric(preferred)) : value;
}

Type ExprBuilder::commonScalar(llvm::ArrayRef<Type> candidates) {
  Type widest = nullptr;
  for (Type type : candidates)
    if (type->isNumeric() && (!widest || bitWidth(type->scalar) > bitWidth(widest->scalar)))
      widest = type;
  if (!widest)
    return llvm::is_contained(candidates, types.floatLiteral()) ? types.floatLiteral() : types.integerLiteral();
  auto convertsToWidest = [&](Type type) {
    if (type->isLiteral())
      return widest->holdsFloats() || (widest->holdsIntegers() && type->holdsIntegers());
    return type->scalar == widest->scalar || widensTo(type->scalar, widest->scalar);
  };
  return llvm::all_of(candidates, convertsToWidest) ? types.numeric(widest->scalar) : nullptr;
}

Type ExprBuilder::commonArrayType(Type first, Type second) {
  if (!holdAlike(first, second) || first->rank() != second->rank())
    return nullptr;
  Shape shape;
  for (auto [a, b] : llvm::zip_equal(first->shape, second->shape))
    shape.push_back(a == b ? a : dynamicExtent);
  return types.arrayLike(first, shape, first->isMutable && second->isMutable);
}

Type ExprBuilder::commonType(Use use, llvm::ArrayRef<const Expr *> values) {
  std::function<Type(Type, Type)> join = [&](Type a, Type b) -> Type {
    if (a == b)
      return a;
    if (isNumber(a) && isNumber(b) && a->shape == b->shape) {
      Type scalar = commonScalar({a, b});
      return scalar && scalar->isNumeric() ? types.numeric(scalar->scalar, a->shape) : scalar;
    }
    if (a->isTile() && b->isTile() && a->shape == b->shape) {
      Type element = join(a->element, b->element);
      return element ? types.tile(element, a->shape) : nullptr;
    }
    if (a->isArray() && b->isArray())
      return commonArrayType(a, b);
    if (!a->isTuple() || !b->isTuple() || a->members.size() != b->members.size())
      return nullptr;
    llvm::SmallVector<Type> parts;
    for (auto [first, second] : llvm::zip_equal(a->members, b->members))
      parts.push_back(join(first.type, second.type));
    return llvm::is_contained(parts, nullptr) ? nullptr : types.tuple(parts);
  };

  if (anyInvalid(values))
    return types.error();
  Type common = values.front()->type;
  for (const Expr *value : values) {
    Type joined = join(common, value->type);
    if (!joined)
      return report(use.loc, diag::OperandMismatch, use.name, common, value->type)->type;
    common = joined;
  }
  return common;
}

} // namespace kernelc::sema
