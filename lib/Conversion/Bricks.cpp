#include "Bricks.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Shifts.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include "llvm/ADT/SetVector.h"

#include <set>

using namespace mlir;

namespace kernelc {

/// The registers that a larger brick takes cost more than its fewer atomics gain.
constexpr int64_t mostRows = 4;
/// Most of a stencil's cost is in offsets, which the points of a brick share.
constexpr int64_t maxJammedCost = 12000;
constexpr int64_t fewestLoads = 9;
/// A kernel with more arithmetic than this is not waiting for its loads.
constexpr int64_t maxCostPerLoad = 16;

/// Whether the next point along an axis adds to an element that this one adds to, or to its neighbour.
static bool addsMeetAlong(BlockArgument index, ArrayRef<machine::AddOp> adds) {
  AffineForms forms;
  DenseMap<Value, std::set<Polynomial>> offsets;
  for (machine::AddOp add : adds)
    offsets[add.getBase()].insert(forms.formOf(add.getOffset()));
  return llvm::any_of(adds, [&](machine::AddOp add) {
    Polynomial offset = forms.formOf(add.getOffset());
    std::optional<Polynomial> step = offset.coefficientOf(forms.symbolOf(index));
    return step && *step != Polynomial(0) && llvm::any_of(offsets[add.getBase()], [&](const Polynomial &other) {
             std::optional<int64_t> distance = asShift(other - offset - *step);
             return distance && std::abs(*distance) <= 1;
           });
  });
}

bool isOnlyAddedTo(Value base) {
  return machine::isArgument(base) && llvm::all_of(base.getUsers(), llvm::IsaPred<machine::AddOp, machine::AddressOp>);
}

/// Whether points may differ on a branch with accesses, other than adds that can leave it. Jamming copies such a
/// branch twice over for each axis.
static bool accessesDiverge(array::GridOp grid) {
  auto visit = [&](Operation *op) {
    if (!isa<machine::AccessOpInterface, machine::SurfaceStoreOp>(op))
      return WalkResult::advance();
    auto add = dyn_cast<machine::AddOp>(op);
    bool isMovable = add && isOnlyAddedTo(add.getBase()) && !machine::isHalf(add.getScalarType());
    for (auto branch = op->getParentOfType<scf::IfOp>(); branch; branch = branch->getParentOfType<scf::IfOp>())
      if (!areComputableOutside(branch.getCondition(), grid) &&
          !(isMovable && areComputableOutside(add.getOffset(), branch)))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return grid.walk(visit).wasInterrupted();
}

static SmallVector<int64_t> chooseForAdds(array::GridOp grid, int64_t maxRows) {
  SmallVector<machine::AddOp> adds;
  grid.walk([&](machine::AddOp add) {
    if (add.getScalarType().isF32() && isOnlyAddedTo(add.getBase()))
      adds.push_back(add);
  });
  SmallVector<unsigned> axes;
  for (BlockArgument index : llvm::reverse(grid.getBody()->getArguments().drop_back()))
    if (addsMeetAlong(index, adds))
      axes.push_back(index.getArgNumber());
  if (axes.empty() || maxRows < 2 || containsLoop(grid))
    return {};

  SmallVector<int64_t> brick(grid.getLower().size() - 1, 1);
  for (unsigned doubling : llvm::seq(llvm::Log2_64(std::min(maxRows, mostRows))))
    brick[axes[doubling % axes.size()]] *= 2;
  return brick;
}

/// Of a load in a filter's loops.
static int64_t timesRun(machine::LoadOp load) {
  int64_t times = 1;
  for (auto loop = load->getParentOfType<scf::ForOp>(); loop; loop = loop->getParentOfType<scf::ForOp>())
    times *= constantTrips(loop).value_or(0);
  return times;
}

/// The `y + 1` or `y + dy` in an offset, which may be clamped or wrapped on its way there.
static std::optional<Polynomial> findRow(Value offset, Symbol y, AffineForms &forms) {
  SetVector<Value> parts;
  parts.insert(offset);
  for (size_t next = 0; next < parts.size(); ++next) {
    if (Polynomial form = forms.formOf(parts[next]); form.coefficientOf(y) == Polynomial(1))
      return form;
    if (Operation *op = parts[next].getDefiningOp(); op && isPure(op))
      parts.insert_range(op->getOperands());
  }
  return std::nullopt;
}

/// Two rows, if most loads reach up or down, as a box filter's do. A stencil with fewer waits only for memory.
static SmallVector<int64_t> chooseForLoads(array::GridOp grid, int64_t points) {
  Block::BlockArgListType indices = grid.getBody()->getArguments();
  Uniformity alongRow = alongJammedRow(indices.back());
  AffineForms forms;
  Symbol y = forms.symbolOf(indices.drop_back().back());
  int64_t loads = 0, ofOtherRows = 0;
  grid.walk([&](machine::LoadOp load) {
    if (!load.getInvariant() || alongRow.strideOf(load.getOffset()) <= 0)
      return;
    loads += timesRun(load);
    if (std::optional<Polynomial> row = findRow(load.getOffset(), y, forms); row && *row != Polynomial::of(y))
      ofOtherRows += timesRun(load);
  });
  if (loads < fewestLoads || 2 * ofOtherRows <= loads ||
      costOf(grid) > std::min(maxCostPerLoad * loads, maxJammedCost / (2 * points)))
    return {};
  SmallVector<int64_t> brick(indices.size() - 1, 1);
  brick.back() = 2;
  return brick;
}

bool sumsRows(array::GridOp grid) {
  auto visit = [](Operation *op) {
    array::Sharing sharing = machine::sharingOf(op);
    return WalkResult(success(sharing != array::Sharing::Row && sharing != array::Sharing::Neighbours));
  };
  return grid.walk(visit).wasInterrupted();
}

SmallVector<int64_t> chooseBrick(array::GridOp grid, int64_t points) {
  size_t rank = grid.getLower().size();
  if (rank < 2 || rank > 3 || points == 1 || sumsRows(grid) || accessesDiverge(grid))
    return {};
  SmallVector<int64_t> brick = chooseForAdds(grid, maxJammedSize / (points * sizeOf(grid)));
  return brick.empty() ? chooseForLoads(grid, points) : brick;
}

/// Whether a point reads one array at several places along an axis.
static bool reachesAlong(BlockArgument index, array::GridOp grid) {
  AffineForms forms;
  DenseMap<Value, std::set<Polynomial>> rowsRead;
  auto visit = [&](machine::LoadOp load) {
    if (std::optional<Polynomial> row = findRow(load.getOffset(), forms.symbolOf(index), forms))
      rowsRead[load.getBase()].insert(*row);
    return WalkResult(success(!load.getInvariant() || rowsRead[load.getBase()].size() < 2));
  };
  return grid.walk(visit).wasInterrupted();
}

bool readsOtherRows(array::GridOp grid) {
  return llvm::any_of(grid.getBody()->getArguments().drop_back(),
                      [&](BlockArgument index) { return reachesAlong(index, grid); });
}

SmallVector<int64_t> chooseColumn(array::GridOp grid, int64_t rows) {
  if (grid.getLower().size() != 3)
    return grid.getLower().size() == 2 ? SmallVector<int64_t>{rows} : SmallVector<int64_t>();
  return reachesAlong(grid.getBody()->getArgument(0), grid) ? SmallVector<int64_t>{rows, 1}
                                                            : SmallVector<int64_t>{1, rows};
}

} // namespace kernelc
