#include "ExprBuilder.h"

#include "kernelc/Support/Limits.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::sema {

ExprBuilder::ExprBuilder(Module &module, DiagnosticEngine &diagnostics)
    : module(module), types(module.types), diagnostics(diagnostics),
      invalidExpr(&module.expressions.emplace_back(Expr{{}, types.error(), Invalid{}, {}})) {}

bool ExprBuilder::anyInvalid(llvm::ArrayRef<const Expr *> exprs) {
  return llvm::any_of(exprs, [](const Expr *expr) { return expr->type->isError(); });
}

void ExprBuilder::spend(SourceLoc loc, int64_t operations) {
  if (spent + operations > limits::operations)
    report(loc, diag::ProgramTooLarge, limits::operations);
  spent += operations;
  if (function)
    function->operations += operations;
}

bool ExprBuilder::isOverBudget() const { return spent > limits::operations; }

const Expr *ExprBuilder::make(SourceLoc loc, Type type, Expr::Node node, Operands operands) {
  if (type->isError() || anyInvalid(operands) || isOverBudget())
    return invalid();
  spend(loc, std::max(type->scalarCount(), 1U));
  if (function && !function->firstTile && type->hasTile())
    function->firstTile = loc;
  return &module.expressions.emplace_back(Expr{loc, type, std::move(node), std::move(operands)});
}

const Expr *ExprBuilder::literal(SourceLoc loc, Literal value) {
  Type type = value.integer ? types.integerLiteral() : types.floatLiteral();
  return make(loc, type, std::move(value));
}

const Expr *ExprBuilder::boolean(SourceLoc loc, bool value) { return make(loc, types.boolean(), Constant{{value}}); }

const Expr *ExprBuilder::zero(SourceLoc loc, Type type) {
  return make(loc, type, Constant{Scalars(type->scalarCount(), 0)});
}

const Expr *ExprBuilder::tuple(SourceLoc loc, Operands parts) {
  Type type = tupleType(loc, llvm::map_to_vector(parts, [](const Expr *part) { return part->type; }));
  return make(loc, type, Compose{}, std::move(parts));
}

const Expr *ExprBuilder::shuffle(const Expr *value, llvm::ArrayRef<int64_t> shape,
                                 llvm::function_ref<unsigned(unsigned)> source) {
  if (value->type->isError() || isOverBudget())
    return invalid();
  Type type = types.numeric(value->type->scalar, shape);
  Shuffle node;
  for (unsigned index = 0; index < type->scalarCount(); ++index)
    node.indices.push_back(source(index));
  return make(value->loc, type, std::move(node), {value});
}

Type ExprBuilder::numericType(SourceLoc loc, ScalarKind scalar, llvm::ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (int64_t extent : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  if (count == 0)
    return report(loc, diag::EmptyValue)->type;
  if (count > limits::scalarsInValue)
    return report(loc, diag::ValueTooLarge, limits::scalarsInValue)->type;
  return types.numeric(scalar, shape);
}

bool ExprBuilder::checkAggregateSize(SourceLoc loc, llvm::ArrayRef<Type> parts) {
  int64_t count = 0;
  int64_t depth = 0;
  for (Type part : parts) {
    if (part->isError())
      return false;
    count += part->scalarCount();
    depth = std::max(depth, part->depth + 1);
  }
  if (count == 0)
    report(loc, diag::EmptyValue);
  else if (count > limits::scalarsInValue)
    report(loc, diag::ValueTooLarge, limits::scalarsInValue);
  else if (depth > limits::nesting)
    report(loc, diag::NestingTooDeep, limits::nesting);
  else {
    spend(loc, count);
    return true;
  }
  return false;
}

Type ExprBuilder::tupleType(SourceLoc loc, llvm::ArrayRef<Type> parts) {
  for (Type part : parts)
    if (part->isArray() || part->isNothing())
      return report(loc, diag::BadTuplePart, part)->type;
  return checkAggregateSize(loc, parts) ? types.tuple(parts) : types.error();
}

const Expr *ExprBuilder::defer(SourceLoc loc, Type literalType, llvm::ArrayRef<const Expr *> operands,
                               std::function<const Expr *(Type)> build) {
  unsigned depth = 0;
  for (const Expr *operand : operands)
    if (const auto *deferred = operand->as<Deferred>())
      depth = std::max(depth, deferred->depth + 1);
  // Building recurses, so a very long chain stops waiting for its context.
  if (depth > limits::definitionDepth)
    return build(settled(literalType));
  return make(loc, literalType, Deferred{std::move(build), depth});
}

} // namespace kernelc::sema
