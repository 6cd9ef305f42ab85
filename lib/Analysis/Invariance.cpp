#include "kernelc/Analysis/Invariance.h"

#include "kernelc/Dialect/Array/IR/Cloning.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace kernelc {

bool isDefinedOutside(Value value, Operation *scope) {
  return !scope->isAncestor(value.getParentBlock()->getParentOp());
}

bool areComputableOutside(ValueRange values, Operation *scope, ValueRange given) {
  SetVector<Value> needed(values.begin(), values.end());
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (isDefinedOutside(value, scope) || llvm::is_contained(given, value))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() != 0 || !isPure(op))
      return false;
    needed.insert_range(op->getOperands());
  }
  return true;
}

bool isReachedByArithmetic(Operation *op, Operation *scope, ValueRange given) {
  for (op = op->getParentOp(); op != scope; op = op->getParentOp())
    if (!isa<scf::ForOp, scf::IfOp>(op) ||
        !areComputableOutside(op->getOperands().take_front(isa<scf::ForOp>(op) ? 3 : 1), scope, given))
      return false;
  return true;
}

void moveOutside(ValueRange values, Operation *scope) {
  for (Value value : values) {
    if (isDefinedOutside(value, scope))
      continue;
    moveOutside(value.getDefiningOp()->getOperands(), scope);
    value.getDefiningOp()->moveBefore(scope);
  }
}

bool findMovesBefore(Value value, Operation *limit, function_ref<bool(Operation *)> canMove,
                     SetVector<Operation *> &moves) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != limit->getBlock() || op->isBeforeInBlock(limit) || moves.contains(op))
    return true;
  auto isFound = [&](Value operand) { return findMovesBefore(operand, limit, canMove, moves); };
  if (op == limit || op->getNumRegions() != 0 || !canMove(op) || !llvm::all_of(op->getOperands(), isFound))
    return false;
  moves.insert(op);
  return true;
}

bool computeBefore(Value value, Operation *limit) {
  SetVector<Operation *> moves;
  bool isComputed = findMovesBefore(value, limit, isPure, moves);
  for (Operation *op : moves)
    op->moveBefore(limit);
  return isComputed;
}

Value cloneSlice(OpBuilder &builder, Value value, Operation *scope, IRMapping &copies) {
  if (Operation *op = value.getDefiningOp(); op && !isDefinedOutside(value, scope) && !copies.contains(value)) {
    for (Value operand : op->getOperands())
      cloneSlice(builder, operand, scope, copies);
    builder.clone(*op, copies);
  }
  return copies.lookupOrDefault(value);
}

Value cloneSliceAt(OpBuilder &builder, Value value, Operation *scope, ValueRange indices, ValueRange point) {
  IRMapping copies;
  copies.map(indices, point);
  Value copy = cloneSlice(builder, value, scope, copies);
  llvm::for_each(llvm::make_second_range(copies.getOperationMap()), allowWrapping);
  return copy;
}

} // namespace kernelc
