// Signatures: parameters and their extents, a kernel's prologue, and calls.

#include "Emitter.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kernelc::irgen {

using sema::Op;

Slot FunctionEmitter::declare(const sema::Variable &variable) {
  return variables[&variable] = slots.add(variable.type, variable.name);
}

void FunctionEmitter::declareArguments(mlir::Block &block, const sema::Variable &variable) {
  addArguments(block, declare(variable), variable.type, variable.loc);
}

void FunctionEmitter::addArguments(mlir::Block &block, Slot first, sema::Type type, SourceLoc loc) {
  for (auto [offset, flat] : llvm::enumerate(builder.flatTypes(type)))
    slots.write(first + offset, block.addArgument(flat, slots.named(first + offset, builder.locate(loc))));
}

void FunctionEmitter::bindExtentNames(const sema::Function &owner) {
  for (const sema::Parameter &parameter : owner.parameters) {
    for (auto [axis, extent] : llvm::enumerate(parameter.extents)) {
      if (!extent.binds)
        continue;
      Value view = slots.read(variables.lookup(parameter.variable));
      slots.bind(declare(*extent.binds), extentOf(view, parameter.variable->type, axis).value);
    }
  }
}

Values FunctionEmitter::emitParameterExtents(const sema::Parameter &parameter) {
  Values extents;
  for (auto [axis, extent] : llvm::enumerate(parameter.extents)) {
    builder.moveTo(parameter.variable->loc);
    if (extent.binds)
      extents.push_back(slots.read(variables.lookup(extent.binds)));
    else if (!extent.value)
      extents.push_back(
          extentOf(slots.read(variables.lookup(parameter.variable)), parameter.variable->type, axis).value);
    else if (llvm::isa<array::KernelOp>(builder.getBlock()->getParentOp()))
      extents.push_back(emitLaunchValue(*extent.value, extent.text).value);
    else
      extents.push_back(builder.convert(emitScalar(*extent.value), indexKind).value);
  }
  return extents;
}

/// A grid or an extent that wrapped around would silently be too small, so the launch is refused instead.
Scalar FunctionEmitter::emitLaunchValue(const sema::Expr &expr, llvm::StringRef text) {
  llvm::SaveAndRestore atLaunch(launchText, text);
  Scalar value = emitScalar(expr);
  checkFitsIndex(value, "'" + text + "'");
  return builder.convert(value, indexKind);
}

void FunctionEmitter::checkLaunchArithmetic(Op op, llvm::ArrayRef<Scalar> operands) {
  if (!llvm::is_contained({Op::Add, Op::Sub, Op::Mul}, op) || operands.front().kind != ScalarKind::I32)
    return;
  Scalar lhs = builder.convert(operands[0], ScalarKind::I64);
  Scalar exact = builder.apply(op, {lhs, builder.convert(operands[1], ScalarKind::I64)});
  llvm::SaveAndRestore narrow(indexKind, ScalarKind::I32);
  checkFitsIndex(exact, "'" + launchText + "'");
}

void FunctionEmitter::checkFitsIndex(Scalar value, const llvm::Twine &what) {
  if (sema::widensTo(value.kind, indexKind))
    return;
  auto require = [&](Op comparison, int64_t bound) {
    Value holds = builder.apply(comparison, {value, builder.constant(value.kind, bound)}).value;
    builder.check(array::CheckKind::Shape, holds, what + " reaches {}, which does not fit " + sema::nameOf(indexKind),
                  value);
  };
  require(Op::LessEqual, llvm::maxIntN(sema::bitWidth(indexKind)));
  if (sema::isSigned(value.kind))
    require(Op::GreaterEqual, llvm::minIntN(sema::bitWidth(indexKind)));
}

static void markTileProgram(array::KernelOp op, const sema::Kernel &kernel) {
  mlir::Builder builder(op);
  op->setAttr(tile::programMark, builder.getUnitAttr());
  if (kernel.warps)
    op->setAttr(tile::warpsMark, builder.getI32IntegerAttr(static_cast<int32_t>(*kernel.warps)));
  if (kernel.stages)
    op->setAttr(tile::stagesMark, builder.getI32IntegerAttr(static_cast<int32_t>(*kernel.stages)));
}

