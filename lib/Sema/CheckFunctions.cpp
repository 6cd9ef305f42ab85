#include "Checker.h"
#include "Literals.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace kernelc::sema {

Variable *Checker::declare(Variable::Kind kind, syntax::Identifier name, Type type) {
  spend(name.loc, type->scalarCount());
  auto loopDepth = static_cast<unsigned>(context->loops.size());
  Variable &variable = module.variables.emplace_back(Variable{kind, name.text, name.loc, type, loopDepth});
  if (!name.text.empty())
    context->scope.add(variable);
  return &variable;
}

void Checker::checkKernel(const Entity &entity) {
  const syntax::Item &item = *entity.item;
  const auto &definition = *item.as<syntax::Kernel>();
  Kernel &kernel = module.kernels.emplace_back();
  kernel.name = item.name.text;
  kernel.loc = item.name.loc;
  kernel.doc = item.doc;
  kernel.attributes = definition.attributes;
  kernel.indexType = types.numeric(definition.attributes.index64 ? ScalarKind::I64 : ScalarKind::I32);
  kernel.result = types.nothing();

  Context &own = instances.emplace_back();
  own.entity = &entity;
  own.function = &kernel;
  own.callable = &definition;
  own.result.type = kernel.result;
  Entered entered(*this, own);
  checkParameters();
  for (const Parameter &parameter : kernel.parameters)
    if (parameter.variable->type->isTuple() || parameter.variable->type->isTile())
      report(parameter.variable->loc, diag::NotStorable, "a kernel's parameter", parameter.variable->type);
  checkDerivativeRequests(kernel);
  checkGrid(kernel, definition);
  checkTileAttributes(kernel);
  if (definition.attributes.block && !definition.attributes.isTiled)
    checkPinnedBlock(kernel, *definition.attributes.block);
}

void Checker::checkGrid(Kernel &kernel, const syntax::Kernel &syntax) {
  if (std::ssize(syntax.grid) > limits::gridAxes)
    report(syntax.grid[limits::gridAxes].name.loc, diag::TooManyAxes, limits::gridAxes);
  checkUnique(llvm::map_to_vector(syntax.grid, [](const syntax::Range &axis) { return axis.name; }));
  for (const syntax::Range &range : syntax.grid) {
    auto checkBound = [&](const syntax::Expr *bound) {
      const Expr *value = bound ? check(bound) : literal(range.name.loc, integerLiteral(0));
      value = value->as<Literal>() ? coerce(value, kernel.indexType) : value;
      return requireKnownAtLaunch(asInteger(value, kernel.indexType->scalar));
    };
    auto spellBound = [&](const syntax::Expr *bound) {
      return bound ? spellSource(*bound, /*substitutesConstants=*/true) : "0";
    };
    Kernel::Axis axis{nullptr, checkBound(range.begin), checkBound(range.end), spellBound(range.begin),
                      spellBound(range.end)};
    axis.index = declare(Variable::Kind::GridIndex, range.name, kernel.indexType);
    kernel.grid.push_back(std::move(axis));
  }
}

Origin Checker::originOf(const Entity &entity, llvm::ArrayRef<GenericArgument> generics, SourceLoc callLoc) {
  if (entity.isBuiltin)
    return {origin && origin->isBuiltin ? origin->callLoc : callLoc, "", true};
  std::vector<std::string> facts;
  for (auto [name, argument] : llvm::zip_equal(entity.item->as<syntax::Function>()->generics, generics))
    facts.push_back(name.text.str() + " = " + (argument.type ? argument.type->str() : std::to_string(argument.size)));
  if (indexType()->scalar == ScalarKind::I64)
    facts.emplace_back("i64 extents");
  if (facts.empty())
    return {callLoc, "", false};
  return {callLoc, llvm::formatv("'{0}' with {1}", entity.item->name.text, llvm::join(facts, ", ")), false};
}

/// Recursion through ever new types would never close a cycle in the call graph, so it is caught here.
bool Checker::checkNotRecursive(const Entity &entity, SourceLoc callLoc) {
  int64_t callers = 0;
  for (const Context *caller = context; caller; caller = caller->caller) {
    if (caller->entity == &entity) {
      report(callLoc, diag::Recursion, entity.item->name.text);
      return false;
    }
    if (++callers > limits::callDepth) {
      report(callLoc, diag::CallsTooDeep, limits::callDepth);
      return false;
    }
  }
  return true;
}

