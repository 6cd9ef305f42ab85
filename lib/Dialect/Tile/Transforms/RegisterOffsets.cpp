#include "RegisterOffsets.h"

using namespace mlir;

namespace kernelc::tile {

static bool isPositiveConstant(Value value) { return getConstantIntValue(value).value_or(0) > 0; }

/// As a thread's part of a coordinate is.
static bool isNonNegative(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp, arith::RemUIOp>(op))
    return isPositiveConstant(op->getOperand(1));
  return isa_and_nonnull<arith::DivUIOp>(op) && isNonNegative(op->getOperand(0));
}

static void separate(Operation *division) {
  auto sum = division->getOperand(0).getDefiningOp<arith::AddIOp>();
  Value divisor = division->getOperand(1);
  // Two such values cannot wrap as unsigned ones.
  if (!sum || !isNonNegative(sum.getLhs()) || !isPositiveConstant(sum.getRhs()) || !isPositiveConstant(divisor))
    return;
  auto [whole, rest] = std::div(*getConstantIntValue(sum.getRhs()), *getConstantIntValue(divisor));
  if (rest != 0 || !sum.hasNoSignedWrap())
    return;
  TileBuilder builder(division);
  Value result = isa<arith::RemUIOp>(division) ? builder.remainder(sum.getLhs(), divisor)
                                               : builder.add(builder.quotient(sum.getLhs(), divisor), whole);
  division->getResult(0).replaceAllUsesWith(result);
  division->erase();
}

void separateRegisterOffsets(array::KernelOp kernel) {
  kernel.walk([](Operation *op) {
    if (isa<arith::DivUIOp, arith::RemUIOp>(op))
      separate(op);
  });
}

} // namespace kernelc::tile
