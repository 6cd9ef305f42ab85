#include "Dots.h"
#include "Extremes.h"
#include "Networks.h"
#include "kernelc/Dialect/Array/IR/Cloning.h"
#include "kernelc/Dialect/Machine/IR/MachineOps.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_EXPANDTILEOPS
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

using Predicate = arith::CmpIPredicate;

/// Builds `body` for each element of a window, with the array's indices and whether they lie inside it. A window that
/// lies wholly inside takes a copy without that test.
class Window {
public:
  using Body = function_ref<Values(ValueRange inTile, ValueRange inArray, Value isInside)>;

  Window(TileBuilder &builder, Value view, ValueRange offsets, ArrayRef<int64_t> shape)
      : builder(builder), view(view), offsets(offsets), shape(shape) {}

  Values build(Body body) {
    if (offsets.empty())
      return builder.each(shape, [&](ValueRange indices) { return body(indices, indices, always()); });

    Value isWhollyInside = always();
    for (auto [axis, offset] : llvm::enumerate(offsets)) {
      extents.push_back(array::buildExtent(builder, builder.getLoc(), view, axis, offset.getType()));
      Value startsInside = builder.compare(Predicate::sge, offset, builder.constant(0, offset.getType()));
      Value endsInside = builder.compare(Predicate::sle, offset, builder.add(extents.back(), -shape[axis]));
      for (Value test : {startsInside, endsInside})
        if (auto comparison = test.getDefiningOp<arith::CmpIOp>())
          comparison->setAttr(windowTestMark, builder.getUnitAttr());
      isWhollyInside = builder.both(builder.both(startsInside, endsInside), isWhollyInside);
    }
    return builder.branch(
        isWhollyInside, [&] { return buildCopy(body, /*isTested=*/false); },
        [&] { return buildCopy(body, /*isTested=*/true); });
  }

private:
  Value always() { return builder.constant(1, builder.getI1Type()); }

  Values buildCopy(Body body, bool isTested) {
    return builder.each(shape, [&](ValueRange indices) {
      Values inArray;
      Value isInside = always();
      for (auto [offset, index, extent] : llvm::zip(offsets, indices, extents)) {
        inArray.push_back(builder.createOrFold<arith::AddIOp>(offset, builder.cast(index, offset.getType())));
        if (isTested)
          isInside = builder.both(builder.compare(Predicate::ult, inArray.back(), extent), isInside);
      }
      return body(indices, inArray, isInside);
    });
  }

  TileBuilder &builder;
  Value view;
  ValueRange offsets;
  ArrayRef<int64_t> shape;
  Values extents;
};

Values expandLoad(TileBuilder &builder, LoadOp load) {
  return Window(builder, load.getView(), load.getOffsets(), shapeOf(load))
      .build([&](ValueRange, ValueRange inArray, Value isInside) {
        auto read = [&] { return Values{array::LoadOp::create(builder, load.getView(), inArray)}; };
        return matchPattern(isInside, m_One()) ? read()
                                               : builder.branch(isInside, read, [&] { return Values{load.getFill()}; });
      });
}

Values expandStore(TileBuilder &builder, StoreOp store) {
  Window window(builder, store.getView(), store.getOffsets(), shapeOf(store.getTile()));
  return window.build([&](ValueRange inTile, ValueRange inArray, Value isInside) {
    Value element = builder.extract(store.getTile(), inTile);
    builder.when(isInside, [&] {
      if (store.getAdds())
        array::AccumulateOp::create(builder, element, store.getView(), inArray);
      else
        array::StoreOp::create(builder, element, store.getView(), inArray);
    });
    return Values();
  });
}

/// Folds along an axis, or else in row-major order.
Values foldAlong(TileBuilder &builder, Value tile, std::optional<uint32_t> axis, Combiner combiner) {
  SmallVector<int64_t> reduced = reducedShape(shapeOf(tile), axis);
  if (!axis && reduced.size() > 1)
    tile = buildReshape(builder, tile, llvm::product_of(shapeOf(tile)));
  Value folded = buildFold(builder, tile, axis.value_or(0), combiner);
  return {shapeOf(folded) == ArrayRef(reduced) ? folded : buildReshape(builder, folded, reduced)};
}

/// Leaves the reductions that atomics can do, which both targets speed up. An atomic extreme has no derivative.
std::optional<Values> expandReduce(TileBuilder &builder, ReduceOp op) {
  Reduction kind = op.getKind();
  Type type = op.getTile().getType().getElementType();
  if (kind == Reduction::ArgMin || kind == Reduction::ArgMax)
    return Values{buildPositionOfExtreme(builder, op)};
  if (kind == Reduction::Product)
    return foldAlong(builder, op.getTile(), op.getAxis(),
                     [&](Value earlier, Value later) { return Values{multiply(builder, earlier, later)}; });
  if (kind != Reduction::Sum && isa<FloatType>(type) && isDifferentiated(op))
    return Values{buildElementAtExtreme(builder, op)};
  if (!machine::isHalf(type))
    return std::nullopt;

  Value widened = convertTile(builder, op.getTile(), builder.getF32Type());
  Value reduced = ReduceOp::create(builder, op.getType().clone(builder.getF32Type()), widened, kind, op.getAxisAttr());
  return Values{convertTile(builder, reduced, type)};
}

std::optional<Values> expand(Operation *op) {
  TileBuilder builder(op);
  auto combineByRegion = [&](Value earlier, Value later) {
    return cloneBlock(builder, op->getRegion(0).front(), {earlier, later});
  };
  return TypeSwitch<Operation *, std::optional<Values>>(op)
      .Case([&](LoadOp load) { return expandLoad(builder, load); })
      .Case([&](StoreOp store) { return expandStore(builder, store); })
      .Case([&](DotOp dot) { return prepareDot(builder, dot); })
      .Case([&](ReduceOp reduce) { return expandReduce(builder, reduce); })
      .Case([&](FoldOp fold) { return foldAlong(builder, fold.getTile(), fold.getAxis(), combineByRegion); })
      .Case([&](ScanOp scan) { return Values{buildScan(builder, scan.getTile(), scan.getAxis(), combineByRegion)}; })
      .Case([&](ArgsortOp sort) {
        return Values{buildArgsort(builder, sort.getTile(), sort.getAxis(), sort.getIsUnsigned())};
      })
      .Default(std::nullopt);
}

struct ExpandTileOps : impl::ExpandTileOpsBase<ExpandTileOps> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(programMark))
      return;
    getOperation().walk([](EachOp each) { fuseIntoDot(each); });
    getOperation().walk(widenWindows);
    getOperation().walk([](Operation *op) {
      if (std::optional<Values> results = expand(op)) {
        op->replaceAllUsesWith(*results);
        op->erase();
      }
    });
  }
};

} // namespace
} // namespace kernelc::tile
