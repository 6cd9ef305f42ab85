#include "BorderRows.h"

#include "Bricks.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kernelc {

static scf::IfOp findBranch(array::GridOp grid) {
  for (auto branch : grid.getOps<scf::IfOp>())
    if (branch->hasAttr(machine::innerRowsMark) && branch.elseBlock())
      return branch;
  return nullptr;
}

static void keepOnly(scf::IfOp branch, Block *side) {
  side->getTerminator()->erase();
  branch->getBlock()->getOperations().splice(branch->getIterator(), side->getOperations());
  branch.erase();
}

std::unique_ptr<BorderRows> BorderRows::takeFrom(array::GridOp grid) {
  scf::IfOp branch = findBranch(grid);
  // A sum along a row limits what a thread can take, on whichever side it is.
  if (!branch || sumsRows(grid))
    return nullptr;
  auto rows = std::make_unique<BorderRows>();
  rows->original = grid.clone();
  keepOnly(branch, branch.thenBlock());
  return rows;
}

Value BorderRows::buildIsInner(OpBuilder &builder, ValueRange row) const {
  array::GridOp grid = original.get();
  IRMapping copies;
  copies.map(grid.getBody()->getArguments().drop_back(), row);
  return cloneSlice(builder, findBranch(grid).getCondition(), grid, copies);
}

array::GridOp BorderRows::cloneGrid(OpBuilder &builder) const {
  array::GridOp grid = cloneWithInnerRows(builder);
  scf::IfOp branch = findBranch(grid);
  keepOnly(branch, branch.elseBlock());
  return grid;
}

array::GridOp BorderRows::cloneWithInnerRows(OpBuilder &builder) const {
  return cast<array::GridOp>(builder.clone(*original.get()));
}

} // namespace kernelc
