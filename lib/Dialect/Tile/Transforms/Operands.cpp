#include "Operands.h"

#include "Products.h"
#include "kernelc/Analysis/Alignment.h"

using namespace mlir;

namespace kernelc::tile {

/// Half floats in 16 bytes.
constexpr int64_t pieceLength = 8;

Operand::Operand(Value view, bool isTransposed)
    : view(view), isTransposed(isTransposed), rows(matrixShapeOf(view)[0]), columns(matrixShapeOf(view)[1]) {}

Value Operand::buildAddress(TileBuilder &builder) const { return builder.addressOf(array::rootOf(view)); }

Value Operand::buildStageOffset(TileBuilder &builder) const {
  auto stage = view.getDefiningOp<array::PickOp>();
  return stage ? builder.multiply(stage.getIndex(), rows * columns) : builder.index(0);
}

Value Operand::buildOffset(TileBuilder &builder, Value row, Value column) const {
  // A thread's neighbouring columns are a start plus a constant, and have to stay that to be combined.
  auto sum = column.getDefiningOp<arith::AddIOp>();
  if (std::optional<int64_t> constant = sum ? getConstantIntValue(sum.getRhs()) : std::nullopt) {
    int64_t rest = *constant % std::min(knownFactor(sum.getLhs()), pieceLength);
    if (rest > 0)
      return builder.add(buildOffset(builder, row, builder.add(sum.getLhs(), *constant - rest)), rest);
  }

  auto digit = [&](Value number, int64_t weight, int64_t base) {
    return builder.both(builder.quotient(number, builder.index(weight)), builder.index(base - 1));
  };
  int64_t width = panelWidth(), pieces = width / pieceLength, factor = std::min(knownFactor(column), pieceLength);
  Value piece = builder.createOrFold<arith::XOrIOp>(digit(column, pieceLength, pieces),
                                                    digit(row, maxPanelWidth / width, pieces));
  Value inRow = builder.add(builder.multiply(piece, pieceLength),
                            builder.multiply(digit(column, factor, pieceLength / factor), factor));
  Value panel = builder.multiply(digit(column, width, int64_t(llvm::PowerOf2Ceil(columns / width))), rows * width);
  return builder.add(builder.add(panel, builder.multiply(row, width)), inRow);
}

} // namespace kernelc::tile
