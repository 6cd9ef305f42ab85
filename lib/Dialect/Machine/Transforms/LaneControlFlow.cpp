// Branches and loops, under masks where the lanes may disagree.

#include "LaneMapper.h"

using namespace mlir;

namespace kernelc::machine {

LaneMapper::Values LaneMapper::passedTo(ValueRange targets, ValueRange sources) {
  Values passed;
  for (auto [target, source] : llvm::zip_equal(targets, sources))
    passed.push_back(uniformity.isVarying(target) ? vectorOf(source) : scalarOf(source));
  return passed;
}

void LaneMapper::bind(ValueRange originals, ValueRange replacements) {
  for (auto [original, replacement] : llvm::zip(originals, replacements)) {
    mapping.map(original, replacement);
    if (isa<BlockArgument>(replacement))
      replacement.setLoc(original.getLoc());
  }
}

void LaneMapper::mapOneSide(scf::IfOp branch, Value takesFirst, Value mask) {
  auto side = [&](Block *block) {
    return [&, block](OpBuilder &, Location) {
      if (block)
        mapBlock(*block, mask);
      scf::YieldOp::create(builder,
                           block ? passedTo(branch.getResults(), block->getTerminator()->getOperands()) : Values());
    };
  };
  auto mapped =
      scf::IfOp::create(builder, branch.getLoc(), takesFirst, side(branch.thenBlock()), side(branch.elseBlock()));
  bind(branch.getResults(), mapped.getResults());
}

void LaneMapper::mapBranch(scf::IfOp branch, Value mask) {
  if (uniformity.isUniform(branch.getCondition()))
    return mapOneSide(branch, scalarOf(branch.getCondition()), mask);
  if (!branch->hasAttr(interiorMark))
    return mapDivergentBranch(branch, mask);
  Value meetsEnd = any(narrow(mask, vectorOf(branch.getCondition()), /*holds=*/false));
  mapOneSide(branch, arith::XOrIOp::create(builder, meetsEnd, builder.constant(1, meetsEnd.getType())), mask);
}

LaneMapper::Values LaneMapper::mapSideIfAny(scf::IfOp branch, Block &side, Value mask) {
  auto results = [&] { return passedTo(branch.getResults(), side.getTerminator()->getOperands()); };
  if (side.without_terminator().empty() || side.getTerminator()->hasAttr(harmlessSideMark)) {
    mapBlock(side, mask);
    return results();
  }
  auto run = [&](OpBuilder &, Location) {
    mapBlock(side, mask);
    scf::YieldOp::create(builder, results());
  };
  auto skip = [&](OpBuilder &, Location) {
    scf::YieldOp::create(builder, llvm::map_to_vector(branch.getResultTypes(), [&](Type type) { return zeros(type); }));
  };
  return scf::IfOp::create(builder, any(mask), run, skip).getResults();
}

void LaneMapper::mapDivergentBranch(scf::IfOp branch, Value mask) {
  Value condition = vectorOf(branch.getCondition());
  Value taken = branch->hasAttr(failsInIdleLanesMark) ? condition : narrow(mask, condition);
  Values whenTrue = mapSideIfAny(branch, *branch.thenBlock(), taken);
  if (!branch.elseBlock())
    return;
  Value others = narrow(mask, condition, /*holds=*/false);
  Values whenFalse = mapSideIfAny(branch, *branch.elseBlock(), others);
  // The mask of a side that does something is at hand anyway.
  if (branch.thenBlock()->without_terminator().empty()) {
    std::swap(whenTrue, whenFalse);
    taken = others;
  }
  for (auto [result, first, second] : llvm::zip(branch.getResults(), whenTrue, whenFalse))
    mapping.map(result, arith::SelectOp::create(builder, branch.getLoc(), taken, first, second));
}

void LaneMapper::mapFor(scf::ForOp loop, Value mask) {
  auto body = [&](OpBuilder &, Location, Value counter, ValueRange carried) {
    bind(loop.getInductionVar(), counter);
    bind(loop.getRegionIterArgs(), carried);
    mapBlock(*loop.getBody(), mask);
    scf::YieldOp::create(builder, passedTo(loop.getRegionIterArgs(), loop.getYieldedValues()));
  };
  auto mapped = scf::ForOp::create(builder, loop.getLoc(), scalarOf(loop.getLowerBound()),
                                   scalarOf(loop.getUpperBound()), scalarOf(loop.getStep()),
                                   passedTo(loop.getRegionIterArgs(), loop.getInitArgs()), body, loop.getUnsignedCmp());
  bind(loop.getResults(), mapped.getResults());
}

/// A loop that lanes leave at different times carries two more things: the mask of the lanes still in it, and each
/// result as it was when its lane left. The loop's own variables need no masking then, and those that are uniform stay
/// so.
void LaneMapper::mapWhile(scf::WhileOp loop, Value mask) {
  scf::ConditionOp test = loop.getConditionOp();
  bool diverges = !uniformity.isUniform(test.getCondition());
  SmallVector<OpResult> kept;
  Values start = passedTo(loop.getBeforeArguments(), loop.getInits());
  if (diverges) {
    llvm::copy_if(loop.getResults(), std::back_inserter(kept), [](OpResult result) { return !result.use_empty(); });
    for (OpResult result : kept)
      start.push_back(zeros(result.getType()));
    start.push_back(orAllLanes(mask));
  }
  size_t extraCount = diverges ? kept.size() + 1 : 0;
  auto maskIn = [&](ValueRange arguments) { return diverges ? builder.named(arguments.back(), "running") : mask; };

  auto before = [&](OpBuilder &, Location, ValueRange arguments) {
    bind(loop.getBeforeArguments(), arguments);
    Value running = maskIn(arguments);
    mapBlock(*loop.getBeforeBody(), running);
    Values passed = passedTo(loop.getAfterArguments(), test.getArgs());
    for (auto [result, earlier] : llvm::zip(kept, arguments.take_back(extraCount)))
      passed.push_back(
          arith::SelectOp::create(builder, running, vectorOf(test.getArgs()[result.getResultNumber()]), earlier));
    if (diverges)
      passed.push_back(narrow(running, vectorOf(test.getCondition())));
    scf::ConditionOp::create(builder, diverges ? any(passed.back()) : scalarOf(test.getCondition()), passed);
  };
  auto after = [&](OpBuilder &, Location, ValueRange arguments) {
    bind(loop.getAfterArguments(), arguments);
    mapBlock(*loop.getAfterBody(), maskIn(arguments));
    Values passed = passedTo(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
    llvm::append_range(passed, arguments.take_back(extraCount));
    scf::YieldOp::create(builder, passed);
  };

  SmallVector<Type> types;
  for (Value argument : loop.getAfterArguments())
    types.push_back(uniformity.isVarying(argument) ? vectorType(argument.getType()) : argument.getType());
  llvm::append_range(types, ValueRange(start).take_back(extraCount).getTypes());
  auto mapped = scf::WhileOp::create(builder, loop.getLoc(), types, start, before, after);
  if (diverges)
    mapping.map(kept, mapped.getResults().take_back(extraCount));
  else
    bind(loop.getResults(), mapped.getResults());
}

} // namespace kernelc::machine
