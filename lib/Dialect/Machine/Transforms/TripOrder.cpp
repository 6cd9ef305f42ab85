#include "TripOrder.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace kernelc::machine {

static bool mayReassociate(Operation *op) {
  auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
  return !flags || op->getParentOfType<FuncOp>().getFastmath() ||
         bitEnumContainsAll(flags.getFastMathFlagsAttr().getValue(), arith::FastMathFlags::reassoc);
}

/// Whether a value holds the running sum exactly once, given that those in `chain` do.
static bool continuesSum(OpResult value, const SetVector<Value> &chain) {
  auto isInChain = [&](Value source) { return chain.contains(source); };
  Operation *op = value.getOwner();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return isInChain(branch.thenYield().getOperand(value.getResultNumber())) &&
           isInChain(branch.elseYield().getOperand(value.getResultNumber()));
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return isInChain(choice.getTrueValue()) && isInChain(choice.getFalseValue()) && !isInChain(choice.getCondition());
  if (llvm::count_if(op->getOperands(), isInChain) != 1 || !mayReassociate(op))
    return false;
  if (isa<arith::SubFOp, arith::SubIOp>(op))
    return isInChain(op->getOperand(0));
  return isa<arith::AddFOp, arith::AddIOp>(op) || (isa<math::FmaOp>(op) && isInChain(op->getOperand(2)));
}

static bool isFreeSum(scf::ForOp loop, BlockArgument carried) {
  OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
  SetVector<Value> chain;
  chain.insert(carried);
  for (size_t next = 0; next < chain.size(); ++next) {
    for (OpOperand &use : chain[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        chain.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      else if (user->getNumResults() == 1 && user->getNumRegions() == 0)
        chain.insert(user->getResult(0));
      else if (&use != yielded)
        return false;
    }
  }
  return chain.contains(yielded->get()) &&
         llvm::all_of(llvm::drop_begin(chain), [&](Value value) { return continuesSum(cast<OpResult>(value), chain); });
}

bool carriesOnlyFreeSums(scf::ForOp loop) {
  return llvm::all_of(loop.getRegionIterArgs(), [&](BlockArgument carried) { return isFreeSum(loop, carried); });
}

} // namespace kernelc::machine
