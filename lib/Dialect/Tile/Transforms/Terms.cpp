#include "Terms.h"

#include "Operands.h"
#include "kernelc/Dialect/Grad/IR/GradOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>

using namespace mlir;

namespace kernelc::tile {

constexpr size_t termsOfFloat = 3;
/// A bf16 is the upper half of an f32.
constexpr int64_t lowerBits = 16;

size_t countTerms(Type type) { return type.isBF16() ? 1 : type.isF16() ? 2 : termsOfFloat; }

static Value convert(TileBuilder &builder, Value scalar, Type type) {
  return grad::buildFloatCast(builder, builder.getLoc(), scalar, type);
}

Value Terms::load(TileBuilder &builder, Value row, Value column) const {
  Values indices = isTransposed ? Values{column, row} : Values{row, column};
  Value sum;
  for (Value tile : tiles) {
    Value term = convert(builder, array::LoadOp::create(builder, tile, indices), grad::derivativeType(elementOf(tile)));
    sum = sum ? arith::AddFOp::create(builder, sum, term) : term;
  }
  return sum;
}

/// What is not finite goes last. Only the other operand's first term multiplies that, where the rest may be zeros.
void Terms::store(TileBuilder &builder, Value scalar, ValueRange indices) const {
  Value rest = convert(builder, scalar, tiles.size() == 1 ? elementOf(tiles.front()) : builder.getF32Type());
  if (tiles.size() == 1) {
    array::StoreOp::create(builder, rest, tiles.front(), indices);
    return;
  }

  Value infinity = arith::ConstantOp::create(builder, builder.getF32FloatAttr(std::numeric_limits<float>::infinity()));
  Value magnitude = math::AbsFOp::create(builder, rest);
  Value isFinite = arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, magnitude, infinity);
  Value upperHalf = builder.select(isFinite, builder.index(-(1 << lowerBits)), builder.index(0));
  for (Value tile : tiles) {
    Value bits = arith::BitcastOp::create(builder, builder.getI32Type(), rest);
    if (tile != tiles.back()) {
      bits = builder.both(bits, upperHalf);
      rest = arith::SubFOp::create(builder, rest, arith::BitcastOp::create(builder, rest.getType(), bits));
    }
    bits = builder.cast(arith::ShRUIOp::create(builder, bits, builder.index(lowerBits)), builder.getI16Type());
    array::StoreOp::create(builder, arith::BitcastOp::create(builder, elementOf(tile), bits), tile, indices);
  }
}

void buildProducts(TileBuilder &builder, const Terms &lhs, const Terms &rhs, Value sums) {
  for (auto [number, left] : llvm::enumerate(lhs.tiles)) {
    for (Value right : ArrayRef(rhs.tiles).take_front(termsOfFloat - number)) {
      auto product = ProductOp::create(builder, left, right, sums);
      if (lhs.isTransposed)
        product->setAttr(lhsTransposedMark, builder.getUnitAttr());
      if (rhs.isTransposed)
        product->setAttr(rhsTransposedMark, builder.getUnitAttr());
    }
  }
}

} // namespace kernelc::tile
