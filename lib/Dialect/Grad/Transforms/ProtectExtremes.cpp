#include "Structure.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_PROTECTEXTREMES
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

struct ProtectExtremes : impl::ProtectExtremesBase<ProtectExtremes> {
  void runOnOperation() override {
    bool isDifferentiated = isDerivative(getOperation());
    getOperation().walk([&](Operation *op) {
      if (!isa<arith::MinNumFOp, arith::MaxNumFOp>(op) || (!isDifferentiated && !op->getParentOfType<GradientOp>()))
        return;
      OpBuilder builder(op);
      op->replaceAllUsesWith(
          ExtremeOp::create(builder, op->getLoc(), op->getOperand(0), op->getOperand(1), isa<arith::MinNumFOp>(op)));
      op->erase();
    });
  }
};

} // namespace
} // namespace kernelc::grad
