// Products through `ldmatrix` and `mma.sync`.

#include "Operands.h"
#include "Products.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc::tile {

constexpr unsigned laneBitCount = 5;

LinearLayout accumulatorLayout(ArrayRef<int64_t> shape, int64_t threads) {
  constexpr unsigned y = 0, x = 1;
  LinearLayout layout{SmallVector<int64_t>(shape), {{x, 1}, {y, 8}, {x, 8}}, {{x, 2}, {x, 4}, {y, 1}, {y, 2}, {y, 4}}};
  auto ofWarp = llvm::map_to_vector(shape, paddedForTensorCores);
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

namespace {

/// Reads an operand a 16 x 16 block at a time.
class BlockReader {
public:
  /// The warp's blocks start at row `top` and column `left`. With `byColumns` a lane gets neighbours in a column.
  BlockReader(TileBuilder &builder, Operand operand, Value thread, Value top, Value left, bool byColumns)
      : builder(builder), operand(operand), transposes(byColumns != operand.isTransposed),
        address(operand.buildAddress(builder)), stage(operand.buildStageOffset(builder)) {
    auto [row, column] = operand.oriented(top, left);
    laneRow = builder.add(builder.both(thread, builder.index(tensorCoreSide - 1)), row);
    laneColumn =
        builder.add(builder.quotient(builder.both(thread, builder.index(tensorCoreSide)), builder.index(2)), column);
  }

  /// The upper left, lower left, upper right and lower right quarters. Blocks above each other in memory are swizzled
  /// alike, so they share one register for their address.
  Values load(int64_t down, int64_t across) {
    auto [rows, columns] = operand.oriented(down, across);
    Value element = builder.add(stage, operand.buildOffset(builder, laneRow, builder.add(laneColumn, columns)));
    Values quarters = machine::LoadMatricesOp::create(builder, SmallVector<Type>(4, builder.getI32Type()), address,
                                                      builder.multiply(element, halfBytes),
                                                      rows * operand.panelWidth() * halfBytes, transposes)
                          .getResults();
    if (operand.isTransposed)
      std::swap(quarters[1], quarters[2]);
    return quarters;
  }

private:
  TileBuilder &builder;
  Operand operand;
  bool transposes;
  Value address;
  Value stage;
  Value laneRow;
  Value laneColumn;
};

} // namespace

void lowerToTensorCores(ProductOp product, const LinearLayout &layout, Value thread, Value sums) {
  TileBuilder builder(product);
  Value firstOfWarp = builder.roundDown(thread, 1 << laneBitCount);
  Values corner = layout.coordinates(builder, firstOfWarp, builder.index(0));
  // The first three register bits lie within one block.
  constexpr int64_t registersPerBlock = 8;
  auto blocksAlong = [&](unsigned axis) {
    return int64_t{1} << llvm::count_if(ArrayRef(layout.registerBits).drop_front(3),
                                        [&](LinearLayout::Bit bit) { return bit.axis == axis; });
  };
  Type half = product.getLhs().getType().getElementType();

  builder.when(layout.exists(builder, firstOfWarp, builder.index(0)), [&] {
    BlockReader lhs(builder, Operand::lhsOf(product), thread, corner[0], builder.index(0), /*byColumns=*/false);
    BlockReader rhs(builder, Operand::rhsOf(product), thread, builder.index(0), corner[1], /*byColumns=*/true);
    Values registers = llvm::map_to_vector(llvm::seq(layout.registerCount()), [&](int64_t number) -> Value {
      return array::LoadOp::create(builder, sums, builder.index(number));
    });
    for (int64_t inner = 0; inner < Operand::lhsOf(product).operandColumns(); inner += tensorCoreSide) {
      auto right = llvm::map_to_vector(llvm::seq(blocksAlong(1)),
                                       [&](int64_t x) { return rhs.load(inner, x * tensorCoreSide); });
      for (int64_t y = 0; y < blocksAlong(0); ++y) {
        Values left = lhs.load(y * tensorCoreSide, inner);
        // Each instruction takes half of a block's columns, and four of its registers.
        for (int64_t part = 0; part < 2 * blocksAlong(1); ++part) {
          MutableArrayRef<Value> four =
              MutableArrayRef(registers).slice(y * blocksAlong(1) * registersPerBlock + 4 * part, 4);
          Values inputs(left);
          llvm::append_range(inputs, ArrayRef(right[part / 2]).slice(part % 2 * 2, 2));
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
