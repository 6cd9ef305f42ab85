#include "TileBuilder.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_ORDERPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// About the square root of the programs that a GPU runs at once.
constexpr int64_t bandRows = 16;

/// The loads whose place follows from an index.
DenseSet<Operation *> loadsMovedBy(Value index) {
  SetVector<Operation *> reached(index.user_begin(), index.user_end());
  DenseSet<Operation *> loads;
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next];
    if (isa<array::LoadOp>(op))
      loads.insert(op);
    else
      reached.insert(op->user_begin(), op->user_end());
  }
  return loads;
}

/// Whether a loop around a product loads something that the programs of a row share, and something for a column.
bool sharesAlongBothAxes(array::GridOp grid) {
  ValueRange indices = grid.getBody()->getArguments().take_back(2);
  DenseSet<Operation *> byRow = loadsMovedBy(indices[0]), byColumn = loadsMovedBy(indices[1]);
  auto hasOwnLoad = [](const DenseSet<Operation *> &loads, const DenseSet<Operation *> &others) {
    return llvm::any_of(loads, [&](Operation *load) {
      auto loop = load->getParentOfType<scf::ForOp>();
      return !others.contains(load) && loop && contains<ProductOp>(loop);
    });
  };
  return hasOwnLoad(byRow, byColumn) && hasOwnLoad(byColumn, byRow);
}

/// A GPU starts programs row by row. Within each band of rows, they now take their points column by column.
void runInBands(array::GridOp grid) {
  TileBuilder builder(grid);
  builder.setInsertionPointToStart(grid.getBody());
  ValueRange indices = grid.getBody()->getArguments().take_back(2);
  ValueRange lower = grid.getLower().take_back(2), upper = grid.getUpper().take_back(2);
  auto usesOf = [](Value index) { return llvm::to_vector(llvm::make_pointer_range(index.getUses())); };
  std::array uses = {usesOf(indices[0]), usesOf(indices[1])};

  // A fast variant has fewer than 2^31 points along each axis. Rows that are too long to count a band's points stay.
  auto fromStart = [&](Value index, unsigned axis) {
    return builder.cast(builder.subtract(index, lower[axis]), builder.getI32Type());
  };
  Value row = fromStart(indices[0], 0), rows = fromStart(upper[0], 0), columns = fromStart(upper[1], 1);
  Value canCount = builder.compare(arith::CmpIPredicate::sle, columns, builder.index(INT32_MAX / bandRows));
  Value band = builder.select(canCount, builder.index(bandRows), builder.index(1));
  Value top = builder.both(row, builder.subtract(builder.index(0), band));
  Value height = builder.min(builder.subtract(rows, top), band);
  Value inBand = builder.add(builder.multiply(builder.subtract(row, top), columns), fromStart(indices[1], 1));
  std::array moved = {builder.add(top, builder.remainder(inBand, height)), builder.quotient(inBand, height)};
  for (unsigned axis : {0U, 1U}) {
    Value index = builder.add(builder.cast(moved[axis], indices[axis].getType()), lower[axis]);
    builder.named(index, axis == 0 ? "banded_row" : "banded_column");
    for (OpOperand *use : uses[axis])
      use->set(index);
  }
}

struct OrderPrograms : impl::OrderProgramsBase<OrderPrograms> {
  void runOnOperation() override {
    array::GridOp grid = getOperation().getGrid();
    if (getOperation().getFast() && grid.getLower().size() >= 2 && contains<ProductOp>(grid) &&
        sharesAlongBothAxes(grid))
      runInBands(grid);
  }
};

} // namespace
} // namespace kernelc::tile
