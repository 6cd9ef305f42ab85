#include "HoistAdds.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/MemoryUse.h"
#include "kernelc/Dialect/Array/IR/Branches.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::array {
namespace {

/// Of one loop, since each takes a register.
constexpr size_t maxSums = 32;

/// The view and the indices.
using Place = SmallVector<Value>;

Place placeOf(AccumulateOp add) { return Place(add->getOperands().drop_front()); }

/// Visits the adds of a block and of its branches, but not those of its loops.
void forEachAdd(Block &block, function_ref<void(AccumulateOp)> visit) {
  for (Operation &op : block) {
    if (auto add = dyn_cast<AccumulateOp>(op))
      visit(add);
    else if (isa<scf::IfOp>(op))
      for (Region &region : op.getRegions())
        for (Block &side : region)
          forEachAdd(side, visit);
  }
}

bool addsTo(scf::IfOp branch, const Place &place) {
  return branch
      .walk([&](AccumulateOp add) { return placeOf(add) == place ? WalkResult::interrupt() : WalkResult::advance(); })
      .wasInterrupted();
}

/// Makes the block's adds to a place go to `sum` instead, and returns what that has come to at the block's end.
Value divertAdds(Block &block, const Place &place, Value sum) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto add = dyn_cast<AccumulateOp>(op); add && placeOf(add) == place) {
      IndexBuilder builder(add);
      sum = machine::buildSum(builder, sum, add.getValue());
      if (auto floats = sum.getDefiningOp<arith::AddFOp>())
        floats.setFastmath(arith::FastMathFlags::reassoc);
      add.erase();
    } else if (auto branch = dyn_cast<scf::IfOp>(op); branch && addsTo(branch, place)) {
      scf::IfOp wider = withMoreResults(branch, sum.getType());
      for (scf::YieldOp yield : {wider.thenYield(), wider.elseYield()})
        yield.getResultsMutable().append(divertAdds(*yield->getBlock(), place, sum));
      sum = wider.getResults().back();
    }
  }
  return sum;
}

Value isNonzero(IndexBuilder &builder, Value value, Value zero) {
  if (isa<FloatType>(value.getType()))
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, value, zero);
  return builder.compare(arith::CmpIPredicate::ne, value, zero);
}

/// Returns the loop that takes this one's place. A zero may be the sum of nothing, at an index that was never checked.
scf::ForOp hoist(scf::ForOp loop, AccumulateOp example) {
  Place place = placeOf(example);
  moveOutside(place, loop);
  IndexBuilder builder(example);
  builder.setInsertionPoint(loop);
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(example.getValue().getType()));

  IRRewriter rewriter(loop);
  auto carry = [&](OpBuilder &, Location, ArrayRef<BlockArgument> sum) {
    return SmallVector<Value>{divertAdds(*loop.getBody(), place, builder.named(sum.front(), "sum"))};
  };
  auto summing = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(rewriter, zero, false, carry));

  builder.setInsertionPointAfter(summing);
  Value total = summing.getResults().back();
  builder.setInsertionPoint(scf::IfOp::create(builder, isNonzero(builder, total, zero)).thenYield());
  AccumulateOp::create(builder, total, place.front(), ArrayRef(place).drop_front());
  return summing;
}

/// One add for each place that stays the same throughout the loop.
SmallVector<AccumulateOp> findInvariantAdds(scf::ForOp loop, const DenseSet<Value> &delayableViews) {
  SmallVector<AccumulateOp> found;
  forEachAdd(*loop.getBody(), [&](AccumulateOp add) {
    Place place = placeOf(add);
    if (found.size() < maxSums && delayableViews.contains(add.getView()) && areComputableOutside(place, loop) &&
        llvm::none_of(found, [&](AccumulateOp other) { return placeOf(other) == place; }))
      found.push_back(add);
  });
  return found;
}

DenseSet<Value> findDelayableViews(KernelOp kernel) {
  MemoryUse memory(kernel);
  DenseSet<Value> views;
  kernel.walk([&](AccumulateOp add) {
    const MemoryUse::Memory &use = memory.of(add.getView());
    if (!views.contains(add.getView()) && !machine::isHalf(add.getValue().getType()) && !use.isExposed &&
        llvm::all_of(use.accesses, llvm::IsaPred<AccumulateOp>))
      views.insert(add.getView());
  });
  return views;
}

} // namespace

void hoistAdds(KernelOp kernel) {
  DenseSet<Value> delayableViews = findDelayableViews(kernel);
  SmallVector<scf::ForOp> innermostFirst;
  kernel.walk([&](scf::ForOp loop) { innermostFirst.push_back(loop); });
  for (scf::ForOp loop : innermostFirst)
    for (AccumulateOp add : findInvariantAdds(loop, delayableViews))
      loop = hoist(loop, add);
}

} // namespace kernelc::array
