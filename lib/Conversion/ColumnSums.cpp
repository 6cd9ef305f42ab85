#include "ColumnSums.h"

#include "Bricks.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc {

bool markColumnSums(array::GridOp grid) {
  ValueRange indices = grid.getBody()->getArguments();
  if (indices.size() < 2 || containsLoop(grid) || contains<machine::CallOp, machine::LocalOp>(grid))
    return false;
  bool found = false;
  grid.walk([&](machine::AddOp add) {
    if (add.getSharing() == array::Sharing::Unknown && isOnlyAddedTo(add.getBase()) &&
        areComputableOutside(add.getOffset(), grid, indices.back())) {
      add->setAttr(machine::columnAddMark, UnitAttr::get(add.getContext()));
      found = true;
    }
  });
  // A thread no longer stays in a row, so only its warp sums those.
  grid.walk([&](machine::AddOp add) {
    if (found && add.getSharing() == array::Sharing::Row)
      add.setSharing(array::Sharing::Neighbours);
  });
  return found;
}

} // namespace kernelc
