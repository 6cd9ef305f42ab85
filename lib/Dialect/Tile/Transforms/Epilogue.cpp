#include "Epilogue.h"

#include "Operands.h"
#include "Placement.h"
#include "Products.h"
#include "kernelc/Analysis/MemoryUse.h"

using namespace mlir;

namespace kernelc::tile {
namespace {

using Copy = Epilogue::Copy;

/// It follows the loop, or lies under a last test, as when only one slice is to run it.
Operation *findStart(scf::ForOp loop) {
  auto guard = dyn_cast<scf::IfOp>(loop->getBlock()->back());
  bool isGuarded = guard && !guard.elseBlock() && !guard.thenBlock()->getOps<array::LocalOp>().empty();
  return isGuarded ? &guard.thenBlock()->front() : loop->getNextNode();
}

class EpilogueFinder {
public:
  explicit EpilogueFinder(scf::ForOp loop)
      : loop(loop), start(findStart(loop)), kernel(loop->getParentOfType<array::KernelOp>()), warpgroups(kernel),
        memory(kernel) {}

  Epilogue run() {
    SmallVector<array::LocalOp> tiles;
    for (Operation *op = start; op; op = op->getNextNode())
      if (auto tile = dyn_cast<array::LocalOp>(op); tile && suitsBuffer(tile))
        tiles.push_back(tile);
    Epilogue found;
    for (array::LocalOp tile : tiles)
      found.write = found.write ? found.write : findWrite(tile);
    for (array::LocalOp tile : tiles)
      found.read = found.read ? found.read : findRead(tile, found.write);
    return found;
  }

private:
  bool suitsBuffer(array::LocalOp tile) {
    return machine::isHalf(elementOf(tile)) && warpgroups.of(tile.getShape()) && fillsPanels(tile.getShape()) &&
           tile.getShape().back() >= tensorCoreSide &&
           llvm::product_of(tile.getShape()) * halfBytes <= maxResultBytes && !tile->use_empty() &&
           llvm::all_of(tile->getUsers(), llvm::IsaPred<array::LoadOp, array::StoreOp>);
  }

  Operation *stepOf(Operation *op) { return start->getBlock()->findAncestorOpInBlock(*op); }

  /// In their order.
  SmallVector<Operation *> stepsUsing(array::LocalOp tile) {
    auto steps = llvm::map_to_vector(tile->getUsers(), [&](Operation *user) { return stepOf(user); });
    llvm::sort(steps, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    return steps;
  }

  /// A bulk copy keeps no order with the accesses of threads. Tells whether `allows` each of those to the array.
  bool isOnlyAccessed(array::ShapedOp array, function_ref<bool(Operation *step, bool isLoad)> allows) {
    const MemoryUse::Memory &use = memory.of(array);
    return !use.isAddressed && !use.isExposed && llvm::all_of(use.accesses, [&](Operation *access) {
      return stepOf(access) && allows(stepOf(access), isa<array::LoadOp>(access));
    });
  }

  std::optional<Copy> findWrite(array::LocalOp tile) {
    Operation *last = stepsUsing(tile).back();
    std::optional<BulkWindow> window = findWrittenWindow(last, tile);
    auto isOrdered = [&](Operation *other, bool isLoad) {
      return other == last || (isLoad && other->isBeforeInBlock(last));
    };
    if (!window || !isOnlyAccessed(window->array, isOrdered))
      return std::nullopt;
    return Copy{tile, last, *window};
  }

  std::optional<Copy> findRead(array::LocalOp tile, std::optional<Copy> write) {
    Operation *step = stepsUsing(tile).front();
    if (write && (write->tile.getShape() != tile.getShape() || write->tile.getType() != tile.getType() ||
                  !step->isBeforeInBlock(stepsUsing(write->tile).front())))
      return std::nullopt;
    std::optional<BulkWindow> window = findReadWindow(step, tile);
    auto isOrdered = [&](Operation *other, bool isLoad) { return isLoad || step->isBeforeInBlock(other); };
    auto isKnownEarly = [&](Value index) {
      Operation *outermost = loop->getBlock()->findAncestorOpInBlock(*step);
      if (!index || !areComputableOutside(index, outermost))
        return !index;
      moveOutside(index, outermost);
      return computeBefore(index, loop);
    };
    if (!window || !isOnlyAccessed(window->array, isOrdered) || !llvm::all_of(window->corner, isKnownEarly))
      return std::nullopt;
    return Copy{tile, step, *window};
  }

  scf::ForOp loop;
  Operation *start;
  array::KernelOp kernel;
  WarpgroupLayouts warpgroups;
  MemoryUse memory;
};

} // namespace

Epilogue findEpilogue(scf::ForOp loop) {
  return isa<array::GridOp>(loop->getParentOp()) ? EpilogueFinder(loop).run() : Epilogue();
}

} // namespace kernelc::tile
