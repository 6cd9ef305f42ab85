#include "SummingLoops.h"

#include "Updates.h"
#include "kernelc/Analysis/Size.h"

using namespace mlir;

namespace kernelc::tile {

/// Whether all that `scope` changes, besides the sums of products, are tiles which `isOwn` accepts.
static bool changesOnly(Operation *scope, function_ref<bool(array::LocalOp)> isOwn) {
  auto isHarmless = [&](Operation *op) {
    if (isa<array::LoadOp, array::LocalOp, ProductOp, EachOp, scf::IfOp, scf::ForOp, scf::WhileOp>(op) ||
        isMemoryEffectFree(op))
      return true;
    auto access = dyn_cast<array::AccessOpInterface>(op);
    auto tile = access ? array::rootOf(access.getView()).getDefiningOp<array::LocalOp>() : nullptr;
    return tile && isOwn(tile);
  };
  return !scope->walk([&](Operation *op) { return WalkResult(success(isHarmless(op))); }).wasInterrupted();
}

SetVector<array::LocalOp> findSums(scf::ForOp loop) {
  auto isOwn = [&](array::LocalOp tile) { return loop->isAncestor(tile); };
  auto isOnlyAddedTo = [&](OpOperand &use) {
    auto product = dyn_cast<ProductOp>(use.getOwner());
    return loop->isAncestor(use.getOwner()) ? product && &use == &product.getSumsMutable()
                                            : use.getOwner()->use_empty() || isa<array::LoadOp>(use.getOwner());
  };
  SetVector<array::LocalOp> sums;
  bool canAll = loop.getNumResults() == 0 && changesOnly(loop, isOwn);
  loop.walk([&](ProductOp product) {
    array::LocalOp tile = programLocalOf(product.getSums());
    if (isOwn(tile))
      return;
    canAll &= tile.getResult() == product.getSums() && elementOf(tile).isF32() &&
              llvm::all_of(tile->getUses(), isOnlyAddedTo);
    sums.insert(tile);
  });
  return canAll ? sums : SetVector<array::LocalOp>();
}

scf::ForOp findSummingLoop(Block &program) {
  for (Operation &op : program) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && contains<ProductOp>(loop))
      return findSums(loop).empty() ? nullptr : loop;
    if (auto guard = dyn_cast<scf::IfOp>(op); guard && !guard.elseBlock() && contains<ProductOp>(guard)) {
      scf::ForOp loop = findSummingLoop(*guard.thenBlock());
      return loop && loop->getNextNode() == guard.thenYield() ? loop : nullptr;
    }
    if (!changesOnly(&op, [](array::LocalOp) { return true; }))
      break;
  }
  return nullptr;
}

void guardRestAfter(scf::ForOp loop, Value condition) {
  Block *program = loop->getParentOfType<array::GridOp>().getBody();
  TileBuilder builder(loop);
  builder.setInsertionPointAfter(program->findAncestorOpInBlock(*loop));
  auto rest = scf::IfOp::create(builder, condition);
  rest.thenBlock()->getOperations().splice(rest.thenBlock()->begin(), program->getOperations(),
                                           std::next(rest->getIterator()), program->end());
}

} // namespace kernelc::tile
