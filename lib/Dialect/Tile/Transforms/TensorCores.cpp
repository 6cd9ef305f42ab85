// Products through `ldmatrix` and `mma.sync`.

#include "Products.h"
#include "kernelc/Analysis/Alignment.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {

/// Half floats in 16 bytes, and such pieces in one pass over the banks of shared memory.
constexpr int64_t pieceLength = 8;
constexpr int64_t piecesPerLine = 8;
constexpr unsigned laneBitCount = 5;

LinearLayout accumulatorLayout(ArrayRef<int64_t> shape, int64_t threads) {
  constexpr unsigned y = 0, x = 1;
  LinearLayout layout{SmallVector<int64_t>(shape), {{x, 1}, {y, 8}, {x, 8}}, {{x, 2}, {x, 4}, {y, 1}, {y, 2}, {y, 4}}};
  SmallVector<int64_t> ofWarp(shape);
  for (int64_t warps = 1; warps * machine::warpSize < threads; warps *= 2) {
    unsigned axis = ofWarp[y] >= ofWarp[x] ? y : x;
    if (ofWarp[axis] == tensorCoreSide)
      layout.threadBits.emplace_back();
    else
      layout.threadBits.push_back({axis, ofWarp[axis] /= 2});
  }
  for (unsigned axis : {x, y})
    for (int64_t weight = tensorCoreSide; weight < ofWarp[axis]; weight *= 2)
      layout.registerBits.push_back({axis, weight});
  return layout;
}

Value swizzle(TileBuilder &builder, Value row, Value column, int64_t columns) {
  // A thread's neighbouring columns are a start plus a constant, and have to stay that to be combined.
  auto sum = column.getDefiningOp<arith::AddIOp>();
  std::optional<int64_t> constant = sum ? getConstantIntValue(sum.getRhs()) : std::nullopt;
  if (constant && *constant > 0 && *constant % pieceLength != 0 && knownFactor(sum.getLhs()) % pieceLength == 0) {
    Value start = builder.add(sum.getLhs(), *constant - *constant % pieceLength);
    return builder.add(swizzle(builder, row, start, columns), *constant % pieceLength);
  }

  int64_t pieces = std::min(columns / pieceLength, piecesPerLine);
  Value line = builder.quotient(row, builder.index(piecesPerLine / pieces));
  Value piece = builder.createOrFold<arith::XOrIOp>(builder.quotient(column, builder.index(pieceLength)),
                                                    builder.both(line, builder.index(pieces - 1)));
  Value start = builder.multiply(piece, pieceLength);
  return knownFactor(column) % pieceLength == 0
             ? start
             : builder.add(start, builder.remainder(column, builder.index(pieceLength)));
}

namespace {

/// One operand in shared memory, read a 16 x 16 block at a time.
class Operand {
public:
  /// The warp's blocks start at row `top` and column `left`.
  Operand(TileBuilder &builder, Value view, Value thread, Value top, Value left, bool transposed)
      : builder(builder), columns(matrixShapeOf(view)[1]), transposed(transposed),
        laneRow(builder.both(thread, builder.index(tensorCoreSide - 1))),
        laneColumn(builder.add(builder.quotient(builder.both(thread, builder.index(tensorCoreSide)), builder.index(2)),
                               left)) {
    address = array::AddressOfOp::create(builder, builder.getI64Type(), array::rootOf(view));
    rowStart = builder.multiply(builder.add(laneRow, top), columns);
    if (auto stage = view.getDefiningOp<array::PickOp>())
      rowStart = builder.add(rowStart, builder.multiply(stage.getIndex(), llvm::product_of(matrixShapeOf(view))));
  }

  /// The upper left, lower left, upper right and lower right quarters. Blocks above each other are swizzled alike, so
  /// they share one register for their address.
  ValueRange load(int64_t down, int64_t across) {
    Value element = builder.add(rowStart, swizzle(builder, laneRow, builder.add(laneColumn, across), columns));
    return machine::LoadMatricesOp::create(builder, SmallVector<Type>(4, builder.getI32Type()), address,
                                           builder.multiply(element, halfBytes), down * columns * halfBytes, transposed)
        .getResults();
  }

private:
  static constexpr int64_t halfBytes = 2;

  TileBuilder &builder;
  int64_t columns;
  bool transposed;
  Value laneRow;
  Value laneColumn;
  Value address;
  Value rowStart;
};

} // namespace

void lowerToTensorCores(ProductOp product, const LinearLayout &layout, Value thread, Value sums) {
  TileBuilder builder(product);
  Values corner = layout.coordinates(builder, builder.roundDown(thread, 1 << laneBitCount), builder.index(0));
  // The first three register bits lie within one block.
  constexpr int64_t registersPerBlock = 8;
  auto blocksAlong = [&](unsigned axis) {
    return int64_t{1} << llvm::count_if(ArrayRef(layout.registerBits).drop_front(3),
                                        [&](LinearLayout::Bit bit) { return bit.axis == axis; });
  };
  Type half = product.getLhs().getType().getElementType();

  builder.when(layout.exists(builder, thread, corner), [&] {
    Operand lhs(builder, product.getLhs(), thread, corner[0], builder.index(0), /*transposed=*/false);
    Operand rhs(builder, product.getRhs(), thread, builder.index(0), corner[1], /*transposed=*/true);
    Values registers = llvm::map_to_vector(llvm::seq(layout.registerCount()), [&](int64_t number) -> Value {
      return array::LoadOp::create(builder, sums, builder.index(number));
    });
    for (int64_t inner = 0; inner < matrixShapeOf(product.getLhs())[1]; inner += tensorCoreSide) {
      auto right = llvm::map_to_vector(llvm::seq(blocksAlong(1)),
                                       [&](int64_t x) { return rhs.load(inner, x * tensorCoreSide); });
      for (int64_t y = 0; y < blocksAlong(0); ++y) {
        ValueRange left = lhs.load(y * tensorCoreSide, inner);
        // Each instruction takes half of a block's columns, and four of its registers.
        for (int64_t part = 0; part < 2 * blocksAlong(1); ++part) {
          MutableArrayRef<Value> four =
              MutableArrayRef(registers).slice(y * blocksAlong(1) * registersPerBlock + 4 * part, 4);
          Values inputs(left);
          llvm::append_range(inputs, right[part / 2].slice(part % 2 * 2, 2));
          llvm::append_range(inputs, four);
          llvm::copy(
              machine::MmaOp::create(builder, SmallVector<Type>(4, builder.getF32Type()), half, inputs).getSums(),
              four.begin());
        }
      }
    }
    for (auto [number, sum] : llvm::enumerate(registers))
      array::StoreOp::create(builder, sum, sums, builder.index(int64_t(number)));
  });
  product.erase();
}

} // namespace kernelc::tile
