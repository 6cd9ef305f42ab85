// `@grad`, `@jvp`, `adjoint fn` and `grad(f)`.

#include "Checker.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

Type Checker::derivativeType(Type type) {
  if (type->isArray())
    return types.array(derivativeType(type->element), type->shape, type->isMutable);
  bool isHalf = type->holdsFloats() && bitWidth(type->scalar) == 16;
  return isHalf ? types.numeric(ScalarKind::F32, type->shape) : type;
}

void Checker::checkDerivativeRequests(Kernel &kernel) {
  if (kernel.attributes.grad) {
    kernel.grad = checkDerivative(kernel, *kernel.attributes.grad, Derivative::Mode::Reverse);
    for (llvm::StringRef suffix : {"_grad", "_record", "_residual_bytes"})
      checkNameIsFree(kernel, suffix);
  }
  if (kernel.attributes.jvp) {
    kernel.jvp = checkDerivative(kernel, *kernel.attributes.jvp, Derivative::Mode::Forward);
    checkNameIsFree(kernel, "_jvp");
  }
}

void Checker::checkNameIsFree(const Kernel &kernel, llvm::StringRef suffix) {
  std::string name = (kernel.name + suffix).str();
  const Entity *other = userEntities.contains(name) ? userEntities[name] : kernelEntities.lookup(name);
  if (other && (other->item->as<syntax::Kernel>() || other->item->as<syntax::Global>())) {
    report(other->item->name.loc, diag::DerivativeNameClash, name, kernel.name);
    diagnostics.emit(kernel.loc, diag::FirstDefinition);
  }
}

void Checker::checkShadowNameIsFree(llvm::StringRef prefix, llvm::StringRef owner) {
  std::string name = (prefix + owner).str();
  const Variable *other = context->scope.find(name);
  if (other && other->kind == Variable::Kind::Parameter)
    report(other->loc, diag::DerivativeNameClash, name, owner);
}

Derivative Checker::checkDerivative(const Kernel &kernel, const syntax::DerivativeRequest &request,
                                    Derivative::Mode mode) {
  auto parameters = llvm::map_to_vector(kernel.parameters, [](const Parameter &each) { return each.variable->name; });
  llvm::DenseSet<const Variable *> listed;
  for (const syntax::Identifier &name : request.listed) {
    const Variable *variable = context->scope.find(name.text);
    if (!variable || variable->kind != Variable::Kind::Parameter)
      report(name.loc, Suggesting(diag::NotAParameter, closestName(name.text, parameters)), name.text, kernel.name);
    else if (!variable->type->hasFloat() && !variable->type->isError())
      report(name.loc, diag::NothingToDifferentiate, variable->type);
    else if (!listed.insert(variable).second)
      report(name.loc, diag::ArgumentRepeated, name.text);
  }

  bool isReverse = mode == Derivative::Mode::Reverse;
  llvm::StringRef prefix = isReverse ? "adj_" : "tan_";
  Derivative derivative{mode, (kernel.name + (isReverse ? "_grad" : "_jvp")).str(), {}, "residuals"};
  for (auto [number, parameter] : llvm::enumerate(kernel.parameters)) {
    const Variable &primal = *parameter.variable;
    if (!primal.type->hasFloat() || (!request.listed.empty() && !listed.contains(&primal)))
      continue;
    checkShadowNameIsFree(prefix, primal.name);
    Type type = derivativeType(primal.type);
    if (isReverse)
      type = type->isArray() ? types.array(type->element, type->shape, /*isMutable=*/true)
                             : types.array(type, {}, /*isMutable=*/true);
    derivative.shadows.push_back({static_cast<unsigned>(number), (prefix + primal.name).str(), type});
  }
  while (context->scope.find(derivative.residualsName))
    derivative.residualsName += "_";
  return derivative;
}

void Checker::attachAdjoint(const syntax::Item &item) {
  Entity *primal = userEntities.lookup(item.name.text);
  if (primal && primal->item->as<syntax::Broken>())
    return;
  const auto *definition = primal ? primal->item->as<syntax::Function>() : nullptr;
  if (!definition) {
    report(item.name.loc, diag::AdjointWithoutFunction, item.name.text);
    return;
  }
  auto section = llvm::find_if(definition->sections, [](const Section &s) { return s.kind == Section::Kind::Adjoint; });
  size_t generics = item.as<syntax::Function>()->generics.size();
  if (primal->adjoint || section != definition->sections.end()) {
    report(item.name.loc, diag::Redefinition, ("adjoint " + item.name.text).str());
    diagnostics.emit(primal->adjoint ? primal->adjoint->item->name.loc : section->keywordLoc, diag::FirstDefinition);
  } else if (generics != definition->generics.size()) {
    report(item.name.loc, diag::GenericCount, item.name.text, std::ssize(definition->generics),
           static_cast<int64_t>(generics));
  } else {
    primal->adjoint = &adjointEntities.emplace_back(Entity{.item = &item});
  }
}

