#include "Extremes.h"

#include "Dots.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {

static Value reduce(TileBuilder &builder, ReduceOp like, Value tile, Reduction kind, bool isUnsigned) {
  return ReduceOp::create(builder, like.getType().clone(getElementTypeOrSelf(tile)), tile, kind, like.getAxisAttr(),
                          isUnsigned);
}

static bool isReduced(ReduceOp op, unsigned axis) { return op.getAxis().value_or(axis) == axis; }

/// What is compared: a float has no derivative, and at least 32 bits.
static Value keyAt(TileBuilder &builder, ReduceOp op, ValueRange indices) {
  Value key = builder.extract(op.getTile(), indices);
  if (isa<FloatType>(key.getType()) && isDifferentiated(op))
    key = grad::DetachOp::create(builder, key);
  return machine::isHalf(key.getType()) ? arith::ExtFOp::create(builder, builder.getF32Type(), key) : key;
}

static Value isExtreme(TileBuilder &builder, Value key, Value extreme) {
  if (!isa<FloatType>(key.getType()))
    return builder.compare(arith::CmpIPredicate::eq, key, extreme);
  Value areAllNaN = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, extreme, extreme);
  return builder.either(arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, key, extreme), areAllNaN);
}

Value buildPositionOfExtreme(TileBuilder &builder, ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getTile());
  bool isMin = op.getKind() == Reduction::Min || op.getKind() == Reduction::ArgMin;
  Value keys = builder.each(shape, [&](ValueRange indices) { return Values{keyAt(builder, op, indices)}; })[0];
  Value extremes = reduce(builder, op, keys, isMin ? Reduction::Min : Reduction::Max, op.getIsUnsigned());
  // The others stand for the last position, so that the result is in bounds whatever the keys are.
  Value last = builder.index(llvm::product_of(shape) / llvm::product_of(shapeOf(op)) - 1);
  Value candidates = builder.each(shape, [&](ValueRange indices) -> Values {
    Value position = builder.index(0);
    Values kept(indices);
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (isReduced(op, axis))
        position = builder.add(builder.multiply(position, extent), std::exchange(kept[axis], builder.index(0)));
    return {builder.select(isExtreme(builder, builder.extract(keys, indices), builder.extract(extremes, kept)),
                           position, last)};
  })[0];
  return reduce(builder, op, candidates, Reduction::Min, /*isUnsigned=*/false);
}

Value buildElementAtExtreme(TileBuilder &builder, ReduceOp op) {
  Value positions = buildPositionOfExtreme(builder, op);
  return builder.each(shapeOf(op), [&](ValueRange indices) -> Values {
    Value position = builder.extract(positions, indices);
    Values source(indices);
    for (unsigned axis = source.size(); axis-- > 0;) {
      if (!isReduced(op, axis))
        continue;
      Value extent = builder.index(shapeOf(op.getTile())[axis]);
      source[axis] = builder.remainder(position, extent);
      position = builder.quotient(position, extent);
    }
    return {builder.extract(op.getTile(), source)};
  })[0];
}

} // namespace kernelc::tile