void FunctionEmitter::emitKernel(const sema::Kernel &kernel, const sema::Derivative *derivative) {
  builder.moveTo(kernel.loc);
  auto op = array::KernelOp::create(builder, derivative ? llvm::StringRef(derivative->name) : kernel.name);
  op.setFastmath(kernel.attributes.fastmath);
  op.setUnchecked(kernel.attributes.unchecked);
  op.setBlock(kernel.block);
  if (kernel.attributes.isTiled)
    markTileProgram(op, kernel);
  mlir::OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(op.getBody());
  for (const sema::Parameter &parameter : kernel.parameters)
    declareArguments(*op.getBody(), *parameter.variable);
  llvm::ArrayRef<sema::Derivative::Shadow> shadows;
  llvm::SmallVector<Slot> shadowSlots;
  if (derivative) {
    bool isReverse = derivative->mode == sema::Derivative::Mode::Reverse;
    op->setAttr(isReverse ? grad::reverseMark : grad::forwardMark, builder.getUnitAttr());
    shadows = derivative->shadows;
    shadowSlots = declareShadows(*op.getBody(), *derivative);
  }

  bindExtentNames(kernel);
  for (const sema::Parameter &parameter : kernel.parameters)
    shapeParameter(parameter);
  for (auto [shadow, slot] : llvm::zip_equal(shadows, shadowSlots))
    shapeShadow(shadow, slot);

  builder.setInsertionPointToEnd(emitGrid(kernel));
  for (auto [shadow, slot] : llvm::zip_equal(shadows, shadowSlots))
    joinShadow(shadow, slot);
  emitBody();
}

void FunctionEmitter::shapeParameter(const sema::Parameter &parameter) {
  const sema::Variable &variable = *parameter.variable;
  if (!variable.type->isArray())
    return;
  Values extents = emitParameterExtents(parameter);
  builder.moveTo(variable.loc);
  appendComponentExtents(extents, variable.type);
  Slot slot = variables.lookup(&variable);
  auto shaped = array::ShapedOp::create(builder, slots.read(slot), extents);
  if (variable.type->texture) {
    shaped.setTexelRank(variable.type->rank());
    shaped.setSurface(variable.type->texture->isSurface);
  }
  slots.bind(slot, shaped.getResult());
  declaredExtents[shaped] = extents;
}

void FunctionEmitter::appendComponentExtents(Values &extents, sema::Type array) {
  for (int64_t size : componentShape(array))
    extents.push_back(builder.constant(indexKind, size).value);
}

void FunctionEmitter::checkWholeBlocks(const sema::Kernel::Axis &axis, Value end, unsigned block) {
  Scalar zero = builder.constant(indexKind, 0);
  Scalar points = builder.apply(Op::Max, {{end, indexKind}, zero});
  Scalar rest = builder.apply(Op::Rem, {points, builder.constant(indexKind, block)});
  builder.check(array::CheckKind::Shape, builder.apply(Op::Equal, {rest, zero}).value,
                "'" + axis.endText + "' is {}, but @block needs a multiple of " + llvm::Twine(block), points);
}

mlir::Block *FunctionEmitter::emitGrid(const sema::Kernel &kernel) {
  Values lower;
  Values upper;
  for (const sema::Kernel::Axis &axis : kernel.grid) {
    lower.push_back(emitLaunchValue(*axis.begin, axis.beginText).value);
    upper.push_back(emitLaunchValue(*axis.end, axis.endText).value);
  }
  builder.moveTo(kernel.loc);
  if (kernel.block)
    checkWholeBlocks(kernel.grid.front(), upper.front(), *kernel.block);
  mlir::Block *body = array::GridOp::create(builder, lower, upper).getBody();
  for (auto [axis, index] : llvm::zip_equal(kernel.grid, body->getArguments())) {
    Slot slot = declare(*axis.index);
    index.setLoc(slots.named(slot, builder.locate(axis.index->loc)));
    slots.write(slot, index);
  }
  return body;
}

