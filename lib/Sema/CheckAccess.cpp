// Indexing, fields, and what may be assigned.

#include "Checker.h"
#include "Literals.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

static bool hasShape(Type type) { return (type->isArray() && !type->map) || type->isTile(); }

const Expr *Checker::checkNode(const syntax::Index &index, const syntax::Expr &syntax) {
  const auto *member = index.base->as<syntax::Member>();
  const Expr *base = check(member ? member->base : index.base);
  if (member && hasShape(base->type) && member->name.text == "shape")
    return readExtent(base, index);
  if (member)
    base = accessMember(base, *member);
  if (base->type->map)
    return subscriptMap(base, syntax);
  if (base->type->isArray())
    return subscriptArray(base, index);
  if (base->type->isTile())
    return subscriptTile(settle(base), index);
  if (base->type->isVector() || base->type->isMatrix())
    return subscriptValue(base, index);
  for (const syntax::Selector &selector : index.selectors)
    checkSelector(selector);
  return base->type->isError() ? base : report(index.base->loc(), diag::NotIndexable, base->type);
}

const Expr *Checker::checkNode(const syntax::Member &member, const syntax::Expr &) {
  return accessMember(check(member.base), member);
}

const Expr *Checker::accessMember(const Expr *base, const syntax::Member &member) {
  llvm::StringRef name = member.name.text;
  if (base->type->isError())
    return base;
  if (base->type->isVector())
    return swizzle(base, member);
  if (base->type->map && name == "slots")
    return makeMapOperation(member.base->loc(), {MapOperation::Kind::Slots}, {base});
  if (hasShape(base->type) && name == "shape")
    return report(member.name.loc, diag::BadShapeAccess, base->type);
  for (const Member &field : base->type->members)
    if (field.name == name)
      return make(member.base->loc(), field.type, Field{&field}, {base});
  auto fields = llvm::map_to_vector(base->type->members, [](const Member &field) { return field.name; });
  return report(member.name.loc, Suggesting(diag::NoField, closestName(name, fields)), base->type, name);
}

const Expr *Checker::swizzle(const Expr *base, const syntax::Member &member) {
  llvm::StringRef letters = llvm::StringRef("xyzw").take_front(base->type->shape.front());
  llvm::StringRef name = member.name.text;
  if (name.size() > 4 || name.find_first_not_of(letters) != llvm::StringRef::npos)
    return report(member.name.loc, diag::NoField, base->type, name);
  if (name.size() > 1)
    return shuffle(base, std::ssize(name), [&](unsigned index) { return letters.find(name[index]); });
  const Expr *index = make(member.name.loc, indexType(), Constant{{letters.find(name)}});
  return make(member.base->loc(), types.numeric(base->type->scalar), Component{}, {base, index});
}

const Expr *Checker::readExtent(const Expr *array, const syntax::Index &index) {
  SourceLoc loc = index.base->loc();
  if (index.selectors.size() != 1 || index.selectors.front().isRange)
    return report(loc, diag::BadShapeAccess, array->type);
  std::optional<int64_t> axis = requireSize(*index.selectors.front().begin);
  if (!axis)
    return invalid();
  if (*axis >= array->type->rank())
    return report(index.selectors.front().loc, diag::BadShapeAccess, array->type);
  if (array->type->isTile())
    return make(loc, indexType(), Constant{{static_cast<uint64_t>(array->type->shape[*axis])}});
  return make(loc, indexType(), Extent{static_cast<unsigned>(*axis)}, {array});
}

Subscript::Selector Checker::checkSelector(const syntax::Selector &selector) {
  if (!selector.isRange)
    return {false, asIndices(check(selector.begin)), nullptr};
  auto checkBound = [&](const syntax::Expr *bound) {
    return bound ? asInteger(check(bound), indexType()->scalar) : nullptr;
  };
  return {true, checkBound(selector.begin), checkBound(selector.end)};
}

int64_t Checker::staticLength(const Subscript::Selector &range, int64_t extent) {
  int64_t begin = range.begin ? knownInteger(range.begin).value_or(dynamicExtent) : 0;
  int64_t end = range.end ? knownInteger(range.end).value_or(dynamicExtent) : extent;
  bool isValid = begin >= 0 && begin <= end && end <= llvm::maxIntN(bitWidth(indexType()->scalar));
  return isValid ? end - begin : dynamicExtent;
}

