#include "Structure.h"
#include "kernelc/Dialect/Grad/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc::grad {

#define GEN_PASS_DEF_ERASEGRAD
#include "kernelc/Dialect/Grad/Transforms/Passes.h.inc"

namespace {

/// Give or take its sign, and not far from one: the product of two such is exact.
bool isPowerOfTwo(Value value) {
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) && constant.getExactLog2Abs() >= -2 &&
         constant.getExactLog2Abs() <= 2;
}

bool isFiniteConstant(Value value) {
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) && constant.isFinite();
}

/// The half in the slope of `rsqrt` meets the two in that of each square under it.
void gatherConstants(ProductOp product) {
  auto slope = product.getSlope().getDefiningOp<arith::MulFOp>();
  auto next = product->use_empty() ? nullptr : dyn_cast<ProductOp>(*product->user_begin());
  Attribute factor;
  if (!slope || !next || !isPowerOfTwo(slope.getRhs()) || !isPowerOfTwo(next.getSlope()) ||
      !matchPattern(next.getSlope(), m_Constant(&factor)))
    return;
  auto hasFactor = [&](Operation *user) {
    Attribute own;
    return isa<ProductOp>(user) && matchPattern(cast<ProductOp>(user).getSlope(), m_Constant(&own)) && own == factor;
  };
  if (!llvm::all_of(product->getUsers(), hasFactor))
    return;

  ImplicitLocOpBuilder builder(product.getLoc(), product);
  Value outer = arith::ConstantOp::create(builder, cast<TypedAttr>(factor));
  Value both = builder.createOrFold<arith::MulFOp>(slope.getRhs(), outer);
  product.getSlopeMutable().assign(builder.createOrFold<arith::MulFOp>(slope.getLhs(), both));
  Value one = arith::ConstantOp::create(builder, builder.getOneAttr(product.getType()));
  for (Operation *user : product->getUsers())
    cast<ProductOp>(user).getSlopeMutable().assign(one);
}

/// A product that is only added becomes a fused multiply-add under a condition, which is one instruction on both
/// targets.
void lowerProduct(ProductOp product) {
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  Value gradient = product.getGradient(), slope = product.getSlope();
  auto sum = product->hasOneUse() ? dyn_cast<arith::AddFOp>(*product->user_begin()) : nullptr;
  Operation *replaced = product;
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(product.getType())), otherwise = zero, result;
  if (sum && sum->getBlock() == product->getBlock() &&
      bitEnumContainsAll(sum.getFastmath(), arith::FastMathFlags::contract)) {
    replaced = sum;
    builder.setInsertionPoint(sum);
    otherwise = sum.getLhs() == product ? sum.getRhs() : sum.getLhs();
    result = math::FmaOp::create(builder, gradient, slope, otherwise, sum.getFastmath());
  } else {
    result = builder.createOrFold<arith::MulFOp>(gradient, slope);
  }
  if (!isFiniteConstant(slope)) {
    Value isNonzero = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, gradient, zero);
    result = arith::SelectOp::create(builder, isNonzero, result, otherwise);
  }
  replaced->getResult(0).replaceAllUsesWith(result);
  if (replaced != product)
    replaced->erase();
  product.erase();
}

Value plainValueOf(Operation *op) {
  auto extreme = dyn_cast<ExtremeOp>(op);
  if (!extreme)
    return op->getOperand(0);
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (extreme.getIsMin())
    return arith::MinNumFOp::create(builder, extreme.getLhs(), extreme.getRhs());
  return arith::MaxNumFOp::create(builder, extreme.getLhs(), extreme.getRhs());
}

struct EraseGrad : impl::EraseGradBase<EraseGrad> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    kernel.walk([](CustomOp custom) { inlinePrimal(custom); });
    SmallVector<ProductOp> products;
    kernel.walk([&](Operation *op) {
      if (auto product = dyn_cast<ProductOp>(op)) {
        products.push_back(product);
      } else if (isa<PairOp, InputOp, DualOp, DetachOp, ResidualOp, ExtremeOp>(op)) {
        op->getResult(0).replaceAllUsesWith(plainValueOf(op));
        op->erase();
      }
    });
    llvm::for_each(products, gatherConstants);
    llvm::for_each(products, lowerProduct);
    kernel->removeAttr(reverseMark);
    kernel->removeAttr(forwardMark);
  }
};

} // namespace
} // namespace kernelc::grad
