#include "RingLoops.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace kernelc::machine {

/// Each takes a register, and a shuffle in every step.
constexpr int64_t maxAdds = 32;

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

/// Whether the loop only adds to a carried value, in a way that is allowed to round differently.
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

static bool mayBeInRing(Operation *op, scf::ForOp loop, const Uniformity &alongRow) {
  if (auto add = dyn_cast<AddOp>(op))
    return add.getSharing() == array::Sharing::Neighbours && array::byteSize(add.getScalarType()) >= 4 &&
           dependsOnTripAlone(add, loop, alongRow);
  // A matrix that both the point and the trip index would be read along its diagonals.
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getInvariant() &&
           (alongRow.isUniform(load.getOffset()) || areComputableOutside(load.getOffset(), loop) ||
            !areComputableOutside(load.getOffset(), loop, loop.getInductionVar()));
  return isa<scf::IfOp>(op) || (op->getNumRegions() == 0 && isMemoryEffectFree(op));
}

bool suitsRing(scf::ForOp loop, const Uniformity &alongRow) {
  if (loop->hasAttr(unrollMark) || loop.getUnsignedCmp() || getConstantIntValue(loop.getStep()) != 1 ||
      !loop.getInductionVar().getType().isInteger(32) || getConstantIntValue(loop.getLowerBound()).value_or(-1) < 0 ||
      constantTrips(loop).value_or(warpSize) < warpSize || !alongRow.isUniform(loop.getUpperBound()))
    return false;
  int64_t adds = 0;
  auto visit = [&](Operation *op) {
    adds += isa<AddOp>(op);
    return mayBeInRing(op, loop, alongRow) ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !loop.getBody()->walk(visit).wasInterrupted() && adds > 0 && adds <= maxAdds &&
         llvm::all_of(loop.getRegionIterArgs(), [&](BlockArgument carried) { return isFreeSum(loop, carried); });
}

bool dependsOnTripAlone(AccessOpInterface access, scf::ForOp loop, const Uniformity &alongRow) {
  SmallVector<Value> place = {access.getBase(), access.getOffset()};
  return alongRow.areUniform(place) && areComputableOutside(place, loop, loop.getInductionVar());
}

SmallVector<Value> findSharedInputs(scf::ForOp loop, const Uniformity &alongRow) {
  SetVector<Value> inputs;
  inputs.insert(loop.getUpperBound());
  loop.walk([&](AccessOpInterface access) {
    if (dependsOnTripAlone(access, loop, alongRow))
      inputs.insert_range(std::array{access.getBase(), access.getOffset()});
  });
  SmallVector<Value> shared;
  for (size_t next = 0; next < inputs.size(); ++next) {
    Value input = inputs[next];
    if (!isDefinedOutside(input, loop) && input.getDefiningOp())
      inputs.insert_range(input.getDefiningOp()->getOperands());
    else if (isDefinedOutside(input, loop) && !areComputableOutside(input, enclosingLoop(loop, gridLoopMark)))
      shared.push_back(input);
  }
  return shared;
}

} // namespace kernelc::machine
