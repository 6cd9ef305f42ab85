#include "Updates.h"
#include "kernelc/Dialect/Tile/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace kernelc::tile {

#define GEN_PASS_DEF_BUFFERIZETILES
#include "kernelc/Dialect/Tile/Transforms/Passes.h.inc"

namespace {

using array::AtomicKind;

AtomicKind updateFor(ReduceOp op) {
  if (op.getKind() == Reduction::Min)
    return op.getIsUnsigned() ? AtomicKind::UnsignedMin : AtomicKind::Min;
  if (op.getKind() == Reduction::Max)
    return op.getIsUnsigned() ? AtomicKind::UnsignedMax : AtomicKind::Max;
  if (op.getKind() == Reduction::Sum)
    return AtomicKind::Add;
  return op.getKind() == Reduction::Any ? AtomicKind::Or : AtomicKind::And;
}

/// Takes the tiles out of an op's operands, results and block arguments, once nothing uses them.
void dropTiles(Operation *op) {
  auto scalars = [](ValueRange values) { return llvm::filter_to_vector(values, std::not_fn(isTile)); };
  Values results = scalars(op->getResults());
  OperationState state(op->getLoc(), op->getName(), scalars(op->getOperands()), ValueRange(results).getTypes(),
                       op->getAttrs());
  for (Region &region : op->getRegions()) {
    for (Block &block : region)
      block.eraseArguments(isTile);
    state.addRegion()->takeBody(region);
  }
  Operation *narrower = OpBuilder(op).create(state);
  for (auto [result, replacement] : llvm::zip(results, narrower->getResults()))
    result.replaceAllUsesWith(replacement);
  op->erase();
}

class Bufferizer {
public:
  void run(array::KernelOp kernel) {
    SmallVector<Operation *> ops;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (llvm::any_of(op->getOperands(), isTile) || llvm::any_of(op->getResults(), isTile))
        ops.push_back(op);
    });
    for (Operation *op : ops)
      bufferize(op);
    for (Operation *op : llvm::reverse(ops))
      isa<DotOp, ExtractOp, ReduceOp, ScatterAddOp>(op) ? op->erase() : dropTiles(op);
  }

