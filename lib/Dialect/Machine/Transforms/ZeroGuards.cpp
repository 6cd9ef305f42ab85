#include "ZeroGuards.h"

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc::machine {

static bool isZeroGuard(Operation *op) {
  auto choice = dyn_cast<arith::SelectOp>(op);
  auto test = choice ? choice.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpFPredicate::UNE || !matchPattern(test.getRhs(), m_AnyZeroFloat()))
    return false;
  Operation *product = choice.getTrueValue().getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, math::FmaOp>(product) ||
      !llvm::is_contained(product->getOperands().take_front(2), test.getLhs()))
    return false;
  return isa<math::FmaOp>(product) ? choice.getFalseValue() == product->getOperand(2)
                                   : matchPattern(choice.getFalseValue(), m_AnyZeroFloat());
}

bool dropZeroGuards(scf::ForOp loop) {
  // The values whose NaN would be seen, unless it has no effect at all. Users come first in this walk.
  DenseSet<Value> watched;
  auto passesNanOn = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<IncreaseOp>(user) || user == loop.getBody()->getTerminator())
      return true;
    if (isa<scf::YieldOp>(user))
      return watched.contains(user->getParentOp()->getResult(use.getOperandNumber()));
    if (isa<arith::CmpFOp>(user))
      return llvm::all_of(user->getUsers(), [&](Operation *choice) {
        return isZeroGuard(choice) && watched.contains(choice->getResult(0));
      });
    bool propagates = isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp,
                          arith::SelectOp, math::FmaOp>(user) ||
                      (isa<arith::DivFOp>(user) && use.getOperandNumber() == 0);
    return propagates && watched.contains(user->getResult(0));
  };
  SmallVector<arith::SelectOp> guards;
  loop->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    for (Value result : op->getResults())
      if (isa<FloatType>(result.getType()) && llvm::all_of(result.getUses(), passesNanOn))
        watched.insert(result);
    if (isZeroGuard(op) && watched.contains(op->getResult(0)))
      guards.push_back(cast<arith::SelectOp>(op));
  });
  for (arith::SelectOp guard : guards) {
    guard.replaceAllUsesWith(guard.getTrueValue());
    guard.erase();
  }
  return !guards.empty();
}

} // namespace kernelc::machine
