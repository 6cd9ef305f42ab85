// `ptxas` expands a division or a square root into code with a branch, and starts no load early across that. A thread
// that loads, divides and loads again would wait for memory each time, so the later loads move ahead.

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::machine {

#define GEN_PASS_DEF_OVERTAKESLOWPATHS
#include "kernelc/Dialect/Machine/Transforms/Passes.h.inc"

namespace {

/// What the loads that overtake one op may fill.
constexpr int64_t maxBytesAhead = 160;

bool isInvariantLoad(Operation *op) {
  auto wide = dyn_cast<WideLoadOp>(op);
  return wide ? wide.getInvariant() : isa<LoadOp>(op) && cast<LoadOp>(op).getInvariant();
}

/// Anything else may be a check that a later load relies on.
bool canBeOvertaken(Operation *op) {
  return isa<LoadOp, WideLoadOp, StoreOp, WideStoreOp, AddOp, WideAddOp>(op) ||
         (op->getNumRegions() == 0 && isPure(op));
}

/// Without one, NVRTC puts each load back beside its use.
Operation *fence(Operation *limit) {
  OpBuilder builder(limit);
  return isa<SchedulingFenceOp>(limit) ? limit : SchedulingFenceOp::create(builder, limit->getLoc());
}

void overtakeIn(Block &block) {
  Operation *slow = nullptr;
  int64_t room = 0;
  for (Operation *op : llvm::map_to_vector(block, [](Operation &op) { return &op; })) {
    if (slow && isInvariantLoad(op) && !op->use_empty()) {
      room -= op->getNumResults() * array::byteSize(cast<AccessOpInterface>(op).getScalarType());
      if (room < 0)
        slow = nullptr;
      else if (llvm::all_of(op->getOperands(), [&](Value operand) { return computeBefore(operand, slow); }))
        op->moveBefore(slow = fence(slow));
    } else if (!canBeOvertaken(op)) {
      slow = nullptr;
    } else if (!slow && hasSlowPath(op)) {
      slow = op;
      room = maxBytesAhead;
    }
  }
}

struct OvertakeSlowPaths : impl::OvertakeSlowPathsBase<OvertakeSlowPaths> {
  void runOnOperation() override {
    // Its loads have gone first as far as its few registers allow.
    if (!getOperation()->hasAttr(lightStencilMark))
      getOperation().walk([](Block *block) { overtakeIn(*block); });
  }
};

} // namespace
} // namespace kernelc::machine
