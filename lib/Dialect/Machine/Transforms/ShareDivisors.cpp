// Each division of a GPU finds the divisor's reciprocal anew, and has a branch that keeps it from overlapping the next.
// Those of one divisor, as in a softmax, therefore become one op.

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_SHAREDIVISORS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

constexpr size_t fewestDivisions = 3;
/// All their numerators are in registers at once.
constexpr size_t mostDivisions = 8;

/// A thread's own array is all that such a load can read, and only a store to that array can change it.
bool canLoadAt(LoadOp load, Operation *limit) {
  Value local = load.getBase();
  auto leavesAlone = [&](Operation *user) {
    Operation *inBlock = limit->getBlock()->findAncestorOpInBlock(*user);
    return isa<LoadOp>(user) ||
           (isa<StoreOp>(user) && (!inBlock || inBlock->isBeforeInBlock(limit) || load->isBeforeInBlock(inBlock)));
  };
  return local.getDefiningOp<LocalOp>() && matchPattern(load.getOffset(), m_Constant()) &&
         llvm::all_of(local.getUsers(), leavesAlone);
}

/// Joins the first division with as many of those that follow as it can, and returns how many it took.
size_t joinFirst(ArrayRef<arith::DivFOp> divisions) {
  arith::DivFOp first = divisions.front();
  auto canMove = [&](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return load ? canLoadAt(load, first) : isPure(op) && !hasSlowPath(op);
  };
  SetVector<Operation *> moves;
  size_t count = 1, moveCount = 0;
  for (arith::DivFOp next : divisions.take_front(mostDivisions).drop_front()) {
    if (!findMovesBefore(next.getLhs(), first, canMove, moves))
      break;
    ++count;
    moveCount = moves.size();
  }
  if (count < fewestDivisions)
    return 1;

  for (Operation *op : moves.getArrayRef().take_front(moveCount))
    op->moveBefore(first);
  divisions = divisions.take_front(count);
  auto numerators = llvm::map_to_vector(divisions, [](arith::DivFOp each) -> Value { return each.getLhs(); });
  OpBuilder builder(first);
  auto all =
      DivideAllOp::create(builder, first.getLoc(), ValueRange(numerators).getTypes(), first.getRhs(), numerators);
  for (auto [division, quotient] : llvm::zip(divisions, all.getQuotients())) {
    division->getResult(0).replaceAllUsesWith(quotient);
    division->erase();
  }
  return count;
}

void shareIn(Block &block) {
  llvm::MapVector<Value, SmallVector<arith::DivFOp>> byDivisor;
  // The CUDA compiler knows the reciprocal of a constant.
  for (auto division : block.getOps<arith::DivFOp>())
    if (division.getType().isF32() && hasSlowPath(division) && !division->hasAttr(normalOperandMark) &&
        !matchPattern(division.getRhs(), m_Constant()))
      byDivisor[division.getRhs()].push_back(division);
  for (ArrayRef<arith::DivFOp> divisions : byDivisor.values())
    while (divisions.size() >= fewestDivisions)
      divisions = divisions.drop_front(joinFirst(divisions));
}

struct ShareDivisors : impl::ShareDivisorsBase<ShareDivisors> {
  void runOnOperation() override {
    if (getOperation().getFast())
      getOperation().walk([](Block *block) { shareIn(*block); });
  }
};

} // namespace
} // namespace kernelc::machine
