// A small result from a long inner axis has too few programs for a GPU, even when those are cut into parts.
// Where sums may be reordered, the blocks of a cluster each take a slice of the trips instead. The first block gets the
// total, and runs the rest of the program. A launch without clusters has one slice.

#include "Placement.h"
#include "SummingLoops.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/ClusterOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_SLICEPRODUCTS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

class Slicer {
public:
  explicit Slicer(Block &program) : loop(findSummingLoop(program)), builder(&program.front()) {}

  void run() {
    slice = builder.named(machine::SliceIndexOp::create(builder, builder.getI32Type()), "slice");
    slices = builder.named(machine::SliceCountOp::create(builder, builder.getI32Type()), "slices");
    SetVector<array::LocalOp> sums = findSums(loop);
    Value isFirst = builder.isZero(slice);
    builder.setInsertionPoint(loop);
    builder.when(builder.compare(Predicate::ne, slice, builder.index(0)), [&] {
      for (array::LocalOp tile : sums)
        builder.fillWithZeros(tile.getResult(), tile.getShape());
    });
    shareTrips();

    guardRestAfter(loop, isFirst);
    builder.setInsertionPointAfter(loop);
    for (array::LocalOp tile : sums)
      builder.when(builder.compare(Predicate::ne, slices, builder.index(1)), [&] { addUp(tile); });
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
    shared->setAttr(onlyInClustersMark, builder.getUnitAttr());
    builder.copy(sums, shared);
    machine::SliceSumOp::create(builder, builder.addressOf(shared), llvm::product_of(shapeInSharedMemory(shared)));
    builder.copy(shared, sums);
  }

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
    if (!kernel.getFastmath() || !kernel->hasAttr(machine::hopperMark) || kernel->hasAttr(machine::fineMark) ||
        kernel->hasAttr(machine::joinedMark))
      return;
    // A backward pass that decides on the sums has to find those of its forward pass. A fault would strand the others.
    if (kernel->hasAttr(array::roundsAlikeMark) || contains<array::CheckOp, array::NativeCallOp>(kernel.getGrid()) ||
        !findSummingLoop(*kernel.getGrid().getBody()))
      return;
    OwningOpRef<array::KernelOp> trial = kernel.clone();
    sliceLoop(*trial);
    if (fitsSharedMemory(*trial))
      sliceLoop(kernel);
  }
};

} // namespace
} // namespace kernelc::tile
