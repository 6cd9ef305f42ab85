#include "Bricks.h"

#include "kernelc/Analysis/AffineForms.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#include <set>

using namespace mlir;

namespace kernelc {

/// The registers that a larger brick takes cost more than its fewer atomics gain.
constexpr int64_t mostRows = 4;

/// Whether the next point along an axis adds to an element that this one adds to.
static bool addsMeetAlong(BlockArgument index, ArrayRef<machine::AddOp> adds) {
  AffineForms forms;
  DenseMap<Value, std::set<Polynomial>> offsets;
  for (machine::AddOp add : adds)
    offsets[add.getBase()].insert(forms.formOf(add.getOffset()));
  return llvm::any_of(adds, [&](machine::AddOp add) {
    Polynomial offset = forms.formOf(add.getOffset());
    std::optional<Polynomial> step = offset.coefficientOf(forms.symbolOf(index));
    return step && *step != Polynomial(0) && offsets[add.getBase()].contains(offset + *step);
  });
}

static bool isOnlyAddedTo(Value base) {
  return isa<BlockArgument>(base) && isa<machine::PointerType>(base.getType()) &&
         llvm::all_of(base.getUsers(), llvm::IsaPred<machine::AddOp, machine::AddressOp>);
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

SmallVector<int64_t> chooseBrick(array::GridOp grid, int64_t maxRows) {
  size_t rank = grid.getLower().size();
  if (rank < 2 || rank > 3 || containsLoop(grid))
    return {};

  // A sum along a row needs a thread to stay in that row.
  SmallVector<machine::AddOp> adds;
  bool sumsRows = false;
  grid.walk([&](machine::AddOp add) {
    sumsRows |= add.getSharing() == array::Sharing::Row || add.getSharing() == array::Sharing::Neighbours;
    if (add.getScalarType().isF32() && isOnlyAddedTo(add.getBase()))
      adds.push_back(add);
  });
  SmallVector<unsigned> axes;
  for (BlockArgument index : llvm::reverse(grid.getBody()->getArguments().drop_back()))
    if (addsMeetAlong(index, adds))
      axes.push_back(index.getArgNumber());
  if (sumsRows || axes.empty() || maxRows < 2 || accessesDiverge(grid))
    return {};

  SmallVector<int64_t> brick(rank - 1, 1);
  for (unsigned doubling : llvm::seq(llvm::Log2_64(std::min(maxRows, mostRows))))
    brick[axes[doubling % axes.size()]] *= 2;
  return brick;
}

} // namespace kernelc
