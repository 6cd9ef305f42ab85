#include "Derivatives.h"
#include "Versions.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_TRANSPOSE
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

LogicalResult transposeGrid(array::GridOp forward) {
  ImplicitLocOpBuilder builder(forward.getLoc(), forward);
  auto backward = array::GridOp::create(builder, forward.getLower(), forward.getUpper());
  IRMapping primals;
  for (auto [index, copy] : llvm::zip(forward.getBody()->getArguments(), backward.getBody()->getArguments())) {
    copy.setLoc(index.getLoc());
    primals.map(index, copy);
  }
  builder.setInsertionPointToStart(backward.getBody());
  GradientBuilder gradients(builder, primals);
  LogicalResult result = transpose(*forward.getBody(), gradients);
  forward.erase();
  return result;
}

struct Transpose : impl::TransposeBase<Transpose> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (kernel->hasAttr(reverseMark) && failed(transposeGrid(kernel.getGrid())))
      return signalPassFailure();
    // Any kernel may have versions, from `grad(f)`.
    if (failed(checkVersionsFit(kernel)))
      signalPassFailure();
  }
};

} // namespace
} // namespace kernelc::grad
