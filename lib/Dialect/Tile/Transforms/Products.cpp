#include "Products.h"

#include "Operands.h"
#include "Updates.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;

namespace kernelc::tile {

/// With two registers of columns, that is twelve sums: what AVX2's sixteen registers have room for.
constexpr int64_t blockRows = 6;
/// Two of the widest registers.
constexpr int64_t stripColumns = 32;

ArrayRef<int64_t> matrixShapeOf(Value view) { return programLocalOf(view).getShape().take_back(2); }

Value multiplyAdd(TileBuilder &builder, Value lhs, Value rhs, Value sum) {
  if (isa<FloatType>(sum.getType()))
    return math::FmaOp::create(builder, lhs, rhs, sum, arith::FastMathFlags::contract);
  return arith::AddIOp::create(builder, sum, arith::MulIOp::create(builder, lhs, rhs));
}

static Value load(TileBuilder &builder, Value view, Value row, Value column) {
  return array::LoadOp::create(builder, view, ValueRange{row, column});
}

static Value load(TileBuilder &builder, const Operand &operand, Value row, Value column) {
  auto [y, x] = operand.oriented(row, column);
  return load(builder, operand.view, y, x);
}

static Value widenHalves(TileBuilder &builder, Value view) {
  Value widened = builder.local(builder.getF32Type(), matrixShapeOf(view));
  builder.forEach(matrixShapeOf(view), [&](ValueRange indices) {
    Value element = arith::ExtFOp::create(builder, builder.getF32Type(), load(builder, view, indices[0], indices[1]));
    array::StoreOp::create(builder, element, widened, indices);
  });
  return widened;
}

void lowerToRegisterBlocks(ProductOp product) {
  TileBuilder builder(product);
  Operand lhs = Operand::lhsOf(product);
  if (usesTensorCores(product))
    lhs.view = widenHalves(builder, lhs.view);
  Value rhs = usesTensorCores(product) ? widenHalves(builder, product.getRhs()) : product.getRhs();
  ArrayRef<int64_t> shape = matrixShapeOf(product.getSums());
  auto buildBlock = [&](Value top, int64_t count, Value left, int64_t width) {
    Values rows = llvm::map_to_vector(llvm::seq(count), [&](int64_t row) { return builder.add(top, row); });
    scf::ForOp columns = builder.repeat(builder.index(width), [&](Value lane) {
      Value column = builder.add(lane, left);
      auto addProducts = [&](Value inner, ValueRange sums) {
        Value right = load(builder, rhs, inner, column);
        return llvm::map_to_vector(llvm::seq(count), [&](int64_t row) {
          return multiplyAdd(builder, load(builder, lhs, rows[row], inner), right, sums[row]);
        });
      };
      Values start =
          llvm::map_to_vector(rows, [&](Value row) { return load(builder, product.getSums(), row, column); });
      for (auto [sum, row] :
           llvm::zip(builder.loop(builder.index(lhs.operandColumns()), start, addProducts).getResults(), rows))
        array::StoreOp::create(builder, sum, product.getSums(), ValueRange{row, column});
    });
    columns->setAttr(machine::pointLoopMark, builder.getUnitAttr());
    columns->setAttr(machine::doubleLanesMark, builder.getUnitAttr());
  };

  int64_t blocks = shape[0] / blockRows, width = shape[1] % stripColumns == 0 ? stripColumns : shape[1];
  auto buildStrips = [&](Value block) {
    scf::ForOp strips = builder.repeat(builder.index(shape[1] / width), [&](Value strip) {
      Value top = builder.multiply(block, blockRows);
      buildBlock(top, blockRows, builder.multiply(strip, width), width);
    });
    strips->setAttr(machine::productStripsMark, builder.getUnitAttr());
  };
  if (blocks > 0)
    builder.repeat(builder.index(blocks), buildStrips);
  if (shape[0] % blockRows != 0)
    buildBlock(builder.index(blocks * blockRows), shape[0] % blockRows, builder.index(0), shape[1]);
  product.erase();
}

void lowerToOuterProducts(ProductOp product) {
  TileBuilder builder(product);
  Operand lhs = Operand::lhsOf(product);
  Value sums = product.getSums();
  // So many neighbours in a row of the left operand make one load.
  int64_t together = std::gcd(lhs.operandColumns(), machine::wideBytes / product.getLhs().getType().getElementSize());
  builder.repeat(builder.index(lhs.operandColumns() / together), [&](Value trip) {
    Value first = builder.multiply(trip, together);
    builder.forEach(matrixShapeOf(sums), [&](ValueRange at) {
      Value sum = load(builder, sums, at[0], at[1]);
      for (int64_t step = 0; step < together; ++step) {
        Value inner = builder.add(first, step), left = load(builder, lhs, at[0], inner);
        sum = multiplyAdd(builder, left, load(builder, product.getRhs(), inner, at[1]), sum);
      }
      array::StoreOp::create(builder, sum, sums, at);
    });
  });
  product.erase();
}

} // namespace kernelc::tile
