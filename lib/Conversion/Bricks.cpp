#include "Bricks.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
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

/// Whether a point has suitable accesses to one array at several places along an axis.
template <typename Access>
static bool reachesAlong(BlockArgument index, array::GridOp grid, bool (*suits)(Access)) {
  AffineForms forms;
  DenseMap<Value, std::set<Polynomial>> rows;
  auto visit = [&](Access access) {
    std::optional<Polynomial> row =
        suits(access) ? findRow(access.getOffset(), forms.symbolOf(index), forms) : std::nullopt;
    if (row)
      rows[access.getBase()].insert(*row);
    return WalkResult(success(rows[access.getBase()].size() < 2));
  };
  return grid.walk(visit).wasInterrupted();
}

static bool isInvariant(machine::LoadOp load) { return load.getInvariant(); }
static bool canMerge(machine::AddOp add) {
  return add.getScalarType().isF32() && isOnlyAddedTo(add.getBase()) && !add->hasAttr(machine::rareAddMark);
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
  SmallVector<unsigned> axes;
  for (BlockArgument index : llvm::reverse(grid.getBody()->getArguments().drop_back()))
    if (reachesAlong(index, grid, canMerge))
      axes.push_back(index.getArgNumber());
  if (axes.empty() || maxRows < 2 || containsLoop(grid))
    return {};

  SmallVector<int64_t> brick(grid.getLower().size() - 1, 1);
  for (unsigned doubling : llvm::seq(llvm::Log2_64(std::min(maxRows, mostRows))))
    brick[axes[doubling % axes.size()]] *= 2;
  return brick;
}

int64_t timesRun(machine::LoadOp load) {
  int64_t times = 1;
  for (auto loop = load->getParentOfType<scf::ForOp>(); loop; loop = loop->getParentOfType<scf::ForOp>())
    times *= constantTrips(loop).value_or(0);
  return times;
}

/// Two rows, if most loads reach up or down, as a box filter's do, or if its elements are narrow and each takes
/// instructions to unpack. Other stencils wait only for memory.
static SmallVector<int64_t> chooseForLoads(array::GridOp grid, int64_t points) {
  Block::BlockArgListType indices = grid.getBody()->getArguments();
  Uniformity alongRow = alongJammedRow(indices.back());
  AffineForms forms;
  Symbol y = forms.symbolOf(indices.drop_back().back());
  int64_t loads = 0, ofOtherRows = 0;
  bool areNarrow = true;
  grid.walk([&](machine::LoadOp load) {
    if (!load.getInvariant() || alongRow.strideOf(load.getOffset()) <= 0)
      return;
    loads += timesRun(load);
    areNarrow &= array::byteSize(load.getType()) < 4;
    if (std::optional<Polynomial> row = findRow(load.getOffset(), y, forms); row && *row != Polynomial::of(y))
      ofOtherRows += timesRun(load);
  });
  bool isBox = loads >= fewestLoads && 2 * ofOtherRows > loads;
  if (!(isBox || (areNarrow && ofOtherRows >= 2)) ||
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

bool readsOtherRows(array::GridOp grid) {
  return llvm::any_of(grid.getBody()->getArguments().drop_back(),
                      [&](BlockArgument index) { return reachesAlong(index, grid, isInvariant); });
}

bool readsOtherPlanes(array::GridOp grid) {
  return grid.getLower().size() == 3 && reachesAlong(grid.getBody()->getArgument(0), grid, isInvariant);
}

SmallVector<int64_t> chooseColumn(array::GridOp grid, int64_t rows) {
  if (grid.getLower().size() != 3)
    return grid.getLower().size() == 2 ? SmallVector<int64_t>{rows} : SmallVector<int64_t>();
  return readsOtherPlanes(grid) ? SmallVector<int64_t>{rows, 1} : SmallVector<int64_t>{1, rows};
}

} // namespace kernelc
