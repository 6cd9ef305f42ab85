// Each division of a GPU finds the divisor's reciprocal anew, and has a branch that keeps it from overlapping the next.
// Those of one divisor, as in a softmax, therefore become one op.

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

/// Adds what would have to move before `limit` for the value to be known there, in order, and tells whether it all can.
bool findMoves(Value value, Operation *limit, SetVector<Operation *> &moves) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != limit->getBlock() || op->isBeforeInBlock(limit) || moves.contains(op))
    return true;
  auto load = dyn_cast<LoadOp>(op);
  bool canMove = load ? canLoadAt(load, limit) : op->getNumRegions() == 0 && isPure(op) && !hasSlowPath(op);
  if (!canMove || !llvm::all_of(op->getOperands(), [&](Value operand) { return findMoves(operand, limit, moves); }))
    return false;
  moves.insert(op);
  return true;
}

/// Joins the first division with as many of those that follow as it can, and returns how many it took.
size_t joinFirst(ArrayRef<arith::DivFOp> divisions) {
  arith::DivFOp first = divisions.front();
  SetVector<Operation *> moves;
  size_t count = 1, moveCount = 0;
  for (arith::DivFOp next : divisions.take_front(mostDivisions).drop_front()) {
    if (!findMoves(next.getLhs(), first, moves))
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