private:
  void bufferize(Operation *op) {
    TileBuilder builder(op);
    if (auto extract = dyn_cast<ExtractOp>(op))
      extract.replaceAllUsesWith(
          array::LoadOp::create(builder, op->getLoc(), buffers.at(extract.getTile()), extract.getIndices())
              .getResult());
    else if (auto each = dyn_cast<EachOp>(op))
      bufferizeEach(builder, each);
    else if (auto reduce = dyn_cast<ReduceOp>(op))
      bufferizeReduce(builder, reduce);
    else if (auto scatter = dyn_cast<ScatterAddOp>(op))
      bufferizeScatter(builder, scatter);
    else if (auto dot = dyn_cast<DotOp>(op))
      bufferizeDot(builder, dot);
    else
      bufferizeControlFlow(builder, op);
  }

  void allocate(TileBuilder &builder, ValueRange tiles) {
    for (Value tile : llvm::make_filter_range(tiles, isTile)) {
      if (!buffers.contains(tile)) {
        buffers[tile] = builder.local(getElementTypeOrSelf(tile), shapeOf(tile));
        buffers[tile].setLoc(tile.getLoc());
      }
    }
  }

  void share(ValueRange tiles, ValueRange owners) {
    for (auto [tile, owner] : llvm::zip(tiles, owners))
      if (isTile(tile))
        buffers[tile] = Value(buffers.at(owner));
  }

  Value load(TileBuilder &builder, Value tile, ValueRange indices) {
    return array::LoadOp::create(builder, buffers.at(tile), indices);
  }

  /// All at once, since a target may be another's source.
  void copy(TileBuilder &builder, ValueRange targets, ValueRange sources) {
    llvm::MapVector<ArrayRef<int64_t>, SmallVector<std::pair<Value, Value>>> byShape;
    for (auto [target, source] : llvm::zip_equal(targets, sources))
      if (isTile(target) && buffers.at(target) != buffers.at(source))
        byShape[shapeOf(target)].emplace_back(target, source);
    for (auto &[shape, pairs] : byShape) {
      builder.forEach(shape, [&](ValueRange indices) {
        Values elements = llvm::map_to_vector(pairs, [&](auto pair) { return load(builder, pair.second, indices); });
        for (auto [pair, element] : llvm::zip(pairs, elements))
          array::StoreOp::create(builder, element, buffers.at(pair.first), indices);
      });
    }
  }

  void bufferizeEach(TileBuilder &builder, EachOp each) {
    allocate(builder, each.getResults());
    Operation *yield = each.getBody()->getTerminator();
    builder.setInsertionPoint(yield);
    for (auto [tile, element] : llvm::zip(each.getResults(), yield->getOperands()))
      array::StoreOp::create(builder, element, buffers.at(tile), each.getBody()->getArguments());
    yield->setOperands({});
  }

  void fillWithNeutral(TileBuilder &builder, Value tile, AtomicKind kind) {
    Value neutral = builder.neutral(kind, getElementTypeOrSelf(tile));
    builder.forEach(shapeOf(tile),
                    [&](ValueRange indices) { array::StoreOp::create(builder, neutral, buffers.at(tile), indices); });
  }

  void bufferizeDot(TileBuilder &builder, DotOp dot) {
    Value addend = dot.getAddend();
    if (addend && addend.hasOneUse() && addend.getParentBlock() == dot->getBlock())
      share(dot.getResult(), addend);
    allocate(builder, dot.getResult());
    if (addend)
      copy(builder, dot.getResult(), addend);
    else
      fillWithNeutral(builder, dot, AtomicKind::Add);
    ProductOp::create(builder, buffers.at(dot.getLhs()), buffers.at(dot.getRhs()), buffers.at(dot));
  }

  void bufferizeReduce(TileBuilder &builder, ReduceOp reduce) {
    allocate(builder, reduce.getResult());
    fillWithNeutral(builder, reduce, updateFor(reduce));
    builder.forEach(shapeOf(reduce.getTile()), [&](ValueRange indices) {
      Values kept(indices);
      for (auto [index, extent] : llvm::zip(kept, shapeOf(reduce)))
        if (extent == 1)
          index = builder.index(0);
      updateAtomically(builder, updateFor(reduce), load(builder, reduce.getTile(), indices), buffers.at(reduce), kept);
    });
  }

  void bufferizeScatter(TileBuilder &builder, ScatterAddOp scatter) {
    allocate(builder, scatter.getResult());
    copy(builder, scatter.getResult(), scatter.getTile());
    builder.forEach(shapeOf(scatter.getValues()), [&](ValueRange indices) {
      Value position = load(builder, scatter.getPositions(), indices);
      array::AccumulateOp::create(builder, load(builder, scatter.getValues(), indices), buffers.at(scatter), position);
    });
  }

  void bufferizeControlFlow(TileBuilder &builder, Operation *op) {
    Operation *parent = op->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      allocate(builder, branch.getResults());
      for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
        for (auto [yielded, result] : llvm::zip(yield.getOperands(), branch.getResults()))
          if (yielded.getDefiningOp<EachOp>() && yielded.getParentBlock() == yield->getBlock() && yielded.hasOneUse())
            share(yielded, result);
    } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
      allocate(builder, loop.getRegionIterArgs());
      copy(builder, loop.getRegionIterArgs(), loop.getInits());
      if (auto repeat = dyn_cast<scf::WhileOp>(op)) {
        allocate(builder, op->getResults());
        share(repeat.getAfterArguments(), op->getResults());
      } else {
        share(op->getResults(), loop.getRegionIterArgs());
      }
    } else if (auto test = dyn_cast<scf::ConditionOp>(op)) {
      copy(builder, parent->getResults(), test.getArgs());
    } else if (auto enclosing = dyn_cast<LoopLikeOpInterface>(parent)) {
      copy(builder, enclosing.getRegionIterArgs(), op->getOperands());
    } else {
      copy(builder, parent->getResults(), op->getOperands());
    }
  }

  DenseMap<Value, Value> buffers;
};

struct BufferizeTiles : impl::BufferizeTilesBase<BufferizeTiles> {
  void runOnOperation() override {
    if (getOperation()->hasAttr(programMark))
      Bufferizer().run(getOperation());
  }
};

} // namespace
} // namespace kernelc::tile
