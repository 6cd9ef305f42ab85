// A small result from a long inner axis has too few programs for a GPU, even when those are cut into parts.
// Where sums may be reordered, the blocks of a cluster each take a slice of the trips instead. The first block gets the
// total, and runs the rest of the program. A launch without clusters has one slice.

#include "Placement.h"
#include "Products.h"
#include "Updates.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_SLICEPRODUCTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

/// Whether all that `scope` changes, besides the sums of products, are tiles which `isOwn` accepts.
bool changesOnly(Operation *scope, function_ref<bool(array::LocalOp)> isOwn) {
  auto isHarmless = [&](Operation *op) {
    if (isa<array::LoadOp, array::LocalOp, ProductOp, EachOp, scf::IfOp, scf::ForOp, scf::WhileOp>(op) ||
        isMemoryEffectFree(op))
      return true;
    auto access = dyn_cast<array::AccessOpInterface>(op);
    auto tile = access ? array::rootOf(access.getView()).getDefiningOp<array::LocalOp>() : nullptr;
    return tile && isOwn(tile);
  };
  return !scope->walk([&](Operation *op) { return WalkResult(success(isHarmless(op))); }).wasInterrupted();
}

/// The tiles that the loop's products add to. None unless those adds are all that one trip leaves to the next.
SetVector<array::LocalOp> findSums(scf::ForOp loop) {
  auto isOwn = [&](array::LocalOp tile) { return loop->isAncestor(tile); };
  auto isOnlyAddedTo = [&](OpOperand &use) {
    auto product = dyn_cast<ProductOp>(use.getOwner());
    return loop->isAncestor(use.getOwner()) ? product && &use == &product.getSumsMutable()
                                            : use.getOwner()->use_empty() || isa<array::LoadOp>(use.getOwner());
  };
  SetVector<array::LocalOp> sums;
  bool canAll = loop.getNumResults() == 0 && changesOnly(loop, isOwn);
  loop.walk([&](ProductOp product) {
    array::LocalOp tile = programLocalOf(product.getSums());
    if (isOwn(tile))
      return;
    canAll &= tile.getResult() == product.getSums() && elementOf(tile).isF32() &&
              llvm::all_of(tile->getUses(), isOnlyAddedTo);
    sums.insert(tile);
  });
  return canAll ? sums : SetVector<array::LocalOp>();
}

/// All slices run what comes before the loop, so that may have no effects. The loop may end a test of its bounds.
scf::ForOp findLoop(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && contains<ProductOp>(loop))
      return findSums(loop).empty() ? nullptr : loop;
    if (auto guard = dyn_cast<scf::IfOp>(op); guard && !guard.elseBlock() && contains<ProductOp>(guard)) {
      scf::ForOp loop = findLoop(*guard.thenBlock());
      return loop && loop->getNextNode() == guard.thenYield() ? loop : nullptr;
    }
    if (!changesOnly(&op, [](array::LocalOp) { return true; }))
      break;
  }
  return nullptr;
}

class Slicer {
public:
  explicit Slicer(Block &program) : program(program), loop(findLoop(program)), builder(&program.front()) {}

  void run() {
    slice = builder.named(machine::SliceIndexOp::create(builder, builder.getI32Type()), "slice");
    slices = builder.named(machine::SliceCountOp::create(builder, builder.getI32Type()), "slices");
    SetVector<array::LocalOp> sums = findSums(loop);
    builder.setInsertionPoint(loop);
    builder.when(builder.compare(Predicate::ne, slice, builder.index(0)), [&] {
      for (array::LocalOp tile : sums)
        builder.fillWithZeros(tile.getResult(), tile.getShape());
    });
    shareTrips();

    builder.setInsertionPointAfter(loop);
    for (array::LocalOp tile : sums)
      builder.when(builder.compare(Predicate::ne, slices, builder.index(1)), [&] { addUp(tile); });
    if (loop->getBlock() != &program)
      builder.setInsertionPointAfter(loop->getParentOp());
    auto rest = scf::IfOp::create(builder, builder.isZero(slice));
    rest.thenBlock()->getOperations().splice(rest.thenBlock()->begin(), program.getOperations(),
                                             std::next(rest->getIterator()), program.end());
  }

private:
  /// The first slices take one trip more, where they do not come out even.
  void shareTrips() {
    Value lower = loop.getLowerBound(), count = builder.cast(slices, lower.getType());
    Value trips = builder.countRange(lower, loop.getUpperBound(), loop.getUnsignedCmp());
    Value share = builder.quotient(trips, count), spare = builder.remainder(trips, count);
    auto startOf = [&](Value number) -> Value {
      number = builder.cast(number, lower.getType());
      Value before =
          arith::AddIOp::create(builder, arith::MulIOp::create(builder, number, share), builder.min(number, spare));
      return builder.createOrFold<arith::AddIOp>(lower, before);
    };
    loop.setLowerBound(builder.named(startOf(slice), "slice_start"));
    loop.setUpperBound(builder.named(startOf(builder.add(slice, 1)), "slice_end"));
  }

  void addUp(array::LocalOp sums) {
    array::LocalOp shared = builder.local(elementOf(sums), sums.getShape());
    builder.named(shared, "slice_sums");
    shared->setAttr(spacedRowsMark, builder.getUnitAttr());
    auto copy = [&](Value from, Value to) {
      builder.forEach(sums.getShape(), [&](ValueRange indices) {
        array::StoreOp::create(builder, array::LoadOp::create(builder, from, indices), to, indices);
      });
    };
    copy(sums, shared);
    machine::SliceSumOp::create(builder, array::AddressOfOp::create(builder, builder.getI64Type(), shared),
                                llvm::product_of(shapeInSharedMemory(shared)));
    copy(shared, sums);
  }

  Block &program;
  scf::ForOp loop;
  TileBuilder builder;
  Value slice, slices;
};

void sliceLoop(array::KernelOp kernel) {
  Slicer(*kernel.getGrid().getBody()).run();
  kernel->setAttr(machine::slicedMark, UnitAttr::get(kernel.getContext()));
}

struct SliceProducts : impl::SliceProductsBase<SliceProducts> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!kernel.getFastmath() || !kernel->hasAttr(machine::hopperMark))
      return;
    // A backward pass that decides on the sums has to find those of its forward pass. A fault would strand the others.
    if (kernel->hasAttr(array::roundsAlikeMark) || contains<array::CheckOp, array::NativeCallOp>(kernel.getGrid()) ||
        !findLoop(*kernel.getGrid().getBody()))
      return;
    OwningOpRef<array::KernelOp> trial = kernel.clone();
    sliceLoop(*trial);
    if (fitsSharedMemory(*trial))
      sliceLoop(kernel);
  }
};

} // namespace
} // namespace kernelc::tile
