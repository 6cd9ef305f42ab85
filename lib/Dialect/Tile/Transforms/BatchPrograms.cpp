// A gather by indices from memory meets in the banks of shared memory, about three lanes deep. Where all grid points
// take the same indices, several of them run as one program instead. The values of one element then lie side by side,
// so a thread gathers four points' worth in one load, and the indices are loaded and checked once for all.
//
// A tile becomes an array of [4 points, length / 4 * groups of points, 4 elements]. In the usual layout each thread
// then has four neighbouring elements, for its accesses to rows, of four neighbouring points, for its gathers.

#include "FlatGrid.h"
#include "Placement.h"
#include "SharedGathers.h"
#include "Updates.h"
#include "kernelc/Analysis/Size.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_BATCHPROGRAMS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

constexpr int64_t quad = 4;
constexpr int64_t usualGroups = 4;
/// With more, the warps wait longer for each other than the fewer conflicts gain.
constexpr int64_t maxThreads = 256;
constexpr int64_t maxBatchSharedBytes = 64 * 1024;
/// Two tiles fit in the 64 registers that this leaves a thread. Untold, the assembler takes a few more, and a
/// multiprocessor then holds three of the largest blocks instead of four.
constexpr int32_t lightResidentThreads = 1024;
constexpr int64_t maxLightTiles = 2;

/// Each group of four points takes a thread for four elements. There are as many as fill a power of two of threads.
int64_t chooseGroups(int64_t quads) {
  int64_t threads = std::clamp(int64_t(llvm::PowerOf2Ceil(quads * usualGroups)), machine::warpSize, maxThreads);
  return threads / quads;
}

/// A tile that is only copied on, as one is to the next trip of a loop, shares the registers of the copy.
bool takesRegisters(Value tile) {
  return llvm::any_of(tile.getUsers(), [](Operation *access) {
    return !llvm::all_of(access->getUsers(), llvm::IsaPred<array::StoreOp>);
  });
}

/// Copies values of the old steps into a new one, as far as they are needed, for one element of one grid point.
class StepCopier {
public:
  StepCopier(TileBuilder &builder, const SharedGathers &kernel, Value element)
      : builder(builder), kernel(kernel), element(element) {}

  void map(Value original, Value copy) { copies.map(original, copy); }

  Value copyOf(Value value) {
    if (Value copy = copies.lookupOrNull(value))
      return copy;
    Operation *op = value.getDefiningOp();
    bool isOfStep = isa<EachOp>(value.getParentBlock()->getParentOp());
    if (!op || (!isOfStep && !kernel.varying.contains(value)))
      return isOfStep ? element : value;
    if (auto load = dyn_cast<array::LoadOp>(op); load && kernel.constantTiles.contains(load.getView()))
      return copyOf(kernel.constantTiles.lookup(load.getView()));
    copy(op);
    return copies.lookup(value);
  }

  void copy(Operation *op) {
    for (Value operand : op->getOperands())
      copies.map(operand, copyOf(operand));
    builder.clone(*op, copies);
  }

private:
  TileBuilder &builder;
  const SharedGathers &kernel;
  Value element;
  IRMapping copies;
};

class Batcher {
public:
  Batcher(array::GridOp grid, const SharedGathers &kernel)
      : grid(grid), kernel(kernel), quads(llvm::divideCeilSigned(kernel.length, quad)), groups(chooseGroups(quads)),
        batchSize(quad * groups), shape{quad, quads * groups, quad} {}

  void run() {
    SmallVector<Operation *> old;
    grid.walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto varies = [&](Value result) { return kernel.varying.contains(result); };
      if (isa<EachOp, array::LocalOp>(op) || llvm::any_of(op->getResults(), varies))
        old.push_back(op);
      return isa<EachOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    countBatches();
    for (Operation *op : old) {
      if (auto each = dyn_cast<EachOp>(op)) {
        checkOnce(each);
        rebuild(each);
      } else if (auto local = dyn_cast<array::LocalOp>(op); local && !kernel.constantTiles.contains(local)) {
        tiles[local] = TileBuilder(local).local(local.getType().getElementType(), shape);
        tiles[local].setLoc(local.getLoc());
      }
    }
    for (Operation *op : llvm::reverse(old))
      op->erase();
    Builder builder(grid);
    grid->getParentOp()->setAttr(machine::batchSizeMark, builder.getI32IntegerAttr(int32_t(batchSize)));
    if (quads * groups > maxThreads / 2 && llvm::count_if(tiles.values(), takesRegisters) <= maxLightTiles)
      grid->getParentOp()->setAttr(machine::residentThreadsMark, builder.getI32IntegerAttr(lightResidentThreads));
  }

private:
  /// A fast variant has fewer than 2^31 points, and is not launched with none.
  void countBatches() {
    TileBuilder builder(grid);
    lower = grid.getLower().front();
    lastPoint = builder.add(builder.subtract(grid.getUpper().front(), lower), -1);
    Value batches = builder.add(builder.quotient(lastPoint, builder.constant(batchSize, lower.getType())), 1);
    grid.getLowerMutable().assign(builder.constant(0, lower.getType()));
    grid.getUpperMutable().assign(batches);
  }

