#include "Builtins.h"
#include "Checker.h"
#include "ScalarFolding.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

const Expr *Checker::checkNode(const syntax::Call &written, const syntax::Expr &syntax) {
  if (const auto *member = written.callee->as<syntax::Member>())
    return checkMethodCall(*member, syntax);
  if (asGradient(*written.callee))
    return checkGradientCall(written, syntax.loc());
  const auto *name = written.callee->as<syntax::Name>();
  if (!name || context->scope.find(name->text)) {
    const Expr *callee = check(written.callee);
    return callee->type->isError() ? callee : report(syntax.loc(), diag::NotCallable, callee->type);
  }

  CallSyntax call{{name->text, syntax.loc()}, name->arguments, written.arguments, {}};
  if (Type type = findType(*name, call.loc))
    return type->isError() ? invalid() : construct(type, checkArguments(std::move(call)));
  Entity *entity = findEntity(name->text);
  if (entity && entity->item->as<syntax::Function>())
    return callFunction(*entity, checkArguments(std::move(call)));
  if (!entity && !findGeneric(name->text) && isBuiltinFunction(name->text))
    return callBuiltin(*this, std::move(call));
  const Expr *callee = check(written.callee);
  return callee->type->isError() ? callee : report(call.loc, diag::NotCallable, callee->type);
}

const Expr *Checker::checkMethodCall(const syntax::Member &member, const syntax::Expr &syntax) {
  const Expr *base = check(member.base);
  CallSyntax call{{member.name.text, member.name.loc}, {}, syntax.as<syntax::Call>()->arguments, {}};
  if (base->type->map)
    return callMapMethod(base, syntax, std::move(call));
  if (base->type->texture)
    return callTextureMethod(base, syntax.loc(), std::move(call));
  return base->type->isError() ? base : report(call.loc, diag::NoMethod, base->type, call.name);
}

Checker::ElementBuilder Checker::findElementFunction(const syntax::Expr &name, llvm::StringRef user,
                                                     llvm::ArrayRef<syntax::Argument> arguments) {
  Use use{name.bareName(), name.loc()};
  bool isHidden = context->scope.find(use.name) || findGeneric(use.name);
  Entity *entity = findEntity(use.name);
  if (isHidden || !(entity ? entity->item->as<syntax::Function>() != nullptr : isPerElementBuiltin(use.name))) {
    if (!entity || !entity->item->as<syntax::Broken>())
      report(use.loc, diag::ExpectedFunction, user);
    return nullptr;
  }
  return [this, entity, use, arguments](Operands scalars) {
    CallSyntax inner{use, {}, arguments, std::move(scalars)};
    return entity ? callFunction(*entity, std::move(inner)) : callBuiltin(*this, std::move(inner));
  };
}

CallSyntax Checker::checkArguments(CallSyntax call) {
  for (const syntax::Argument &argument : call.arguments)
    call.values.push_back(check(argument.value));
  return call;
}

bool Checker::matchArguments(CallSyntax &call, llvm::ArrayRef<llvm::StringRef> names) {
  if (call.values.size() != names.size()) {
    report(call.loc, diag::ArgumentCount, call.name, countOfArguments(names.size()), std::ssize(call.values));
    return false;
  }
  llvm::DenseMap<llvm::StringRef, size_t> positions;
  for (auto [position, name] : llvm::enumerate(names))
    positions[name] = position;

  Operands ordered(names.size(), nullptr);
  for (auto [index, argument, value] : llvm::enumerate(call.arguments, call.values)) {
    const syntax::Identifier &label = argument.label;
    if (!label.text.empty() && !positions.contains(label.text)) {
      report(label.loc, Suggesting(diag::UnknownLabel, closestName(label.text, names)), call.name, label.text);
      return false;
    }
    size_t position = label.text.empty() ? index : positions[label.text];
    if (std::exchange(ordered[position], value)) {
      report(argument.value->loc(), diag::ArgumentRepeated, names[position]);
      return false;
    }
  }
  call.values = std::move(ordered);
  return !anyInvalid(call.values);
}

bool Checker::checkPositional(const CallSyntax &call) {
  for (const syntax::Argument &argument : call.arguments) {
    if (!argument.label.text.empty()) {
      report(argument.label.loc, diag::UnknownLabel, call.name, argument.label.text);
      return false;
    }
  }
  return true;
}

const Expr *Checker::callFunction(Entity &entity, CallSyntax call) {
  const auto &definition = *entity.item->as<syntax::Function>();
  auto nameOfParameter = [](const syntax::TypedName &parameter) { return parameter.name.text; };
  spend(call.loc, std::ssize(definition.parameters) + std::ssize(definition.generics));
  if (!matchArguments(call, llvm::map_to_vector(definition.parameters, nameOfParameter)))
    return invalid();
  std::optional<std::vector<GenericArgument>> generics = deduceGenerics(definition, call);
  if (!generics)
    return invalid();

  // In `square(0.1)`, where the result is a `T` that only literals speak for, the context chooses `T`.
  bool isGradient = call.gradientOrder > 0 && !definition.parameters.empty();
  const syntax::Expr *result = isGradient ? definition.parameters.front().type : definition.result;
  llvm::StringRef resultName = result ? result->bareName() : "";
  std::optional<size_t> open;
  for (auto [index, name, argument] : llvm::enumerate(definition.generics, *generics)) {
    if (argument.type && argument.type->isLiteral() && name.text == resultName)
      open = index;
    else if (argument.type)
      argument.type = settled(argument.type);
  }
  if (!open)
    return callInstance(entity, *generics, std::move(call));
  return defer(call.loc, (*generics)[*open].type, call.values, [=, this, &entity](Type chosen) {
    std::vector<GenericArgument> complete = *generics;
    complete[*open].type = chosen;
    return callInstance(entity, complete, call);
  });
}

