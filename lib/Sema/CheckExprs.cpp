#include "Builtins.h"
#include "Checker.h"
#include "Literals.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::sema {

using syntax::TokenKind;

const Expr *Checker::check(const syntax::Expr *syntax) {
  if (!syntax)
    return nullptr;
  if (shouldStop())
    return invalid();
  llvm::SaveAndRestore deeper(depth, depth + 1);
  const Expr *result = std::visit([&](const auto &node) { return checkNode(node, *syntax); }, syntax->node);
  // Wrong code makes no nodes, yet takes time to check in each instance of a generic function.
  if (result->type->isError())
    spend(syntax->loc(), 1);
  return result;
}

const Expr *Checker::checkNode(const syntax::Atom &atom, const syntax::Expr &syntax) {
  switch (atom.token->kind) {
  case TokenKind::True:
  case TokenKind::False:
    return boolean(syntax.loc(), atom.token->kind == TokenKind::True);
  case TokenKind::String:
    return report(syntax.loc(), diag::MisplacedString);
  case TokenKind::Underscore:
    return report(syntax.loc(), diag::NotAValue, "_");
  default:
    return checkNumber(*atom.token);
  }
}

const Expr *Checker::checkNumber(const syntax::Token &token) {
  llvm::StringRef text = token.text();
  bool isFloat = token.kind == TokenKind::Float;
  bool isSingle = isFloat && text.consume_back("f");
  std::optional<Literal> number = parseLiteral(text, isFloat);
  if (!number)
    return report(token.loc, diag::NumberOutOfRange);
  const Expr *value = literal(token.loc, std::move(*number));
  return isSingle ? settle(value) : value;
}

const Expr *Checker::checkNode(const syntax::Name &name, const syntax::Expr &syntax) {
  SourceLoc loc = syntax.loc();
  if (const Variable *variable = context->scope.find(name.text))
    return make(loc, variable->type, VariableRef{variable});
  if (const GenericArgument *generic = findGeneric(name.text))
    return generic->type ? report(loc, diag::NotAValue, name.text) : literal(loc, integerLiteral(generic->size));
  if (Entity *entity = findEntity(name.text))
    return useEntity(*entity, loc);
  return reportUnknown(name, loc);
}

const Expr *Checker::useEntity(Entity &entity, SourceLoc loc) {
  const syntax::Item &item = *entity.item;
  if (item.as<syntax::Broken>())
    return invalid();
  if (!item.as<syntax::Const>() && !item.as<syntax::Global>())
    return report(loc, diag::NotAValue, item.name.text);
  if (!resolve(entity, loc))
    return invalid();
  const Expr &value = *entity.value;
  return make(loc, value.type, value.node, value.operands);
}

const Expr *Checker::reportUnknown(const syntax::Name &name, SourceLoc loc) {
  if (kernelEntities.contains(name.text))
    return report(loc, diag::KernelUsed, name.text);
  Type type =
      llvm::is_contained({"vec", "mat", "tile", "hashmap", "hashset", "multimap", "texture", "surface"}, name.text)
          ? nullptr
          : findType(name, loc);
  if (type && type->isError())
    return invalid();
  if (type || isBuiltinFunction(name.text))
    return report(loc, diag::NotAValue, name.text);
  return reportUndeclared(name.text, loc, /*mustBeType=*/false);
}

const Expr *Checker::checkNode(const syntax::Prefix &prefix, const syntax::Expr &syntax) {
  if (prefix.op == TokenKind::Mut)
    return report(syntax.loc(), diag::NotAValue, spellSource(syntax, /*substitutesConstants=*/false));
  return unary({spelling(prefix.op), syntax.loc()}, prefix.op, check(prefix.operand));
}

const Expr *Checker::checkNode(const syntax::Chain &chain, const syntax::Expr &) {
  const Expr *result = check(chain.first);
  for (const syntax::Chain::Link &link : chain.links)
    result = binary({spelling(link.op), link.loc}, link.op, result, check(link.operand));
  return result;
}

const Expr *Checker::checkNode(const syntax::Conditional &choice, const syntax::Expr &syntax) {
  const Expr *condition = check(choice.condition);
  const Expr *whenTrue = check(choice.whenTrue);
  return conditional(syntax.loc(), condition, whenTrue, check(choice.whenFalse));
}

const Expr *Checker::checkNode(const syntax::Tuple &parts, const syntax::Expr &syntax) {
  Operands values;
  for (const syntax::Expr *part : parts.parts)
    values.push_back(check(part));
  return tuple(syntax.loc(), std::move(values));
}

const Expr *Checker::checkNode(const syntax::List &, const syntax::Expr &syntax) {
  return report(syntax.loc(), diag::MisplacedList);
}

const Expr *Checker::checkList(const syntax::Expr &syntax, Type type, bool isMutable) {
  SourceLoc loc = syntax.loc();
  if (type && !type->isPlainArray())
    return type->isError() ? invalid() : report(loc, diag::MisplacedList);
  Shape shape = type ? type->shape : Shape();
  for (const auto *list = syntax.as<syntax::List>(); list && !type;) {
    shape.push_back(dynamicExtent);
    list = list->elements.empty() ? nullptr : list->elements.front()->as<syntax::List>();
  }
  if (std::ssize(shape) > limits::arrayRank)
    return report(loc, diag::RankTooHigh, limits::arrayRank);

  Operands elements;
  if (!gatherElements(syntax, shape, elements) || anyInvalid(elements))
    return invalid();
  if (elements.empty())
    return report(loc, diag::NeedsFixedShape);
  Type element = type ? type->element : settled(commonType({"[...]", loc}, elements));
  if (!element->isStorable())
    return element->isError() ? invalid() : report(loc, diag::NotStorable, "an array element", element);
  for (const Expr *&value : elements)
    value = coerce(value, element);
  return make(loc, types.array(element, shape, isMutable), LocalArray{}, std::move(elements));
}

/// Fills in the dynamic extents of `shape` from the first list of each depth.
bool Checker::gatherElements(const syntax::Expr &syntax, llvm::MutableArrayRef<int64_t> shape, Operands &elements) {
  if (shape.empty()) {
    elements.push_back(check(&syntax));
    return true;
  }
  const auto *list = syntax.as<syntax::List>();
  if (!list) {
    report(syntax.loc(), diag::ExpectedList);
    return false;
  }
  if (shape.front() == dynamicExtent)
    shape.front() = std::ssize(list->elements);
  if (shape.front() != std::ssize(list->elements)) {
    report(syntax.loc(), diag::ListLength, shape.front(), std::ssize(list->elements));
    return false;
  }
  return llvm::all_of(list->elements,
                      [&](const syntax::Expr *inner) { return gatherElements(*inner, shape.drop_front(), elements); });
}

} // namespace kernelc::sema
