#include "Replicas.h"

#include "Updates.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

constexpr StringLiteral replicaMark = "tile.replica";

using Cells = SetVector<Value>;

/// The step around a write, if it has one element.
EachOp singleStepOf(Operation *user) {
  auto each = user->getParentOfType<EachOp>();
  return each && !isa<array::LoadOp>(user) && llvm::product_of(each.getShape()) == 1 ? each : nullptr;
}

bool canAllThreadsRun(EachOp each, const Cells &cells) {
  auto visit = [&](Operation *op) {
    auto access = dyn_cast<array::AccessOpInterface>(op);
    auto load = dyn_cast<array::LoadOp>(op);
    return WalkResult(success(access ? cells.contains(access.getView()) || (load && load.getInvariant())
                                     : op->getNumRegions() != 0 || isMemoryEffectFree(op)));
  };
  return !each.walk(visit).wasInterrupted();
}

bool keepsReplicasAlike(Operation *user, const Cells &cells) {
  std::optional<Update> update = Update::match(user);
  if (EachOp step = singleStepOf(user))
    return (update || isa<array::StoreOp>(user)) && canAllThreadsRun(step, cells);
  auto isKnownAfterwards = [&](Value index) { return isDefinedOutside(index, user->getParentOfType<EachOp>()); };
  return isa<array::LoadOp>(user) || (update && llvm::all_of(update->access.getIndices(), isKnownAfterwards));
}

void runOnAllThreads(EachOp step) {
  step.walk([](Operation *op) {
    if (std::optional<Update> update = Update::match(op))
      makePlain(*update);
  });
  TileBuilder builder(step);
  cloneBlock(builder, *step.getBody(), Values(step.getShape().size(), builder.index(0)));
  step.erase();
}

} // namespace

void replicateCells(array::KernelOp kernel) {
  Cells cells;
  kernel.walk([&](array::LocalOp local) {
    if (programLocalOf(local) && llvm::product_of(local.getShape()) == 1)
      cells.insert(local);
  });
  for (bool shrank = true; shrank;) {
    Cells before = cells;
    shrank = cells.remove_if([&](Value cell) {
      return !llvm::all_of(cell.getUsers(), [&](Operation *user) { return keepsReplicasAlike(user, before); });
    });
  }

  SetVector<EachOp> steps;
  for (Value cell : cells) {
    cell.getDefiningOp()->setAttr(replicaMark, UnitAttr::get(kernel.getContext()));
    for (Operation *user : cell.getUsers())
      if (EachOp step = singleStepOf(user))
        steps.insert(step);
  }
  llvm::for_each(steps, runOnAllThreads);
}

bool isReplica(Value view) { return view.getDefiningOp() && view.getDefiningOp()->hasAttr(replicaMark); }

} // namespace kernelc::tile
