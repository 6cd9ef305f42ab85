#include "Derivatives.h"
#include "Structure.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_EXPANDGRADIENTS
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

LogicalResult expand(GradientOp op, bool compact) {
  Activity activity(op);
  if (failed(checkActivity(activity)))
    return failure();

  // The function runs once as it is written, for the sake of its checks.
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Block &body = *op.getBody();
  cloneBlock(builder, body, op.getInputs());

  TangentBuilder tangents(op);
  tangents.builder.setInsertionPointToStart(&body);
  for (Value input : body.getArguments())
    tangents.set(input, ZeroOp::create(tangents.builder, TangentBuilder::typeFor(input.getType())));
  linearize(activity, tangents);
  tangents.builder.setInsertionPoint(body.getTerminator());
  Value result = body.getTerminator()->getOperand(0), output = tangents.orZero(result);

  IRMapping primals;
  primals.map(body.getArguments(), op.getInputs());
  GradientBuilder gradients(builder, primals);
  gradients.set(output, arith::ConstantOp::create(builder, builder.getFloatAttr(derivativeType(result.getType()), 1)));
  if (failed(transpose(body, gradients, {.output = output, .compact = compact})))
    return failure();
  for (auto [derivative, input] : llvm::zip(op.getResults(), body.getArguments()))
    derivative.replaceAllUsesWith(
        buildFloatCast(builder, op.getLoc(), gradients.gradientOrZero(tangents.of(input)), input.getType()));
  op.erase();
  return success();
}

struct ExpandGradients : impl::ExpandGradientsBase<ExpandGradients> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    bool isReverse = kernel->hasAttr(reverseMark);
    auto expandInnermostFirst = [&](GradientOp op) {
      return WalkResult(expand(op, /*compact=*/isReverse || op->getParentOfType<GradientOp>()));
    };
    if (kernel.walk(expandInnermostFirst).wasInterrupted())
      return signalPassFailure();
    // An `adjoint fn` replaces the reverse derivative alone.
    if (!isReverse)
      kernel.walk([](CustomOp custom) { inlinePrimal(custom); });
  }
};

} // namespace
} // namespace kernelc::grad
