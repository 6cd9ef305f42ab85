#include "WidenRows.h"

#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Array/IR/IndexBuilder.h"
#include "kernelc/Dialect/Array/Transforms/Passes.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/IR/TileOps.h"

using namespace mlir;

namespace kernelc::array {

#define GEN_PASS_DEF_WIDENROWS
#include "kernelc/Dialect/Array/Transforms/Passes.h.inc"

/// The least by which the arrays' rows are longer than the grid's. Nothing if an access moves in any other way.
static std::optional<int64_t> findSlack(GridOp grid) {
  Uniformity alongRow(grid.getBody()->getArguments().back());
  Shifts shifts(grid, grid.getLower().size() - 1);
  std::optional<int64_t> least;
  auto visit = [&](AccessOpInterface access) {
    if (alongRow.areUniform(access.getIndices()) && alongRow.isUniform(access.getView()))
      return WalkResult::advance();
    // A clamp or a wrap is to the ends that the row has now.
    if (llvm::any_of(access.getIndices(),
                     [&](Value index) { return shifts.asBorder(index.getDefiningOp()).has_value(); }))
      return WalkResult::interrupt();
    std::optional<Shifts::Access> shifted = shifts.asShifted(access, alongRow);
    if (shifted)
      least = std::min(least.value_or(shifted->slack), shifted->slack);
    return WalkResult(success(shifted.has_value()));
  };
  return grid.walk(visit).wasInterrupted() ? std::nullopt : least;
}

void widenRows(GridOp grid) {
  std::optional<int64_t> slack = findSlack(grid);
  Value lower = grid.getLower().back(), upper = grid.getUpper().back(), x = grid.getBody()->getArguments().back();
  std::optional<int64_t> first = asShift(AffineForms().formOf(lower));
  if (!slack || !first || *first + *slack == 0)
    return;
  IndexBuilder builder(grid);
  grid->getParentOp()->setAttr(machine::rowMarginMark, builder.getI32IntegerAttr(int32_t(*first + *slack)));
  unsigned last = grid.getLower().size() - 1;
  grid.getLowerMutable()[last].set(builder.constant(0, x.getType()));
  grid.getUpperMutable()[last].set(builder.add(upper, *slack));

  SmallVector<Operation *> body(llvm::make_pointer_range(*grid.getBody()));
  builder.setInsertionPointToStart(grid.getBody());
  Value isPastStart = builder.compare(arith::CmpIPredicate::sge, x, lower);
  auto guard =
      scf::IfOp::create(builder, builder.both(isPastStart, builder.compare(arith::CmpIPredicate::slt, x, upper)));
  for (Operation *op : body)
    op->moveBefore(guard.thenYield());
}

namespace {

/// A filter with more gains from sharing loads between rows, which masks would prevent.
constexpr int64_t maxLoads = 8;
/// Less than `predicate-loads` allows, which also counts the arithmetic of offsets.
constexpr int64_t maxCost = 24;
constexpr int64_t maxCostPerLoad = 4;

/// Whether `predicate-loads` will leave only the stores under the test.
bool isLightStencil(GridOp grid) {
  Uniformity alongRow(grid.getBody()->getArguments().back());
  int64_t rowLoads = 0;
  for (Operation &op : *grid.getBody()) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? !load.getInvariant() : op.getNumRegions() != 0 || !(isPure(&op) || isa<StoreOp>(op)))
      return false;
    rowLoads += load && !alongRow.areUniform(load.getIndices());
  }
  return rowLoads > 0 && rowLoads <= maxLoads && costOf(grid) <= maxCost + maxCostPerLoad * rowLoads;
}

struct WidenRows : impl::WidenRowsBase<WidenRows> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    GridOp grid = kernel.getGrid();
    if (kernel.getFast() && !kernel->hasAttr(tile::programMark) && grid.getLower().size() >= 2 && isLightStencil(grid))
      widenRows(grid);
  }
};

} // namespace
} // namespace kernelc::array
