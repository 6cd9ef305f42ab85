// Finds a call's generic arguments by laying the types of its arguments beside those of the parameters as written.

#include "Checker.h"

#include "llvm/ADT/StringMap.h"

namespace kernelc::sema {
namespace {

/// What the arguments say that each generic parameter should be.
class Evidence {
public:
  Evidence(TypeTable &types, llvm::ArrayRef<syntax::Identifier> generics) : types(types) {
    for (const syntax::Identifier &generic : generics)
      found[generic.text];
  }

  void match(const syntax::Expr &pattern, Type actual) {
    if (const auto *prefix = pattern.as<syntax::Prefix>()) {
      match(*prefix->operand, actual);
    } else if (const auto *name = pattern.as<syntax::Name>()) {
      matchName(*name, actual);
    } else if (const auto *index = pattern.as<syntax::Index>(); index && actual->isArray()) {
      match(*index->base, actual->texture ? actual : actual->element);
      for (auto [selector, extent] : llvm::zip(index->selectors, actual->shape))
        matchSize(selector.begin, extent);
    } else if (const auto *tuple = pattern.as<syntax::Tuple>(); tuple && actual->isTuple()) {
      for (auto [part, member] : llvm::zip(tuple->parts, actual->members))
        match(*part, member.type);
    }
  }

  llvm::ArrayRef<GenericArgument> about(llvm::StringRef generic) { return found[generic]; }

private:
  void matchName(const syntax::Name &name, Type actual) {
    if (name.arguments.empty()) {
      if (!actual->isArray() && !actual->isNothing())
        note(name.text, {actual});
    } else if (actual->texture) {
      match(*name.arguments.front(), actual->element);
    } else if (actual->map) {
      for (auto [part, scalar] : llvm::zip(name.arguments, std::array{actual->map->key, actual->map->value}))
        match(*part, types.numeric(scalar));
    } else if (actual->isNumeric() || actual->isTile()) {
      match(*name.arguments.front(), actual->isTile() ? actual->element : types.numeric(actual->scalar));
      for (auto [size, extent] : llvm::zip(llvm::drop_begin(name.arguments), actual->shape))
        matchSize(size, extent);
    }
  }

  void matchSize(const syntax::Expr *pattern, int64_t actual) {
    if (pattern && actual != dynamicExtent)
      note(pattern->bareName(), {nullptr, actual});
  }

  void note(llvm::StringRef name, GenericArgument argument) {
    if (auto entry = found.find(name); entry != found.end())
      entry->second.push_back(argument);
  }

  TypeTable &types;
  llvm::StringMap<std::vector<GenericArgument>> found;
};

/// Where arguments disagree, a type wins over a literal and a wider integer over a narrower one. What disagreement is
/// left shows when the arguments are converted.
bool isBetter(Type candidate, Type best) {
  if (!candidate || !best)
    return false;
  if (best->hasLiteral())
    return !candidate->hasLiteral() || candidate->hasFloat();
  return candidate->isNumeric() && best->isNumeric() && candidate->shape == best->shape &&
         widensTo(best->scalar, candidate->scalar);
}

} // namespace

GenericArgument Checker::resolveGenericArgument(const syntax::Expr &syntax) {
  const auto *name = syntax.as<syntax::Name>();
  Type type = name ? findType(*name, syntax.loc()) : nullptr;
  if (type && type->isArray())
    return {report(syntax.loc(), diag::NotStorable, "a generic argument", type)->type};
  if (type)
    return {type};
  std::optional<int64_t> size = requireSize(syntax);
  return size ? GenericArgument{nullptr, *size} : GenericArgument{types.error()};
}

std::optional<std::vector<GenericArgument>> Checker::deduceGenerics(const syntax::Function &definition,
                                                                    const CallSyntax &call) {
  if (call.generics.size() > definition.generics.size()) {
    report(call.loc, diag::GenericCount, call.name, std::ssize(definition.generics), std::ssize(call.generics));
    return std::nullopt;
  }
  std::vector<GenericArgument> result;
  for (const syntax::Expr *given : call.generics)
    if (result.emplace_back(resolveGenericArgument(*given)).type == types.error())
      return std::nullopt;

  Evidence evidence(types, definition.generics);
  for (auto [parameter, argument] : llvm::zip_equal(definition.parameters, call.values))
    evidence.match(*parameter.type, argument->type);
  for (const syntax::Identifier &generic : llvm::drop_begin(definition.generics, result.size())) {
    llvm::ArrayRef<GenericArgument> candidates = evidence.about(generic.text);
    if (candidates.empty()) {
      report(call.loc, diag::CannotDeduce, generic.text, call.name);
      return std::nullopt;
    }
    GenericArgument best = candidates.front();
    for (const GenericArgument &candidate : candidates)
      if (isBetter(candidate.type, best.type))
        best = candidate;
    result.push_back(best);
  }
  return result;
}

} // namespace kernelc::sema
