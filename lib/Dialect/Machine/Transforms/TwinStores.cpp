#include "TwinStores.h"

#include "RowAccesses.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

StoreOp lastStoreOf(Block *side) {
  return side ? dyn_cast_or_null<StoreOp>(side->getTerminator()->getPrevNode()) : nullptr;
}

bool endsInTwins(scf::IfOp branch) {
  StoreOp first = lastStoreOf(branch.thenBlock()), second = lastStoreOf(branch.elseBlock());
  return first && second && haveEqualPlaces(first, second) && areComputableOutside(first.getOffset(), branch);
}

scf::IfOp merge(scf::IfOp branch) {
  IndexBuilder builder(branch);
  StoreOp store = lastStoreOf(branch.thenBlock()), twin = lastStoreOf(branch.elseBlock());
  store.getOffsetMutable().assign(cloneSliceAt(builder, store.getOffset(), branch, {}, {}));
  branch.thenYield().getResultsMutable().append(store.getValue());
  branch.elseYield().getResultsMutable().append(twin.getValue());
  twin.erase();

  auto merged = scf::IfOp::create(builder, branch.thenYield().getOperandTypes(), branch.getCondition(),
                                  /*addThenBlock=*/false, /*addElseBlock=*/false);
  merged->setAttrs(branch->getAttrs());
  merged.getThenRegion().takeBody(branch.getThenRegion());
  merged.getElseRegion().takeBody(branch.getElseRegion());
  store->moveAfter(merged);
  store.getValueMutable().assign(merged.getResults().back());
  branch.replaceAllUsesWith(merged.getResults().drop_back());
  branch.erase();
  // A side with nothing left to do needs no test of its lanes.
  for (Block *side : {merged.thenBlock(), merged.elseBlock()})
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*side)))
      if (isOpTriviallyDead(&op))
        op.erase();
  return merged;
}

} // namespace

void mergeTwinStores(scf::ForOp points) {
  points.walk([&](scf::IfOp branch) {
    while (endsInTwins(branch))
      branch = merge(branch);
  });
}

} // namespace kernelc::machine
