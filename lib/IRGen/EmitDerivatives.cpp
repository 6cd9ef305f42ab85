// The ops with which the front end asks for derivatives. GradOps.td describes them.

#include "Emitter.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::irgen {

static bool isFloat(Value value) { return llvm::isa<mlir::FloatType>(value.getType()); }

static Values floatsOf(llvm::ArrayRef<Values> arguments) {
  Values floats;
  for (const Values &argument : arguments)
    llvm::copy_if(argument, std::back_inserter(floats), isFloat);
  return floats;
}

/// Gives each float among `values` a new argument of `block` to stand for it.
static void replaceFloatsByArguments(llvm::MutableArrayRef<Values> values, mlir::Block &block, mlir::Location loc) {
  for (Values &group : values)
    for (Value &value : llvm::make_filter_range(group, isFloat))
      value = block.addArgument(value.getType(), loc);
}

llvm::SmallVector<Slot> FunctionEmitter::declareShadows(mlir::Block &block, const sema::Derivative &derivative) {
  if (derivative.mode == sema::Derivative::Mode::Reverse)
    block.addArgument(builder.getI64Type(), mlir::NameLoc::get(builder.getStringAttr(derivative.residualsName),
                                                               builder.locate(function.loc)));
  return llvm::map_to_vector(derivative.shadows, [&](const sema::Derivative::Shadow &shadow) {
    Slot slot = slots.add(shadow.type, shadow.name);
    addArguments(block, slot, shadow.type, function.parameters[shadow.parameter].variable->loc);
    return slot;
  });
}

void FunctionEmitter::shapeShadow(const sema::Derivative::Shadow &shadow, Slot slot) {
  if (!shadow.type->isArray())
    return;
  const sema::Variable &primal = *function.parameters[shadow.parameter].variable;
  builder.moveTo(primal.loc);
  Values extents;
  if (primal.type->isArray())
    extents = declaredExtents.lookup(slots.read(variables.lookup(&primal)));
  else
    appendComponentExtents(extents, shadow.type);
  slots.bind(slot, array::ShapedOp::create(builder, slots.read(slot), extents).getResult());
}

void FunctionEmitter::joinShadow(const sema::Derivative::Shadow &shadow, Slot slot) {
  const sema::Variable &primal = *function.parameters[shadow.parameter].variable;
  builder.moveTo(primal.loc);
  Slot primalSlot = variables.lookup(&primal);
  Values values = slots.read(primalSlot, valueCount(primal.type));
  if (primal.type->isArray()) {
    Values extents = declaredExtents.lookup(values.front());
    values.front() = grad::PairOp::create(builder, values.front(), slots.read(slot));
    declaredExtents[values.front()] = extents;
  } else if (shadow.type->isArray()) {
    Value *value = values.begin();
    forEachScalar({.type = shadow.type->element, .view = slots.read(slot)}, [&](Value view, mlir::ValueRange indices) {
      if (isFloat(*value)) {
        for (Value index : indices)
          view = array::PickOp::create(builder, view, 0U, index);
        *value = grad::InputOp::create(builder, *value, view);
      }
      ++value;
    });
  } else {
    for (auto [offset, value] : llvm::enumerate(values))
      if (isFloat(value))
        value = grad::DualOp::create(builder, value, slots.read(slot + offset));
  }
  slots.bind(primalSlot, values);
}

Value FunctionEmitter::pairWithGradient(Value view, const sema::FromAddress &node, mlir::ValueRange extents) {
  mlir::Location loc = builder.getLoc();
  Value address = emitScalar(*node.gradientAddress).value;
  builder.setLoc(loc);
  Value shadow = array::FromAddressOp::create(builder, builder.viewType(node.gradientType), address, extents);
  return grad::PairOp::create(builder, view, shadow);
}

Values FunctionEmitter::emitLeaf(const sema::Expr &expr, const sema::Detach &) {
  Values values = emitOperands(expr).front();
  for (auto [value, kind] : llvm::zip_equal(values, expr.type->scalars))
    if (sema::isFloat(kind))
      value = tiles.map(value, [&](Value scalar) { return grad::DetachOp::create(builder, scalar); });
  return values;
}

Values FunctionEmitter::callWithAdjoint(const sema::Function &callee, llvm::ArrayRef<Values> arguments) {
  mlir::Location loc = builder.getLoc();
  auto op = grad::CustomOp::create(builder, builder.flatTypes(callee.result), floatsOf(arguments));
  mlir::OpBuilder::InsertionGuard guard(builder);
  llvm::SmallVector<Values> inner(arguments);
  replaceFloatsByArguments(inner, *builder.createBlock(&op.getPrimal()), loc);
  grad::YieldOp::create(builder, callBody(callee, inner));

  mlir::Block &adjoint = *builder.createBlock(&op.getAdjoint());
  Values &seeds = inner.emplace_back();
  for (mlir::Type type : op.getResultTypes())
    seeds.push_back(llvm::isa<mlir::FloatType>(type) ? op.getResult(seeds.size()) : builder.zero(type));
  replaceFloatsByArguments(inner, adjoint, loc);
  llvm::SaveAndRestore spent(order, order.inAdjoint());
  grad::YieldOp::create(builder, floatsOf(call(*callee.adjoint, inner)));
  return op.getResults();
}

Values FunctionEmitter::callGradient(const sema::Function &callee, llvm::ArrayRef<Values> arguments, unsigned times) {
  if (times == 0)
    return call(callee, arguments);
  Values inputs = floatsOf(arguments.front());
  auto op = grad::GradientOp::create(builder, mlir::ValueRange(inputs).getTypes(), inputs);
  llvm::SmallVector<Values> inner(arguments);
  replaceFloatsByArguments(inner.front(), *builder.createBlock(&op.getRegion()), builder.getLoc());
  llvm::SaveAndRestore deeper(order, order.inGradient());
  grad::YieldOp::create(builder, callGradient(callee, inner, times - 1));

  builder.setInsertionPointAfter(op);
  auto next = op.result_begin();
  return Values(llvm::map_range(arguments.front(),
                                [&](Value value) { return isFloat(value) ? *next++ : builder.zero(value.getType()); }));
}

} // namespace kernelc::irgen
