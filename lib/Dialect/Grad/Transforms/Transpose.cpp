#include "Derivatives.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_TRANSPOSE
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

struct Transpose : impl::TransposeBase<Transpose> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(reverseMark))
      return;

    array::GridOp forward = getOperation().getGrid();
    ImplicitLocOpBuilder builder(forward.getLoc(), forward);
    auto backward = array::GridOp::create(builder, forward.getLower(), forward.getUpper());
    IRMapping primals;
    for (auto [index, copy] : llvm::zip(forward.getBody()->getArguments(), backward.getBody()->getArguments())) {
      copy.setLoc(index.getLoc());
      primals.map(index, copy);
    }
    builder.setInsertionPointToStart(backward.getBody());
    GradientBuilder gradients(builder, primals);
    if (failed(transpose(*forward.getBody(), gradients)))
      signalPassFailure();
    forward.erase();
  }
};

} // namespace
} // namespace kernelc::grad
