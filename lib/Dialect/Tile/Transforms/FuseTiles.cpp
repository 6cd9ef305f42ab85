#include "TileBuilder.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_FUSETILES
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// Of an element that is computed again for every use.
constexpr int64_t maxRepeatedCost = 40;

/// An `iota`, a constant, or another tile's elements in a new arrangement.
bool onlyArranges(EachOp each) {
  auto isIndexWork = [](Operation &op) {
    return isa<ExtractOp, YieldOp, arith::ConstantOp>(op) ||
           (op.getNumRegions() == 0 && op.getNumResults() == 1 && op.getResult(0).getType().isInteger() &&
            llvm::none_of(op.getOperands(), [](Value operand) { return operand.getDefiningOp<ExtractOp>(); }));
  };
  return llvm::all_of(*each.getBody(), isIndexWork) && sizeOf(each) <= maxRepeatedCost;
}

bool isComputedOnce(EachOp producer, ExtractOp use) {
  auto consumer = dyn_cast<EachOp>(use->getParentOp());
  return producer->hasOneUse() && isOwnElement(consumer, producer.getShape(), use.getIndices()) &&
         consumer->getBlock() == producer->getBlock();
}

void fuseIntoUses(EachOp producer) {
  if (!isMemoryEffectFree(producer))
    return;
  bool isCheap = onlyArranges(producer);
  for (Operation *user : llvm::to_vector(producer->getUsers())) {
    auto use = dyn_cast<ExtractOp>(user);
    if (!use || (!isCheap && !isComputedOnce(producer, use)))
      continue;
    OpBuilder builder(use);
    use.replaceAllUsesWith(
        cloneBlock(builder, *producer.getBody(), use.getIndices())[cast<OpResult>(use.getTile()).getResultNumber()]);
    use.erase();
  }
}

struct FuseTiles : impl::FuseTilesBase<FuseTiles> {
  void runOnOperation() override {
    sweep();
    // A mask made from an `iota` is cheap only once that has moved into it.
    sweep();
  }

  void sweep() {
    SmallVector<EachOp> all;
    getOperation().walk([&](EachOp each) { all.push_back(each); });
    // Last to first, a chain moves into its end one link at a time, and nothing is copied twice.
    for (EachOp each : llvm::reverse(all)) {
      fuseIntoUses(each);
      if (isOpTriviallyDead(each))
        each.erase();
    }
  }
};

} // namespace
} // namespace kernelc::tile
