#include "Products.h"
#include "Updates.h"
#include "kernelc/Analysis/Invariance.h"
#include "kernelc/Analysis/Uniformity.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_LOOPOVERTILES
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

/// The partial results of a reduction along the lanes: two of the widest registers.
constexpr int64_t stripLength = 32;
constexpr int64_t minLaneExtent = 4;
constexpr int64_t minWalkedExtent = 8;
/// Threads have 8 MB of stack.
constexpr int64_t maxStackBytes = 6 << 20;

unsigned chooseLaneAxis(ArrayRef<int64_t> shape) {
  for (unsigned axis = shape.size(); axis-- > 0;)
    if (shape[axis] >= minLaneExtent)
      return axis;
  return shape.size() - 1;
}

/// One thread runs a program, so its own arrays need no atomics; but lanes must not collide.
class EachLowering {
public:
  explicit EachLowering(EachOp each) : each(each), builder(each), laneAxis(chooseLaneAxis(each.getShape())) {}

  void run() {
    classifyUpdates();
    std::optional<unsigned> walkedAxis = findWalkedAxis();
    Values indices(each.getShape().size());
    for (auto [axis, extent] : llvm::enumerate(each.getShape())) {
      if (axis == laneAxis || axis == walkedAxis)
        continue;
      scf::ForOp loop = builder.repeat(builder.index(extent), [](Value) {});
      rows = rows ? rows : loop;
      builder.setInsertionPointToStart(loop.getBody());
      indices[axis] = loop.getInductionVar();
    }
    for (auto [argument, index] : llvm::zip(each.getBody()->getArguments(), indices))
      if (index)
        argument.replaceAllUsesWith(index);

    if (reductions.empty() || lanesCollide)
      buildLaneLoop(builder.index(0), builder.index(each.getShape()[laneAxis]), walkedAxis);
    else
      buildStrips();
    llvm::for_each(plain, makePlain);
    each.erase();
  }

private:
  void classifyUpdates() {
    Uniformity uniformity(each.getBody()->getArgument(laneAxis));
    auto isFixedInRow = [&](Value index) {
      return index != each.getBody()->getArgument(laneAxis) &&
             (isDefinedOutside(index, each) || llvm::is_contained(each.getBody()->getArguments(), index));
    };
    each.walk([&](Operation *op) {
      std::optional<Update> update = Update::match(op);
      if (!update || !programLocalOf(update->access.getView()))
        return;
      ValueRange indices = update->access.getIndices();
      plain.push_back(*update);
      if (llvm::all_of(indices, isFixedInRow) && isDefinedOutside(update->access.getView(), each) &&
          isOnlyUpdated(*update))
        reductions.push_back(plain.size() - 1);
      else
        lanesCollide |=
            llvm::none_of(indices, [&](Value index) { return uniformity.strideOf(index).value_or(0) != 0; });
    });
  }

  bool isOnlyUpdated(Update update) {
    return llvm::all_of(update.access.getView().getUsers(),
                        [&](Operation *user) { return !each->isAncestor(user) || Update::match(user); });
  }

  /// Where the lanes would gather a column, as in a transposition, each walks along its own row instead.
  std::optional<unsigned> findWalkedAxis() {
    std::optional<unsigned> axis;
    each.walk([&](array::LoadOp load) {
      auto last = load.getIndices().empty() ? nullptr : dyn_cast<BlockArgument>(load.getIndices().back());
      if (last && last.getOwner() == each.getBody() && last.getArgNumber() != laneAxis && plain.empty() &&
          each.getShape()[last.getArgNumber()] >= minWalkedExtent &&
          llvm::is_contained(load.getIndices(), each.getBody()->getArgument(laneAxis)))
        axis = last.getArgNumber();
    });
    return axis;
  }

