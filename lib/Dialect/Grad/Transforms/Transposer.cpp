#include "Transposer.h"

#include "Structure.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/Transforms/BoundsChecks.h"

using namespace mlir;

namespace kernelc::grad {

SmallVector<Value> gradientsOrZero(GradientBuilder &gradients, ValueRange tangents) {
  return llvm::map_to_vector(tangents, [&](Value tangent) { return gradients.gradientOrZero(tangent); });
}

void addGradients(GradientBuilder &gradients, ValueRange tangents, ValueRange values) {
  for (auto [tangent, value] : llvm::zip_equal(tangents, values))
    if (value)
      gradients.add(tangent, value);
}

static bool hasEffectOutside(Operation *op) {
  if (isa<WriteOp, AddOp>(op))
    return !isLocal(op->getOperand(1));
  // A native adjoint may do anything, and the user is told that it runs.
  return hasReplayToRun(op) || (isa<OpaqueOp>(op) && contains<array::NativeCallOp>(op));
}

/// The backward pass may be launched after a fault, or with the wrong residuals, and must still touch nothing else.
static void makeSafe(Operation *op) {
  op->walk([](Operation *nested) {
    if (auto view = dyn_cast<array::FromAddressOp>(nested)) {
      IndexBuilder builder(view);
      for (Value extent : view.getExtents())
        array::CheckOp::create(
            builder, array::CheckKind::Shape,
            builder.compare(arith::CmpIPredicate::sge, extent, builder.constant(0, extent.getType())),
            "a view cannot have the extent {}", extent);
    } else if (auto access = dyn_cast<array::AccessOpInterface>(nested)) {
      auto local = array::rootOf(access.getView()).getDefiningOp<array::LocalOp>();
      if (!local || !holdsVersions(local))
        array::insertBoundsChecks(access);
    }
  });
}

Transposer::Transposer(Block &block, GradientBuilder &gradients, TransposeOptions options)
    : builder(gradients.builder), primals(gradients.primals), recomputer(builder, primals), options(options),
      live(block.getParentOp()), top(block), topGradients(gradients) {
  if (options.output)
    live.add(options.output);
  block.walk([&](Operation *op) {
    if (hasEffectOutside(op) && !op->getParentOfType<CustomOp>() && !op->getParentOfType<OpaqueOp>())
      live.add(op);
  });
}

InFlightDiagnostic Transposer::refuse(Operation *op) {
  isSound = false;
  return emitError(op->getLoc());
}

LogicalResult Transposer::run() {
  top.walk([&](ResidualOp residual) {
    if (residual.getUnbounded() && live.contains(residual.getOperation()))
      refuse(residual)
          << "the gradient needs this value and cannot compute it again, so it must be stored; but it is in a "
             "loop whose trip count is not known at launch. Keep it in a variable, or give the loop fixed "
             "bounds and no 'break'";
  });
  if (!isSound)
    return failure();

  Block *destination = builder.getInsertionBlock();
  Block::iterator end = builder.getInsertionPoint();
  Operation *last = end == destination->begin() ? nullptr : &*std::prev(end);
  unwind(top, sweep(top, live, /*withReplays=*/true), topGradients);
  for (Operation &op : llvm::make_range(last ? std::next(last->getIterator()) : destination->begin(), end))
    makeSafe(&op);
  return success(isSound);
}

bool Transposer::needsReversing(Operation *op) const {
  if (!isControlFlow(op))
    return false;
  auto stopAtLive = [&](LinearOpInterface linear) {
    return live.contains(linear.getOperation()) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return !live.filter(op->getResults(), /*tangents=*/true).empty() || op->walk(stopAtLive).wasInterrupted();
}

Slice Transposer::sliceForReversing(Operation *op) const {
  Slice slice(op);
  for (Value result : live.filter(op->getResults(), /*tangents=*/true))
    slice.add(result);
  op->walk([&](LinearOpInterface linear) {
    if (live.contains(linear.getOperation()))
      slice.add(linear.getOperation());
  });
  return slice;
}

SmallVector<Value> Transposer::localsForReversing(Operation *op) const {
  if (auto product = dyn_cast<MultiplyOp>(op))
    return {product.getSlopes()};
  return needsReversing(op) ? llvm::to_vector(sliceForReversing(op).getLocals()) : SmallVector<Value>();
}

/// Whether the array may have changed again by the time that the op is reversed.
static bool isWrittenFrom(Operation *op, Value local) {
  return llvm::any_of(usesThroughViews(local), [&](OpOperand *use) {
    Operation *sibling = op->getBlock()->findAncestorOpInBlock(*use->getOwner());
    return writes(*use) && (sibling ? !sibling->isBeforeInBlock(op) : op->getParentOp()->isAncestor(use->getOwner()));
  });
}

Transposer::Snapshots Transposer::sweep(Block &block, const Slice &slice, bool withReplays) {
  Snapshots snapshots;
  for (Operation &op : block) {
    if (!slice.contains(&op))
      continue;
    for (Value local : localsForReversing(&op)) {
      if (op.isAncestor(local.getDefiningOp()) || !isWrittenFrom(&op, local))
        continue;
      Versions &snapshot = snapshots[&op].emplace_back(local, Versions(builder, local, 1)).second;
      snapshot.save(arith::ConstantIntOp::create(builder, 0, 32), primals.lookup(local));
    }
    recomputer.emitForLaterUse(&op, slice, withReplays);
  }
  return snapshots;
}

void Transposer::unwind(Block &block, const Snapshots &snapshots, GradientBuilder &gradients) {
  for (Operation &op : llvm::reverse(block)) {
    if (!live.contains(&op))
      continue;
    builder.setLoc(IndexBuilder(&op).getLoc());
    for (const auto &[local, snapshot] : snapshots.lookup(&op))
      snapshot.restore(arith::ConstantIntOp::create(builder, 0, 32), primals.lookup(local));
    if (auto linear = dyn_cast<LinearOpInterface>(op))
      linear.transpose(gradients);
    if (!needsReversing(&op))
      continue;
    if (auto branch = dyn_cast<scf::IfOp>(op))
      reverseIf(branch, gradients);
    else if (auto each = dyn_cast<tile::EachOp>(op))
      reverseEach(each, gradients);
    else
      reverseLoop(*this, cast<LoopLikeOpInterface>(op), gradients);
  }
}

GradientBuilder Transposer::fork(ValueRange tangents, ValueRange values) {
  GradientBuilder inner(builder, primals);
  for (auto [tangent, value] : llvm::zip_equal(tangents, values))
    inner.set(tangent, value);
  return inner;
}

void Transposer::reverseIf(scf::IfOp branch, GradientBuilder &gradients) {
  Slice slice = sliceForReversing(branch);
  SmallVector<Value> outer = slice.outerTangents(), results = slice.filter(branch.getResults(), /*tangents=*/true);
  auto soFar = [&](ValueRange tangents) {
    return llvm::map_to_vector(tangents, [&](Value tangent) { return gradients.gradientOf(tangent); });
  };
  auto side = [&](Block *block) {
    return [&, block](OpBuilder &, Location) {
      GradientBuilder inner = fork(outer, soFar(outer));
      if (block) {
        Snapshots snapshots = sweep(*block, slice);
        addGradients(inner, atPositionsOf(results, block->getTerminator()->getOperands()), soFar(results));
        unwind(*block, snapshots, inner);
      }
      scf::YieldOp::create(builder, gradientsOrZero(inner, outer));
    };
  };
  auto reversed = scf::IfOp::create(builder, gradients.primal(branch.getCondition()), side(branch.thenBlock()),
                                    side(branch.elseBlock()));
  for (auto [tangent, gradient] : llvm::zip(outer, reversed.getResults()))
    gradients.set(tangent, gradient);
}

/// Elements are independent, so each is reversed by itself. What they pass back to a scalar is summed in a local array.
void Transposer::reverseEach(tile::EachOp each, GradientBuilder &gradients) {
  Slice slice = sliceForReversing(each);
  SmallVector<Value> outer = slice.outerTangents();
  SmallVector<Value> sums = llvm::map_to_vector(outer, [&](Value tangent) -> Value {
    auto type = builder.getType<array::ViewType>(cast<TangentType>(tangent.getType()).getFloatType(), 0);
    return array::LocalOp::create(builder, type, ArrayRef<int64_t>());
  });
  tile::EachOp::create(builder, each.getShape(), [&](ValueRange indices) {
    primals.map(each.getBody()->getArguments(), indices);
    GradientBuilder inner = fork({}, {});
    unwind(*each.getBody(), sweep(*each.getBody(), slice), inner);
    for (auto [tangent, sum] : llvm::zip(outer, sums))
      array::AccumulateOp::create(builder, inner.gradientOrZero(tangent), sum, ValueRange());
    return SmallVector<Value>();
  });
  for (auto [tangent, sum] : llvm::zip(outer, sums))
    gradients.add(tangent, array::LoadOp::create(builder, sum, ValueRange()));
}

LogicalResult transpose(Block &block, GradientBuilder &gradients, TransposeOptions options) {
  return Transposer(block, gradients, options).run();
}

} // namespace kernelc::grad