const Expr *Checker::callInstance(Entity &entity, const std::vector<GenericArgument> &generics, CallSyntax call) {
  const Function *callee = instantiate(entity, generics, call.loc);
  if (!callee)
    return invalid();
  for (auto [value, parameter] : llvm::zip_equal(call.values, callee->parameters))
    value = coerce(value, parameter.variable->type);
  if (!anyInvalid(call.values))
    checkKnownExtents(*callee, call.values);
  if (call.gradientOrder > 0)
    return makeGradient(*callee, std::move(call));
  return makeCall(call.loc, Call{callee}, callee->result, std::move(call.values));
}

const Expr *Checker::makeCall(SourceLoc loc, Call call, Type type, Operands arguments) {
  if (function)
    function->calls.push_back({call.callee, loc, call.isPerElement ? type->scalarCount() : 1, call.gradientOrder});
  // The caller checks the extents, with its own copy of their expressions.
  for (const Parameter &parameter : call.callee->parameters)
    for (const Parameter::Extent &extent : parameter.extents)
      spend(loc, extent.value ? extent.tokenCount : 0);
  return make(loc, type, call, std::move(arguments));
}

/// Finds the disagreements among extents that need no run to show.
void Checker::checkKnownExtents(const Function &callee, llvm::ArrayRef<const Expr *> arguments) {
  if (!callee.constrainsExtents())
    return;
  Evaluator evaluator = makeEvaluator(/*entersUserFunctions=*/false);
  for (auto [parameter, argument] : llvm::zip_equal(callee.parameters, arguments)) {
    if (std::optional<Scalars> value = argument->type->isArray() ? std::nullopt : evaluator.evaluate(*argument))
      evaluator.bind(*parameter.variable, *value);
    for (auto [extent, actual] : llvm::zip(parameter.extents, argument->type->shape))
      if (extent.binds && actual != dynamicExtent)
        evaluator.bind(*extent.binds, {static_cast<uint64_t>(actual)});
  }
  for (auto [parameter, argument] : llvm::zip_equal(callee.parameters, arguments)) {
    for (auto [extent, actual] : llvm::zip(parameter.extents, argument->type->shape)) {
      std::optional<Scalars> bits = extent.value ? evaluator.evaluate(*extent.value) : std::nullopt;
      int64_t wanted = bits ? integerValue(bits->front(), extent.value->type->scalar) : actual;
      if (actual != dynamicExtent && actual != wanted)
        report(argument->loc, diag::ExtentMismatch, parameter.variable->name, actual, extent.text, wanted);
    }
  }
}

const Expr *Checker::construct(Type type, CallSyntax call) {
  if (type->isStruct()) {
    spend(call.loc, std::ssize(type->members));
    if (!matchArguments(call, llvm::map_to_vector(type->members, [](const Member &field) { return field.name; })))
      return invalid();
    for (auto [value, field] : llvm::zip_equal(call.values, type->members))
      value = coerce(value, field.type);
    return make(call.loc, type, Compose{}, std::move(call.values));
  }
  if (!checkPositional(call) || anyInvalid(call.values))
    return invalid();
  if (call.values.size() == 1 && (type->isTile() || (type->isScalar() && anyTile(call.values))))
    return constructTile(type, call);
  if (!type->isNumeric())
    return report(call.loc, diag::NotCallable, type);
  if (call.values.size() == 1)
    return constructFromOne(type, call);
  if (type->isScalar())
    return report(call.loc, diag::ArgumentCount, call.name, countOfArguments(1), std::ssize(call.values));
  return constructFromParts(type, call);
}

const Expr *Checker::constructFromOne(Type type, const CallSyntax &call) {
  const Expr *value = call.values.front();
  Type source = value->type;
  if (type->isMatrix() && source->isVector() && type->shape.front() == 1)
    return constructFromParts(type, call);
  if (!(source->isNumeric() || source->isLiteral()) || (!source->shape.empty() && source->shape != type->shape))
    return report(value->loc, diag::CannotConvert, source, type);
  // `f32(HALF)` says plainly that the integer is meant, however `HALF` was computed.
  if (value->as<Literal>() && call.arguments.front().value->as<syntax::Name>()) {
    Literal number = *value->as<Literal>();
    number.isTruncated = false;
    value = literal(value->loc, std::move(number));
  }
  value = convert(call.loc, value, type->scalar);
  if (value->type->isError() || value->type == type)
    return value;
  const auto *constant = value->as<Constant>();
  if (type->isMatrix() && type->scalarCount() > 1 && !(constant && constant->scalars.front() == 0))
    return report(call.loc, diag::MatrixFromScalar, type);
  return shuffle(value, type->shape, [](unsigned) { return 0; });
}

/// A vector is made of scalars and vectors; a matrix, of scalars or of rows.
const Expr *Checker::constructFromParts(Type type, const CallSyntax &call) {
  bool hasRows = type->isMatrix() && !call.values.empty() && call.values.front()->type->isVector();
  Operands parts;
  int64_t count = 0;
  for (const Expr *value : call.values) {
    Shape shape;
    if (hasRows || (type->isVector() && value->type->isVector()))
      shape = {hasRows ? type->shape.back() : value->type->shape.front()};
    parts.push_back(coerce(value, types.numeric(type->scalar, shape)));
    count += parts.back()->type->scalarCount();
  }
  if (count != type->scalarCount() && !anyInvalid(parts))
    return report(call.loc, diag::ComponentCount, type, type->scalarCount(), count);
  return make(call.loc, type, Compose{}, std::move(parts));
}

} // namespace kernelc::sema
