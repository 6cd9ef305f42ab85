// A window of words that is added to a product's sums would take as many registers again, which a warpgroup does not
// have. Loaded element by element, it would wait for memory as often. So two steps take turns: one loads as much as
// there is room for, and the other uses it.

#include "EachDistributor.h"
#include "JoinableSides.h"
#include "Updates.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_FUSERESIDUALS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

constexpr int64_t wordBytes = 4;

/// Whether all that the op changes are the own elements of tiles.
bool onlyWritesTiles(Operation *step) {
  auto isHarmless = [](Operation *op) {
    auto store = dyn_cast<array::StoreOp>(op);
    array::LocalOp tile = store ? programLocalOf(store.getView()) : nullptr;
    if (tile)
      return WalkResult(
          success(isOwnElement(dyn_cast<EachOp>(op->getParentOp()), tile.getShape(), store.getIndices())));
    return WalkResult(success(isa<array::LoadOp, array::LocalOp, EachOp, scf::IfOp>(op) || isMemoryEffectFree(op)));
  };
  return !step->walk(isHarmless).wasInterrupted();
}

/// Whether the store ends a step that has no other business with tiles, and is alone in a side of `choice`.
bool isWindowCopy(array::StoreOp store, scf::IfOp choice) {
  auto each = dyn_cast<EachOp>(store->getParentOp());
  auto isToTile = [&](array::AccessOpInterface access) {
    return WalkResult(success(access == store || !programLocalOf(access.getView())));
  };
  return each && each->getParentOp() == choice && llvm::hasNItems(*each->getBlock(), 2) &&
         !each.walk(isToTile).wasInterrupted();
}

/// Moves the step that uses the window into both sides of its test for an edge.
void fuse(array::LocalOp window, const LinearLayout &layout) {
  SmallVector<array::StoreOp> stores;
  array::LoadOp load;
  for (Operation *user : window->getUsers()) {
    if (auto store = dyn_cast<array::StoreOp>(user))
      stores.push_back(store);
    else if (std::exchange(load, dyn_cast<array::LoadOp>(user)) || !load)
      return;
  }
  auto user = load ? dyn_cast<EachOp>(load->getParentOp()) : nullptr;
  auto choice = stores.size() == 2 ? stores.front()->getParentOfType<scf::IfOp>() : nullptr;
  if (!user || !choice || !isEdgeChoice(choice) || choice->getBlock() != user->getBlock() ||
      !choice->isBeforeInBlock(user) || !isOwnElement(user, window.getShape(), load.getIndices()) ||
      stores.front()->getBlock() == stores.back()->getBlock())
    return;
  auto suits = [&](array::StoreOp store) {
    return isWindowCopy(store, choice) && isUnrolled(cast<EachOp>(store->getParentOp()), layout);
  };
  auto steps = llvm::make_range(choice->getIterator(), std::next(user->getIterator()));
  if (!isUnrolled(user, layout) || !llvm::all_of(stores, suits) ||
      !llvm::all_of(llvm::make_pointer_range(steps), onlyWritesTiles))
    return;

  choice->moveBefore(user);
  for (array::StoreOp store : stores) {
    OpBuilder builder(store->getParentOp());
    IRMapping ofSide;
    store.getViewMutable().set(builder.clone(*window, ofSide)->getResult(0));
    builder.setInsertionPointAfter(store->getParentOp());
    builder.clone(*user, ofSide)->setAttr(takesTurnsMark, builder.getUnitAttr());
  }
  user.erase();
  window.erase();
}

/// Whether it is its step's only effect, and made at most once for each element.
bool isWindowAdd(array::AccumulateOp add, EachOp each) {
  auto isHarmless = [&](Operation *op) {
    auto load = dyn_cast<array::LoadOp>(op);
    return WalkResult(success(load ? bool(programLocalOf(load.getView()))
                                   : op == add || isa<EachOp, scf::IfOp>(op) || isMemoryEffectFree(op)));
  };
  return add.getSharing() == array::Sharing::Owned && add.getView().getDefiningOp<array::ShapedOp>() &&
         add.getView().getType().getElementSize() == wordBytes && !add->getParentOfType<LoopLikeOpInterface>() &&
         !each.walk(isHarmless).wasInterrupted();
}

/// Gives the add's load a step of its own.
void splitAdd(array::AccumulateOp add, EachOp each) {
  TileBuilder builder(each);
  array::LocalOp window = builder.local(add.getValue().getType(), each.getShape());
  IRMapping copies;
  auto leader = cast<EachOp>(builder.clone(*each, copies));
  auto copy = cast<array::AccumulateOp>(copies.lookup(add.getOperation()));
  // `ptxas` would keep a register that a mask leaves unwritten from the start of the kernel.
  builder.setInsertionPointToStart(leader.getBody());
  array::StoreOp::create(builder, builder.zero(elementOf(window)), window, leader.getBody()->getArguments());
  builder.setInsertionPoint(copy);
  array::StoreOp::create(builder, array::LoadOp::create(builder, copy.getView(), copy.getIndices()), window,
                         leader.getBody()->getArguments());
  copy.erase();
  leader.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });

  builder.setInsertionPoint(add);
  Value old = array::LoadOp::create(builder, window, each.getBody()->getArguments());
  array::StoreOp::create(builder, machine::buildSum(builder, old, add.getValue()), add.getView(), add.getIndices());
  add.erase();
  each->setAttr(takesTurnsMark, builder.getUnitAttr());
}

struct FuseResiduals : impl::FuseResidualsBase<FuseResiduals> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(machine::hopperMark))
      return;
    WarpgroupLayouts warpgroups(getOperation());
    auto isOfSums = [&](ArrayRef<int64_t> shape) { return warpgroups.of(shape) && !warpgroups.isColumn(shape); };
    SmallVector<array::LocalOp> windows;
    getOperation().walk([&](array::LocalOp tile) {
      if (programLocalOf(tile) && isOfSums(tile.getShape()) && tile.getType().getElementSize() == wordBytes)
        windows.push_back(tile);
    });
    for (array::LocalOp window : windows)
      fuse(window, *warpgroups.of(window.getShape()));
    getOperation().walk([&](array::AccumulateOp add) {
      auto each = add->getParentOfType<EachOp>();
      if (each && isOfSums(each.getShape()) && isUnrolled(each, *warpgroups.of(each.getShape())) &&
          isWindowAdd(add, each))
        splitAdd(add, each);
    });
  }
};

} // namespace
} // namespace kernelc::tile
