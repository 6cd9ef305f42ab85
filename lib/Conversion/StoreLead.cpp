#include "StoreLead.h"

#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"

using namespace mlir;

namespace kernelc {

static machine::StoreOp findStore(array::GridOp grid) {
  Block::BlockArgListType point = grid.getBody()->getArguments();
  Uniformity alongRow(point.back());
  machine::StoreOp first;
  grid.walk([&](machine::StoreOp store) {
    if (!first && isa<machine::PointerType>(store.getBase().getType()) && isDefinedOutside(store.getBase(), grid) &&
        alongRow.strideOf(store.getOffset()) == 1 && areComputableOutside(store.getOffset(), grid, point))
      first = store;
  });
  return first;
}

/// A stencil that only replaces its elements waits for its loads instead, and has no registers to spare.
static bool isHeldUpBy(machine::StoreOp store, array::GridOp grid) {
  constexpr int64_t maxLoads = 4;
  int64_t loads = 0;
  bool updates = false;
  grid.walk([&](machine::LoadOp load) {
    ++loads;
    updates |= load.getBase() == store.getBase();
  });
  return updates || loads <= maxLoads;
}

int64_t lanesInRow(array::GridOp grid) {
  return std::min<int64_t>(grid->getParentOfType<machine::FuncOp>().getBlockShapeAttr()[0], machine::warpSize);
}

Value buildStoreLead(IndexBuilder &builder, array::GridOp grid, ValueRange point) {
  machine::StoreOp store = findStore(grid);
  if (!store || !isHeldUpBy(store, grid))
    return nullptr;
  Type type = builder.getI32Type();
  Value offset =
      builder.cast(cloneSliceAt(builder, store.getOffset(), grid, grid.getBody()->getArguments(), point), type);

  Value address = machine::AddressOp::create(builder, builder.getI64Type(), store.getBase(), /*only_tested=*/true);
  Value size = builder.constant(array::byteSize(store.getScalarType()), type);
  Value place = arith::AddIOp::create(builder, builder.quotient(builder.cast(address, type), size), offset);
  Value missing = arith::SubIOp::create(builder, builder.constant(0, type), place);
  return builder.named(builder.both(missing, builder.constant(lanesInRow(grid) - 1, type)), "lead");
}

Value rotateStep(IndexBuilder &builder, Value step, Value lead, Value count) {
  // Both are below 2^31, so their sum does not wrap as an unsigned number.
  Value isLong = builder.compare(arith::CmpIPredicate::ult, lead, count);
  Value moved = arith::AddIOp::create(
      builder, step, arith::SelectOp::create(builder, isLong, lead, builder.constant(0, lead.getType())));
  return arith::MinUIOp::create(builder, moved, arith::SubIOp::create(builder, moved, count));
}

void addInCache(array::GridOp grid) {
  grid.walk([](machine::StoreOp store) {
    auto sum = store.getValue().getDefiningOp<arith::AddFOp>();
    if (!store->hasAttr(machine::gatheredMark) || !sum)
      return;
    IndexBuilder builder(store);
    machine::AddOp::create(builder, sum.getRhs(), store.getBase(), store.getOffset(), array::Sharing::Unknown);
    Operation *old = sum.getLhs().getDefiningOp();
    store.erase();
    sum.erase();
    old->erase();
  });
}

} // namespace kernelc
