#include "Evaluator.h"

#include "ScalarFolding.h"
#include "kernelc/Support/Limits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::sema {

static Scalars slice(const Scalars &scalars, size_t first, size_t count) {
  return Scalars(llvm::ArrayRef(scalars).slice(first, count));
}

/// A scalar stands for every element.
static uint64_t elementOf(const Scalars &value, unsigned index) { return value[value.size() == 1 ? 0 : index]; }

Evaluator::Result Evaluator::fail(const Expr &expr, Failure reason) {
  failure = reason;
  failureLoc = expr.loc;
  return std::nullopt;
}

Evaluator::Result Evaluator::evaluate(const Expr &expr) {
  if (const auto *constant = expr.as<Constant>(); constant && depth == 0)
    return constant->scalars;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Result value;
  for (const Expr *node : leftSpine(expr)) {
    fuel -= 1 + node->type->scalarCount();
    if (fuel < 0 || depth > limits::definitionDepth)
      return fail(*node, Failure::TooLong);
    value = value ? evaluateLink(*node, std::move(*value)) : evaluateLeaf(*node);
    if (!value)
      break;
  }
  return value;
}

bool Evaluator::evaluateAll(llvm::ArrayRef<const Expr *> exprs, std::vector<Scalars> &values) {
  for (const Expr *expr : exprs) {
    Result value = evaluate(*expr);
    if (!value)
      return false;
    values.push_back(std::move(*value));
  }
  return true;
}

Evaluator::Result Evaluator::evaluateLeaf(const Expr &expr) {
  if (expr.type->isError())
    return fail(expr, Failure::EarlierError);
  if (const auto *constant = expr.as<Constant>())
    return constant->scalars;
  if (const auto *ref = expr.as<VariableRef>(); ref && variables.contains(ref->variable))
    return variables.lookup(ref->variable);
  if (const auto *subscript = expr.as<Subscript>())
    return evaluateElement(expr, *subscript);
  if (const auto *extent = expr.as<Extent>()) {
    const Expr &array = *expr.operands.front();
    int64_t value = array.type->shape[extent->axis];
    bool isNamed = array.as<VariableRef>() || array.as<StorageRef>();
    return isNamed && value != dynamicExtent ? Scalars{static_cast<uint64_t>(value)} : fail(expr);
  }
  if (!expr.as<Compose>() && !expr.as<LocalArray>() && !expr.as<Field>() && !expr.as<Component>() && !expr.as<Call>() &&
      !expr.as<Detach>())
    return fail(expr);

  std::vector<Scalars> operands;
  if (!evaluateAll(expr.operands, operands))
    return std::nullopt;
  if (const auto *field = expr.as<Field>())
    return slice(operands.front(), field->member->firstScalar, expr.type->scalarCount());
  if (expr.as<Component>())
    return evaluateComponent(expr, operands);
  if (const auto *call = expr.as<Call>())
    return evaluateCall(expr, *call, operands);
  Scalars all;
  for (const Scalars &operand : operands)
    all.append(operand);
  return all;
}

Evaluator::Result Evaluator::evaluateLink(const Expr &expr, Scalars first) {
  if (expr.as<Each>() || expr.as<TileOperation>())
    return fail(expr);
  if (expr.as<Conditional>())
    return evaluate(*expr.operands[first.front() ? 1 : 2]);
  if (const auto *shuffle = expr.as<Shuffle>())
    return Scalars(llvm::map_range(shuffle->indices, [&](unsigned index) { return first[index]; }));
  if (const auto *reduction = expr.as<Reduction>()) {
    ScalarKind kind = expr.type->scalar;
    size_t runLength = first.size() / expr.type->scalarCount();
    Scalars result;
    for (auto [index, value] : llvm::enumerate(first))
      result.push_back(index % runLength ? *foldScalar(reduction->op, kind, kind, {result.pop_back_val(), value})
                                         : value);
    return result;
  }
  std::vector<Scalars> operands{std::move(first)};
  if (!evaluateAll(llvm::ArrayRef(expr.operands).drop_front(), operands))
    return std::nullopt;
  return evaluateOperation(expr, expr.as<Operation>()->op, operands);
}

