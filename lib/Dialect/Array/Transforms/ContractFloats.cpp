#include "kernelc/Dialect/Array/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_CONTRACTFLOATS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

namespace {

arith::MulFOp asFusibleProduct(Value operand, Operation *sum) {
  // Fusing a product from outside a loop would multiply again on every trip.
  auto product = operand.getDefiningOp<arith::MulFOp>();
  return product && product->hasOneUse() && product->getBlock() == sum->getBlock() ? product : nullptr;
}

void contract(Operation *sum) {
  for (unsigned side : {1, 0}) {
    arith::MulFOp product = asFusibleProduct(sum->getOperand(side), sum);
    if (!product)
      continue;
    OpBuilder builder(sum);
    Value factor = product.getRhs(), addend = sum->getOperand(1 - side);
    if (isa<arith::SubFOp>(sum)) {
      Value &subtracted = side == 1 ? factor : addend;
      subtracted = builder.createOrFold<arith::NegFOp>(product.getLoc(), subtracted);
    }
    // `contract` tells this from the user's `fma`, which must fuse even on a CPU that has no instruction for it.
    sum->replaceAllUsesWith(
        math::FmaOp::create(builder, sum->getLoc(), product.getLhs(), factor, addend, arith::FastMathFlags::contract));
    sum->erase();
    product.erase();
    return;
  }
}

struct ContractFloats : impl::ContractFloatsBase<ContractFloats> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<arith::AddFOp, arith::SubFOp>(op) && op->getResult(0).getType().getIntOrFloatBitWidth() >= 32)
        contract(op);
    });
  }
};

} // namespace
} // namespace kernelc::array
