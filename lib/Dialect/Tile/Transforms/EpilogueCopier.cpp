#include "EpilogueCopier.h"

#include "EachDistributor.h"
#include "HeadStart.h"
#include "Operands.h"

using namespace mlir;

namespace kernelc::tile {

using Copy = Epilogue::Copy;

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

/// A bulk store faults at a negative index, which that of no box may become.
EpilogueCopier::Route EpilogueCopier::buildRoute(const Copy &copy) {
  machine::BulkMapOp map = buildTensorMap(builder, copy.window, buffer, /*innerAxes=*/0);
  map.setIsOptional(true);
  IRMapping copies;
  Route route{map, buildCorner(builder, copy.window, copy.step, copies),
              machine::BulkHasMapOp::create(builder, builder.getI1Type(), map)};
  for (auto [index, extent] : llvm::zip(ArrayRef(route.corner).take_back(2), buffer.getShape()))
    route.isOpen = builder.both(builder.compare(arith::CmpIPredicate::ult, index, builder.index(INT32_MAX - extent)),
                                route.isOpen);
  for (Value count : copy.window.skipped)
    route.isOpen = builder.both(builder.isZero(count), route.isOpen);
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
      machine::BulkExpectOp::create(builder, arrivals, arrival,
                                    builder.index(llvm::product_of(buffer.getShape()) * halfBytes));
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