const Function *Checker::instantiate(Entity &entity, const std::vector<GenericArgument> &generics, SourceLoc callLoc) {
  const syntax::Item &item = *entity.item;
  Context *&known = instancesByKey[{&entity, indexType(), generics}];
  if (known && known->isDeclared)
    return known->function;
  if (known) {
    report(callLoc, diag::CyclicDefinition, item.name.text);
    return nullptr;
  }
  if (depth > limits::definitionDepth) {
    report(callLoc, diag::DefinitionsTooDeep, limits::definitionDepth);
    return nullptr;
  }
  if (!generics.empty() && !checkNotRecursive(entity, callLoc))
    return nullptr;

  Function &instance = module.functions.emplace_back();
  instance.name = item.name.text;
  instance.loc = item.name.loc;
  instance.indexType = indexType();
  instance.isBuiltin = entity.isBuiltin;
  instance.instanceNumber = entity.instanceCount++;
  Context &own = instances.emplace_back();
  own.entity = &entity;
  own.function = &instance;
  own.callable = item.as<syntax::Function>();
  own.caller = function ? context : nullptr;
  own.origin = originOf(entity, generics, callLoc);
  for (auto [name, argument] : llvm::zip_equal(item.as<syntax::Function>()->generics, generics)) {
    own.generics[name.text] = argument;
    instance.generics.emplace_back(name.text, argument.type, argument.size);
  }
  known = instancesByFunction[&instance] = &own;
  checkSignature(own, *item.as<syntax::Function>());
  const Function *adjoint = entity.adjoint ? instantiate(*entity.adjoint, generics, callLoc) : nullptr;
  if (adjoint && checkAdjointSignature(instance, *adjoint))
    instance.adjoint = adjoint;
  return &instance;
}

void Checker::checkSignature(Context &instance, const syntax::Function &definition) {
  // An instance takes the memory of many operations.
  constexpr int64_t instanceCost = 16;
  spend(instance.origin.callLoc, instanceCost + std::ssize(definition.generics));
  Entered entered(*this, instance);
  checkUnique(definition.generics);
  checkParameters();
  instance.result = definition.result ? resolveAnnotation(*definition.result) : Annotation{types.nothing(), {}};
  function->result = instance.result.type;
  instance.isDeclared = true;
  if (definition.kind == syntax::Function::Kind::Native)
    checkNative(definition);
  auto isTiled = [](const Parameter &parameter) { return parameter.variable->type->hasTile(); };
  if (definition.kind != syntax::Function::Kind::Plain &&
      (function->result->hasTile() || llvm::any_of(function->parameters, isTiled)))
    report(function->loc, diag::NotSupported, "a tile in the signature of a native or adjoint function");
}

/// In three rounds, since an extent may use a name that a later parameter has or binds.
void Checker::checkParameters() {
  llvm::ArrayRef<syntax::TypedName> written = context->callable->parameters;
  checkUnique(llvm::map_to_vector(written, [](const syntax::TypedName &parameter) { return parameter.name; }));
  llvm::SmallVector<Variable *> variables;
  for (const syntax::TypedName &parameter : written) {
    variables.push_back(declare(Variable::Kind::Parameter, parameter.name, resolveWithoutExtents(*parameter.type)));
    function->parameters.push_back({variables.back(), {}});
  }
  for (auto [syntax, parameter] : llvm::zip_equal(written, function->parameters))
    bindExtents(*syntax.type, parameter);
  for (auto [syntax, parameter, variable] : llvm::zip_equal(written, function->parameters, variables))
    variable->type = constrainExtents(*syntax.type, parameter);
}

void Checker::bindExtents(const syntax::Expr &type, Parameter &parameter) {
  const syntax::Index *index = arraySyntax(type);
  if (!index)
    return;
  for (const syntax::Selector &selector : index->selectors) {
    llvm::StringRef name = selector.begin ? selector.begin->bareName() : "";
    const Entity *entity = findEntity(name);
    bool isConstant =
        entity && !entity->isBuiltin && (entity->item->as<syntax::Const>() || entity->item->as<syntax::Broken>());
    bool isNew = !name.empty() && !context->scope.find(name) && !findGeneric(name) && !isConstant;
    const Variable *bound = isNew ? declare(Variable::Kind::Extent, {name, selector.loc}, indexType()) : nullptr;
    parameter.extents.push_back({bound, nullptr, ""});
  }
}

Type Checker::constrainExtents(const syntax::Expr &type, Parameter &parameter) {
  Annotation annotation = resolveExtents(type, parameter.variable->type);
  if (annotation.type->texture && (annotation.type->rank() < 1 || annotation.type->rank() > 3))
    return report(type.loc(), diag::BadTextureRank)->type;
  const syntax::Index *index = arraySyntax(type);
  parameter.extents.resize(annotation.extents.size());
  for (auto [axis, extent, value] : llvm::enumerate(parameter.extents, annotation.extents)) {
    int64_t size = annotation.type->shape[axis];
    if (size != dynamicExtent)
      extent.text = std::to_string(size);
    else
      extent.text = index ? spellSource(*index->selectors[axis].begin, /*substitutesConstants=*/true) : "_";
    if (index)
      extent.tokenCount = std::ssize(index->selectors[axis].begin->tokens);
    if (value && !extent.binds)
      extent.value = requireKnownAtLaunch(value);
  }
  return annotation.type;
}

void Checker::checkBody(Context &target) {
  if (target.body != Progress::Unchecked || !target.callable->body || shouldStop())
    return;
  target.body = Progress::Checking;
  Entered entered(*this, target);
  const syntax::Block &body = *target.callable->body;
  function->body = checkBlock(body);
  if (function->body.flow.fallsThrough && !function->result->isNothing() && !function->result->isError())
    report(body.closingBrace, diag::MissingReturn, function->name, function->result);
  target.scope = {};
  target.body = Progress::Checked;
}

void Checker::checkQueuedBodies() {
  while (nextQueuedBody < instances.size())
    checkBody(instances[nextQueuedBody++]);
}

} // namespace kernelc::sema
