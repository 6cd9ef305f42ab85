#include "Dots.h"

#include "Products.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kernelc::tile {

/// Up to this many products of two i8 add up exactly in an f32.
constexpr int64_t maxExactInner = 1024;

bool isDifferentiated(Operation *op) {
  return grad::isDerivative(op->getParentOfType<array::KernelOp>()) || op->getParentOfType<grad::GradientOp>();
}

Value multiply(TileBuilder &builder, Value lhs, Value rhs) {
  return isa<FloatType>(lhs.getType()) ? Value(arith::MulFOp::create(builder, lhs, rhs))
                                       : Value(arith::MulIOp::create(builder, lhs, rhs));
}

static Value convert(TileBuilder &builder, Value scalar, Type type) {
  if (isa<FloatType>(scalar.getType()))
    return isa<FloatType>(type) ? grad::buildFloatCast(builder, builder.getLoc(), scalar, type)
                                : array::ToIntegerOp::create(builder, type, scalar);
  return isa<FloatType>(type) ? arith::SIToFPOp::create(builder, type, scalar) : builder.cast(scalar, type);
}

/// Converts each element, and pads with zeros or cuts off.
static Value resize(TileBuilder &builder, Value tile, ArrayRef<int64_t> shape, Type type) {
  if (shapeOf(tile) == shape && getElementTypeOrSelf(tile) == type)
    return tile;
  return builder.each(shape, [&](ValueRange indices) {
    Value isInside = builder.constant(1, builder.getI1Type());
    for (auto [index, extent, newExtent] : llvm::zip(indices, shapeOf(tile), shape))
      if (newExtent > extent)
        isInside = builder.both(builder.compare(arith::CmpIPredicate::slt, index, builder.index(extent)), isInside);
    auto element = [&] { return Values{convert(builder, builder.extract(tile, indices), type)}; };
    auto zero = [&] { return Values{builder.zero(type)}; };
    return matchPattern(isInside, m_One()) ? element() : builder.branch(isInside, element, zero);
  })[0];
}

Value convertTile(TileBuilder &builder, Value tile, Type type) { return resize(builder, tile, shapeOf(tile), type); }

void fuseIntoDot(EachOp each) {
  Operation *sum = each.getNumResults() == 1 ? each.getBody()->getTerminator()->getOperand(0).getDefiningOp() : nullptr;
  if (!isa_and_nonnull<arith::AddFOp>(sum) || !isMemoryEffectFree(each))
    return;
  Values tiles;
  for (Value operand : sum->getOperands())
    if (auto extract = operand.getDefiningOp<ExtractOp>();
        extract && isOwnElement(each, shapeOf(extract.getTile()), extract.getIndices()))
      tiles.push_back(extract.getTile());

  for (size_t side = 0; tiles.size() == 2 && side < 2; ++side) {
    auto dot = tiles[side].getDefiningOp<DotOp>();
    if (!dot || dot.getAddend() || !dot->hasOneUse() || dot->getBlock() != each->getBlock())
      continue;
    dot->moveBefore(each);
    dot.getAddendMutable().assign(tiles[1 - side]);
    each.replaceAllUsesWith(dot);
    return each.erase();
  }
}

void widenWindows(DotOp dot) {
  if (isDifferentiated(dot) || !machine::isHalf(dot.getLhs().getType().getElementType()))
    return;
  for (unsigned axis : {0U, 1U}) {
    auto window = dot->getOperand(axis).getDefiningOp<LoadOp>();
    int64_t extent = shapeOf(dot)[axis];
    if (window && window->hasOneUse() && !window.getOffsets().empty() && extent > tensorCoreSide)
      window.getResult().setType(
          window.getType().clone(withExtent(shapeOf(window), axis, paddedForTensorCores(extent))));
  }
}

/// As scalar code, from which derivatives of any order follow.
static Value expandToLoops(TileBuilder &builder, DotOp dot) {
  Type type = dot.getType().getElementType();
  return builder.each(shapeOf(dot), [&](ValueRange indices) -> Values {
    Value start = dot.getAddend() ? builder.extract(dot.getAddend(), indices) : builder.zero(type);
    auto addProduct = [&](Value inner, ValueRange sum) {
      Value lhs = convert(builder, builder.extract(dot.getLhs(), {indices[0], inner}), type);
      Value rhs = convert(builder, builder.extract(dot.getRhs(), {inner, indices[1]}), type);
      return Values{machine::buildSum(builder, sum[0], multiply(builder, lhs, rhs))};
    };
    return builder.loop(builder.index(shapeOf(dot.getLhs())[1]), start, addProduct).getResults();
  })[0];
}

std::optional<Values> prepareDot(TileBuilder &builder, DotOp dot) {
  if (dot->getParentOfType<grad::GradientOp>() || dot->getParentOfType<array::KernelOp>()->hasAttr(scalarProductsMark))
    return Values{expandToLoops(builder, dot)};

  Type given = dot.getLhs().getType().getElementType(), result = dot.getType().getElementType();
  int64_t rows = shapeOf(dot)[0], columns = shapeOf(dot)[1], inner = shapeOf(dot.getLhs())[1];
  SmallVector<int64_t> ofSums(shapeOf(dot));
  bool isSmallInteger = given.isInteger(8) && inner <= maxExactInner && !dot.getAddend();
  Type operand = result, sum = result;
  if (machine::isHalf(given) || isSmallInteger) {
    operand = isSmallInteger ? builder.getF16Type() : given;
    sum = builder.getF32Type();
    for (int64_t *extent : {&rows, &columns, &inner})
      *extent = paddedForTensorCores(*extent);
    // The layout of the sums has its own padding, so that they can stay in their registers.
    for (int64_t &extent : ofSums)
      extent = std::max(extent, tensorCoreSide);
  }
  Value lhs = resize(builder, dot.getLhs(), {rows, inner}, operand),
        rhs = resize(builder, dot.getRhs(), {inner, columns}, operand);
  if (lhs == dot.getLhs() && rhs == dot.getRhs())
    return std::nullopt;
  Value addend = dot.getAddend() ? resize(builder, dot.getAddend(), ofSums, sum) : nullptr;
  Value product = DotOp::create(builder, RankedTensorType::get(ofSums, sum), lhs, rhs, addend);
  return Values{resize(builder, product, shapeOf(dot), result)};
}

} // namespace kernelc::tile