bool Checker::checkAdjointSignature(const Function &primal, const Function &adjoint) {
  auto typeOf = [](const Parameter &parameter) { return parameter.variable->type; };
  llvm::SmallVector<Type> wanted = llvm::map_to_vector(primal.parameters, typeOf);
  llvm::SmallVector<Type> gradients =
      llvm::filter_to_vector(wanted, [](Type type) { return !type->isArray() && type->hasFloat(); });
  wanted.push_back(primal.result);
  llvm::SmallVector<Type> found = llvm::map_to_vector(adjoint.parameters, typeOf);
  if (llvm::is_contained(wanted, types.error()) || llvm::is_contained(found, types.error()) ||
      adjoint.result->isError())
    return false;

  unsigned errors = diagnostics.errorCount();
  if (primal.result->isArray() || !primal.result->hasFloat() || gradients.empty()) {
    report(adjoint.loc, diag::AdjointNeedsFloats, primal.name);
  } else if (found.size() != wanted.size()) {
    report(adjoint.loc, diag::AdjointParameterCount, primal.name, primal.result);
  } else {
    for (auto [parameter, type] : llvm::zip_equal(adjoint.parameters, wanted))
      if (typeOf(parameter) != type)
        report(parameter.variable->loc, diag::TypeMismatch, type, typeOf(parameter));
    Type result = gradients.size() == 1 ? gradients.front() : tupleType(adjoint.loc, gradients);
    if (adjoint.result != result && !result->isError())
      report(adjoint.loc, diag::AdjointResult, primal.name, result);
  }
  return diagnostics.errorCount() == errors;
}

const syntax::Call *Checker::asGradient(const syntax::Expr &syntax) {
  const auto *call = syntax.as<syntax::Call>();
  bool isHidden = context->scope.find("grad") || findGeneric("grad") || findEntity("grad");
  return call && call->callee->bareName() == "grad" && !isHidden ? call : nullptr;
}

const Expr *Checker::checkGradientCall(const syntax::Call &written, SourceLoc loc) {
  const syntax::Expr *target = written.callee;
  unsigned order = 0;
  for (const syntax::Call *gradient = nullptr; (gradient = asGradient(*target)); ++order) {
    if (gradient->arguments.size() != 1 || !gradient->arguments.front().label.text.empty())
      return report(target->loc(), diag::MisusedGrad);
    target = gradient->arguments.front().value;
  }
  const auto *name = target->as<syntax::Name>();
  Entity *entity = name && !context->scope.find(name->text) ? findEntity(name->text) : nullptr;
  if (entity && entity->item->as<syntax::Broken>())
    return invalid();
  if (!entity || !entity->item->as<syntax::Function>())
    return report(target->loc(), diag::MisusedGrad);
  return callFunction(*entity, checkArguments({{name->text, loc}, name->arguments, written.arguments, {}, order}));
}

const Expr *Checker::makeGradient(const Function &callee, CallSyntax call) {
  if (anyInvalid(call.values) || callee.result->isError())
    return invalid();
  if (!callee.result->isScalar() || !callee.result->holdsFloats())
    return report(call.loc, diag::GradientOfNonScalar, callee.name, callee.result);
  Type type = callee.parameters.empty() ? types.nothing() : callee.parameters.front().variable->type;
  if (type->isArray() || !type->hasFloat())
    return report(call.loc, diag::GradientByNonFloat, callee.name, type);
  if (type->hasTile())
    return report(call.loc, diag::NotSupported, "'grad' by a tile");
  if (call.gradientOrder > 1 && !type->isScalar())
    return report(call.loc, diag::GradientOfNonScalar, ("grad(" + callee.name + ")").str(), type);
  return makeCall(call.loc, Call{.callee = &callee, .gradientOrder = call.gradientOrder}, type, std::move(call.values));
}

const Expr *Checker::detach(SourceLoc loc, const Expr *value) {
  if (value->as<Literal>())
    return value;
  if (value->as<Deferred>())
    return defer(loc, value->type, {value}, [=, this](Type chosen) { return detach(loc, coerce(value, chosen)); });
  value = settle(value);
  return make(loc, value->type, Detach{}, {value});
}

} // namespace kernelc::sema
