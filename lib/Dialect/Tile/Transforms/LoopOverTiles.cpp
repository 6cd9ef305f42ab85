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
    Values indices(each.getShape().size());
    for (auto [axis, extent] : llvm::enumerate(each.getShape())) {
      if (axis == laneAxis)
        continue;
      scf::ForOp loop = builder.repeat(builder.index(extent), [](Value) {});
      builder.setInsertionPointToStart(loop.getBody());
      indices[axis] = loop.getInductionVar();
    }
    for (auto [argument, index] : llvm::zip(each.getBody()->getArguments(), indices))
      if (index)
        argument.replaceAllUsesWith(index);

    if (reductions.empty() || lanesCollide)
      buildLaneLoop(builder.index(0), builder.index(each.getShape()[laneAxis]));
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

  scf::ForOp buildLaneLoop(Value first, Value count) {
    scf::ForOp loop = builder.repeat(count, [](Value) {});
    if (!lanesCollide && each.getShape()[laneAxis] > 1)
      loop->setAttr(machine::pointLoopMark, builder.getUnitAttr());
    TileBuilder inside(loop.getBody()->getTerminator());
    each.getBody()->getArgument(laneAxis).replaceAllUsesWith(inside.add(loop.getInductionVar(), first));
    Block *body = each.getBody();
    loop.getBody()->getOperations().splice(inside.getInsertionPoint(), body->getOperations(), body->begin(),
                                           std::prev(body->end()));
    return loop;
  }

  /// Each lane reduces into its own partial result, and those are combined at the end of the row.
  void buildStrips() {
    int64_t extent = each.getShape()[laneAxis];
    Value length = builder.index(std::min(extent, stripLength));
    Values partials;
    for (size_t number : reductions) {
      Type type = plain[number].value.getType();
      Value partial = partials.emplace_back(builder.local(type, stripLength)),
            neutral = builder.neutral(plain[number].kind, type);
      builder.repeat(length, [&](Value lane) { array::StoreOp::create(builder, neutral, partial, lane); })
          ->setAttr(machine::pointLoopMark, builder.getUnitAttr());
    }
    Value lane;
    builder.repeat(builder.index(llvm::divideCeilSigned(extent, stripLength)), [&](Value strip) {
      Value first = builder.multiply(strip, stripLength);
      Value count =
          extent % stripLength == 0 ? length : builder.min(builder.subtract(builder.index(extent), first), length);
      lane = buildLaneLoop(first, count).getInductionVar();
    });
    for (auto [number, partial] : llvm::zip(reductions, partials)) {
      array::AccessOpInterface access = plain[number].access;
      builder.repeat(length, [&](Value part) {
        updatePlainly(builder, plain[number].kind, array::LoadOp::create(builder, partial, part), access.getView(),
                      access.getIndices());
      });
      access.getViewMutable().set(partial);
      access.getIndicesMutable().assign(lane);
    }
  }

  EachOp each;
  TileBuilder builder;
  unsigned laneAxis;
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