  scf::ForOp buildLaneLoop(Value first, Value count, std::optional<unsigned> walkedAxis = std::nullopt) {
    scf::ForOp loop = builder.repeat(count, [](Value) {});
    if (!lanesCollide && each.getShape()[laneAxis] > 1)
      loop->setAttr(machine::pointLoopMark, builder.getUnitAttr());
    TileBuilder inside(loop.getBody()->getTerminator());
    each.getBody()->getArgument(laneAxis).replaceAllUsesWith(inside.add(loop.getInductionVar(), first));
    Block *body = each.getBody();
    if (walkedAxis) {
      scf::ForOp walk = inside.repeat(inside.index(each.getShape()[*walkedAxis]), [](Value) {});
      body->getArgument(*walkedAxis).replaceAllUsesWith(walk.getInductionVar());
      inside.setInsertionPoint(walk.getBody()->getTerminator());
    }
    inside.getBlock()->getOperations().splice(inside.getInsertionPoint(), body->getOperations(), body->begin(),
                                              std::prev(body->end()));
    return loop;
  }

  /// Each lane reduces into its own partial result. Those are combined at the end of the row, or of the tile if all
  /// rows have the same result.
  void buildStrips() {
    int64_t extent = each.getShape()[laneAxis], length = std::min(extent, stripLength);
    Value lane;
    scf::ForOp strips = builder.repeat(builder.index(llvm::divideCeilSigned(extent, stripLength)), [&](Value strip) {
      Value first = builder.multiply(strip, stripLength), count = builder.index(length);
      if (extent % stripLength != 0)
        count = builder.min(builder.subtract(builder.index(extent), first), count);
      lane = buildLaneLoop(first, count).getInductionVar();
    });
    for (size_t number : reductions) {
      Update &update = plain[number];
      array::AccessOpInterface access = update.access;
      auto isSameInAllRows = [&](Value index) { return isDefinedOutside(index, rows); };
      scf::ForOp scope = rows && llvm::all_of(access.getIndices(), isSameInAllRows) ? rows : strips;
      builder.setInsertionPoint(scope);
      Type type = update.value.getType();
      Value partial = builder.local(type, stripLength), neutral = builder.neutral(update.kind, type);
      builder
          .repeat(builder.index(length), [&](Value part) { array::StoreOp::create(builder, neutral, partial, part); })
          ->setAttr(machine::pointLoopMark, builder.getUnitAttr());
      builder.setInsertionPointAfter(scope);
      builder.repeat(builder.index(length), [&](Value part) {
        updatePlainly(builder, update.kind, array::LoadOp::create(builder, partial, part), access.getView(),
                      access.getIndices());
      });
      access.getViewMutable().set(partial);
      access.getIndicesMutable().assign(lane);
    }
  }

  EachOp each;
  TileBuilder builder;
  unsigned laneAxis;
  /// The outermost loop around the lanes', if there is one.
  scf::ForOp rows;
  /// The updates of the program's own arrays, and which of them do not move along the lanes.
  SmallVector<Update> plain;
  SmallVector<size_t> reductions;
  bool lanesCollide = false;
};

struct LoopOverTiles : impl::LoopOverTilesBase<LoopOverTiles> {
  void runOnOperation() override {
    array::KernelOp kernel = getOperation();
    if (!kernel->hasAttr(programMark))
      return;
    kernel.walk([](ProductOp product) { lowerToRegisterBlocks(product); });
    int64_t bytes = 0;
    kernel.walk(
        [&](array::LocalOp local) { bytes += llvm::product_of(local.getShape()) * local.getType().getElementSize(); });
    if (bytes > maxStackBytes) {
      emitError(kernel.getLoc()) << "the tiles of kernel '" << kernel.getUserName() << "' take " << bytes
                                 << " bytes in all, but on the CPU they may take " << maxStackBytes;
      return signalPassFailure();
    }
    kernel.walk([](EachOp each) { EachLowering(each).run(); });
    kernel->setAttr(machine::threadsPerPointMark, Builder(kernel).getI32IntegerAttr(1));
  }
};

} // namespace
} // namespace kernelc::tile
