#include "Emitter.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace kernelc::irgen {

using sema::Expr;
using sema::Op;

Values FunctionEmitter::emit(const Expr &expr) {
  llvm::SmallVector<const Expr *> spine = sema::leftSpine(expr);
  const Expr &leaf = *spine.front();
  builder.moveTo(leaf.loc);
  Values values = std::visit([&](const auto &node) { return emitLeaf(leaf, node); }, leaf.node);
  for (const Expr *link : llvm::drop_begin(spine))
    values = emitLink(*link, std::move(values));
  return values;
}

llvm::SmallVector<Values> FunctionEmitter::emitOperands(const Expr &expr, size_t skipped) {
  llvm::SmallVector<Values> operands;
  for (const Expr *operand : llvm::drop_begin(expr.operands, skipped))
    operands.push_back(emit(*operand));
  builder.moveTo(expr.loc);
  return operands;
}

Values FunctionEmitter::emitLink(const Expr &expr, Values first) {
  if (expr.as<sema::Conditional>())
    return branch(
        expr.loc, first.front(), [&] { return emit(*expr.operands[1]); }, [&] { return emit(*expr.operands[2]); });
  if (const auto *shuffle = expr.as<sema::Shuffle>())
    return Values(llvm::map_range(shuffle->indices, [&](unsigned index) { return first[index]; }));
  llvm::SmallVector<Values> operands = emitOperands(expr, /*skipped=*/1);
  if (const auto *reduction = expr.as<sema::Reduction>())
    return emitReduction(expr, reduction->op, first);
  operands.insert(operands.begin(), std::move(first));
  if (expr.as<sema::Each>())
    return emitEach(expr, operands);
  if (expr.as<sema::TileOperation>())
    return emitTileOperation(expr, operands);
  return emitOperation(expr, expr.as<sema::Operation>()->op, operands);
}

Values FunctionEmitter::emitReduction(const Expr &expr, Op op, llvm::ArrayRef<Value> terms) {
  ScalarKind kind = expr.type->scalar;
  size_t runLength = terms.size() / expr.type->scalarCount();
  Values results;
  for (auto [index, term] : llvm::enumerate(terms))
    results.push_back(index % runLength ? builder.apply(op, {{results.pop_back_val(), kind}, {term, kind}}).value
                                        : term);
  return results;
}

Values FunctionEmitter::emitOperation(const Expr &expr, Op op, llvm::ArrayRef<Values> operands) {
  Values results;
  for (unsigned index = 0; index < expr.type->scalarCount(); ++index) {
    llvm::SmallVector<Scalar, 3> inputs;
    for (auto [values, operand] : llvm::zip_equal(operands, expr.operands))
      inputs.push_back({elementOf(values, index), operand->type->scalar});
    if (!launchText.empty())
      checkLaunchArithmetic(op, inputs);
    if (op == Op::Convert)
      results.push_back(builder.convert(inputs.front(), expr.type->scalar).value);
    else if (op == Op::Bitcast)
      results.push_back(builder.bitcast(inputs.front(), expr.type->scalar).value);
    else
      results.push_back(builder.apply(op, inputs).value);
  }
  return results;
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Constant &constant) {
  Values values;
  // The only constant tile is that of a `var` with no initial value.
  for (auto [type, kind, bits] : llvm::zip_equal(builder.flatTypes(expr.type), expr.type->scalars, constant.scalars))
    values.push_back(type.isIntOrFloat() ? builder.constant(kind, bits).value : builder.zero(type));
  return values;
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::StorageRef &ref) {
  return {array::StorageViewOp::create(builder, builder.viewType(expr.type), ModuleEmitter::symbolOf(*ref.storage))};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Compose &) {
  Values values;
  for (const Values &part : emitOperands(expr))
    values.append(part);
  return values;
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Call &node) {
  llvm::SmallVector<Values> arguments = emitOperands(expr);
  if (!node.isPerElement)
    return callGradient(*node.callee, arguments, node.gradientOrder);
  Values results;
  for (unsigned index = 0; index < expr.type->scalarCount(); ++index) {
    auto element = [&](const Values &argument) { return Values{elementOf(argument, index)}; };
    results.append(call(*node.callee, llvm::map_to_vector(arguments, element)));
  }
  return results;
}

/// The types that `array.print` takes.
static ScalarKind printedKind(ScalarKind kind) {
  if (sema::isInteger(kind))
    return sema::isSigned(kind) ? ScalarKind::I64 : ScalarKind::U64;
  return sema::bitWidth(kind) == 16 ? ScalarKind::F32 : kind;
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Print &print) {
  Values values;
  llvm::SmallVector<bool> isUnsigned;
  llvm::SmallVector<Values> operands = emitOperands(expr);
  for (auto [operand, scalars] : llvm::zip_equal(expr.operands, operands)) {
    for (auto [value, kind] : llvm::zip_equal(scalars, operand->type->scalars)) {
      values.push_back(builder.convert({value, kind}, printedKind(kind)).value);
      isUnsigned.push_back(sema::isUnsigned(kind));
    }
  }
  array::PrintOp::create(builder, builder.getStrArrayAttr(llvm::to_vector_of<llvm::StringRef>(print.texts)), values,
                         builder.getDenseBoolArrayAttr(isUnsigned));
  return {};
}

Values FunctionEmitter::emitLeaf(const Expr &expr, const sema::Assert &assertion) {
  builder.check(array::CheckKind::Assertion, emitOperands(expr).front().front(), assertion.message);
  return {};
}

} // namespace kernelc::irgen
