#include "Recomputer.h"

#include "Structure.h"

using namespace mlir;

namespace kernelc::grad {

bool hasReplayToRun(Operation *op) {
  auto call = dyn_cast<array::NativeCallOp>(op);
  return call && call.getSection() == array::Section::Body && calleeOf(call).getHasReplay() &&
         !calleeOf(call).getEmptyReplay();
}

SmallVector<Value> atPositionsOf(ValueRange chosen, ValueRange values, unsigned skipped) {
  return llvm::map_to_vector(chosen, [&](Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    return values[(argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber()) - skipped];
  });
}

SmallVector<Value> Recomputer::lookUp(ValueRange values) const {
  return llvm::map_to_vector(values, [&](Value value) { return primals.lookupOrDefault(value); });
}

void Recomputer::bind(ValueRange originals, ValueRange replacements) {
  for (auto [original, replacement] : llvm::zip(originals, replacements)) {
    primals.map(original, replacement);
    if (isa<BlockArgument>(replacement))
      replacement.setLoc(original.getLoc());
  }
}

void Recomputer::emitForLaterUse(Operation *op, const Slice &slice, bool withReplays) {
  if (!isControlFlow(op))
    return emit(op, slice);

  Slice visible(op);
  for (Value result : slice.filter(op->getResults(), /*tangents=*/false))
    visible.add(result);
  for (Value local : slice.getLocals())
    if (!op->isAncestor(local.getDefiningOp()))
      visible.addContentsOf(local);
  op->walk([&](Operation *nested) {
    if (withReplays && hasReplayToRun(nested))
      visible.add(nested);
  });
  if (visible.contains(op))
    emit(op, visible);
}

void Recomputer::emit(Block &block, const Slice &slice) {
  for (Operation &op : block)
    if (slice.contains(&op))
      emit(&op, slice);
}

void Recomputer::emit(Operation *op, const Slice &slice) {
  if (isa<LinearOpInterface>(op))
    return;
  builder.setLoc(IndexBuilder(op).getLoc());
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return emitIf(branch, slice);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return emitFor(loop, slice);
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    emitWhile(loop, slice, /*withCounter=*/false);
  } else if (auto each = dyn_cast<tile::EachOp>(op)) {
    tile::EachOp::create(builder, each.getShape(), [&](ValueRange indices) {
      primals.map(each.getBody()->getArguments(), indices);
      emit(*each.getBody(), slice);
      return SmallVector<Value>();
    });
  } else if (auto residual = dyn_cast<ResidualOp>(op)) {
    primals.map(residual.getResult(), RecallOp::create(builder, op->getLoc(), residual.getType(), residual.getId(),
                                                       lookUp(residual.getPosition()), residual.getShape()));
  } else if (auto input = dyn_cast<InputOp>(op)) {
    primals.map(input.getResult(), primals.lookupOrDefault(input.getValue()));
  } else {
    Operation *copy = builder.clone(*op, primals);
    if (hasReplayToRun(op))
      cast<array::NativeCallOp>(copy).setSection(array::Section::Replay);
  }
}

void Recomputer::emitIf(scf::IfOp branch, const Slice &slice) {
  SmallVector<Value> results = slice.filter(branch.getResults(), /*tangents=*/false);
  auto side = [&](Block *block) {
    return [&, block](OpBuilder &, Location) {
      if (block)
        emit(*block, slice);
      scf::YieldOp::create(builder, block ? lookUp(atPositionsOf(results, block->getTerminator()->getOperands()))
                                          : SmallVector<Value>());
    };
  };
  Value condition = primals.lookupOrDefault(branch.getCondition());
  bind(results,
       scf::IfOp::create(builder, branch.getLoc(), condition, side(branch.thenBlock()), side(branch.elseBlock()))
           .getResults());
}

void Recomputer::emitFor(scf::ForOp loop, const Slice &slice) {
  SmallVector<Value> state = slice.filter(loop.getRegionIterArgs(), /*tangents=*/false);
  auto body = [&](OpBuilder &, Location, Value counter, ValueRange carried) {
    bind(loop.getInductionVar(), counter);
    bind(state, carried);
    emit(*loop.getBody(), slice);
    scf::YieldOp::create(builder, lookUp(atPositionsOf(state, loop.getYieldedValues(), 1)));
  };
  SmallVector<Value> bounds = lookUp({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
  auto copy = scf::ForOp::create(builder, loop.getLoc(), bounds[0], bounds[1], bounds[2],
                                 lookUp(atPositionsOf(state, loop.getInitArgs(), 1)), body, loop.getUnsignedCmp());
  bind(atPositionsOf(state, loop.getResults(), 1), copy.getResults());
}

scf::WhileOp Recomputer::emitWhile(scf::WhileOp loop, const Slice &slice, bool withCounter) {
  scf::ConditionOp test = loop.getConditionOp();
  SmallVector<Value> state = slice.filter(loop.getBeforeArguments(), /*tangents=*/false);
  auto passed = llvm::filter_to_vector(ValueRange(loop.getAfterArguments()), [&](Value argument) {
    return !isTangent(argument) &&
           (slice.contains(argument) || slice.contains(atPositionsOf(argument, loop.getResults()).front()));
  });
  SmallVector<Value> start = lookUp(atPositionsOf(state, loop.getInits()));
  SmallVector<Type> types(ValueRange(passed).getTypes());
  if (withCounter) {
    start.push_back(arith::ConstantIntOp::create(builder, 0, 64));
    types.push_back(builder.getI64Type());
  }

  auto before = [&](OpBuilder &, Location, ValueRange arguments) {
    bind(state, arguments);
    emit(*loop.getBeforeBody(), slice);
    SmallVector<Value> values = lookUp(atPositionsOf(passed, test.getArgs()));
    llvm::append_range(values, arguments.drop_front(state.size()));
    scf::ConditionOp::create(builder, primals.lookupOrDefault(test.getCondition()), values);
  };
  auto after = [&](OpBuilder &, Location, ValueRange arguments) {
    bind(passed, arguments);
    emit(*loop.getAfterBody(), slice);
    SmallVector<Value> values = lookUp(atPositionsOf(state, loop.getYieldOp().getOperands()));
    if (withCounter)
      values.push_back(arith::AddIOp::create(builder, arguments.back(), arith::ConstantIntOp::create(builder, 1, 64)));
    scf::YieldOp::create(builder, values);
  };
  auto copy = scf::WhileOp::create(builder, loop.getLoc(), types, start, before, after);
  if (!withCounter)
    bind(atPositionsOf(passed, loop.getResults()), copy.getResults());
  return copy;
}

Value Recomputer::countTrips(scf::WhileOp loop, const Slice &slice) {
  return emitWhile(loop, slice, /*withCounter=*/true).getResults().back();
}

} // namespace kernelc::grad