Evaluator::Result Evaluator::evaluateOperation(const Expr &expr, Op op, llvm::ArrayRef<Scalars> operands) {
  Scalars result;
  for (unsigned index = 0; index < expr.type->scalarCount(); ++index) {
    Scalars inputs(llvm::map_range(operands, [&](const Scalars &value) { return elementOf(value, index); }));
    std::optional<uint64_t> scalar = foldScalar(op, expr.operands.front()->type->scalar, expr.type->scalar, inputs);
    if (!scalar)
      return fail(expr, Failure::DivisionByZero);
    result.push_back(*scalar);
  }
  return result;
}

Evaluator::Result Evaluator::evaluateComponent(const Expr &expr, llvm::ArrayRef<Scalars> operands) {
  int64_t index = integerValue(operands[1].front(), expr.operands[1]->type->scalar);
  if (index < 0 || index >= expr.operands[0]->type->shape.front())
    return fail(expr, Failure::OutOfBounds);
  return slice(operands[0], index * expr.type->scalarCount(), expr.type->scalarCount());
}

Evaluator::Result Evaluator::evaluateElement(const Expr &expr, const Subscript &subscript) {
  const auto *table = expr.operands.front()->as<StorageRef>();
  if (!table || table->storage->type->isMutable || expr.type->isArray())
    return fail(expr);
  int64_t element = 0;
  for (auto [selector, extent] : llvm::zip_equal(subscript.selectors, table->storage->type->shape)) {
    Result bits = evaluate(*selector.begin);
    if (!bits)
      return std::nullopt;
    int64_t index = integerValue(bits->front(), selector.begin->type->scalar);
    if (index < 0 || index >= extent)
      return fail(expr, Failure::OutOfBounds);
    element = element * extent + index;
  }
  return slice(table->storage->contents, element * expr.type->scalarCount(), expr.type->scalarCount());
}

Evaluator::Result Evaluator::evaluateCall(const Expr &expr, const Call &call, llvm::ArrayRef<Scalars> operands) {
  if (call.gradientOrder > 0 || !prepare(*call.callee))
    return fail(expr);
  if (!call.isPerElement)
    return invoke(expr, *call.callee, operands);
  Scalars result;
  for (unsigned index = 0; index < expr.type->scalarCount(); ++index) {
    auto element = [&](const Scalars &value) { return Scalars{elementOf(value, index)}; };
    Result scalar = invoke(expr, *call.callee, llvm::map_to_vector(operands, element));
    if (!scalar)
      return std::nullopt;
    result.append(*scalar);
  }
  return result;
}

Evaluator::Result Evaluator::invoke(const Expr &call, const Function &callee, llvm::ArrayRef<Scalars> arguments) {
  // Recursion, which is reported later, must not disturb the caller's variables meanwhile.
  llvm::SaveAndRestore frame(variables, decltype(variables)());
  for (auto [parameter, argument] : llvm::zip_equal(callee.parameters, arguments))
    bind(*parameter.variable, argument);
  Result result;
  if (run(call, callee.body, result))
    return result ? result : fail(call);
  if (callee.isBuiltin)
    failureLoc = call.loc;
  return std::nullopt;
}

bool Evaluator::run(const Expr &call, const Block &block, Result &result) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  for (const Stmt *stmt : block.statements) {
    if (const auto *declare = std::get_if<Declare>(&stmt->node)) {
      Result value = declare->value->type->isArray() ? fail(call) : evaluate(*declare->value);
      if (!value)
        return false;
      for (auto [index, variable] : llvm::enumerate(declare->variables)) {
        unsigned first = index ? declare->value->type->members[index].firstScalar : 0;
        if (variable)
          bind(*variable, slice(*value, first, variable->type->scalarCount()));
      }
    } else if (const auto *branch = std::get_if<If>(&stmt->node)) {
      Result condition = evaluate(*branch->condition);
      if (!condition || !run(call, condition->front() ? branch->whenTrue : branch->whenFalse, result))
        return false;
    } else {
      const auto *exit = std::get_if<Return>(&stmt->node);
      result = exit && exit->value ? evaluate(*exit->value) : fail(call);
      return result.has_value();
    }
    if (result)
      break;
  }
  return true;
}

} // namespace kernelc::sema