  Value quadAt(TileBuilder &builder, ValueRange place) const {
    return builder.quotient(place[1], builder.index(groups));
  }
  Value groupAt(TileBuilder &builder, ValueRange place) const {
    return builder.remainder(place[1], builder.index(groups));
  }

  /// The last batch repeats the last point, which reads nothing that it writes.
  Value pointAt(TileBuilder &builder, ValueRange place) {
    Value inBatch =
        builder.cast(builder.add(builder.multiply(groupAt(builder, place), quad), place[0]), lower.getType());
    Value first = builder.multiply(grid.getBody()->getArgument(0), batchSize);
    return builder.add(builder.add(first, builder.min(inBatch, builder.subtract(lastPoint, first))), lower);
  }

  /// Likewise the last four elements repeat the last one.
  Value elementAt(TileBuilder &builder, ValueRange place) const {
    Value element = builder.add(builder.multiply(quadAt(builder, place), quad), place[2]);
    return kernel.length % quad == 0 ? element : builder.min(element, builder.index(kernel.length - 1));
  }

  /// Checks would stand between the loads that are to become one.
  void checkOnce(EachOp each) {
    if (!contains<array::CheckOp>(each))
      return;
    TileBuilder builder(each);
    builder.forEach(each.getShape(), [&](ValueRange element) {
      StepCopier copier(builder, kernel, element.front());
      for (auto check : each.getOps<array::CheckOp>())
        copier.copy(check);
    });
  }

  /// A copy in which the points of an element are neighbours. It is made ahead of the loops that leave the tile alone.
  Value shareOut(Value tile, Operation *step) {
    auto staysWithin = [&](Operation *scope) {
      return !isa<array::GridOp>(scope) && isDefinedOutside(tile, scope) && !isWrittenIn(tile, scope);
    };
    while (staysWithin(step->getParentOp()))
      step = step->getParentOp();
    Value &shared = sharedCopies[{tile, step}];
    if (shared)
      return shared;
    TileBuilder builder(step);
    shared = builder.local(elementOf(tile), shape);
    shared.setLoc(tile.getLoc());
    builder.forEach(shape, [&](ValueRange place) {
      Value value = array::LoadOp::create(builder, tiles[tile], place);
      array::StoreOp::create(builder, value, shared, ValueRange{place[2], place[1], place[0]});
    });
    return shared;
  }

  void rebuild(EachOp each) {
    DenseMap<Value, Value> sources;
    for (auto load : each.getOps<array::LoadOp>())
      if (isGather(load))
        sources[load.getView()] = shareOut(load.getView(), each);

    TileBuilder builder(each);
    builder.forEach(shape, [&](ValueRange place) {
      StepCopier copier(builder, kernel, elementAt(builder, place));
      copier.map(grid.getBody()->getArgument(0), pointAt(builder, place));
      for (auto access : each.getOps<array::AccessOpInterface>()) {
        Value tile = tiles.lookup(access.getView());
        auto load = dyn_cast<array::LoadOp>(*access);
        if (tile && load && isGather(load)) {
          Value index = builder.cast(copier.copyOf(load.getIndices().front()), builder.getI32Type());
          Value firstGroup = builder.multiply(builder.quotient(index, builder.index(quad)), groups);
          Values from = {builder.remainder(index, builder.index(quad)),
                         builder.add(firstGroup, groupAt(builder, place)), place[0]};
          copier.map(load, array::LoadOp::create(builder, load.getLoc(), sources[load.getView()], from));
        } else if (tile && load) {
          copier.map(load, array::LoadOp::create(builder, load.getLoc(), tile, place));
        } else if (tile) {
          array::StoreOp::create(builder, copier.copyOf(cast<array::StoreOp>(access).getValue()), tile, place);
        } else if (!load && !kernel.constantTiles.contains(access.getView())) {
          copier.copy(access);
        }
      }
    });
  }

  array::GridOp grid;
  const SharedGathers &kernel;
  int64_t quads;
  int64_t groups;
  int64_t batchSize;
  SmallVector<int64_t> shape;
  Value lower;
  /// Counted from `lower`.
  Value lastPoint;
  DenseMap<Value, Value> tiles;
  DenseMap<std::pair<Value, Operation *>, Value> sharedCopies;
};

struct BatchPrograms : impl::BatchProgramsBase<BatchPrograms> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!kernel.getFast() || !kernel->hasAttr(programMark) || kernel->hasAttr(warpsMark))
      return;
    if (!findSharedGathers(kernel))
      return;
    OwningOpRef<array::KernelOp> batched = kernel.clone();
    flattenGrid(*batched);
    std::optional<SharedGathers> gathers = findSharedGathers(*batched);
    if (!gathers)
      return;
    Batcher(batched->getGrid(), *gathers).run();
    if (Placement(*batched).sharedBytes > maxBatchSharedBytes)
      return;
    kernel->setAttrs(batched.get()->getAttrDictionary());
    kernel.getRegion().takeBody(batched->getRegion());
  }
};

} // namespace
} // namespace kernelc::tile
