#include "Slice.h"

#include "Structure.h"
#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace kernelc::grad {

void Slice::add(Value value) {
  if (!values.insert(value).second)
    return;
  Operation *owner = value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
  if (!scope->isAncestor(owner))
    return;
  add(owner);
  for (Value source : sourcesOf(value))
    add(source);
}

void Slice::add(Operation *op) {
  if (!ops.insert(op).second)
    return;
  if (op != scope)
    add(op->getParentOp());

  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    add(branch.getCondition());
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (Value bound : {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()})
      add(bound);
  } else if (auto repeat = dyn_cast<scf::WhileOp>(op)) {
    add(repeat.getConditionOp().getCondition());
  } else if (op != scope && !isa<tile::EachOp>(op)) {
    addOperandsOf(op);
  }
}

/// Any other op with regions is all or nothing.
void Slice::addOperandsOf(Operation *op) {
  auto addUse = [&](OpOperand *use) {
    add(use->get());
    if (!isView(use->get()) || !isLocal(use->get()))
      return;
    Value local = array::rootOf(use->get());
    if (isa<ReadOp, MultiplyOp>(use->getOwner()) && use->getOperandNumber() == 0)
      addWritersOf(local);
    else if (reads(*use) || use->getOwner() != op)
      addContentsOf(local);
  };
  for (OpOperand &operand : op->getOpOperands().drop_front(isa<ResidualOp>(op) ? 1 : 0))
    addUse(&operand);
  visitUsedValuesDefinedAbove(op->getRegions(), addUse);
}

void Slice::addContentsOf(Value local) {
  locals.insert(local);
  addWritersOf(local);
}

void Slice::addWritersOf(Value local) {
  if (!followed.insert(local).second)
    return;
  for (OpOperand *use : usesThroughViews(local))
    if (writes(*use) && scope->isAncestor(use->getOwner()))
      add(use->getOwner());
}

SmallVector<Value> Slice::filter(ValueRange candidates, bool tangents) const {
  return llvm::filter_to_vector(candidates,
                                [&](Value value) { return contains(value) && isTangent(value) == tangents; });
}

SmallVector<Value> Slice::outerTangents() const {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(scope->getRegions(), used);
  return filter(used.getArrayRef(), /*tangents=*/true);
}

} // namespace kernelc::grad
