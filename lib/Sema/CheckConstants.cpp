// What must, or may, be known before a kernel runs.

#include "Checker.h"
#include "Literals.h"
#include "ScalarFolding.h"

#include <bit>

namespace kernelc::sema {

Evaluator Checker::makeEvaluator(bool entersUserFunctions) {
  auto prepare = [this, entersUserFunctions](const Function &callee) {
    if ((!entersUserFunctions && !callee.isBuiltin) || depth > limits::definitionDepth)
      return false;
    Context &instance = *instancesByFunction.lookup(&callee);
    checkBody(instance);
    return instance.body == Progress::Checked;
  };
  return {prepare, evaluationSteps};
}

std::optional<Scalars> Checker::requireConstant(const Expr *value) {
  Evaluator evaluator = makeEvaluator(/*entersUserFunctions=*/true);
  std::optional<Scalars> result = evaluator.evaluate(*value);
  if (result)
    return result;
  switch (evaluator.failure) {
  case Evaluator::Failure::NotConstant:
    report(evaluator.failureLoc, diag::NotConstant);
    break;
  case Evaluator::Failure::DivisionByZero:
    report(evaluator.failureLoc, diag::ConstantDivisionByZero);
    break;
  case Evaluator::Failure::OutOfBounds:
    report(evaluator.failureLoc, diag::ConstantOutOfBounds);
    break;
  case Evaluator::Failure::TooLong:
    report(value->loc, diag::ConstantTooLong);
    break;
  case Evaluator::Failure::EarlierError:
    break;
  }
  return std::nullopt;
}

std::optional<int64_t> Checker::requireSize(const syntax::Expr &syntax) {
  const Expr *value = asInteger(check(&syntax), ScalarKind::I64);
  std::optional<Scalars> bits = requireConstant(value);
  if (!bits)
    return std::nullopt;
  int64_t size = integerValue(bits->front(), value->type->scalar);
  if (size < 0) {
    report(syntax.loc(), diag::NegativeSize, size);
    return std::nullopt;
  }
  return size;
}

std::optional<int64_t> Checker::knownInteger(const Expr *value, bool entersUserFunctions) {
  std::optional<Scalars> bits = makeEvaluator(entersUserFunctions).evaluate(*value);
  return bits ? std::optional(integerValue(bits->front(), value->type->scalar)) : std::nullopt;
}

const Expr *Checker::foldToLiteral(const Expr *call, llvm::ArrayRef<const Expr *> arguments) {
  ScalarKind kind = call->type->holdsFloats() ? ScalarKind::F64 : ScalarKind::I64;
  auto fits = [&](const Expr *argument) { return argument->as<Literal>() && bitsAs(*argument->as<Literal>(), kind); };
  if (!call->as<Deferred>() || !llvm::all_of(arguments, fits))
    return call;
  const Expr *typed = coerce(call, types.numeric(kind));
  std::optional<Scalars> bits = requireConstant(typed);
  if (!bits)
    return invalid();
  Literal result = isFloat(kind) ? floatLiteral(std::bit_cast<double>(bits->front()))
                                 : integerLiteral(integerValue(bits->front(), kind));
  result.isTruncated = llvm::any_of(arguments, [](const Expr *value) { return value->as<Literal>()->isTruncated; });
  return literal(call->loc, std::move(result));
}

/// Whether a launcher can compute `value` from the values of its operands.
static bool isComputedAtLaunch(const Expr &value) {
  if (const auto *ref = value.as<VariableRef>())
    return ref->variable->kind != Variable::Kind::GridIndex && !value.type->holdsFloats();
  if (const auto *call = value.as<Call>())
    return call->isPerElement && !value.type->holdsFloats();
  if (const auto *operation = value.as<MapOperation>())
    return operation->kind == MapOperation::Kind::Slots;
  bool isArithmetic = value.as<Operation>() || value.as<Reduction>() || value.as<Shuffle>() || value.as<Conditional>();
  bool isAccess = value.as<Compose>() || value.as<Field>() || value.as<Component>() || value.as<Extent>();
  return (isArithmetic || isAccess) && !value.type->holdsFloats() && !value.type->isArray();
}

const Expr *Checker::requireKnownAtLaunch(const Expr *value) {
  std::vector<const Expr *> pending{value};
  while (!pending.empty()) {
    const Expr *node = pending.back();
    pending.pop_back();
    if (node->as<Constant>() || node->as<Invalid>() || (node->as<StorageRef>() && node->type->isArray()))
      continue;
    if (isComputedAtLaunch(*node)) {
      llvm::append_range(pending, node->operands);
      continue;
    }
    std::optional<Scalars> scalars = makeEvaluator(/*entersUserFunctions=*/true).evaluate(*node);
    if (!scalars)
      return report(node->loc, diag::NotKnownAtLaunch);
    // The launcher reads no table and runs no function, so it is given the value. The node is this module's own.
    *const_cast<Expr *>(node) = Expr{node->loc, node->type, Constant{std::move(*scalars)}, {}};
  }
  return value;
}

std::string Checker::spellSource(const syntax::Expr &syntax, bool substitutesConstants) {
  constexpr size_t maxLength = 120;
  auto spellToken = [&](const syntax::Token &token) {
    llvm::StringRef text = token.text();
    const Entity *entity = substitutesConstants && !context->scope.find(text) ? findEntity(text) : nullptr;
    const Expr *value = entity ? entity->value : nullptr;
    if (value && value->as<Literal>())
      return spell(*value->as<Literal>());
    if (value && value->as<Constant>() && value->type->isScalar() && value->type->holdsIntegers())
      return std::to_string(integerValue(value->as<Constant>()->scalars.front(), value->type->scalar));
    return token.kind == syntax::TokenKind::String ? "\"...\"" : text.str();
  };

  std::string text;
  const syntax::Token *previous = nullptr;
  for (const syntax::Token &token : syntax.tokens) {
    if (text.size() > maxLength)
      return text + "...";
    bool isField = previous && previous->kind == syntax::TokenKind::Dot;
    text += (previous && !previous->touches(token) ? " " : "") + (isField ? token.text().str() : spellToken(token));
    previous = &token;
  }
  return text;
}

} // namespace kernelc::sema