void FunctionEmitter::emitFunction(mlir::StringAttr symbol) {
  builder.moveTo(function.loc);
  auto op = mlir::func::FuncOp::create(builder, symbol, builder.getFunctionType({}, {}));
  op.setPrivate();
  mlir::OpBuilder::InsertionGuard guard(builder);
  mlir::Block &block = *builder.createBlock(&op.getBody());
  for (const sema::Parameter &parameter : function.parameters)
    declareArguments(block, *parameter.variable);
  op.setFunctionType(builder.getFunctionType(block.getArgumentTypes(), builder.flatTypes(function.result)));

  bindExtentNames(function);
  for (const sema::Parameter &parameter : function.parameters) {
    if (!parameter.variable->type->isArray())
      continue;
    Values extents = emitParameterExtents(parameter);
    declaredExtents[slots.read(variables.lookup(parameter.variable))] = extents;
  }
  emitBody();
  if (module.hasFailed())
    return;
  builder.moveTo(function.loc);
  mlir::func::ReturnOp::create(builder, slots.read(result, valueCount(function.result)));
}

void FunctionEmitter::emitBody() {
  result = slots.add(function.result, "");
  hasReturned = slots.add(builder.getI1Type(), "has_returned");
  frame.skip = slots.add(builder.getI1Type(), "skip");
  emitStatements(function.body.statements);
}

Values FunctionEmitter::call(const sema::Function &callee, llvm::ArrayRef<Values> arguments) {
  checkArgumentExtents(callee, arguments);
  return callee.adjoint && order.usesAdjoints() ? callWithAdjoint(callee, arguments) : callBody(callee, arguments);
}

Values FunctionEmitter::callBody(const sema::Function &callee, llvm::ArrayRef<Values> arguments) {
  Values flat;
  llvm::SmallVector<bool> writes;
  for (auto [parameter, argument] : llvm::zip_equal(callee.parameters, arguments)) {
    flat.append(argument);
    writes.append(argument.size(), parameter.variable->type->isMutable);
  }
  mlir::StringAttr symbol = module.symbolOf(callee, order);
  llvm::SmallVector<mlir::Type> results = builder.flatTypes(callee.result);
  if (!callee.isNative)
    return mlir::func::CallOp::create(builder, symbol, results, flat).getResults();
  return array::NativeCallOp::create(builder, results, symbol.getValue(), array::Section::Body, flat, writes,
                                     mlir::ValueRange(), mlir::ValueRange())
      .getResults();
}

/// The caller evaluates the callee's extents itself, so that a fault names the call.
void FunctionEmitter::checkArgumentExtents(const sema::Function &callee, llvm::ArrayRef<Values> arguments) {
  if (!callee.constrainsExtents())
    return;
  for (auto [parameter, argument] : llvm::zip_equal(callee.parameters, arguments))
    slots.bind(declare(*parameter.variable), argument);
  bindExtentNames(callee);
  for (auto [parameter, argument] : llvm::zip_equal(callee.parameters, arguments))
    for (auto [axis, extent] : llvm::enumerate(parameter.extents))
      if (extent.value)
        checkExtent(argument.front(), axis, *extent.value,
                    llvm::formatv("'{0}' of '{1}'", parameter.variable->name, callee.name));
}

void FunctionEmitter::checkExtent(Value view, unsigned axis, const sema::Expr &wanted, const llvm::Twine &what) {
  mlir::Location loc = builder.getLoc();
  Scalar expected = builder.asIndex(emitScalar(wanted));
  builder.setLoc(loc);
  Scalar actual = extentOf(view, axis);
  builder.check(array::CheckKind::Shape, builder.compareIndices(Op::Equal, actual, expected),
                "axis " + llvm::Twine(axis) + " of " + what + " has extent {}, but must have {}", {actual, expected});
}

} // namespace kernelc::irgen
