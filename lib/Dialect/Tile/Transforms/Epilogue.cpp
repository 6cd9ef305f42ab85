#include "Epilogue.h"

#include "EachDistributor.h"
#include "HeadStart.h"
#include "Operands.h"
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
      : loop(loop), start(findStart(loop)), kernel(loop->getParentOfType<array::KernelOp>()), warpgroups(kernel), memory(kernel) {}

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
    return machine::isHalf(elementOf(tile)) && warpgroups.of(tile.getShape()) &&
           fillsPanels(tile.getShape()) && tile.getShape().back() >= tensorCoreSide &&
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
    Operation *last = stepsUsing(tile).back(), *step = last;
    std::optional<BulkWindow> window = findWrittenWindow(step, tile);
    // The side for the edge may leave out more, as that of joined programs does.
    if (auto choice = dyn_cast<scf::IfOp>(last); !window && choice && llvm::hasNItems(*choice.thenBlock(), 2)) {
      step = &choice.thenBlock()->front();
      window = findWrittenWindow(step, tile);
    }
    auto isOrdered = [&](Operation *other, bool isLoad) {
      return other == last || (isLoad && other->isBeforeInBlock(last));
    };
    if (!window || !isOnlyAccessed(window->array, isOrdered))
      return std::nullopt;
    return Copy{tile, step, *window};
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

EpilogueCopier::EpilogueCopier(TileBuilder &builder, Epilogue found, BulkCopier &operands)
    : builder(builder), epilogue(std::move(found)), operands(operands) {
  if (epilogue.read) {
    array::LocalOp tile = epilogue.read->tile;
    buffer = builder.local(elementOf(tile), tile.getShape());
    builder.named(buffer, "buffer");
    buffer->setAttr(keptRowsMark, builder.getI64IntegerAttr(tile.getShape().front()));
    ofRead = buildRoute(*epilogue.read);
    arrival = builder.index(operands.addArrival());
  } else if (epilogue.write) {
    buffer = epilogue.write->tile;
  }
  buffer->setAttr(bulkBufferMark, builder.getUnitAttr());
}

Value EpilogueCopier::buildMap(const Copy &copy) {
  machine::BulkMapOp map = buildTensorMap(builder, copy.window, buffer, /*innerAxes=*/0);
  map.setIsOptional(true);
  return map;
}

void EpilogueCopier::prefetchMap() {
  if (!epilogue.write)
    return;
  Value map = buildMap(*epilogue.write);
  builder.when(machine::BulkHasMapOp::create(builder, builder.getI1Type(), map),
               [&] { onOwnWarp([&] { machine::BulkPrefetchMapOp::create(builder, map); }); });
}

/// A bulk store faults at a negative index, which that of no box may become.
EpilogueCopier::Route EpilogueCopier::buildRoute(const Copy &copy) {
  Value map = buildMap(copy);
  IRMapping copies;
  Route route{map, buildCorner(builder, copy.window, copy.step, copies),
              machine::BulkHasMapOp::create(builder, builder.getI1Type(), map)};
  for (auto [index, extent] : llvm::zip(ArrayRef(route.corner).take_back(2), buffer.getShape()))
    route.isOpen =
        builder.both(builder.compare(arith::CmpIPredicate::ult, index, builder.index(INT32_MAX - extent)), route.isOpen);
  return route;
}

/// A thread can wait only for the stores that it started, so one warp makes all copies. The others fetch operands.
void EpilogueCopier::onOwnWarp(function_ref<void()> body) {
  Value last = builder.index(warpgroupSize / machine::warpSize - 1);
  builder.when(builder.compare(arith::CmpIPredicate::eq, operands.getWarp(), last), body);
}

void EpilogueCopier::startRead() {
  builder.when(ofRead.isOpen, [&] {
    onOwnWarp([&] {
      Value arrivals = builder.addressOf(operands.getArrivals());
      machine::BulkAwaitStoresOp::create(builder);
      machine::BulkExpectOp::create(builder, arrivals, arrival, llvm::product_of(buffer.getShape()) * halfBytes);
      forEachBox(builder, buffer, ofRead.corner, [&](ValueRange box, int64_t bytes) {
        machine::BulkCopyOp::create(builder, arrivals, arrival, builder.addressOf(buffer), builder.index(bytes),
                                    ofRead.map, box, /*to_both=*/false);
      });
    });
  });
}

void EpilogueCopier::await() {
  machine::BulkAwaitStoresOp::create(builder);
  if (reads())
    builder.when(ofRead.isOpen, [&] { operands.await(arrival, builder.index(0)); });
}

void EpilogueCopier::freeStage() {
  if (!reads())
    machine::BulkAwaitStoresOp::create(builder);
}

void EpilogueCopier::rewind() {
  if (reads())
    builder.when(ofRead.isOpen, [&] { onOwnWarp([&] { operands.rewind(arrival, 1, builder.index(1)); }); });
}

void EpilogueCopier::replaceSteps() {
  if (epilogue.read)
    replaceRead(*epilogue.read);
  if (epilogue.write)
    replaceWrite(*epilogue.write);
}

void EpilogueCopier::moveToFallback(Operation *step, Block *fallback) {
  step->moveBefore(fallback->getTerminator());
  step->walk([&](EachOp each) { each->setAttr(narrowCopyMark, builder.getUnitAttr()); });
}

void EpilogueCopier::replaceRead(const Copy &copy) {
  array::LocalOp tile = copy.tile;
  tile->replaceUsesWithIf(buffer->getResults(), [&](OpOperand &use) { return copy.step->isAncestor(use.getOwner()); });
  builder.setInsertionPoint(copy.step);
  auto fallback = scf::IfOp::create(builder, builder.isZero(ofRead.isOpen));
  builder.copy(buffer, tile);
  moveToFallback(copy.step, fallback.thenBlock());
}

void EpilogueCopier::replaceWrite(const Copy &copy) {
  if (array::LocalOp tile = copy.tile; tile != buffer) {
    tile.replaceAllUsesWith(buffer.getResult());
    tile.erase();
  }
  builder.setInsertionPoint(copy.step);
  machine::PublishOperandsOp::create(builder);
  machine::BarrierOp::create(builder, /*threads=*/0);
  Route route = buildRoute(copy);
  auto choice = scf::IfOp::create(builder, route.isOpen, /*withElseRegion=*/true);
  builder.setInsertionPoint(choice.thenYield());
  onOwnWarp([&] {
    forEachBox(builder, buffer, route.corner, [&](ValueRange box, int64_t bytes) {
      machine::BulkStoreOp::create(builder, builder.addressOf(buffer), builder.index(bytes), route.map, box);
    });
    machine::BulkCommitStoresOp::create(builder);
  });
  moveToFallback(copy.step, choice.elseBlock());

  // The block's shared memory has to outlast its stores.
  auto grid = buffer->getParentOfType<array::GridOp>();
  builder.setInsertionPointToEnd(grid.getBody());
  builder.when(builder.isZero(buildHasNextProgram(builder, grid)),
               [&] { machine::BulkAwaitStoresOp::create(builder); });
}

} // namespace kernelc::tile