const Expr *Checker::subscriptArray(const Expr *array, const syntax::Index &index) {
  SourceLoc loc = index.base->loc();
  Type type = array->type;
  if (index.selectors.size() > type->rank())
    return report(loc, diag::TooManyIndices, type, type->rank());
  if (index.selectors.empty() && type->rank() > 0)
    return report(loc, diag::MissingIndex, type);
  if (type->texture &&
      (index.selectors.size() < type->rank() || llvm::any_of(index.selectors, std::mem_fn(&syntax::Selector::isRange))))
    return report(loc, diag::PartOfTexture, type);

  // `a[i][j]` is `a[i, j]`, so that a fault names the array and axis as they were declared.
  Subscript subscript{{}, spellSource(*index.base, /*substitutesConstants=*/false)};
  if (const auto *inner = array->as<Subscript>();
      inner && llvm::none_of(inner->selectors, [](const auto &selector) { return selector.isRange; })) {
    subscript = *inner;
    array = array->operands.front();
  }

  Shape shape;
  bool isValid = true;
  for (auto [written, extent] : llvm::zip(index.selectors, type->shape)) {
    const Subscript::Selector &selector = subscript.selectors.emplace_back(checkSelector(written));
    isValid &= !llvm::is_contained({selector.begin, selector.end}, invalid());
    if (selector.isRange) {
      shape.push_back(staticLength(selector, extent));
      continue;
    }
    // Only a warning, since the code may never be reached.
    std::optional<int64_t> known = knownInteger(selector.begin);
    if (known && (*known < 0 || (extent != dynamicExtent && *known >= extent)))
      report(written.loc, diag::IndexAlwaysFaults, *known, type);
  }
  llvm::append_range(shape, llvm::drop_begin(type->shape, index.selectors.size()));
  auto isTile = [](const Subscript::Selector &selector) { return selector.begin && selector.begin->type->isTile(); };
  if (isValid && llvm::any_of(subscript.selectors, isTile))
    return subscriptByTiles(loc, subscript, array);
  Type result = shape.empty() ? type->element : types.array(type->element, shape, type->isMutable);
  return isValid ? make(loc, result, std::move(subscript), {array}) : invalid();
}

const Expr *Checker::subscriptValue(const Expr *value, const syntax::Index &index) {
  SourceLoc loc = index.base->loc();
  Type whole = value->type;
  if (index.selectors.size() > whole->rank())
    return report(loc, diag::TooManyIndices, whole, whole->rank());
  if (index.selectors.empty())
    return report(loc, diag::MissingIndex, whole);
  std::string name = spellSource(*index.base, /*substitutesConstants=*/false);
  for (auto [axis, selector] : llvm::enumerate(index.selectors)) {
    if (selector.isRange)
      return report(selector.loc, diag::MisplacedRange);
    const Expr *position = asInteger(check(selector.begin), indexType()->scalar);
    if (std::optional<int64_t> known = knownInteger(position)) {
      if (*known < 0 || *known >= whole->shape[axis])
        return report(selector.loc, diag::ComponentOutOfBounds, *known, whole);
      position = make(position->loc, indexType(), Constant{{static_cast<uint64_t>(*known)}});
    } else {
      spend(loc, value->type->scalarCount());
    }
    Type part = types.numeric(whole->scalar, llvm::ArrayRef(whole->shape).drop_front(axis + 1));
    value = make(loc, part, Component{name, static_cast<unsigned>(axis)}, {value, position});
  }
  return value;
}

static llvm::StringRef describe(Variable::Kind kind) {
  constexpr llvm::StringLiteral names[] = {"a 'let'; declare it with 'var'",
                                           "a 'var'",
                                           "a parameter; copy it to a 'var'",
                                           "an extent",
                                           "a loop counter",
                                           "a grid index"};
  return names[static_cast<unsigned>(kind)];
}

bool Checker::checkWritable(const Expr &place, SourceLoc loc) {
  if (place.type->isError())
    return false;
  if (place.type->isArray()) {
    report(loc, diag::AssignsArray);
    return false;
  }
  const Expr &whole = place.wholeValue();
  if (const auto *subscript = whole.as<Subscript>()) {
    bool isMutable = whole.operands.front()->type->isMutable;
    if (!isMutable && whole.operands.front()->type->texture)
      report(loc, diag::WritesTexture, subscript->baseName);
    else if (!isMutable)
      report(loc, diag::ReadOnlyArray, subscript->baseName);
    return isMutable;
  }
  const auto *ref = whole.as<VariableRef>();
  if (!ref) {
    report(loc, diag::NotAssignable);
    return false;
  }
  const Variable &variable = *ref->variable;
  if (variable.kind != Variable::Kind::Var) {
    report(loc, diag::AssignsFixed, variable.name, describe(variable.kind));
    return false;
  }
  for (auto &carried : llvm::drop_begin(context->loops, variable.loopDepth))
    spend(loc, carried.insert(&variable));
  return true;
}

} // namespace kernelc::sema
