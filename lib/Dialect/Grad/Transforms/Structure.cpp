#include "Structure.h"

#include "kernelc/Dialect/Array/IR/Views.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kernelc::grad {

bool isLocal(Value view) { return array::rootOf(view).getDefiningOp<array::LocalOp>() != nullptr; }

SmallVector<OpOperand *> usesThroughViews(Value view) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : view.getUses()) {
    if (isa<array::PickOp, array::SliceOp, array::FieldOp>(use.getOwner()))
      uses.append(usesThroughViews(use.getOwner()->getResult(0)));
    else
      uses.push_back(&use);
  }
  return uses;
}

/// Its last operand takes the sums.
static bool isMatrixProduct(Operation *op) { return isa<tile::ProductOp, MultiplyOp>(op); }

bool reads(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isMatrixProduct(op))
    return !writes(use);
  return isa<array::LoadOp, array::NativeCallOp, array::WholeViewOpInterface, ReadOp>(op) ||
         (isa<array::AtomicOp, array::CompareAndSwapOp>(op) && !op->use_empty());
}

bool writes(OpOperand &use) {
  if (isMatrixProduct(use.getOwner()))
    return &use == &use.getOwner()->getOpOperands().back();
  if (auto call = dyn_cast<array::NativeCallOp>(use.getOwner()))
    return use.getOperandNumber() >= call.getArguments().size() || call.getWrites()[use.getOperandNumber()];
  if (auto whole = dyn_cast<array::WholeViewOpInterface>(use.getOwner()))
    return whole.writes();
  return isa<array::StoreOp, array::AccumulateOp, array::AtomicOp, array::CompareAndSwapOp, WriteOp, AddOp>(
      use.getOwner());
}

bool mayFollow(Operation *earlier, Operation *later) {
  bool isAfter = false, isOrdered = false;
  for (Operation *outer = earlier; !isa<array::KernelOp>(outer); outer = outer->getParentOp()) {
    if (isa<scf::ForOp, scf::WhileOp, tile::EachOp>(outer) && outer->isAncestor(later))
      return true;
    if (Operation *sibling = outer->getBlock()->findAncestorOpInBlock(*later);
        sibling && !std::exchange(isOrdered, true))
      isAfter = outer->isBeforeInBlock(sibling);
  }
  return isAfter;
}

SmallVector<Value, 2> destinationsOf(OpOperand &operand) {
  Operation *op = operand.getOwner(), *parent = op->getParentOp();
  unsigned number = operand.getOperandNumber();
  if (isa<scf::YieldOp>(op) && isa<scf::IfOp>(parent))
    return {parent->getResult(number)};
  if (auto loop = dyn_cast<scf::ForOp>(parent); loop && isa<scf::YieldOp>(op))
    return {loop.getRegionIterArg(number), loop.getResult(number)};
  if (isa<scf::YieldOp>(op))
    return {cast<scf::WhileOp>(parent).getBeforeArguments()[number]};
  if (isa<scf::ConditionOp>(op) && number > 0)
    return {cast<scf::WhileOp>(parent).getAfterArguments()[number - 1], parent->getResult(number - 1)};
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && number >= loop.getNumControlOperands())
    return {loop.getTiedLoopRegionIterArg(&operand), loop.getTiedLoopResult(&operand)};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getBeforeArguments()[number]};
  return {};
}

SmallVector<Value, 2> sourcesOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned number = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(number), branch.elseYield().getOperand(number)};
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !argument)
    return {loop.getRegionIterArg(number)};
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && number > 0)
    return {loop.getInitArgs()[number - 1], loop.getYieldedValues()[number - 1]};
  if (auto loop = dyn_cast<scf::WhileOp>(op); loop && argument && argument.getOwner() == loop.getBeforeBody())
    return {loop.getInits()[number], loop.getYieldOp().getOperand(number)};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getArgs()[number]};
  return {};
}

array::NativeOp calleeOf(array::NativeCallOp call) {
  return SymbolTable::lookupNearestSymbolFrom<array::NativeOp>(call, call.getCalleeAttr());
}

void inlinePrimal(CustomOp custom) {
  Block &body = custom.getPrimal().front();
  for (auto [argument, input] : llvm::zip(body.getArguments(), custom.getInputs()))
    argument.replaceAllUsesWith(input);
  custom.replaceAllUsesWith(body.getTerminator()->getOperands());
  custom->getBlock()->getOperations().splice(custom->getIterator(), body.getOperations(), body.begin(),
                                             std::prev(body.end()));
  custom.erase();
}

} // namespace kernelc::grad
