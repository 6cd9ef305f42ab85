#include "DecidedBorders.h"

#include "ChosenLoads.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kernelc::machine {
namespace {

void replace(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

void replaceBySide(scf::IfOp branch, Block *side) {
  if (!side)
    return branch.erase();
  Operation *yield = side->getTerminator();
  branch->getBlock()->getOperations().splice(branch->getIterator(), side->getOperations(), side->begin(),
                                             yield->getIterator());
  replace(branch, yield->getOperands());
}

void decide(Operation *op) {
  if (auto outcome = op->getAttrOfType<BoolAttr>(outcomeMark)) {
    IndexBuilder builder(op);
    return replace(op, builder.constant(outcome.getValue(), builder.getI1Type()));
  }
  replace(op, op->getOperand(op->getAttrOfType<IntegerAttr>(passedOperandMark).getInt()));
}

void foldLogic(Operation *op) {
  SmallVector<Value> folded;
  if (APInt holds; isa<scf::IfOp>(op) && matchPattern(op->getOperand(0), m_ConstantInt(&holds))) {
    auto branch = cast<scf::IfOp>(op);
    replaceBySide(branch, holds.isZero() ? branch.elseBlock() : branch.thenBlock());
  } else if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op)) {
    // A fold in place only moves a constant to the right, where the next one looks for it.
    while (succeeded(OpBuilder(op).tryFold(op, folded)) && folded.empty()) {
    }
    if (!folded.empty())
      replace(op, folded);
  }
}

void simplify(scf::ForOp points) {
  points.getBody()->walk(foldLogic);
  points.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace

scf::ForOp copyForPointsNear(RowEnds ends, scf::ForOp points) {
  auto copy = cast<scf::ForOp>(OpBuilder(points).clone(*points));
  Uniformity uniformity(cast<BlockArgument>(copy.getInductionVar()));
  copy.getBody()->walk([&](Operation *op) {
    if (roundsByLanes(op) && uniformity.isVarying(op->getResult(0)))
      op->setAttr(staysInLanesMark, UnitAttr::get(op->getContext()));
    auto shift = op->getAttrOfType<IntegerAttr>(shiftMark);
    if (shift && !(shift.getInt() < 0 && ends.first) && !(shift.getInt() > 0 && ends.last))
      decide(op);
  });
  simplify(copy);
  branchOverChosenLoads(copy);
  // Near an end, the body for the interior would hardly ever serve all lanes.
  if (ends.first || ends.last)
    for (auto branch : llvm::make_early_inc_range(copy.getOps<scf::IfOp>()))
      if (branch->hasAttr(interiorMark))
        replaceBySide(branch, branch.elseBlock());
  simplify(copy);
  return copy;
}

} // namespace kernelc::machine
